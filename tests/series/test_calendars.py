"""What every calendar must do."""

from typing import get_args

import numpy as np
import pandas as pd
import pytest

from tailcast.series.calendars.model_days import ModelDays, real_dates
from tailcast.series.calendars.registry import AnyCalendar, calendar_of
from tailcast.series.record import prepare

ZONE = "Europe/Paris"
FREQUENCIES = {"Even": ["10min", "D", "30D"], "Months": ["ME", "QS"], "Timetable": ["B", "bh"]}
FREQUENCIES |= {"ModelDays": ["D", "18h"], "NoLeap": []}
CASES = [(kind, each) for kind in get_args(AnyCalendar) for each in FREQUENCIES[kind.__name__]]


def model_dates(count, frequency="D"):
    xarray = pytest.importorskip("xarray")
    return real_dates(xarray.date_range("2001-01-01", None, count, frequency, calendar="360_day"))


def test_a_year_of_360_days_has_no_gap_and_twelve_equal_months():
    ones = pd.Series(1.0, model_dates(1440))
    record = prepare(ones)
    assert len(record.grid) == 1440
    assert [record.axis.steps(span) for span in ("5D", "1M", "1Y")] == [5, 30, 360]
    assert prepare(ones, step="1M", binning="sum").grid.target[:-1].tolist() == [30] * 47


@pytest.mark.parametrize("zone", ["", ZONE])
@pytest.mark.parametrize(("kind", "frequency"), CASES)
def test_a_calendar_found_in_the_past_continues_as_pandas_does(kind, frequency, zone):
    stamps = pd.date_range("2001-01-01", periods=120, freq=frequency, tz=zone or None)
    if kind is ModelDays:
        stamps = model_dates(120, frequency).tz_localize("UTC" if zone else None)
    past = stamps[:60]
    calendar = calendar_of(past, zone)
    assert type(calendar) is kind
    first = round(calendar.positions(past)[0])
    slots = first + np.arange(120)
    np.testing.assert_allclose(calendar.positions(stamps), slots)

    calendar = calendar.through(past, slots[:60])
    assert calendar.times(slots).tolist() == stamps.tolist()
    assert calendar.position(stamps[60], True, slots[59]) == pytest.approx(slots[60])
    assert calendar.is_open(stamps).all()
    assert not calendar.steps_from_slot(stamps, stamps).round(6).any()


@pytest.mark.parametrize("frequency", ["D", "6h"])
def test_a_year_with_no_leap_day_has_no_gap(frequency):
    real = pd.date_range("2003-01-01 12:00", "2012-03-10", freq=frequency)
    stamps = real[(real.month != 2) | (real.day != 29)]
    past = stamps[stamps < "2012-02-20"]
    record = prepare(pd.Series(1.0, past))
    assert len(record.grid) == len(past)
    assert record.times(np.arange(len(stamps))).tolist() == stamps.tolist()
    assert record.axis.steps("1Y") == 365 * record.axis.steps("1D")
    totals = prepare(pd.Series(1.0, past), step="1Y", binning="sum").grid.target
    assert totals[1:-1].tolist() == [record.axis.steps("1Y")] * 8


def test_a_leap_day_lost_among_other_gaps_is_a_gap():
    real = pd.date_range("2003-01-01", "2005-01-01")
    stamps = real.drop(pd.to_datetime(["2004-02-29", "2004-07-01"]))
    assert len(prepare(pd.Series(1.0, stamps)).grid) == len(real)
