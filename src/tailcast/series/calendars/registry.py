"""The calendars, in the order in which they are tried."""

from typing import TypeAlias, get_args

import pandas as pd

from tailcast.series.calendars.even import Even
from tailcast.series.calendars.model_days import ModelDays, NoLeap
from tailcast.series.calendars.months import Months
from tailcast.series.calendars.timetable import Timetable

AnyCalendar: TypeAlias = Timetable | Months | ModelDays | NoLeap | Even


def calendar_of(stamps: pd.Index, zone: str) -> AnyCalendar | None:
    """Return the calendar of two or more ascending stamps, or None if they are irregular."""
    return next(filter(None, (kind.find(stamps, zone) for kind in get_args(AnyCalendar))), None)
