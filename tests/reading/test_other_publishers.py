"""Made-up values in the layouts of publishers and loggers that have no format of their own."""

import numpy as np
import pandas as pd
import pytest

import tailcast as tc

VALUES = np.random.default_rng(0).gamma(3, 4, 60).round(1)


def written(header, form, times):
    rows = (form.format(t=t, v=v) for t, v in zip(times, VALUES, strict=True))
    return "\n".join([header, *rows, ""]).lstrip("\n")


@pytest.mark.parametrize(
    ("header", "form", "step", "column"),
    [
        ("<DATE>,<TIME>,x", "{t:%Y%m%d,%H%M%S},{v}", "5h", "x"),
        ("Data;Hora UTC;x", "{t:%Y/%m/%d;%H%M} UTC;{v}", "h", "x"),
        ("time,x", "{t:%a %b %d %Y %T} GMT+0000 (Coordinated Universal Time),{v}", "h", "x"),
        ("time,x", "{t:%FT%R}+01:00[Europe/Paris],{v}", "h", "x"),
        ("Year,Quarter,x", "{t.year},Q{t.quarter},{v}", "QS", "x"),
        (
            "Year, Month, Day, x, y\nYYYY, MM, DD, 10^6 km2, 10^6 km2",
            "{t:%Y,%m,%d},{v},0",
            "D",
            "x",
        ),
        ("\tHi\tLow\nDate\tTemp\tTemp", "{t:%F}\t{v}\t1", "D", "Hi Temp"),
        ("Zero:;m\nValid since:;Height:\n01.01.1976;194\nValues:", "{t:%F};{v}", "D", "value"),
        ("", "101,{t:%Y,%j,%H%M},{v}", "90min", "column 5"),
        ("", "53131 {t:%Y%m%d %H%M} {v}", "2h", "column 4"),
        ("", "01013500 {t:%Y %m %d} {v} A", "D", "column 5"),
        ("", "{t:%Y %j %H} {v}", "3h", "value"),
        ("", "53131 {t:%Y%m%d %H%M} {v}", "5min", "column 4"),
        ("", "{t:%d %b %Y %R} {v} 7", "h", "column 5"),
        ("1870 1890", "{t:%Y %m %d} {v} 0", "D", "column 4"),
        ("Year,DOY,MST,x", "{t:%Y,%j,%H%M},{v}", "7min", "x"),
        ("# Period;x", "{t:%FT%T}.0/{t:%FT%R}:59.0;{v}", "min", "x"),
    ],
)
def test_layouts(read, header, form, step, column):
    times = pd.date_range("2019-03-01", periods=60, freq=step)
    data = read(written(header, form, times))
    assert data.index.tz_localize(None).tolist() == times.tolist()
    assert data[column].tolist() == VALUES.tolist()


@pytest.mark.parametrize(("am", "pm"), [("오전", "오후"), ("上午", "下午")])
def test_the_half_of_the_day_before_the_clock(read, am, pm):
    times = pd.date_range("2019-01-01", periods=60, freq="h")
    text = written("time,x", "{t:%F %p %I:%M},{v}", times).replace("AM", am).replace("PM", pm)
    assert read(text).index.tolist() == times.tolist()


@pytest.mark.parametrize("form", ["{}/{:%y}", "{}-{:%y}", "{}-{:%Y}"])
def test_water_years_are_stamped_by_their_first(read, form):
    starts = pd.date_range("1995", periods=21, freq="YS")
    rows = "".join(f"{form.format(t.year - 1, t)},{n}\n" for n, t in enumerate(starts[1:]))
    assert read(f"Season,peak\n{rows}").index.tolist() == starts[:-1].tolist()


def test_a_remark_after_the_last_rows_shifts_nothing(read):
    months = pd.date_range("2019", periods=60, freq="MS")
    text = written("Heathrow\n yyyy  mm  tmax  af", " {t:%Y  %m} {v:5} ---", months)
    data = read(text + " 2024  01  11.1*   3  Provisional\n")
    assert data["tmax"].tolist() == [*VALUES, 11.1]
    assert data["af"].dropna().tolist() == [3]


def test_a_zone_that_only_marks_the_repeated_hour(read):
    times = pd.date_range("2019-10-26", periods=60, freq="h", tz="Europe/Berlin")
    text = written("MTU,x", "{t:%d/%m/%Y %R},{v}", times)
    for zone in ("CEST", "CET"):
        text = text.replace("27/10/2019 02:00,", f"27/10/2019 02:00 ({zone}),", 1)
    assert read(text, tz="Europe/Berlin").index.tolist() == times.tolist()


def test_a_spreadsheets_days_in_quarters(read):
    data = read("time,x\n44265,1\n44265.25,2\n44265.5,3\n")
    assert data.index.tolist() == pd.date_range("2021-03-10", periods=3, freq="6h").tolist()
    assert read("time (s),x\n44265,1\n44265.25,2\n44265.5,3\n").index[1] == 44265.25


@pytest.mark.parametrize("start", ["2019-12-01", "2020-03-01"])
def test_years_that_were_not_used_are_pointed_out(read, start):
    days = pd.date_range(start, periods=60)
    text = written("", "{t:%d %m %Y} {v}", days)
    assert "If 'column 3' holds years" in read(text).attrs["notices"][0]
    assert read(text, time="column 3,column 2,column 1").index.tolist() == days.tolist()


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("US1,{t:%Y%m%d},TMAX,{v}\nUS1,{t:%Y%m%d},PRCP,0", "by=.column 3"),
        ("{t:%Y%m%d},101,{v}\n{t:%Y%m%d},215,0", "several stations"),
        ("USW00094728{t:%Y%m}TMAX   17  Z", "GHCN"),
        (" {t:%y%m%d}0100000000" + "?00000" * 9, "fixed-width"),
        ("2019-01-01,{v}", "Rows conflict"),
    ],
)
def test_what_is_no_single_series_is_refused(read, form, message):
    with pytest.raises(tc.TailcastError, match=message):
        read(written("", form, pd.date_range("2019-01-01", periods=60)))


def test_a_code_below_the_years_does_not_hide_them(read):
    years = pd.date_range("1950", periods=60, freq="YS")
    text = written("1950 2009", "{t:%Y}" + " {v}" * 12, years) + "-99.99\nNINO34\n"
    assert read(text, time="column 1").index.tolist() == years.tolist()


def test_a_second_table_without_times_is_refused(read):
    with pytest.raises(tc.TailcastError, match="second table"):
        read("a,b\n1,5\n3,2\n2,4\n7,1\n2,2\na,b\n10,20\n")


def test_a_part_of_the_date_is_not_suggested_as_the_target(read):
    text = written("Date,Day,x", "{t:%F,%d},{v}", pd.date_range("2019-01-01", periods=60))
    assert tc.inspect(read(text)).question["target"] == "x"
