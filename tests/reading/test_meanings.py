"""What is data, what is missing, and in which zone: as each layout and format means it."""

import dataclasses
import datetime as dt
import io
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tailcast as tc
from tailcast.series.record import prepare

NAN = np.nan
HOURS = pd.date_range("2020-06-01", periods=60, freq="h", name="time")
VALUES = np.random.default_rng(0).gamma(3, 4, 60).round(1)
SERIES = pd.Series(VALUES, HOURS, name="x")
netcdf_warnings = pytest.mark.filterwarnings(
    "ignore:numpy.ndarray size changed", "ignore::DeprecationWarning"
)


def written(header, form, times=HOURS):
    rows = (form.format(t=t, v=v) for t, v in zip(times, VALUES, strict=True))
    return "\n".join([header, *rows, ""])


@pytest.mark.parametrize(("end", "rows"), [("46", 60), ("461.", 60), ("", 60), ("461.0", 61)])
def test_an_unfinished_last_line_is_dropped(read, end, rows):
    data = read(f"{SERIES.to_csv()}2020-06-03 12:00:00,{end}")
    assert len(data) == rows
    assert bool(data.attrs["notices"]) == (rows == 60)


def test_a_whole_number_ends_a_file_that_has_others(read):
    assert read(f"{SERIES.to_csv(float_format='%g')}2020-06-03 12:00:00,46")["x"].iloc[-1] == 46


def test_lines_above_a_label_are_never_data(read):
    days = pd.date_range("1961-01-05", periods=60, freq="365D")
    head = "[AM Details]\nYear Type,Water Year,Oct\n[AM Rejected]\n1962,1963\n[END]\n[AM Values]"
    text = written(head, "{t:%d %b %Y}, {v}, 1.0", days) + "[END]\n"
    data = read(text)
    assert data["flow_rejected"].dropna().index.year.tolist() == [1963, 1964]
    assert data["flow"].dropna().tolist() == np.delete(VALUES, [2, 3]).tolist()
    assert read(text.replace("AM ", "Our "))["column 2"].tolist() == VALUES.tolist()


def test_date_parts_with_no_headings_below_a_title(read):
    times = pd.date_range("2020-01-01", periods=60, freq="7min")
    head = " Exampleville\n   40.00  100.00 1000 m version 1"
    data = read(written(head, " {t:%Y %j %m %d %H %M} 0.5 {v} 0 1.5 0", times))
    assert data.index.tolist() == times.tolist()
    assert data["column 8"].tolist() == VALUES.tolist()


@pytest.mark.parametrize("minute", [0, 60])
def test_energyplus_hours_end_in_standard_time(read, minute):
    head = "LOCATION,Town,-,X,Y,0,50.0,5.0,-3.5,10\nDATA PERIODS,1,1,Data,Monday, 6/ 1, 6/ 3"
    rows = (
        f"{t:%Y,%m,%d},{t.hour + 1},{minute},A7,{v},99.9,80,999999{',0' * 25}"
        for t, v in SERIES.items()
    )
    data = read("\n".join([head, *rows, ""]))
    assert data.index.tolist() == (HOURS + pd.Timedelta("1h")).tz_localize("-03:30").tolist()
    assert data["dry_bulb"].tolist() == VALUES.tolist()
    assert data[["dew_point", "pressure"]].isna().all(axis=None)


@pytest.mark.parametrize("code", ["7999", "-7999", "2147483647", "-2.147484E+09", "2.147E+09"])
def test_a_loggers_limits_are_missing(read, code):
    head = '"TOA5","a","CR1000"\n"TIMESTAMP","RECORD","x"\n"TS","RN","mm"\n"","","Smp"\n'
    data = read(f'{head}"2020-01-01 00:00:00",7998,1.5\n"2020-01-01 01:00:00",7999,{code}\n')
    np.testing.assert_array_equal(data, [[7998, 1.5], [7999, NAN]])


def test_the_nines_of_ocean_buoys(read):
    head = "#YY MM DD hh mm OTMP COND O2% O2PPM PH\n#yr mo dy hr mn degC mS/cm % ppm -"
    data = read(written(head, "{t:%Y %m %d %H %M} {v} 99.00 999.0 99.00 99.00"))
    assert data.count().tolist() == [60, 0, 0, 0, 0]


def gauge(site, series, parameter="00065"):
    column = f"{series}_{parameter}"
    head = f"#  {series}  00065  Gage height, feet, HEADWATER, [Headwater]\n"
    head += f"agency_cd\tsite_no\tdatetime\ttz_cd\t{column}\n5s\t15s\t20d\t6s\t14n"
    return written(head, f"USGS\t{site}\t{{t:%F %R}}\tGST\t{{v}}")


def test_a_gauge_in_guam_with_a_sublocation(read):
    data = read(gauge("01", 11))
    assert data.index[0] == pd.Timestamp("2020-06-01T00:00+10:00")
    assert data.attrs["units"] == {"11_00065": "feet"}


def test_two_gauges_in_one_file_must_measure_the_same(read):
    data = read(gauge("01", 11) + gauge("02", 22), by="site_no")
    assert data.groupby("site_no")["11_00065"].count().to_dict() == {"01": 60, "02": 60}
    with pytest.raises(tc.TailcastError, match="second table"):
        read(gauge("01", 11) + gauge("02", 22, "00060"), by="site_no")


def test_a_heading_that_names_summer_time_loses_no_hour(read):
    times = pd.date_range("2022-10-29", periods=60, freq="h", tz="Europe/Berlin")
    assert read(written("Time (CET/CEST),x", "{t:%d.%m.%Y %R},{v}", times)).index.tolist() == [
        *times
    ]


def test_a_bracket_that_is_no_unit(read):
    assert read(written("time,G(h),H(m)", "{t},{v},1")).attrs["units"] == {"H(m)": "m"}


@pytest.mark.parametrize(("no", "yes"), [("False", "True"), ("FALSCH", "WAHR")])
def test_true_and_false_are_one_and_zero(read, no, yes):
    data = read(f"date,x,open\n2020-01-01,1,{no}\n2020-01-02,2,\n2020-01-03,3,{yes}\n")
    np.testing.assert_array_equal(data["open"], [0, NAN, 1])


def test_a_note_in_an_archive_is_left_out(read):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("log.txt", "Nothing is missing")
        archive.writestr("data.txt", SERIES.to_csv())
    data = read(out.getvalue())
    assert data["x"].tolist() == VALUES.tolist()
    assert "log.txt" in data.attrs["notices"][0]


def test_a_column_for_each_month_becomes_rows(read):
    months = pd.date_range("2001", periods=60, freq="MS")
    wide = pd.DataFrame(VALUES.reshape(5, 12), range(2001, 2006), months[:12].strftime("%b"))
    data = read(wide.assign(Annual=0).to_csv(index_label="YEAR"))
    assert data["value"].to_dict() == dict(zip(months, VALUES, strict=True))
    with pytest.raises(tc.TailcastError, match="column for each month"):  # a water year
        read(wide[np.roll(wide.columns, 3)].to_csv(index_label="YEAR"))


@pytest.mark.parametrize("times", [HOURS, range(1961, 2021)])
def test_time_that_runs_across_is_named(read, times):
    with pytest.raises(tc.TailcastError, match="run across the columns"):
        read(pd.DataFrame([VALUES] * 3, ["a", "b", "c"], times).to_csv(index_label="Country"))


def test_two_key_columns(cli, tmp_path):
    keys = [(site, poc) for site in ("007", "110") for poc in (1, 2)]
    parts = [(SERIES + n).to_frame().assign(Site=k[0], POC=k[1]) for n, k in enumerate(keys)]
    pd.concat(parts).to_csv(path := tmp_path / "sites.csv")
    question = {"horizon": 1, "above": 9, "method": "persistence"}
    for by in (["Site", "POC"], "site,poc"):
        table = tc.fleet.forecast(path, by=by, **question)
        assert table["value"].tolist() == [VALUES[-1] + n for n in range(4)]
    refusal = cli("inspect", path)
    assert "--where Site=007 --where POC=1" in refusal.err
    summary = cli("inspect", path, "--where", "site=110", "--where", "POC=2", "--json").json
    assert summary["rows"] == 60
    assert "--where site=110" in summary["command"]
    assert tc.read(path, where={"Site": 7, "POC": 2})["x"].tolist() == (VALUES + 1).tolist()
    with pytest.raises(tc.TailcastError, match="only 007, 110"):
        tc.read(path, where={"Site": 8})
    assert len(tc.fleet.forecast(path, by="Site", where={"POC": 1}, **question)) == 2
    with pytest.raises(tc.TailcastError, match="in memory"):
        tc.fleet.forecast(pd.concat(parts), by="Site", where={"POC": 1}, **question)


def workbook(times):
    from openpyxl import Workbook

    book = Workbook()
    for row in [("time", "x"), *zip(times, VALUES, strict=True)]:
        book.active.append(row)
    hidden = book.create_sheet("lookup")
    hidden.sheet_state = "hidden"
    for n in range(100):
        hidden.append((n, n))
    book.save(out := io.BytesIO())
    return out.getvalue()


def test_a_visible_sheet_of_elapsed_times_or_of_the_first_days(read):
    elapsed = read(workbook([dt.timedelta(hours=n) for n in range(60)]))
    assert elapsed["x"].to_dict() == dict(zip(3600.0 * np.arange(60), VALUES, strict=True))
    assert elapsed.index.dtype == float
    first = pd.date_range("1900-01-01", periods=60, freq="h")
    assert read(workbook(first.to_pydatetime())).index.tolist() == first.tolist()


def test_a_nested_column_is_ignored_and_arrow_durations_are_read():
    nested = pl.DataFrame({"x": VALUES, "place": [{"lat": 1, "lon": 2}] * 60})
    assert prepare(nested).grid.target.tolist() == VALUES.tolist()
    elapsed = pd.Index(HOURS - HOURS[0], dtype="duration[ns][pyarrow]")
    assert prepare(SERIES.set_axis(elapsed)).schema.axis.calendar.step == 3600


@pytest.fixture
def netcdf(tmp_path):
    def write(units, values=VALUES, kind="f8", calendar="standard", **attrs):
        with pytest.importorskip("netCDF4").Dataset(path := tmp_path / "x.nc", "w") as file:
            file.createDimension("time", len(values))
            time = file.createVariable("time", "f8", "time")
            time.setncatts({"units": units, "calendar": calendar})
            time[:] = np.arange(len(values))
            level = file.createVariable("x", kind, "time")
            level[:] = values
            level.setncatts(attrs)
        return path

    return write


@netcdf_warnings
@pytest.mark.parametrize(("offset", "hour"), [("", 2), (" UTC", 2), (" -06:00", 8)])
def test_netcdf_times_are_converted_from_their_offset(netcdf, offset, hour):
    data = tc.read(netcdf(f"hours since 2020-06-01 00:00:00{offset}"), tz="Europe/Paris")
    assert data.index[0] == pd.Timestamp(2020, 6, 1, hour, tz="Europe/Paris")


@netcdf_warnings
def test_netcdf_values_out_of_range_or_never_written_are_missing(netcdf):
    ranged = tc.read(netcdf("days since 2020-01-01", [1, 55, 2], valid_max=20.0))
    np.testing.assert_array_equal(ranged["x"], [1, NAN, 2])
    packed = tc.read(netcdf("days since 2020-01-01", [2, -32767, 4], "i2", scale_factor=0.5))
    np.testing.assert_array_equal(packed["x"], [1, NAN, 2])


@netcdf_warnings
def test_netcdf_months_and_years_of_360_days(netcdf):
    months = tc.read(netcdf("months since 2000-03-01"))
    assert months.index.tolist() == pd.date_range("2000-03", periods=60, freq="MS").tolist()
    data = tc.read(netcdf("days since 1981-01-01", np.tile(VALUES, 12), calendar="360_day"))
    assert data.index[360] == pd.Timestamp("1982-01-01")
    assert prepare(data).grid.target.tolist() == np.tile(VALUES, 12).tolist()


@netcdf_warnings
@pytest.mark.parametrize(
    ("file", "column", "count", "mean"),
    [
        ("weather.epw", "dry_bulb", 480, 4.8275),
        ("query_range.json", "value", 300, 49.7082),
        ("annual_maxima.AM", "flow", 27, None),
        ("station_line_then_spaces.dat", "column 9", 300, None),
        ("station_archive.zip", "LUFTTEMPERATUR", 200, None),
        ("cet_cest_heading.csv", "Load [MW]", 242, None),
        ("calendar_360_day.nc", "tasmax", 4320, None),
        ("xlsx_hidden_sheet.xlsx", "level", 30, None),
    ],
)
def test_reference_cases(shared, read, file, column, count, mean):
    values = read((shared / "data" / "cases" / file).read_bytes())[column]
    assert isinstance(values.index, pd.DatetimeIndex)
    assert values.count() == count
    assert mean is None or values.mean() == pytest.approx(mean, abs=1e-4)


@netcdf_warnings
def test_a_model_from_before_netcdf_had_a_zone_answers_on_its_file(netcdf):
    data = tc.read(netcdf("hours since 2020-01-01", np.tile(VALUES, 5)))
    model = tc.fit(data.tz_localize(None), horizon=2, method="persistence")
    with pytest.raises(tc.TailcastError, match="no zone"):
        model.schema.record(data)
    older = dataclasses.replace(model.schema, reads_zones=False)
    assert older.record(data).index.equals(data.index.tz_localize(None))


@netcdf_warnings
def test_a_model_from_before_years_of_360_days_answers_on_its_file(netcdf):
    data = tc.read(netcdf("days since 1981-01-01", np.tile(VALUES, 12), calendar="360_day"))
    days = pd.date_range("1981-01-01", "1982-12-30")
    daily = pd.DataFrame({"x": np.resize(VALUES, len(days))}, days)
    model = tc.fit(daily, horizon=2, method="persistence")
    older = dataclasses.replace(model.schema, reads_zones=False)
    with pytest.warns(tc.TailcastWarning, match="Dropped 4 rows"):
        assert older.record(data).index.tolist() == days[days.day <= 30].tolist()
