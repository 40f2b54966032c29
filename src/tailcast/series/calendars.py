"""The three ways to count steps: evenly, by months, and by trading days.

Each turns stamps into positions, which are steps since its anchor. A stamp on the grid has a whole
position, called its slot. ``zone`` is empty where the stamps have none.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast.series.durations import DAY, MONTH
from tailcast.series.stamps import Kind, dates_at, local_days, off_the_wall, on_the_wall, since

TOLERANCE = 0.1 + 1e-9  # of a step: a stamp this close to the grid is on it
LONGEST_HOLIDAY = 10  # weekdays; a longer closure is a gap in the data
_CHUNK = 1 << 18  # stamps: converting a zone makes several copies


@dataclass(frozen=True)
class Even:
    """Slot k lies at ``anchor + phase + k * step``: in seconds, or in the index's own units.

    The ``"wall"`` clock is the zone's, on which a day may last 23 or 25 hours.
    """

    step: float
    anchor: int = 0
    phase: float = 0.0
    kind: Kind = "dates"
    zone: str = ""
    clock: Literal["steady", "wall"] = "steady"

    tolerance: ClassVar = TOLERANCE

    def readings(self, index: pd.Index) -> Array:
        """Return what this calendar's clock read at each stamp, less the anchor."""
        return since(on_the_wall(index, self.zone) if self.clock == "wall" else index, self.anchor)

    def positions(self, index: pd.Index) -> Array:
        positions = self.readings(index)
        positions -= self.phase
        positions /= self.step
        return positions

    def times(self, slots: Array) -> pd.Index:
        readings = self.phase + slots * self.step
        if self.kind != "dates":
            return pd.Index(np.round(self.anchor + readings, 9 - int(np.log10(self.step))))
        times = dates_at(readings, self.anchor, "us" if self.step > 1e-4 else "ns")
        if self.clock == "wall":
            return off_the_wall(times, self.zone)
        return times.tz_localize("UTC") if self.zone else times

    def days(self, slots: Array) -> Array:
        if self.kind != "dates":
            return np.full(len(slots), np.nan)
        if self.zone not in ("", "UTC") and self.clock == "steady":
            days = np.empty(len(slots))
            for part in (slice(k, k + _CHUNK) for k in range(0, len(slots), _CHUNK)):
                days[part] = local_days(self.times(slots[part]), self.zone)
            return days
        days = slots * self.step
        days += self.anchor + self.phase
        days /= DAY
        return days


@dataclass(frozen=True)
class Months:
    """Slot k lies ``phase`` seconds into month ``anchor + k * months``, counted from 1970.

    In a month too short for that, it lies on the last day.
    """

    months: int
    anchor: int
    phase: float
    zone: str = ""

    kind: ClassVar[Kind] = "dates"

    @property
    def step(self) -> float:
        return self.months * MONTH

    @property
    def tolerance(self) -> float:
        return max(TOLERANCE, 0.2 / self.months)  # "the first working day" may be the 5th

    def positions(self, index: pd.Index) -> Array:
        wall = on_the_wall(index, self.zone)
        month = wall.to_numpy().astype("M8[M]").astype(np.int64)
        on_grid, length = self._in_month(month)
        return (month - self.anchor + (since(wall, 0) - on_grid) / length) / self.months

    def times(self, slots: Array) -> pd.Index:
        seconds, _ = self._in_month(self.anchor + slots * self.months)
        return off_the_wall(dates_at(seconds), self.zone)

    def days(self, slots: Array) -> Array:
        """Return the middle of each month, so that the day it is stamped on changes nothing."""
        return (self.anchor + slots * self.months + 0.5) * (MONTH / DAY)

    def _in_month(self, month: Array) -> tuple[Array, Array]:
        """Return the grid's time in each month, and the month's length, in seconds."""
        start, end = ((month + k).astype("M8[M]").astype("M8[s]").astype(float) for k in (0, 1))
        day, time_of_day = divmod(self.phase, DAY)
        return np.minimum(start + day * DAY, end - DAY) + time_of_day, end - start


@dataclass(frozen=True)
class Trading:
    """A step is a row: weekends and holidays take no time. ``step`` is its mean, in seconds.

    Holidays are known only from the rows, so slots count from the first row given.
    """

    step: float
    zone: str = ""

    kind: ClassVar[Kind] = "dates"
    tolerance: ClassVar = TOLERANCE

    def dates(self, index: pd.Index) -> Array:
        return on_the_wall(index, self.zone).to_numpy().astype("M8[D]")

    def positions(self, index: pd.Index, observed: Mask) -> Array:
        """Return each row's position. An empty weekend row lies between two slots."""
        dates, day = np.unique(self.dates(index), return_inverse=True)
        is_open = np.is_busday(dates) | (np.bincount(day, observed) > 0)
        weekdays = np.busday_count(dates[is_open][:-1], dates[is_open][1:])
        steps = np.zeros(len(dates))
        steps[np.flatnonzero(is_open)[1:]] = np.where(weekdays > LONGEST_HOLIDAY, weekdays, 1)
        return (np.cumsum(steps) + np.where(is_open, 0, 0.5 if is_open.any() else 0))[day]

    def times(self, slots: Array, known: pd.Index, known_slots: Array) -> pd.Index:
        """Return the stamps of known slots; any other lies so many weekdays after one."""
        before = np.maximum(np.searchsorted(known_slots, slots, "right") - 1, 0)
        stamps, ahead = known[before], slots - known_slots[before]
        dates = self.dates(stamps)
        later = np.where(ahead == 0, dates, np.busday_offset(dates, ahead, roll="backward"))
        return off_the_wall(on_the_wall(stamps, self.zone) + (later - dates), self.zone)


Calendar: TypeAlias = Even | Months | Trading
