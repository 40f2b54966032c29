import datetime as dt

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.series.dates.parsing import parse_times


def parsed(*cells, **options):
    return parse_times(pd.Series(cells, name="when"), **options)


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("2024-01-31", "2024-01-31"),
        (" 2024/1/31 7:05 ", "2024-01-31 07:05"),
        ("2024-01-31T07:05:09.25", "2024-01-31 07:05:09.25"),
        ("2024-01-31 07:05:09,123456789", "2024-01-31 07:05:09.123456"),
        ("2024-01-31_07-05-09", "2024-01-31 07:05:09"),
        ("2024-01-31-07", "2024-01-31 07:00"),
        ("2024-01-31 24:00", "2024-02-01"),
        ("2024. 01. 31. 7:05", "2024-01-31 07:05"),
        ("20240131", "2024-01-31"),
        ("20240131T0705", "2024-01-31 07:05"),
        ("20240131:0705", "2024-01-31 07:05"),
        ("2024013107:05", "2024-01-31 07:05"),
        ("20240131070509", "2024-01-31 07:05:09"),
        ("2024-060 12:00", "2024-02-29 12:00"),
        ("31.1.2024 7.05.09", "2024-01-31 07:05:09"),
        ("31/01/2024 7h05", "2024-01-31 07:05"),
        ("31.01.2024, 07:05 Uhr", "2024-01-31 07:05"),
        ("1/31/2024 12:05 AM", "2024-01-31 00:05"),
        ("1/31/2024 12:05:00\u202fPM", "2024-01-31 12:05"),
        ("31/01/2024 7:05 p. m.", "2024-01-31 19:05"),
        ("07:05 31/01/2024", "2024-01-31 07:05"),
        ("31JAN2024:07:05:09", "2024-01-31 07:05:09"),
        ("Wednesday, January 31st, 2024 at 7pm", "2024-01-31 19:00"),
        ("Wed Jan 31 07:05:09 2024", "2024-01-31 07:05:09"),
        ("5. März 2024", "2024-03-05"),
        ("mar. 6 févr. 2024", "2024-02-06"),
        ("31 de enero de 2024", "2024-01-31"),
        ("2024年1月31日 7時05分", "2024-01-31 07:05"),
        ("31.01.2024 07:00 - 31.01.2024 08:00", "2024-01-31 07:00"),
        ("2024-03", "2024-03-01"),
        ("2024M03", "2024-03-01"),
        ("Mar 2024", "2024-03-01"),
        ("2024-Q3", "2024-07-01"),
        ("1650-02-28", "1650-02-28"),
        ("2024-01-31T07:05Z", "2024-01-31 07:05+00:00"),
        ("2024-01-31 07:05:00-0330", "2024-01-31 07:05-03:30"),
        ("2024-01-31 07:05:00 +0000 UTC", "2024-01-31 07:05+00:00"),
        ("Wed, 31 Jan 2024 07:05:09 GMT+1", "2024-01-31 07:05:09+01:00"),
        ("2024-07-31 07:05 CEST", "2024-07-31 07:05+02:00"),
    ],
)
def test_one_date(text, iso):
    assert parsed(text)[0].isoformat() == pd.Timestamp(iso).isoformat()


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%d %B %Y %I:%M:%S %p", "%m/%d/%Y %X"])
def test_random_times_agree_with_strftime(form):
    seconds = np.random.default_rng(0).integers(-9e9, 9e9, 2000)
    times = [dt.datetime(1970, 1, 1) + dt.timedelta(seconds=int(each)) for each in seconds]
    assert parsed(*(time.strftime(form) for time in times)).tolist() == times


def test_a_long_column_with_cells_of_several_shapes():
    times = pd.date_range("1999-12-01", periods=70_000, freq="h")
    cells = [f"{t.day}.{t.month}.{t.year}" + (f" {t.hour}:00" if t.hour else "") for t in times]
    assert (parsed(*cells) == times).all()


@pytest.mark.parametrize("text", ["2023-02-29", "2024-13-01", "2024-01-31 25:00", "soon", "07:05"])
def test_what_is_no_date_is_refused(text):
    with pytest.raises(tc.TailcastError, match=f"'when' holds '{text}'"):
        parsed("2024-01-31", text)


def test_empty_cells_and_date_objects():
    times = parsed(dt.date(2024, 1, 31), None, " ", dt.datetime(2024, 2, 1, 12))
    assert times.dropna().tolist() == [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01 12:00")]
    assert times.isna().tolist() == [False, True, True, False]


def test_changing_offsets_give_utc_and_a_lacking_one_is_refused():
    times = parsed("2024-10-27 02:30+02:00", "2024-10-27 02:30+01:00")
    assert times.astype(str).tolist() == ["2024-10-27 00:30:00+00:00", "2024-10-27 01:30:00+00:00"]
    with pytest.raises(tc.TailcastError, match="have a zone"):
        parsed("2024-10-27 02:30+02:00", "2024-10-27 03:30")


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"])
@pytest.mark.parametrize(("step", "count"), [("h", 100), ("MS", 30), ("QS", 12)])
def test_the_order_that_gives_an_unbroken_axis_is_taken(form, step, count):
    times = pd.date_range("2021-03-02", periods=count, freq=step)
    with pytest.warns(tc.TailcastWarning, match="unbroken time axis"):
        assert (parsed(*times.strftime(form)) == times).all()


def test_an_order_that_nothing_decides_is_refused_until_named():
    cells = [f"{day:02}/03/2021" for day in range(1, 13)]  # twelve days, or twelve months
    with pytest.raises(tc.TailcastError, match="dates="):
        parsed(*cells)
    assert parsed(*cells, dates="day-first")[1] == pd.Timestamp("2021-03-02")
    assert parsed(*cells, dates="month-first")[1] == pd.Timestamp("2021-02-03")


def test_mixed_orders_are_refused():
    with pytest.raises(tc.TailcastError, match="mixes day-first"):
        parsed("13/01/2021", "14/01/2021", "01/15/2021")


@pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")
@pytest.mark.parametrize("form", ["%d/%m/%y", "%m/%d/%y", "%y-%m-%d", "%y/%m/%d", "%d-%b-%y"])
@pytest.mark.parametrize(("start", "count"), [("1962-06-01", 15_000), ("2019-01-01", 700)])
def test_two_digit_years(form, start, count):
    times = pd.date_range(start, periods=count)
    assert (parsed(*times.strftime(form)) == times).all()


def test_days_without_a_year_are_not_taken_for_months():
    with pytest.raises(tc.TailcastError, match="no year"):
        parsed(*pd.date_range("2021-01-01", periods=60).strftime("%b-%d"))


def test_a_spreadsheet_of_another_locale_is_undone():
    days = pd.date_range("2021-01-01", periods=365)
    cells = [f"{t:%Y-%d-%m}" if t.day <= 12 else f"{t:%d/%m/%Y}" for t in days]
    with pytest.warns(tc.TailcastWarning, match="swapped day and month"):
        assert (parsed(*cells) == days).all()
    assert (parsed(*days[:12].astype(str), *cells[12:31]) == days[:31]).all()
