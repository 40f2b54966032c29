"""Tables of text as publishers, loggers and people write them. The files are made up."""

import numpy as np
import pandas as pd
import pytest

import tailcast as tc

TIMES = pd.date_range("2021-03-12 20:00", periods=60, freq="h")
VALUES = np.round(np.random.default_rng(1).normal(5, 6, 60), 2)


def lines(form, times=TIMES, values=VALUES):
    """Return a line for each time t and value v; c is v with a decimal comma."""
    return "".join(
        form.format(t=t, v=v, c=str(v).replace(".", ","), n=n, epoch=t.value // 10**9) + "\n"
        for n, (t, v) in enumerate(zip(times, values, strict=True))
    )


PLAIN = lines("{t},{v}")
HOURLY = {
    "plain": "time,x\n" + PLAIN,
    "unnamed index": ",x\n" + PLAIN,
    "row numbers": ",time,x\n" + lines("{n},{t},{v}"),
    "time last": "x;site;time\n" + lines("{c};Pier 7, north;{t}"),
    "R's table": '"time" "x"\n' + lines('"{n}" "{t}" {v}'),
    "comment header": "# made by a logger\n# time x\n" + lines("{t} {v}"),
    "spaces, decimal commas": "date time x\n" + lines("{t:%d.%m.%Y %H:%M} {c}"),
    "spaces, month names": "time   x\n" + lines("{t:%d %b %Y %I:%M %p}   {v}"),
    "spaces, units": "Date Time x y\nUTC UTC m m\n" + lines("{t} {v} 1"),
    "aligning tabs": "time\t\t\tx\ty\n" + lines("{t}\t{v}\t\t2"),
    "markdown": "| time | x |\n|---|---|\n" + lines("| {t} | {v} |"),
    "title and footer": f"Levels, 2021\n\nExported,2024-01-31\n\ntime,x\n{PLAIN}\nMean,5.1\n"
    "Source: the harbour, its staff, and others, 2021\n",
    "label below the header": "time,x\nData:\n" + PLAIN,
    "unit in square brackets": "time,x\n,[degC]\n" + PLAIN,
    "dated title": f"2024-01-31,\n,\ntime,x\n{PLAIN}",
    "details above": "latitude,longitude,elevation\n52.5,13.4,38\n\ntime,x\n" + PLAIN,
    "details above epochs": "lat,lon\n52.5,13.4\n\ntime,x\n" + lines("{epoch},{v}"),
    "indented block": ",,,\n,Report,,\n,time,x,\n" + lines(",{t},{v},"),
    "groups, names, units": "Site,North,North\ntime,x,y\n,m,°C\n" + lines("{t},{v},1"),
    "three header rows": "Price,x,y\nTicker,ABC,ABC\nDate,,\n" + lines("{t},{v},1"),
    "heading over two lines": 'time,"wind\nspeed",x\n' + lines("{t},1,{v}"),
    "header repeated": "time,x\n" + PLAIN.replace("2021-03-14 00", "time,x\n2021-03-14 00"),
    "comments between": "time,x\n" + PLAIN.replace("2021-03-14 00", '# "new\n2021-03-14 00'),
    "lines in one cell": '"time,x";;\n' + lines('"{t},{v}";;'),
    "spaces padded by commas": "date time x,,\n" + lines("{t} {v},,"),
    "units in the cells": "time,x\n" + lines("{t},{v} °C"),
    "currency": "time;x\n" + lines("{t};{c} €"),
    "date and clock": "Datum;Uhrzeit;x\n" + lines("{t:%d.%m.%y};{t:%H.%M.%S};{c}"),
    "clock before date": "Time,Date,x\n" + lines("{t:%I:%M %p},{t:%m/%d/%Y},{v}"),
    "clock intervals": "Day,Period,x\n" + lines("{t:%F},{t:%H:%M}-{t:%H}:59,{v}"),
    "date and hour": "date,x,hour\n" + lines("{t:%F},{v},{t.hour}"),
    "date and hhmm": "date,time,x\n" + lines("{t:%Y%m%d},{t:%H%M},{v}"),
    "parts": "No,year,month,day,hour,x\n" + lines("{n},{t.year},{t.month},{t.day},{t.hour},{v}"),
    "German parts": "Tag;Monat;Jahr;Stunde;x\n" + lines("{t:%d;%m;%Y;%H};{c}"),
    "named months": "Year,Month,Day,Time,x\n" + lines("{t:%Y,%b,%d,%H:%M},{v}"),
    "day of the year": "Year,DOY,HHMM,x\n" + lines("{t:%Y,%j,%H%M},{v}"),
    "epoch seconds": "ts,x\n" + lines("{epoch},{v}"),
    "epoch milliseconds": "x,timestamp\n" + lines("{v},{epoch}000"),
    "NASA POWER": "-BEGIN HEADER-\nDates (month/day/year): 03/12/2021 through 03/15/2021\n"
    "Location: Latitude 52.5 Longitude 13.4\n-END HEADER-\nYEAR,MO,DY,HR,x\n"
    + lines("{t.year},{t.month},{t.day},{t.hour},{v}"),
    "DWD": "STATIONS_ID;MESS_DATUM;QN_9;x;eor\n" + lines("   44;{t:%Y%m%d%H};   3;{v:7};eor"),
    "Météo-France": "NUM_POSTE;LAT;AAAAMMJJHH;x\n" + lines("01014002;46.278;{t:%Y%m%d%H};{v}"),
    "AmeriFlux": "# Site: X,,\nTIMESTAMP_START,TIMESTAMP_END,x\n"
    + lines("{t:%Y%m%d%H%M},{t:%Y%m%d%H}30,{v}"),
    "HOBO": '"Plot Title: 2041"\n"#","Date Time, GMT+00:00","x","Stopped"\n'
    + lines("{n},{t:%m/%d/%y %I:%M:%S %p},{v},"),
    "SMHI": "Stationsnamn;Nummer\nLund;53430\n\nFrom;To;Height\n"
    "1990-01-01 00:00:00;2005-01-01 00:00:00;25.0\n\nDatum;Tid (UTC);x;Kvalitet;;Tidsutsnitt:\n"
    + lines("{t:%F};{t:%T};{v};G").replace("G\n", "G;;Checked data\n", 2),
    "remarks on late rows": "Heathrow, 25 m\ndate time x\n"
    + lines("{t} {v:6}", TIMES[:50], VALUES[:50])
    + lines("{t} {v:6} Provisional", TIMES[50:], VALUES[50:]),
    "NOAA tides": "Date Time, x, Sigma, Quality \n" + lines("{t:%F %H:%M},{v},0.003,v"),
}


@pytest.mark.parametrize("name", HOURLY)
def test_hourly_table(read, name):
    data = read(HOURLY[name])
    assert data.index.tz_localize(None).tolist() == TIMES.tolist()
    assert data["x"].tolist() == VALUES.tolist()


@pytest.mark.parametrize(
    "form",
    ["{t},{v}", "{t}\t{c}", "{t} {v}", "{epoch} {v}", "{t:%Y,%m,%d,%H},{v}", "{t:%F;%R};{c}"],
)
def test_no_header(read, form):
    data = read(lines(form))
    assert data.index.tz_localize(None).tolist() == TIMES.tolist()
    assert data.to_dict("list") == {"value": VALUES.tolist()}


@pytest.mark.parametrize(
    ("header", "form", "step"),
    [
        ("Year,x", "{t.year},{v}", "YS"),
        ("Water Year,x", "{t.year},{v}", "YS"),
        ("date,x", "{t.year},{v}", "YS"),
        ("Month,x", "{t:%b-%y},{v}", "MS"),
        ("yyyymm,x", "{t:%Y%m},{v}", "MS"),
        ("Date,x", "{t:%Y.%m},{v}", "MS"),
        ("year,quarter,x", "{t.year},{t.quarter},{v}", "QS"),
        ("year,month,decimal date,x", "{t.year},{t.month},{t.year}.{t.month:02}42,{v}", "MS"),
        ("   yyyy  mm   x\n            degC", "   {t.year} {t.month:3} {v:6}", "MS"),
        ("Year,Month,Day,min,x,mm", "{t:%Y,%m,%d},,{v},3", "D"),
        ("Date,SST,x", "{t:%F},{t.month},{v}", "D"),
        ("Date,Sunrise,x", "{t:%F},06:{n:02},{v}", "D"),
        ("YYYY-MM-DD;hh:mm; x", "{t:%F};--:--;   {v}", "D"),
        ("STAID, SOUID,    DATE,   x, Q_x", "     1, 35381,{t:%Y%m%d},{v:6},    0", "D"),
    ],
)
def test_days_months_and_years(read, header, form, step):
    times = pd.date_range("1961-01-01", periods=60, freq=step)
    data = read(f"{header}\n{lines(form, times)}")
    assert data.index.tolist() == times.tolist()
    assert data["x"].tolist() == VALUES.tolist()


@pytest.mark.parametrize(
    ("heading", "cells", "expected"),
    [
        (
            "time",
            [44265 + n / 24 for n in range(3)],
            pd.date_range("2021-03-10", periods=3, freq="h"),
        ),
        ("Date", [44265, 44266, 44267], pd.date_range("2021-03-10", periods=3)),
        ("month", [44256, 44287, 44317], pd.date_range("2021-03-01", periods=3, freq="MS")),
        ("MJD", [51544, 51545, 51546], pd.date_range("2000-01-01", periods=3)),
        ("year", [1990, 1990.083, 1990.167], pd.date_range("1990-01-01", periods=3, freq="MS")),
        ("time (days since 1900-01-01)", [0, 1, 2], pd.date_range("1900-01-01", periods=3)),
        ("time", [44265.0, 44265.1, 44265.2], [44265.0, 44265.1, 44265.2]),
        ("time (ms)", [0, 50, 100], [0, 0.05, 0.1]),
        ("t", [5, 10, 15], [5, 10, 15]),
        ("clock", ["23:59:59", "00:00:00", "00:00:01"], [86_399, 86_400, 86_401]),
        ("T", [5, 9, 7], [0, 1, 2]),
    ],
)
def test_times_as_numbers(read, heading, cells, expected):
    data = read(f"{heading},x\n" + "".join(f"{cell},1.5\n" for cell in cells))
    assert data.index.tolist() == list(expected)


def test_time_names_the_columns(read):
    text = "issued,valid,a,b,c,d,x\n" + lines("{t:%F} 00:{n:02},{t},{t:%Y,%m,%d,%H},{v}")
    assert "Several columns hold times" in read(text).attrs["notices"][0]
    for time in ("Valid", ["a", "b", "c", "d"], "a,b,c,d"):
        assert read(text, time=time).index.tolist() == TIMES.tolist()
    with pytest.raises(tc.TailcastError, match="Did you mean 'valid'"):
        read(text, time="vaild")


def test_a_date_written_once_a_day(read):
    rows = [f"{t:%F}" * (n == 0 or t.hour == 0) + f",{t:%R},1" for n, t in enumerate(TIMES)]
    assert read("\n".join(["date,time,x", *rows])).index.tolist() == TIMES.tolist()


def test_the_heading_settles_the_order_and_the_zone(read):
    data = read("Date (mm/dd/yyyy),Time (UTC-5),x\n03/04/2021,01:00,1\n03/04/2021,02:00,2\n")
    assert data.index[0] == pd.Timestamp("2021-03-04 06:00Z")


def test_local_times_across_the_clock_change(read):
    times = pd.date_range("2021-10-30 12:00", periods=60, freq="h", tz="Europe/Berlin")
    for rows in (lines("{t:%F %R},{v}", times), lines("{t:%F %R},{v}", times[::-1], VALUES[::-1])):
        data = read("time,x\n" + rows, tz="Europe/Berlin")
        assert data.index.tolist() == times.tolist()
        assert data["x"].tolist() == VALUES.tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.5\n2\n-3e2\n", [1.5, 2, -300]),
        ("rain\n1,5\n2,25\n0,5", [1.5, 2.25, 0.5]),
        ("1,5\n2\n0,5\n", [1.5, 2, 0.5]),
        ("Daily rain, mm\n1.5\n\n3\n\n\n", [1.5, np.nan, 3]),
        ("x\nNA\n1\nERR\n#N/A\n2\n3\n", [np.nan, 1, np.nan, np.nan, 2, 3]),
        ("flow\n1 234,5\n12 000\n", [1234.5, 12000]),
        ("year\n1990\n1991\n1992\n", [1990, 1991, 1992]),
    ],
)
def test_a_bare_column(read, text, expected):
    data = read(text)
    assert data.index.tolist() == list(range(len(expected)))
    np.testing.assert_array_equal(data.squeeze(axis=1), expected)


def test_blanks_in_aligned_columns_shift_nothing(read):
    data = read("date         a     b    c\n2021-01-01 1.5  20.5    3\n2021-01-02       9.5    4\n")
    np.testing.assert_array_equal(data, [[1.5, 20.5, 3], [np.nan, 9.5, 4]])


def test_text_columns_and_identifiers_survive(read):
    data = read("time,site_no,name,dir,x\n" + lines('{t},0217,"Pier 7",090,{v}'))
    assert data.iloc[0].tolist() == ["0217", "Pier 7", 90, VALUES[0]]


def test_units_come_from_a_row_or_from_brackets(read):
    data = read("time,x,y [m³/s],CO(GT)\n,(cm),,\n" + lines("{t},{v},1,2"))
    assert data.attrs["units"] == {"x": "cm", "y [m³/s]": "m³/s"}


def test_a_half_written_last_line_is_dropped(read):
    data = read("time,x,y\n" + lines("{t},{v},1") + "2021-03-15 08:00:00,1")
    assert len(data) == 60
    assert "cut short" in data.attrs["notices"][0]


def test_a_mistyped_date_is_counted(read):
    data = read("time,x\n" + PLAIN.replace("2021-03-12 20", "2021-0312 20"))
    assert len(data) == 59
    assert "Dropped 1 row with no readable time" in data.attrs["notices"][0]


def test_many_unreadable_first_rows_are_not_taken_for_a_title(read):
    with pytest.raises(tc.TailcastError, match="28 of its 60 rows"):
        read("time,x\n" + PLAIN.replace("2021-03-12", "Friday").replace("2021-03-13", "Saturday"))


def test_a_total_below_a_table_without_times_is_no_value(read):
    assert read("a,b\n1,2\n3,4\n2,2\nTotal,8\n")["b"].tolist() == [2, 4, 2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_encodings_and_line_ends(read, encoding, end):
    text = "Zeit\tTempérature (°C)\n" + lines("{t}\t{c}")
    assert read(text.replace("\n", end).encode(encoding))["Température (°C)"].tolist() == [*VALUES]


def test_a_short_file_of_valid_utf8_is_nothing_else(read):
    assert list(read("date;€\n2020-01-01;0,5\n2020-01-02;1,5\n2020-01-03;2,5\n")) == ["€"]


def test_another_encoding_is_named(read):
    assert list(read(f"日時,水位\n{PLAIN}".encode("cp932"), encoding="shift-jis")) == ["水位"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "file0.txt. It is empty"),
        ("\n \n", "It is empty"),
        ("<!DOCTYPE html>\n<html><body>404</body></html>", "file0.txt. It is a web page"),
        ('{"error": 404}', "JSON"),
        (bytes(range(256)) * 9, "binary|not text"),
        ("time,x\n", "no rows of numbers"),
        ("time,name\n2021-01-01,a\n2021-01-02,b\n", "no column of numbers"),
        ("time,x\n" + lines("{t},{c}"), "more cells"),
        ("time,x\n" + PLAIN + "2021-03-16 00:00:00,1,234.5\n", "more cells"),
        ("time,x\n" + lines("week {n},{v}"), "'week 0', which is not a date"),
        ("date,x\n" + lines("{t:%d/%m},{v}"), "not a date with a year"),
        ("date,x\n" + lines("{t:%d%m%Y},{v}"), "not a date"),
        ("time,x\n" + PLAIN.replace("2021-03-14", "day three"), "24 of its 60 rows"),
        (f"time,x,y\n{PLAIN}time,y,x\n2022-01-01,1,2\n", "second table"),
        (f'time,x\n{PLAIN}2022-01-01,"1\n2022-01-02,2\n', "quotation mark"),
        ("date a b\n2021-01-01 1.5 20.25\n2021-01-02 11.5 2\n2021-01-03  7\n", "which are missing"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals(read, text, message):
    with pytest.raises(tc.TailcastError, match=message):
        read(text)
