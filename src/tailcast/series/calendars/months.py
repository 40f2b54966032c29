"""Steps of whole calendar months."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast.errors import TailcastError
from tailcast.series.calendars.base import EXACT, TOLERANCE, Calendar
from tailcast.series.calendars.even import Even
from tailcast.series.times.durations import DAY, MONTH, Duration
from tailcast.series.times.stamps import IndexKind, dates_at, index_kind, since, usual_gap
from tailcast.series.times.zones import from_wall_clock, wall_clock


@dataclass(frozen=True)
class Months(Calendar):
    """Slot k lies ``phase`` seconds into month ``anchor + k * months``, counted from 1970.

    In a month too short for that, it lies on the last day.
    """

    months: int
    anchor: int
    phase: float
    zone: str = ""

    kind: ClassVar[IndexKind] = "dates"

    @classmethod
    def find(cls, stamps: pd.Index, zone: str) -> Self | None:
        gap = usual_gap(stamps)
        if index_kind(stamps) != "dates" or gap <= 25 * DAY:
            return None
        even = Even.find(stamps, zone) if len(stamps) >= 6 else None
        if even and even.misfit(stamps) <= EXACT:  # such as every 30 days
            return None
        calendar = cls(round(gap / MONTH), 0, 0.0, zone).aligned(stamps)
        return calendar if np.isfinite(calendar.misfit(stamps)) else None

    @property
    def step(self) -> float:
        return self.months * MONTH

    @property
    def tolerance(self) -> float:
        return max(TOLERANCE, 0.2 / self.months)  # "the first working day" may be the 5th

    def length(self, steps: int) -> Duration:
        return Duration(steps * self.step, steps * self.months)

    def positions(self, index: pd.Index, observed: Mask | None = None) -> Array:
        wall = wall_clock(index, self.zone)
        month = wall.to_numpy().astype("M8[M]").astype(np.int64)
        on_grid, length = self._in_month(month)
        return (month - self.anchor + (since(wall, 0) - on_grid) / length) / self.months

    def times(self, slots: Array) -> pd.Index:
        seconds, _ = self._in_month(self.anchor + slots * self.months)
        return from_wall_clock(dates_at(seconds), self.zone)

    def days(self, slots: Array) -> Array:
        """Return the middle of each month, so that the day it is stamped on changes nothing."""
        return (self.anchor + slots * self.months + 0.5) * (MONTH / DAY)

    def aligned(self, stamps: pd.Index) -> Self:
        """Take the commonest month, day and time of the stamps, or else their median."""
        wall = wall_clock(stamps, self.zone)
        days = np.where(wall.is_month_end.mean() > 0.5, 30, wall.day - 1)
        phases = days * DAY + since(wall, 0) % DAY
        months = (wall.year * 12 + wall.month - 1 - 1970 * 12) % self.months
        places = pd.Series(months * 32 * DAY + phases).sort_values()
        commonest = places.mode().iloc[0]
        usual = commonest if (places == commonest).mean() > 0.3 else places.iloc[len(places) // 2]
        return replace(self, anchor=int(usual // (32 * DAY)), phase=float(usual % (32 * DAY)))

    def coarsened(self, length: Duration) -> Self:
        if not length.months:
            raise TailcastError(
                f'step is {length}, but the rows are months apart: give "3M" or "1Y".'
            )
        anchor = self.anchor % self.months - self.months
        return replace(self, months=int(length.months), anchor=anchor)

    def _in_month(self, month: Array) -> tuple[Array, Array]:
        """Return the grid's time in each month, and the month's length, in seconds."""
        start, length = month_bounds(month)
        day, time_of_day = divmod(self.phase, DAY)
        return start + np.minimum(day * DAY, length - DAY) + time_of_day, length


def month_bounds(months: Array) -> tuple[Array, Array]:
    """Return the start and the length, in seconds, of months that count from 1970."""
    start, end = ((months + k).astype("M8[M]").astype("M8[s]").astype(float) for k in (0, 1))
    return start, end - start
