"""Files that were once misread, and the options that say outright what is otherwise sniffed."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.series.record import prepare

DAYS = pd.date_range("2024-01-01", periods=60).strftime("%Y-%m-%d").tolist()
VALUES = [round(10 + k % 7 + k / 100, 2) for k in range(60)]


def lines(form, values=VALUES):
    return "".join(form.format(day, value) + "\n" for day, value in zip(DAYS, values, strict=True))


@pytest.mark.parametrize(("mark", "sep"), [("~", "~"), ("\t", "tab"), ("\t", r"\t"), ("  ", " ")])
def test_a_separator_can_be_named(read, mark, sep):
    assert read(f"day{mark}x\n" + lines(f"{{}}{mark}{{}}"), sep=sep)["x"].tolist() == VALUES


def test_an_unknown_separator_is_asked_for(read):
    with pytest.raises(tc.TailcastError) as refusal:
        read("day~x\n" + lines("{}~{}"))
    assert "sep" in refusal.value.remedies


def test_the_headers_line_can_be_named(read, tmp_path):
    text = "Export\n\nwhen,101\n,m\ndate,value\n" + lines("{},{}")
    assert list(read(text)) == ["value"]
    data = read(text, header=3)
    assert data["101"].tolist() == VALUES
    assert data.attrs["units"] == {"101": "m"}
    assert list(read("x\n" * 1600 + text, header=1603)) == ["101"]
    pd.DataFrame({"when": DAYS, "x": VALUES}).to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    assert tc.read(tmp_path / "a.xlsx", header=3)["x"].tolist() == VALUES


def test_line_0_means_no_header(read):
    assert read(lines("{},{}"), header=0)["value"].tolist() == VALUES
    with pytest.raises(tc.TailcastError) as refusal:
        read("time,x\n" + lines("{},{}"), header=0)
    assert refusal.value.remedies == {"header": 1}


@pytest.mark.parametrize("options", [{"sep": "ab"}, {"sep": 1}, {"header": -1}, {"header": 500}])
def test_bad_options_are_refused(read, options):
    with pytest.raises(tc.TailcastError):
        read("time,x\n" + lines("{},{}"), **options)


def test_headings_with_spaces_stand_over_rows_with_tabs(read):
    rows = lines("{} 12\t{}\t0.00").replace("-", " ")
    data = read(f" 41.1\n 250\nYear Mnth Day Hr prcp(mm/day) swe(mm)\n{rows}")
    assert data["prcp(mm/day)"].tolist() == VALUES


def test_headings_that_do_not_fit_are_not_dropped_in_silence(read):
    (notice,) = read("Date;the one;the other\n" + lines("{},{},1.5")).attrs["notices"]
    assert "header" in notice.remedies[0].options


def test_prefixes_are_scaled_to_the_commonest(read):
    data = read("time,RAM\n" + lines("{},{}", ["512 MiB", "1 TiB", *["1.50 GiB"] * 58]))
    assert data["RAM"].tolist() == [0.5, 1024, *[1.5] * 58]
    assert data.attrs["units"] == {"RAM": "GiB"}


def test_a_model_refuses_another_prefix(read):
    model = tc.fit(read("time,x\n" + lines("{},{} MW")), horizon=1, method="persistence")
    with pytest.raises(tc.TailcastError, match=r"in kW.*fitted on MW"):
        model.forecast(read("time,x\n" + lines("{},{} kW")))


def test_yes_and_no_are_1_and_0_but_norway_is_a_place(read):
    data = read("time,wet,country\n" + lines("{},{},NO", ["Yes", "no"] * 30))
    assert data["wet"].tolist() == [1, 0] * 30
    assert set(data["country"]) == {"NO"}


@pytest.mark.parametrize("order", [1, -1])
def test_several_rows_a_second_are_one_series(read, order):
    values = np.random.default_rng(0).normal(size=300).cumsum().round(2)
    table = pd.DataFrame(
        {"x": values}, pd.date_range("2024-05-01", periods=30, freq="s").repeat(10)
    )
    data = read(table[::order].rename_axis("time").to_csv())
    record = prepare(data, step="1s", binning="max")
    assert record.index.equals(table.index.unique())
    np.testing.assert_array_equal(record.grid.target, values.reshape(30, 10).max(axis=1))


def test_two_stations_with_no_key_are_not_one_fast_series(read):
    values = np.random.default_rng(0).normal(size=200) + np.tile([0, 20], 100)
    table = pd.DataFrame(
        {"x": values}, pd.date_range("2024-05-01", periods=100, freq="s").repeat(2)
    )
    with pytest.raises(tc.TailcastError, match="conflict"):
        read(table.rename_axis("time").to_csv())


def rows(days):
    return [{"validTime": day, "primary": 1.5} for day in days]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"observed": {"data": rows(DAYS[:40])}, "forecast": {"data": rows(DAYS[40:])}}),
        json.dumps(
            {"observed": rows(DAYS[:40]), "forecast": [r | {"p": 1} for r in rows(DAYS[40:])]}
        ),
        json.dumps({"name": "observed", "data": rows(DAYS[:40])})
        + "\n"
        + json.dumps({"name": "forecast", "data": rows(DAYS[40:])}),
    ],
    ids=["tables", "other columns", "lines"],
)
def test_separate_tables_in_json_are_separate_series(read, text):
    with pytest.raises(tc.TailcastError) as refusal:
        read(text)
    assert refusal.value.remedies["where"] == {"series": "observed"}
    assert len(read(text, where={"series": "observed"})) == 40
    assert len(read(text, by="series")) == 60


@pytest.mark.parametrize(
    ("stated", "first"),
    [
        ({"utc_offset_seconds": 7200, "timezone": "Europe/Paris"}, "2023-12-31 22:00"),
        ({"timeZone": "America/Chicago"}, "2024-01-01 06:00"),
    ],
)
def test_a_zone_that_json_states_is_kept(read, stated, first):
    table = {"time": [f"{day}T00:00" for day in DAYS], "x": VALUES}
    data = read(json.dumps(stated | {"hourly": table}))
    assert data.index[0] == pd.Timestamp(first, tz="UTC")
    bare = read(json.dumps(table))
    model = tc.fit(bare, horizon=1, method="persistence")
    assert model.forecast(data).above(12).equals(model.forecast(bare).above(12))


def test_a_stations_history_in_an_archive_is_no_part_of_the_series(read):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("data.txt", "id;date;x\n" + lines("7;{};{}"))
        archive.writestr("moves.txt", "id;date;height\n7;1946-01-01;81\n7;1967-01-01;82\n")
    data = read(packed.getvalue())
    assert data["x"].tolist() == VALUES
    assert "moves.txt" in data.attrs["notices"][0]


def test_energyplus_values_over_the_code_are_missing(read):
    head = "LOCATION,X,-,X,X,1,52,4,1.0,0\nDATA PERIODS,1,1,Data,Sunday, 1/ 1,12/31\n"
    pressures = [101_300, 999_999, 1_000_000, 101_200, 101_100]
    body = "".join(f"1995,1,1,{k + 1},60,A7,5.1,1.8,79,{p}\n" for k, p in enumerate(pressures))
    assert read(head + body)["pressure"].isna().tolist() == [False, True, True, False, False]


def test_a_british_water_year_starts_at_nine(read):
    stamps = ["1980-01-05 10:00", "1981-10-01 08:45", "1982-01-03 12:00", "1982-10-01 09:00"]
    peaks = "".join(f"{stamp}:00Z,40.5,1.4\n" for stamp in stamps)
    data = read(f"[AM Rejected]\n1980,1980\n[END]\n[AM Values]\n{peaks}[END]\n")
    assert data["flow"].isna().tolist() == [False, True, False, False]


@pytest.mark.parametrize("count", [1, 20])
def test_reading_inspecting_and_fitting_suspect_the_same_code(read, count):
    values = np.random.default_rng(0).normal(15, 5, 1000).round(1)
    values[100 : 100 + count] = 999.9
    text = pd.Series(values, pd.date_range("2020", periods=1000), name="x").to_csv()
    data = read(text)
    assert data.attrs["notices"][0].remedies[0].options == {"missing": [999.9]}
    assert tc.inspect(data).columns.loc["x", "suspected"] == {"999.9": count}
    with pytest.raises((tc.TailcastError, tc.TailcastWarning), match=r"missing=\[999.9\]"):
        prepare(data)
    assert not read(text, missing=[]).attrs["notices"]


@pytest.mark.parametrize(("end", "is_told"), [("13", True), ("13\n", False), ("99", False)])
def test_a_whole_number_that_may_be_cut_short_is_told_of(read, end, is_told):
    data = read("time,x\n" + lines("{},{}", range(100, 160)) + f"2024-03-01,{end}")
    assert data["x"].iloc[-1] == int(end)
    assert any("no line end" in notice for notice in data.attrs["notices"]) == is_told


@pytest.mark.filterwarnings("ignore::tailcast.TailcastWarning")
def test_the_reference_files(shared):
    cases = shared / "data" / "cases"
    assert len(tc.read(shared / "data/downloads/dwd_daily.zip")) == 550
    rain = tc.read(cases / "heading_does_not_fit.txt")["prcp(mm/day)"]
    assert rain.mean() == pytest.approx(2.2524, abs=1e-4)
    assert tc.read(cases / "grafana_bytes.csv")["RAM Used"].mean() == pytest.approx(1.887, abs=1e-3)
    assert len(prepare(tc.read(cases / "several_rows_a_second.csv"), step="1s").index) == 200
