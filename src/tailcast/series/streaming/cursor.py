"""Where each of a stream's observations goes: ``placing``'s rules, one row at a time."""

import copy
import math
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import Refit, TailcastError, notify
from tailcast.series.axis.axis import Axis
from tailcast.series.axis.placing import Placement
from tailcast.series.calendars.registry import AnyCalendar
from tailcast.series.grid import Grid
from tailcast.series.record import Schema
from tailcast.series.streaming.open_step import OpenStep
from tailcast.series.times.durations import DAY, MONTH
from tailcast.series.times.zones import instants_of, zone_named

# A stamp so far ahead is more likely mistyped than true.
LEAP_STEPS = 100_000
LEAP_DAYS = 20 * 365
LEAST_LEAP_STEPS = 100
LEAST_JUMP = 5  # steps: a stamp so far ahead can be taken back
_BLOCK = 256  # slots whose times are worked out together, to keep pandas off the usual path


class Cursor:
    """Keeps a stream's place on the axis, and refuses the stamps that cannot come next.

    Until ``phase_is_set``, a value off the grid shifts ``axis`` onto itself, as in a table.
    """

    def __init__(self, schema: Schema, axis: Axis, *, phase_is_set: bool = False) -> None:
        if axis.absent_is_zero:
            raise TailcastError(
                "A stream cannot tell a calm step from a late one, so it takes no list of peaks.",
                Refit("Write out the zeros, and fit with {record}.", record="series"),
            )
        self.axis = axis
        self.stamp: Any = None  # of the latest observation, if it came with one
        self.before_jump: Cursor | None = None
        self._idle: Any = None  # the stamp of a later row that took no step
        self._schema = schema
        self._calendar = axis.calendar
        self._phase_is_set = phase_is_set or bool(axis.binning)
        self._tolerance = axis.tolerance
        self._closing_margin = axis.closing_margin
        in_years = max(LEAP_DAYS / axis.step_days, LEAST_LEAP_STEPS)
        self._leap = in_years if in_years < LEAP_STEPS else LEAP_STEPS
        self._position = -math.inf
        self._reached: int | None = None  # the latest slot, if the calendar is not fixed
        self._doubted = math.nan  # the position of a stamp that was refused
        self._first: Any = None  # the first stamp, if no history vouches for it
        self._refused: Any = None  # the stamp that was refused just before
        self._days: dict[int, Array] = {}
        self._times: dict[int, list[Any]] = {}

    @property
    def time(self) -> Any:
        """The time of the latest observation; None before the first."""
        return self._idle or self._stepped

    @property
    def _stepped(self) -> Any:
        if self.stamp is None and self._position > -math.inf:
            return self.time_of(round(self._position))
        return self.stamp

    def admit(self, time: Any, observed: bool, step: OpenStep | None) -> tuple[int, bool]:
        """Move on to an observation. Return its slot, and whether it is on that slot's own time."""
        axis = self.axis
        if time is None and step and not axis.binning:
            stamp = None
            position = float(math.floor(self._position + self._tolerance) + 1)
        else:
            stamp, position = self._read_next(self._next_time() if time is None else time, observed)
        slot = math.ceil(position - self._tolerance)
        on_grid = slot - position <= self._tolerance
        first_free = step.slot + step.closed if step and axis is self.axis else slot
        if observed and not axis.binning and (not on_grid or slot < first_free):
            fault = "is in the same step as the last value" if on_grid else "lies between two steps"
            raise TailcastError(
                f"{stamp} {fault}: the model takes one value every {axis.describe(1)}, and the "
                f"stream has reached {self.time}.",
                Refit("To gather finer rows, fit with {step}.", step=...),
            )
        if step and slot - step.slot >= LEAST_JUMP:
            self.before_jump = None  # or the copies would form a chain
            self.before_jump = copy.copy(self)
        if self._position == -math.inf:
            self._first = stamp
        self.stamp = stamp
        self._idle = None
        self._refused = None
        self._position = position
        self._phase_is_set |= observed
        return slot if observed else max(slot, first_free), on_grid

    def resume(self, placement: Placement, stamps: pd.Index) -> None:
        """Move to the last of these first rows of a history."""
        slots = placement.first + placement.clock_rows[: len(stamps)]
        self.stamp = self._read(stamps[-1], -math.inf, True)[0]
        self._position = float(slots[-1] - placement.early[len(stamps) - 1])
        if not self._calendar.is_fixed:
            is_step = placement.kept[: len(stamps)] | self._calendar.is_open(stamps)
            self._reached = int(slots[is_step].max(initial=slots[0] - 1))

    def pass_over(self, time: Any) -> None:
        """Take note of a row that takes no step."""
        self._idle = self._read_next(time, False)[0]

    def learn(self, observed: bool) -> None:
        """Tell a calendar that is not fixed of the latest row, if it did not foresee its slot."""
        slot = math.ceil(self._position - self._tolerance)
        reached = self._reached
        if reached is not None and slot <= reached:
            return
        if reached is None or not (self.stamp is None or self._is_at(self.stamp, slot)):
            stamps = pd.Index([self.stamp])
            if reached is not None and not (observed or self._calendar.is_open(stamps)[0]):
                return
            self._use(self._calendar.through(stamps, np.array([slot])))
        self._reached = slot

    def has_finished(self, step: OpenStep) -> bool:
        """Return whether a step has a value, and awaits no more rows."""
        if step.closed or step.slot - self._position <= self._closing_margin:
            return bool(step.observed)
        if not (step.observed and self.axis.timetable):
            return False
        return self.axis.is_closed_between(self.stamp, self.time_of(step.slot))

    def has_passed(self, time: Any) -> bool:
        """Return whether an observation at this time would be late or repeated."""
        return self._is_late(*self._read(time, self._position, True))

    def is_followed_by(self, time: Any, jump: int, *, at_once: bool) -> bool:
        """Return whether a time is next, and nearer than halfway to the slot ``jump``.

        Unless ``at_once``, it takes two such times in a row.
        """
        stamp, position = self._read(time, self._position, True)
        if self._is_late(stamp, position) or position > (self._position + jump) / 2:
            return False
        if at_once or 0 < position - self._doubted < LEAST_JUMP:
            return True
        self._doubted = position
        return False

    def began_wrongly(self, time: Any) -> bool:
        """Return whether a refused time follows on from the last, and both belie the first stamp.

        They do if they are earlier, or if nothing has followed on from it.
        """
        if self._first is None or time is None:
            return False
        stamp, _ = self._read(time, -math.inf, True)
        previous = self._refused
        self._refused = stamp
        if previous is None or not (stamp < self._first or self.stamp == self._first):
            return False
        apart = stamp - previous
        apart = apart.total_seconds() if self._calendar.kind == "dates" else apart
        steps = apart / self._calendar.spacing
        return bool((0 if self.axis.binning else 0.8) < steps < LEAST_JUMP)

    def time_of(self, slot: int) -> Any:
        """Return a slot's time."""
        block, place = divmod(slot, _BLOCK)
        if block not in self._times:
            times = (_shared_times if self._calendar.is_fixed else _times)(self._calendar, block)
            self._times = dict([*self._times.items(), (block, times)][-4:])
        return self._times[block][place]

    def grid(self, first: int, target: Array, covariates: Array, ahead: Array) -> Grid:
        """Return the grid of consecutive slots' values."""
        calendar = self._calendar
        block, place = divmod(first, _BLOCK)
        if place + len(target) > _BLOCK:
            days = calendar.days(first + np.arange(len(target)))
        else:
            if block not in self._days:
                self._days = {block: calendar.days(block * _BLOCK + np.arange(_BLOCK))}
            days = self._days[block][place : place + len(target)]
        slot = first if calendar.is_fixed else None
        return Grid(target, covariates, ahead, days, self.axis.step_days, slot)

    def _read(self, time: Any, after: float, observed: bool) -> tuple[Any, float]:
        """Return a user's time as a stamp, and its position. ``after`` is the previous position."""
        if self._calendar.kind != "dates":
            stamps = [_as_number(time)]
        else:
            given = _as_date(time)
            tz = self._schema.tz
            self._schema.check_zone(bool(given.tzinfo or tz))
            stamps = instants_of(given, tz) if tz and not given.tzinfo else [given]
        reached = self._reached
        for stamp in stamps:
            if reached is not None and self._is_at(stamp, reached + 1):
                return stamp, reached + 1
            if (position := self._calendar.position(stamp, observed, reached)) > after:
                break
        return stamp, position

    def _is_at(self, stamp: Any, slot: int) -> bool:
        """Return whether a timetable foresaw this stamp. A date's time of day is its row's own."""
        time = self.time_of(slot)
        if stamp == time or self._calendar.spacing == DAY:
            return stamp == time
        return abs(stamp - time).total_seconds() <= self._tolerance * self._calendar.spacing

    def _is_late(self, stamp: Any, position: float) -> bool:
        """Closed times share a position, so there the stamps themselves are compared."""
        return position <= self._position if self._reached is None else stamp <= self._stepped

    def _use(self, calendar: AnyCalendar) -> None:
        self._calendar = calendar
        self.axis = replace(self.axis, calendar=calendar)
        self._days = {}
        self._times = {}

    def _read_next(self, time: Any, observed: bool) -> tuple[Any, float]:
        stamp, position = self._read(time, self._position, observed)
        ahead = position - self._position
        if (ahead <= 0 or self._reached is not None) and self._is_late(stamp, position):
            raise TailcastError(
                f"{stamp} is late or repeated: the stream has reached {self.time}. "
                "Give observations in time order, once each."
            )
        if self._leap < ahead < math.inf and not 0 < position - self._doubted < LEAST_LEAP_STEPS:
            self._doubted = position
            raise TailcastError(
                f"{stamp} is {ahead:,.0f} steps after {self.time}, so it may be mistyped. "
                "If the next stamp follows on from it, the stream resumes there."
            )
        if self._phase_is_set or not observed or abs(position - round(position)) <= self._tolerance:
            return stamp, position
        self._use(self._calendar.aligned(pd.Index([stamp])))
        return self._read(stamp, -math.inf, observed)

    def _next_time(self) -> Any:
        """Return the time of an observation that has none, if it is the first or goes in a bin."""
        axis = self.axis
        zone = axis.calendar.zone
        dated = axis.calendar.kind == "dates"
        if self.stamp is None and dated:
            notify("The first observation has no time and no history, so it is taken as now.")
            return pd.Timestamp.now(zone_named(zone) if zone else None).floor("s")
        if self.stamp is None:
            return self.time_of(0)
        if not axis.grain or (dated and axis.grain >= MONTH):
            raise TailcastError(
                f"This model gathers rows into steps of {axis.describe(1)} by their times, so "
                "each observation needs its time."
            )
        if axis.timetable:
            return axis.timetable.after(self.stamp, 1)
        return self.stamp + (timedelta(seconds=axis.grain) if dated else axis.grain)


def _as_date(time: Any) -> pd.Timestamp:
    if type(time) is pd.Timestamp:
        return time
    try:
        given = time.to_timestamp() if isinstance(time, pd.Period) else time
        given = datetime.fromisoformat(given.strip()) if isinstance(given, str) else given
        if isinstance(given, date | np.datetime64) and (stamp := pd.Timestamp(given)) is not pd.NaT:
            return stamp
    except ValueError:
        pass
    raise TailcastError(
        f'The time is {time!r:.80}, but must be a date, or ISO text such as "2024-03-01 12:00".'
    )


def _as_number(time: Any) -> float:
    number = time.total_seconds() if hasattr(time, "total_seconds") else time
    if isinstance(number, Real) and math.isfinite(number):
        return number  # type: ignore[return-value]
    raise TailcastError(
        f"The time is {time!r:.80}, but must be a number: the model's rows were indexed by numbers."
    )


def _times(calendar: AnyCalendar, block: int) -> list[Any]:
    """Return the times of a block of slots."""
    times = calendar.times(block * _BLOCK + np.arange(_BLOCK))
    if calendar.kind == "count" and (times % 1 == 0).all():
        return times.astype(np.int64).tolist()
    return (times.tz_convert(zone_named(calendar.zone)) if calendar.zone else times).tolist()


_shared_times = lru_cache(64)(_times)  # a fleet's streams would each keep the same
