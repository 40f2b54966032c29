"""A week as equal cells, each open or closed, and finding which from a record.

Cells count from a Monday, and run on through all weeks.
"""

from functools import cached_property
from itertools import pairwise

import numpy as np

from tailcast._support.types import Array, Mask

LONGEST_HOLIDAY = 10  # open days; a longer closure is a gap in the data
WEEKDAYS = ((0, 5),)

_LATEST_OPENING = 2 / 24  # days: rows that resume later than this into a session left a gap
_LEAST_SHARE = 0.3  # of a busy time's values, that an open time has
_LEAST_CLOSED = 0.1  # of the week
_SHORTEST_BREAK = 1 / 144  # days: ten minutes
_SHORTEST_NIGHT = 4 / 24  # days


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
            _, night = last_before_closure(self.hours)
            opens = np.isin(np.arange(self.size), self.cells[closed >= night])
        latest = np.maximum.accumulate(np.where(np.tile(opens, 2), cells, -self.size))
        return (cells - latest)[self.size :]


def last_before_closure(is_open: Mask) -> tuple[int, int]:
    """Return the open cell before a cycle's longest closure, and that closure's length."""
    cells = np.flatnonzero(is_open)[::-1]  # of equal closures, the last
    closed = (np.roll(cells, 1) - cells - 1) % len(is_open)
    return int(cells[closed.argmax()]), int(closed.max())


def week_of(cells: Array, per_day: int) -> Week | None:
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
    if per_day > 1 and last_before_closure(week.is_open)[1] < max(_SHORTEST_NIGHT * per_day, 2):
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
