"""Trading days: a step is a row, and weekends and holidays take no time."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import TailcastError
from tailcast.series.calendars.base import Calendar
from tailcast.series.times.durations import DAY, Duration
from tailcast.series.times.stamps import Kind, kind_of, usual_gap
from tailcast.series.times.zones import from_wall_clock, wall_clock

LONGEST_HOLIDAY = 10  # weekdays; a longer closure is a gap in the data


@dataclass(frozen=True)
class Trading(Calendar):
    """Holidays are known only from the rows: ``through`` keeps those, and they are not saved."""

    step: float
    zone: str = ""
    _known: tuple[pd.Index, Array] | None = field(
        default=None, init=False, repr=False, compare=False
    )

    kind: ClassVar[Kind] = "dates"
    has_closures = True
    is_fixed = False
    last_weekday = 4
    spacing = DAY

    @classmethod
    def find(cls, stamps: pd.Index, zone: str) -> Self | None:
        """Return the calendar of daily stamps that skip two weekends or more."""
        if kind_of(stamps) != "dates" or not 0.8 * DAY < usual_gap(stamps) < 1.2 * DAY:
            return None
        calendar = cls(DAY, zone)
        first, last = calendar._dates(stamps[[0, -1]])
        days = int((last - first).astype(int))
        skipped = days - np.busday_count(first, last)
        weekend_share = np.mean(~calendar.is_open(stamps))  # markets hold a rare Saturday session
        if skipped < 4 or weekend_share > 0.005 or not calendar.fits(stamps):
            return None
        return replace(calendar, step=float(days * DAY / calendar.positions(stamps)[-1]))

    def positions(self, index: pd.Index, observed: Mask | None = None) -> Array:
        """Return each row's position. An empty weekend row lies between two slots."""
        dates, day = np.unique(self._dates(index), return_inverse=True)
        is_open = np.is_busday(dates) | (np.bincount(day, observed) > 0)
        weekdays = np.busday_count(dates[is_open][:-1], dates[is_open][1:])
        steps = np.zeros(len(dates))
        steps[np.flatnonzero(is_open)[1:]] = np.where(weekdays > LONGEST_HOLIDAY, weekdays, 1)
        return (np.cumsum(steps) + np.where(is_open, 0, 0.5 if is_open.any() else 0))[day]

    def position(self, stamp: Any, observed: bool) -> float:
        if self._known is None:
            return 0.0
        last, slot = (each[-1] for each in self._known)
        if stamp <= last:
            return float(slot)
        pair = pd.Index([last, stamp.tz_convert(last.tz) if self.zone else stamp])
        steps = float(self.positions(pair, np.array([True, observed]))[1])
        if steps % 1:  # empty rows of a weekend lie between two slots, and must follow each other
            steps += 0.3 * (1 - 1 / (1 + (stamp - last).total_seconds() / DAY))
        return float(slot + steps)

    def times(self, slots: Array) -> pd.Index:
        """Return the stamps of known slots; any other lies so many weekdays after one."""
        assert self._known
        known, known_slots = self._known
        before = np.maximum(np.searchsorted(known_slots, slots, "right") - 1, 0)
        stamps = known[before]
        ahead = slots - known_slots[before]
        dates = self._dates(stamps)
        later = np.where(ahead == 0, dates, np.busday_offset(dates, ahead, roll="backward"))
        return from_wall_clock(wall_clock(stamps, self.zone) + (later - dates), self.zone)

    def through(self, stamps: pd.Index, slots: Array) -> Self:
        calendar = replace(self)
        object.__setattr__(calendar, "_known", (stamps, slots))
        return calendar

    def is_open(self, stamps: pd.Index) -> Mask:
        return np.is_busday(self._dates(stamps))

    def steps_from_slot(self, stamps: pd.Index, rows: pd.Index) -> Array:
        return (self._dates(stamps) - self._dates(rows)).astype(float)

    def describe(self, steps: int) -> str:
        return counted(steps, "trading day")

    def steps_in(self, length: Duration, asked: str) -> int:
        raise TailcastError(
            f"{asked} is a duration, but the data have no weekends, so a step is one trading "
            "day, however long. Give a count of trading days, such as 5."
        )

    def _dates(self, index: pd.Index) -> Array:
        return wall_clock(index, self.zone).to_numpy().astype("M8[D]")
