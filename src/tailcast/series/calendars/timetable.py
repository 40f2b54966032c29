"""Regular closures: a step is an open time, and nights, weekends and holidays take none.

A week is cut into equal cells, open or closed. They count from a Monday, through all weeks.

Closures are regular if they fill a tenth of the week, and four hours and two steps at a stretch;
if at most 10% of the values fall in them (0.5% of daily ones), each then a step of its own; and if
they recur: over five days if nightly, two weekends if Monday to Friday, or else three weeks. Stamps
in UTC may follow American, European or Australian summer time, once the record holds a change.

Up to ten absent open days, or the rest of a day, are a holiday if rows resume within two hours of
an opening. So are empty rows under a day apart, but an empty working day is a gap. Fixed times of
day, 15 minutes or more apart, need no one grid. Hours kept on three days in ten count as open.
"""

import copy
import itertools
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import TailcastError
from tailcast.series.calendars.base import TOLERANCE, Calendar
from tailcast.series.calendars.even import phase_of
from tailcast.series.times.durations import DAY, WEEK, Duration
from tailcast.series.times.stamps import MONDAY, IndexKind, dates_at, index_kind, since, usual_gap
from tailcast.series.times.zones import from_wall_clock, wall_clock

LONGEST_HOLIDAY = 10  # open days; a longer closure is a gap in the data
WEEKDAYS = ((0, 5),)

_LATEST_OPENING = 2 / 24  # days: rows that resume later than this into a session left a gap
_LEAST_SHARE = 0.3  # of a busy time's values, that an open time has
_LEAST_CLOSED = 0.1  # of the week
_SHORTEST_BREAK = 1 / 144  # days: ten minutes
_SHORTEST_NIGHT = 4 / 24  # days
# One zone for each of the main rules of summer time.
_SUMMER_TIMES = ("America/New_York", "Europe/London", "Australia/Sydney")
_SHORTEST_BAR = 15 * 60  # seconds, of those on no one grid: shorter breaks are no closures
_SAMPLE = 50_000  # stamps
_REMEMBERED = 16  # known slots that precede new ones


class Week:
    """Which cells of a week are open: also on which ``days``, and at which ``hours`` of any."""

    def __init__(self, is_open: Mask) -> None:
        self.is_open = is_open
        self.size = len(is_open)
        self.cells = np.flatnonzero(is_open)
        by_day = is_open.reshape(7, -1)
        self.days: Mask = by_day.sum(axis=1) > 0
        self.hours: Mask = by_day.sum(axis=0) > 0
        lengths = np.sort(by_day.sum(axis=1)[self.days])
        self.usual_day = int(lengths[len(lengths) // 2])

    @property
    def sessions(self) -> tuple[tuple[int, int], ...]:
        """The start and stop of each run of open cells."""
        edges = np.flatnonzero(np.diff(self.is_open, prepend=False, append=False)).tolist()
        return tuple(zip(edges[::2], edges[1::2], strict=True))

    @cached_property
    def is_sparse(self) -> bool:
        """Whether the open times of a day mostly stand alone, on cells finer than their spacing."""
        return self.size > 7 and len(self.sessions) > len(self.cells) / 2

    def count_before(self, cells: Array) -> Array:
        """Return how many open cells precede each."""
        week, cell = np.divmod(cells, self.size)
        return week * len(self.cells) + np.searchsorted(self.cells, cell)

    def after(self, cells: Array, steps: Array) -> Array:
        """Return the open cell that lies so many steps after each."""
        week, place = np.divmod(self.count_before(cells + 1) - 1 + steps, len(self.cells))
        return np.where(steps == 0, cells, week * self.size + self.cells[place])

    def steps_between(self, earlier: Array, later: Array) -> Array:
        """Return the steps between rows in these cells. Holidays and early closings take none."""
        steps = self.count_before(later) - self.count_before(earlier)
        delay = self._since_opening[later % self.size]
        reopens = (later - delay > earlier) & (delay <= _LATEST_OPENING * self.size / 7)
        is_holiday = reopens & (steps <= LONGEST_HOLIDAY * self.usual_day)
        return np.where(is_holiday, 1, np.maximum(steps, 1))

    @cached_property
    def _since_opening(self) -> Array:
        """Each cell's place in its session. A whole day is a session of its own."""
        cells = np.arange(-self.size, self.size)
        opens = ~np.roll(self.is_open, 1) | (self.size == 7)
        if self.is_sparse:  # only the night parts its sessions
            closed = (self.cells - np.roll(self.cells, 1) - 1) % self.size
            _, night = _last_before_closure(self.hours)
            opens = np.isin(np.arange(self.size), self.cells[closed >= night])
        latest = np.maximum.accumulate(np.where(np.tile(opens, 2), cells, -self.size))
        return (cells - latest)[self.size :]


def _last_before_closure(is_open: Mask) -> tuple[int, int]:
    """Return the open cell before a cycle's longest closure, and that closure's length."""
    cells = np.flatnonzero(is_open)[::-1]  # of equal closures, the last
    closed = (np.roll(cells, 1) - cells - 1) % len(is_open)
    return int(cells[closed.argmax()]), int(closed.max())


def _week_of(cells: Array, per_day: int) -> Week | None:
    """Return the week that the ascending cells of a record keep, if its closures are regular."""
    days = np.unique(cells // per_day)
    seen = np.bincount(days % 7, minlength=7)[:, None]
    counts = np.bincount(cells % (7 * per_day), minlength=7 * per_day).reshape(7, per_day)
    # The other days have one vote, within this day's hours: a value lost twice closes nothing.
    begun = np.cumsum(counts, axis=1)
    within_hours = (begun > 0) & (begun - counts < begun[:, -1:])
    any_day = counts.sum(axis=0) / len(days)
    shares = (counts + any_day * within_hours) / (seen + 1)
    busy = np.quantile(any_day[any_day > any_day.max() / 2], 0.5)
    is_open = (shares >= _LEAST_SHARE * busy) & (seen >= _LEAST_SHARE * seen.max())
    if not 0 < is_open.mean() <= 1 - _LEAST_CLOSED:
        return None
    for (_, stop), (start, _) in pairwise(Week(is_open.ravel()).sessions):
        is_open.flat[stop:start] = start - stop < _SHORTEST_BREAK * per_day
    week = Week(is_open.ravel())
    closed_values = 1 - counts[is_open].sum() / len(cells)  # markets hold a rare Saturday session
    if closed_values > (0.005 if per_day == 1 else 0.1):
        return None
    if per_day > 1 and _last_before_closure(week.is_open)[1] < max(_SHORTEST_NIGHT * per_day, 2):
        return None
    # Daylight, which comes and goes with the seasons, keeps no hours.
    if any_day[week.hours].mean() < 0.8 * busy:
        return None
    return week if _is_no_accident(week, cells, days) else None


def _is_no_accident(week: Week, cells: Array, days: Array) -> bool:
    """Return whether the closures recur too often to be gaps like the record's others."""
    span = np.arange(days[0], days[-1] + 1)
    is_monday_to_friday = week.days.tolist() == [True] * 5 + [False] * 2
    if week.size == 7 and is_monday_to_friday:
        return int(np.count_nonzero(span % 7 >= 5)) >= 4
    if len(span) < 7 and not is_monday_to_friday:
        return False
    closes_nightly = week.hours.mean() <= 1 - _LEAST_CLOSED
    closures = len(days) - 1 if closes_nightly else len(span) // 7
    gaps = int(np.count_nonzero(np.diff(week.count_before(cells)) > 1))
    return closures >= 3 and ((gaps + 1) / len(cells)) ** closures < 1e-4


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

    kind: ClassVar[IndexKind] = "dates"
    has_closures = True
    is_fixed = False

    @classmethod
    def find(cls, stamps: pd.Index, zone: str) -> Self | None:
        """Return the timetable that the stamps keep: on their own clock, or a far better one."""
        gap = usual_gap(stamps)
        if index_kind(stamps) != "dates" or not 0.9 < gap < 4 * DAY:
            return None
        blank = cls(DAY, zone)
        strides = itertools.count(len(stamps) // _SAMPLE + 1)
        stride = next(n for n in strides if np.gcd(n, int(WEEK)) == 1)  # to see every hour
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
        own = grid._kept_by(stamps)
        own_surprises = own._surprises(latest) if own else len(latest)
        others = [replace(grid, clock=clock)._kept_by(latest) for clock in _SUMMER_TIMES]
        other = min(filter(None, others), key=lambda found: found._surprises(latest), default=None)
        if other and other._surprises(latest) < own_surprises / 3:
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
        return _last_before_closure(self.week.days)[0]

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
        closing, _ = _last_before_closure(self.week.hours)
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
        if not (week := _week_of(grid._cells(readings), round(DAY / self.spacing))):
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
