"""Where each of a stream's observations goes: ``placing``'s rules, one row at a time."""

import math
from datetime import timedelta
from typing import Any

import pandas as pd

from tailcast.errors import TailcastError, notify
from tailcast.series.streaming.clock import Clock
from tailcast.series.streaming.open_step import OpenStep
from tailcast.series.times.durations import MONTH
from tailcast.series.times.zones import zone_named

# A stamp so far ahead is more likely mistyped than true.
LEAP_STEPS = 100_000
LEAP_DAYS = 20 * 365
LEAST_LEAP_STEPS = 100


class Cursor:
    """Keeps a stream's place on the axis, and refuses the stamps that cannot come next."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self._tolerance = clock.axis.tolerance
        self._closing_margin = clock.axis.closing_margin
        self._binned = bool(clock.axis.binning)
        in_years = max(LEAP_DAYS / clock.axis.step_days, LEAST_LEAP_STEPS)
        self._leap = in_years if in_years < LEAP_STEPS else LEAP_STEPS
        self._position = -math.inf
        self._doubted = math.nan  # the position of a leap that was refused
        self.stamp: Any = None  # of the latest observation, if it came with one
        self.phase_is_set = self._binned

    @property
    def time(self) -> Any:
        """The time of the latest observation; None before the first."""
        if self.stamp is None and self._position > -math.inf:
            return self.clock.time(round(self._position))
        return self.stamp

    def admit(self, time: Any, observed: bool, step: OpenStep | None) -> tuple[int, bool]:
        """Move on to an observation. Return its slot, and whether it is on that slot's own time."""
        clock = self.clock
        if time is None and step and not self._binned:
            stamp, position = None, float(math.floor(self._position + self._tolerance) + 1)
        else:
            stamp, position = self._read(self._next_time() if time is None else time, observed)
        slot = math.ceil(position - self._tolerance)
        on_grid = slot - position <= self._tolerance
        first_free = step.slot + step.closed if step and clock is self.clock else slot
        if observed and not self._binned and (not on_grid or slot < first_free):
            fault = "is in the same step as the last value" if on_grid else "lies between two steps"
            raise TailcastError(
                f"{stamp} {fault}: the model takes one value every {self.clock.axis.describe(1)}, "
                f"and the stream has reached {self.time}. To gather finer rows, fit with step=."
            )
        self.stamp, self._position = stamp, position
        self.phase_is_set |= observed
        return slot if observed else max(slot, first_free), on_grid

    def recall(self, time: Any, observed: bool, step: OpenStep) -> bool:
        """Move to a row of the history that lies in ``step``. Return whether it is on its time."""
        self.stamp, self._position = self.clock.read(time, -math.inf, observed)
        return step.slot - self._position <= self._tolerance

    def has_finished(self, step: OpenStep) -> bool:
        """Return whether a step has a value, and awaits no more rows."""
        return bool(step.observed) and (
            step.closed or step.slot - self._position <= self._closing_margin
        )

    def has_passed(self, time: Any) -> bool:
        """Return whether an observation at this time would be late or repeated."""
        return self.clock.read(time, self._position, True)[1] <= self._position

    def _read(self, time: Any, observed: bool) -> tuple[Any, float]:
        stamp, position = self.clock.read(time, self._position, observed)
        ahead = position - self._position
        if ahead <= 0:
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
        if observed and not self.phase_is_set and abs(position - round(position)) > self._tolerance:
            self.clock = self.clock.shifted_onto(stamp)  # as a table's stamps would set the phase
            return self.clock.read(stamp, -math.inf, observed)
        return stamp, position

    def _next_time(self) -> Any:
        """Return the time of an observation that has none, if it is the first or goes in a bin."""
        axis = self.clock.axis
        calendar = axis.calendar
        dated = calendar.kind == "dates"
        if self.stamp is None and dated:
            notify("The first observation has no time and no history, so it is taken as now.")
            return pd.Timestamp.now(zone_named(calendar.zone) if calendar.zone else None).floor("s")
        if self.stamp is None:
            return self.clock.time(0)
        if not axis.grain or (dated and axis.grain >= MONTH):
            raise TailcastError(
                f"This model gathers rows into steps of {axis.describe(1)} by their times, so "
                "each observation needs its time."
            )
        return self.stamp + (timedelta(seconds=axis.grain) if dated else axis.grain)
