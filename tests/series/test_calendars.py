"""What every calendar must do."""

from typing import get_args

import numpy as np
import pandas as pd
import pytest

from tailcast.series.calendars.registry import AnyCalendar, calendar_of

ZONE = "Europe/Paris"
FREQUENCIES = {"Even": ["10min", "D", "30D"], "Months": ["ME", "QS"], "Timetable": ["B", "bh"]}
CASES = [(kind, each) for kind in get_args(AnyCalendar) for each in FREQUENCIES[kind.__name__]]


@pytest.mark.parametrize("zone", ["", ZONE])
@pytest.mark.parametrize(("kind", "frequency"), CASES)
def test_a_calendar_found_in_the_past_continues_as_pandas_does(kind, frequency, zone):
    stamps = pd.date_range("2001-01-01", periods=120, freq=frequency, tz=zone or None)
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
