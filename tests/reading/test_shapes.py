"""Headers of numbers, shapes of JSON, and long files, which another parser reads."""

import json

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.reading.text import delimited

VALUES = np.random.default_rng(0).normal(10, 2, (60, 3))


@pytest.mark.parametrize("names", [[0, 1, 2], [5, 10, 50]])
def test_a_header_of_numbers_is_no_row(read, names):
    data = read(pd.DataFrame(VALUES, columns=names).to_csv(index=False))
    assert list(data) == list(map(str, names))
    np.testing.assert_allclose(data, VALUES)


def test_a_first_row_of_zeros_is_data(read):
    assert len(read("0,0,0\n" + pd.DataFrame(VALUES).to_csv(index=False, header=False))) == 61


def test_days_with_no_year_are_refused(read):
    rows = [f"1\t{hour}{minute:02}\t{hour * 7}\t12" for hour in range(24) for minute in (5, 35)]
    with pytest.raises(tc.TailcastError, match="no year"):
        read("\n".join(["94255\t2018\t1000\t0", *rows, ""]))


def test_months_with_no_headings_are_refused_until_they_have_them(read):
    rows = "".join(f" {year}{'  1.25' * 12}\n" for year in range(1950, 1990))
    with pytest.raises(tc.TailcastError, match="each month"):
        read(f" 1950 1989\n{rows} -99.99\n An index\n")
    header = "Year Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
    assert len(read(f" 1950 1989\n{header}\n{rows} -99.99\n An index\n")) == 480


def test_an_option_that_the_format_has_no_use_for_is_noticed(read):
    assert "no effect" in read("x\n1\n2\n", sheet="Data").attrs["notices"][0]


@pytest.mark.parametrize("stamp", ["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y"])
@pytest.mark.parametrize("fault", ["", "NA", "Ice", " 7", "true", '"8"', "short", "time"])
def test_both_parsers_agree(read, monkeypatch, stamp, fault):
    pytest.importorskip("pyarrow")
    separator, decimal = ";," if "." in stamp else ",."
    times = pd.date_range("2020-01-01", periods=60).strftime(stamp)
    table = pd.DataFrame({"time": times, "site id": "007", "land": "NA", "x": VALUES[:, 0]})
    lines = table.to_csv(sep=separator, decimal=decimal, index=False).splitlines()
    start, _, _ = lines[31].rpartition(separator)
    lines[31] = {"short": start, "time": f"?{lines[31]}"}.get(fault, f"{start}{separator}{fault}")
    text = "\n".join([*lines, ""])
    short = read(text)
    monkeypatch.setattr(delimited, "_LONG", 0)
    long = read(text)
    pd.testing.assert_frame_equal(long, short)
    assert long.attrs["codes"] == short.attrs["codes"]


@pytest.mark.parametrize("line", ["60", "60 3", "52.1 5 2"])
def test_a_count_or_a_place_above_the_rows_is_no_row(read, line):
    rows = pd.DataFrame(VALUES).to_csv(sep=" ", index=False, header=False)
    np.testing.assert_allclose(read(f"{line}\n{rows}"), VALUES)


HOURS = pd.date_range("2024-01-01", periods=60, freq="h", tz="UTC", name="time")
TABLE = pd.DataFrame({"x": VALUES[:, 0].round(3)}, HOURS)
X, EPOCHS = TABLE["x"].tolist(), HOURS.as_unit("s").asi8.tolist()
ROWS = [[time.isoformat(), x] for time, x in TABLE["x"].items()]
DOCUMENTS = [
    *(
        json.loads(TABLE.to_json(orient=o, date_format="iso"))
        for o in ("columns", "index", "split")
    ),
    {"point": [1, 2, 3], "parameter": {"x": dict(ROWS)}},
    {"results": [{"id": 0, "series": [{"columns": ["time", "x"], "values": ROWS}]}]},
    {"result": [{"meta": {"id": 1}, "timestamp": EPOCHS, "quote": [{"x": X}]}]},
    [{"page": 1}, [{"date": time, "x": x} for time, x in ROWS]],
    [["time", "x"], *ROWS],
    [{"target": "x", "datapoints": list(zip(X, EPOCHS, strict=True))}],
]


@pytest.mark.parametrize("document", DOCUMENTS)
def test_a_table_is_found_wherever_json_holds_it(read, document):
    data = read(json.dumps(document))
    assert data.index.tolist() == HOURS.tolist()
    assert data.to_numpy().ravel().tolist() == X


def test_several_series_in_json_are_never_one(read):
    text = json.dumps({"north": ROWS, "south": [[time, x + 1] for time, x in ROWS]})
    with pytest.raises(tc.TailcastError, match=r"series.: .north"):
        read(text)
    assert read(text, where={"series": "north"}).iloc[:, 0].tolist() == X


@pytest.mark.parametrize("delay", [0, 1800])
def test_hosts_that_take_turns_are_never_one(read, delay):
    lines = [f"{time + n * delay},h{n},{n + 0.5}" for time in EPOCHS for n in (0, 1)]
    with pytest.raises(tc.TailcastError, match="apart by host"):
        read("\n".join(["ts,host,x", *lines, ""]))


@pytest.mark.parametrize(("zone", "hours"), [("+5.5", 5.5), ("\u22123", -3), (" - 3:30", -3.5)])
def test_a_heading_states_its_offset_in_any_form(read, zone, hours):
    data = read(f"Time (UTC{zone}),x\n2024-01-01 00:00,1\n2024-01-01 01:00,2\n")
    assert data.index[0].utcoffset() == pd.Timedelta(hours=hours)


@pytest.mark.parametrize("code", [-99.9, 999.9, -32768, -7777, 1e20])
def test_a_rare_code_is_noticed(code):
    values = np.append(np.tile(VALUES[:, 0], 20), code)
    with pytest.warns(tc.TailcastWarning, match="marks a missing value"):
        tc.fit(values, horizon=2, method="persistence")
