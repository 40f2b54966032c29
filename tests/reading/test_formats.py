"""Publishers' formats, on small made-up files and on the real ones of the reference data."""

import csv
import io
import re

import numpy as np
import pandas as pd
import pytest

import tailcast as tc

NAN = np.nan
NDBC = """\
#YY  MM DD hh mm WDIR WSPD  WVHT   PRES  ATMP
#yr  mo dy hr mn degT m/s      m    hPa  degC
2019 08 13 00 00   99  1.6 99.00  999.0 999.0
2019 08 13 00 10  999   MM  1.07 9999.0  15.8
"""
USGS = """\
# Data provided for site 01234500
#    TS_ID       Parameter Description
#    69928       00060     Discharge, cubic feet per second
#
agency_cd\tsite_no\tdatetime\ttz_cd\t69928_00060\t69928_00060_cd
5s\t15s\t20d\t6s\t14n\t10s
USGS\t01234500\t2020-11-21 01:30\tEDT\t-1500\tA
USGS\t01234500\t2020-11-21 01:00\tEST\tIce\tP
USGS\t01234500\t2020-11-21 01:30\tEST\t12.5\tP
"""
KNMI = """\
# RH        : Uursom van de neerslag (in 0.1 mm) / Hourly precipitation amount (in 0.1 mm)
# STN,YYYYMMDD,    H,   DD,    T,   RH,    M
  260,20000131,   23,  990,   -1,   -1,    0
  260,20000131,   24,  200,     ,    4,    1
"""
TOA5 = """\
"TOA5","mast","CR1000","1031","CR1000.Std.32","CPU:mast.CR1","4062","Table1"
"TIMESTAMP","RECORD","T","WS_Max","WS_TMx"
"TS","RN","Deg C","meters/second",""
"","","Avg","Max","TMx"
"2020-01-31 23:00:00",0,"NAN",3.5,"2020-01-31 22:10:00"
"2020-01-31 24:00:00",1,-7999,"INF","2020-01-31 23:50:00"
"2020-02-01 01:00:00",2,1.5,4,"2020-02-01 00:20:00"
"""
ERDDAP = "station,time,wvht\n,UTC,m\nM3,2020-01-31T00:00:00Z,NaN\nM3,2020-01-31T01:00:00Z,2.5\n"
C04 = """\
                 EOP (IERS) 14 C04 TIME SERIES
      Date      MJD      x          y        UT1-UTC       LOD         dX        dY   x Err
     (0h UTC)

""" + "".join(
    f"2000   1  {day}  {51543 + day}   0.{day}0000  -0.250000   0.3500000"
    + "   0.001000" * 9
    + "\n"
    for day in (13, 14)
)
FINALS = (
    " 0 1 1 51544.00 I  0.043000 0.000092 -0.377000 0.000099  I-0.3554000 0.0000099  0.9333\n"
    " 0 1 2 51545.00 P -0.044000 0.000093  0.378000 0.000097  P 0.3546000 0.0000100\n"
)
# The text; its format, its last time, and the values and unit of one column.
CASES = [
    (NDBC, "NDBC", "2019-08-13 00:10Z", "WVHT", [NAN, 1.07], "m"),
    (USGS, "USGS instantaneous", "2020-11-21 06:30Z", "69928_00060", [-1500, NAN, 12.5], "cubic"),
    (KNMI, "KNMI hourly", "2000-02-01 00:00Z", "RH", [0, 4], "0.1 mm"),
    (TOA5, "Campbell TOA5", "2020-02-01 01:00", "T", [NAN, NAN, 1.5], "Deg C"),
    (ERDDAP, "ERDDAP", "2020-01-31 01:00Z", "wvht", [NAN, 2.5], "m"),
    (C04, "IERS C04", "2000-01-14", "x", [0.13, 0.14], "arcsec"),
    (FINALS, "IERS finals", "2000-01-02", "ut1_utc", [-0.3554, np.nan], "s"),
]


def resaved(text, separator):
    """Return a file as a spreadsheet saves it: a mark, padded rows, CRLF and other dates."""
    text = re.sub(r"(\d{4})-(\d\d)-(\d\d)(?= |\t)", r"\3/\2/\1", text)
    own = "\t" if "\t" in text else "," if text.count(",") >= text.count("\n") else None
    rows = (
        csv.reader(text.splitlines(), delimiter=own) if own else map(str.split, text.splitlines())
    )
    rows = [[cell.strip() for cell in row] for row in rows]
    if separator == ";":
        rows = [[re.sub(r"^(-?\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows]
    out, width = io.StringIO(), max(map(len, rows)) + 2
    csv.writer(out, delimiter=separator).writerows(row + [""] * (width - len(row)) for row in rows)
    return "\ufeff" + out.getvalue()


@pytest.mark.parametrize("separator", [None, ",", ";"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case[1])
def test_format(read, case, separator):
    text, name, last, column, values, unit = case
    if separator:  # fixed-width lines land in a single cell
        text = text.replace("\n", f"{separator}\n") if text is FINALS else resaved(text, separator)
    data = read(text)
    assert data.attrs["format"].startswith(name)
    assert data.index[-1] == pd.Timestamp(last)
    np.testing.assert_array_equal(data[column], values)
    assert data.attrs["units"][column].startswith(unit)


def test_buoy_codes_go_column_by_column_and_true_values_stay(read):
    np.testing.assert_array_equal(
        read(NDBC), [[99, 1.6, NAN, 999, NAN], [NAN, NAN, 1.07, NAN, 15.8]]
    )


def test_waves_in_one_row_of_six_have_a_step_of_one_hour(read):
    times = pd.date_range("2019-08-01", periods=600, freq="10min")
    rows = (
        f"{t:%Y %m %d %H %M} 99 5.0 {1 + t.hour / 9 if t.minute == 10 else 99:.2f} 999.0 9.0"
        for t in times
    )
    summary = tc.inspect(read("\n".join([*NDBC.splitlines()[:2], *rows])))
    assert (summary.step, summary.columns.loc["WVHT", "step"]) == ("10 minutes", "1 hour")


def test_old_and_new_buoy_files_join(read):
    old = "YY MM DD hh WD   WSPD WVHT  BAR    ATMP\n96 01 01 00 999  4.0  2.00 1001.0  3.0\n"
    assert read(old)["WD"].isna().all()
    data = read(old, NDBC, tz="America/New_York")
    assert list(data) == ["WDIR", "WSPD", "WVHT", "PRES", "ATMP"]
    assert data.index[0].isoformat() == "1995-12-31T19:00:00-05:00"


def test_a_buoy_file_that_gains_a_column_midway(read):
    rows = [f"2000 08 01 {hour:02} 270  4.0" + "  9.0" + " 99.00" * (hour > 2) for hour in range(6)]
    assert read("\n".join(["YYYY MM DD hh WD  WSPD ATMP TIDE", *rows]))["WSPD"].tolist() == [4] * 6


def test_a_trace_of_rain_is_zero_but_a_temperature_of_minus_one_is_not(read):
    np.testing.assert_array_equal(read(KNMI)[["DD", "T"]], [[NAN, -1], [200, NAN]])


def test_peaks_are_stamped_by_date_alone_even_a_partial_one(read):
    rows = ["agency_cd site_no peak_dt peak_tm peak_va", "5s 15s 10d 6s 8s"]
    rows += ["USGS 012 1889-00-00  900", "USGS 012 1902-03-00  800", "USGS 012 2001-06-08 06:30 70"]
    data = read("\n".join(rows).replace(" ", "\t"))
    assert data.index.astype(str).tolist() == ["1889-01-01", "1902-03-01", "2001-06-08"]
    assert len(data.attrs["notices"]) == 2


def test_historic_peaks_are_no_ordinary_years(read):
    rows = ["agency_cd site_no peak_dt peak_va peak_cd", "USGS 012 1889-06-00 900 7,Bd"]
    rows += ["USGS 012 2001-06-08 70 ", "USGS 012 2002-06-08 80 2,8"]
    data = read("\n".join([*rows, ""]).replace(" ", "\t"))
    np.testing.assert_array_equal(data["peak_va"], [NAN, 70, 80])
    np.testing.assert_array_equal(data["peak_va_historic"], [900, NAN, NAN])
    assert data["peak_cd"].dropna().tolist() == ["7,Bd", "2,8"]
    assert re.search(r"1 historic peak.*more than given", " ".join(data.attrs["notices"]))


@pytest.mark.parametrize("separator", [None, ",", ";"])
def test_reference_files(shared, read, separator):
    folder = shared / "data" / "raw"
    for row in pd.read_csv(folder / "expected.csv").itertuples():
        content = (folder / row.file).read_bytes()
        if separator and not row.file.startswith(("ndbc", "usgs", "knmi", "campbell", "erddap")):
            continue
        if separator:
            content = resaved(content.decode(), separator)
        options = {"missing": None if np.isnan(row.missing) else row.missing}
        options |= {"dates": "day-first"} if separator and "toa5" in row.file else {}  # one day
        values = read(content, **options)[row.column].dropna().tz_localize(None)
        found = (
            len(values),
            values.min(),
            values.max(),
            *map(pd.Timestamp.isoformat, values.index[[0, -1]]),
        )
        assert found == (row.observed, row.min, row.max, row.first, row.last), row.file


def test_earth_orientation_since_1846(shared):
    data = tc.read(shared / "data" / "eop" / "eopc01.iau2000.1846-now")
    assert (len(data), data["x"].iloc[0], data["ut1_tai"].iloc[-1]) == (3086, -0.0567, -37.0989225)


def test_the_predictions_of_iers_finals_are_kept_apart():
    finals = tc.read(pytest.importorskip("astropy_iers_data").IERS_A_FILE)
    assert finals["x"].notna().equals(finals["pole_flag"].isin(["I"]))
    assert finals["x_predicted"].notna().equals(finals["pole_flag"].isin(["P"]))


def test_the_iers_series_agree_with_each_other():
    files = pytest.importorskip("astropy_iers_data")
    c04, finals = (
        tc.read(path).loc["2015":"2019"] for path in (files.IERS_B_FILE, files.IERS_A_FILE)
    )
    for column in ("x", "y", "ut1_utc"):  # two analyses of the same days, within a millisecond
        np.testing.assert_allclose(c04[column], finals[column], atol=1e-3)
