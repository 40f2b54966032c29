"""Regular closures: a step is an open time, and nights, weekends and holidays take none."""

import copy
import itertools
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import TailcastError
from tailcast.series.calendars.base import TOLERANCE, Calendar
from tailcast.series.calendars.even import phase_of
from tailcast.series.calendars.week import WEEKDAYS, Week, last_before_closure, week_of
from tailcast.series.times.durations import DAY, WEEK, Duration
from tailcast.series.times.stamps import MONDAY, Kind, dates_at, kind_of, since, usual_gap
from tailcast.series.times.zones import from_wall_clock, wall_clock

# One zone for each of the main rules of summer time.
_SUMMER_TIMES = ("America/New_York", "Europe/London", "Australia/Sydney")
_SHORTEST_BAR = 15 * 60  # seconds, of those on no one grid: shorter breaks are no closures
_SAMPLE = 50_000  # stamps
_REMEMBERED = 16  # known slots that precede new ones


@dataclass(frozen=True)
class Timetable(Calendar):
    """Cell k lies ``phase + k * spacing`` seconds after a Monday's start, and is open or closed.

    Holidays are known only from the rows: ``through`` keeps those, and they are not saved.

    Attributes
    ----------
    phase
        None if a cell is a date, at any time of day.
    sessions
        The start and stop of each run of open cells in a week.
    clock
        The zone whose summer time the hours follow, if the stamps' own does not: a market in UTC.
    """

    step: float
    zone: str = ""
    spacing: float = DAY
    phase: float | None = None
    sessions: tuple[tuple[int, int], ...] = WEEKDAYS
    clock: str = ""
    tolerance: float = TOLERANCE
    _known: tuple[Array, Array] = field(
        default=(np.empty(0), np.empty(0, np.int64)), init=False, repr=False, compare=False
    )

    kind: ClassVar[Kind] = "dates"
    has_closures = True
    is_fixed = False

    @classmethod
    def find(cls, stamps: pd.Index, zone: str) -> Self | None:
        """Return the timetable that the stamps keep: on their own clock, or a far better one."""
        if kind_of(stamps) != "dates" or not 0.9 < (gap := usual_gap(stamps)) < 4 * DAY:
            return None
        blank = cls(DAY, zone)
        strides = itertools.count(len(stamps) // _SAMPLE + 1)
        stride = next(each for each in strides if np.gcd(each, int(WEEK)) == 1)  # to see every hour
        sample = blank._readings(stamps[::stride])
        by_hour = np.bincount((sample % WEEK // 3600).astype(int), minlength=7 * 24)
        if sample[-1] - sample[0] < 4 * DAY or np.quantile(by_hour, 0.05) > by_hour.mean() / 3:
            return None
        if gap > 0.8 * DAY:
            return blank._kept_by(stamps)
        if not (spacing := _cell_length(blank._readings(stamps[:5000]), gap)):
            return None
        grid = replace(blank, spacing=spacing)
        latest = stamps[-_SAMPLE:]
        others = filter(
            None, (replace(grid, clock=each)._kept_by(latest) for each in _SUMMER_TIMES)
        )
        other = min(others, key=lambda each: each._surprises(latest), default=None)
        own = grid._kept_by(stamps)
        if (
            other
            and other._surprises(latest) < (own._surprises(latest) if own else len(latest)) / 3
        ):
            return other._kept_by(stamps)
        return own

    @cached_property
    def week(self) -> Week:
        is_open = np.zeros(round(WEEK / self.spacing), bool)
        for start, stop in self.sessions:
            is_open[start:stop] = True
        return Week(is_open)

    @property
    def last_weekday(self) -> int:
        return last_before_closure(self.week.days)[0]

    def positions(self, index: pd.Index, observed: Mask | None = None) -> Array:
        """Return each row's position. An empty row at a closed time lies between two slots."""
        return self._positions(self._readings(index), observed)

    def position(self, stamp: Any, observed: bool, reached: int | None) -> float:
        readings = self._readings(pd.Index([stamp]))
        if reached is None:
            return float(self._positions(readings, np.array([observed]))[0])
        pair = np.append(self._slot_readings(np.array([reached])), readings)
        start, end = self._positions(pair, np.array([True, observed]))
        return float(reached + end - round(start))

    def times(self, slots: Array) -> pd.Index:
        """Return the times of known slots; any other lies so many open times after one."""
        times = from_wall_clock(dates_at(self._slot_readings(slots), MONDAY), self._zone_of_hours)
        return times if self.zone or not self.clock else times.tz_convert(None)

    def through(self, stamps: pd.Index, slots: Array) -> Self:
        readings = self._readings(stamps)
        if self.phase is not None:
            readings = self.phase + self._cells(readings) * self.spacing
        earlier = np.flatnonzero(self._known[1] < slots[0])[-_REMEMBERED:]
        readings = np.append(self._known[0][earlier], readings)
        slots = np.append(self._known[1][earlier], slots)
        calendar = copy.copy(self)
        object.__setattr__(calendar, "_known", (readings, slots))
        return calendar

    def coarsened(self, length: Duration) -> Self | None:
        """Return the bins that hold an open time. A day's ends at closing time."""
        if self.phase is None or DAY % length.seconds or length.seconds % 1:
            return None
        closing, _ = last_before_closure(self.week.hours)
        phase = self.phase + closing * self.spacing if length.seconds == DAY else 0.0
        tolerance = self.tolerance * self.spacing / length.seconds
        bins = replace(self, spacing=length.seconds, phase=phase, tolerance=tolerance)
        is_open = np.zeros(round(WEEK / length.seconds), bool)
        is_open[bins._cells(self.phase + self.week.cells * self.spacing) % len(is_open)] = True
        step = self.step * len(self.week.cells) / is_open.sum()
        return replace(bins, step=float(step), sessions=Week(is_open).sessions)

    def is_open(self, stamps: pd.Index) -> Mask:
        return self.week.is_open[self._cells(self._readings(stamps)) % self.week.size]

    def after(self, stamp: Any, steps: int) -> Any:
        """Return the open time so many steps after a stamp."""
        return self.through(pd.Index([stamp]), np.array([0])).times(np.array([steps]))[0]

    def count_until(self, times: pd.Index, less: float = 0.0) -> Array:
        """Return how many open times there have been, up to ``less`` seconds before each time."""
        cells = np.floor(self._in_cells(self._readings(times) - less) + self.tolerance)
        return self.week.count_before(cells.astype(np.int64) + 1)

    def steps_from_slot(self, stamps: pd.Index, rows: pd.Index) -> Array:
        return self._in_cells(self._readings(stamps)) - self._cells(self._readings(rows))

    def describe(self, steps: int) -> str:
        if self.spacing == DAY:
            return counted(steps, "trading day" if self.sessions == WEEKDAYS else "open day")
        if steps % self.week.usual_day == 0:
            return counted(steps // self.week.usual_day, "open day")
        if self.week.is_sparse:
            return counted(steps, "open time")
        if steps * self.spacing < DAY:
            return f"{self.length(steps).words()} of open time"
        return f"{steps:,} open steps of {self.length(1).words()}"

    def steps_in(self, length: Duration, asked: str) -> int:
        """Count weeks as weeks, days as open days, and anything shorter as open time."""
        week = self.week
        days = length.seconds / DAY
        if days < 1 and not week.is_sparse and self.spacing < DAY:
            return super().steps_in(length, asked)
        if days % 7 == 0:
            return int(days // 7) * len(week.cells)
        is_plain = days == 1 or week.days.all() or (self.spacing < DAY and days < 7)
        if days % 1 == 0 and is_plain:
            return int(days) * week.usual_day
        unit = self.describe(1).removeprefix("1 ") if self.spacing == DAY else "step"
        raise TailcastError(
            f"{asked} is no fixed number of steps, since closed times take none. Give a count of "
            f'{unit}s, such as {len(week.cells)} for a week, or whole weeks, such as "2W".'
        )

    def _kept_by(self, stamps: pd.Index) -> Self | None:
        """Return the timetable of this spacing and clock that the stamps keep, if any."""
        readings = self._readings(stamps)
        grid = replace(self, phase=phase_of(readings, self.spacing) if self.spacing < DAY else None)
        if not (week := week_of(grid._cells(readings), round(DAY / self.spacing))):
            return None
        calendar = replace(grid, sessions=week.sessions)
        if not calendar.fits(stamps):
            return None
        first, last = week.count_before(grid._cells(readings[[0, -1]]))
        share_open = calendar.positions(stamps)[-1] / (last - first)  # the rest are holidays
        return replace(calendar, step=float(WEEK / len(week.cells) / share_open))

    def _surprises(self, stamps: pd.Index) -> int:
        """Return how many stamps are not at the open time that follows the last."""
        cells = self._cells(self._readings(stamps))
        return int(np.count_nonzero(self.week.after(cells[:-1], np.array(1)) != cells[1:]))

    @property
    def _zone_of_hours(self) -> str:
        return self.clock or self.zone

    def _readings(self, index: pd.Index) -> Array:
        if self.clock and not self.zone:
            index = wall_clock(index, "").tz_localize("UTC")
        return since(wall_clock(index, self._zone_of_hours), MONDAY)

    def _in_cells(self, readings: Array) -> Array:
        return readings // DAY if self.phase is None else (readings - self.phase) / self.spacing

    def _cells(self, readings: Array) -> Array:
        return np.ceil(self._in_cells(readings) - self.tolerance).astype(np.int64)

    def _positions(self, readings: Array, observed: Mask | None) -> Array:
        cells, row = np.unique(self._cells(readings), return_inverse=True)
        is_step = self.week.is_open[cells % self.week.size] | (np.bincount(row, observed) > 0)
        steps = is_step.astype(np.int64)
        stepped = cells[is_step]
        steps[np.flatnonzero(is_step)[1:]] = self.week.steps_between(stepped[:-1], stepped[1:])
        slots = np.cumsum(steps) - 1
        return slots[row] + np.where(is_step[row], self._in_cells(readings) - cells[row], 0.5)

    def _slot_readings(self, slots: Array) -> Array:
        readings, known = self._known
        before = np.maximum(np.searchsorted(known, slots, "right") - 1, 0)
        cells = self._cells(readings[before])
        later = self.week.after(cells, slots - known[before])
        return readings[before] + (later - cells) * self.spacing


def _cell_length(readings: Array, gap: float) -> float | None:
    """Return the usual gap, as a whole fraction of a day.

    Bars that are exact but lie on no one grid, as with 25 minutes, get cells that fit them all.
    """
    gaps = np.diff(readings)
    usual = np.quantile(gaps[gaps < 1.5 * gap], 0.5)
    times, counts = np.unique(readings % DAY, return_counts=True)
    common = times[counts >= max(counts.max() / 4, 4)]
    if len(common) > 1 and np.isin(readings % DAY, common).mean() > 0.9 and not (common % 60).any():
        shared = float(np.gcd.reduce(np.append(np.diff(common), DAY).astype(int)))
        if np.diff(common).min() >= _SHORTEST_BAR:
            return shared
        if DAY % usual:
            return None
    lengths = np.flatnonzero(DAY % np.arange(1, DAY) == 0) + 1.0
    return float(lengths[np.abs(lengths - usual).argmin()])
