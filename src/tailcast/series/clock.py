"""An axis read one stamp at a time, for streams: no pandas call on the usual path."""

import math
from dataclasses import replace
from datetime import date, datetime
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.series import lattice
from tailcast.series.axis import Axis
from tailcast.series.calendars import Even, Trading
from tailcast.series.durations import DAY
from tailcast.series.grid import Grid
from tailcast.series.record import Schema
from tailcast.series.stamps import PER_SECOND, local_days
from tailcast.series.zones import zone_named

_BLOCK = 256  # slots whose times are worked out together


class Clock:
    """Turns stamps into positions on an axis, and slots back into times."""

    def __init__(self, schema: Schema, axis: Axis) -> None:
        self.schema, self.axis = schema, axis
        self._days: dict[int, Array] = {}
        self._times: dict[int, pd.Index] = {}
        # Trading days are counted from the latest one seen: its stamp, and its slot.
        self._last_open: tuple[pd.Index, Array] | None = None

    def read(self, time: Any, after: float, observed: bool) -> tuple[Any, float]:
        """Return a user's time as a stamp, and its position. ``after`` is the previous position."""
        if self.axis.calendar.kind != "dates":
            stamp = _as_number(time)
            return stamp, self._position(stamp, observed)
        stamp = _as_date(time)
        if stamp.tzinfo is not None or not self.schema.tz:
            self.schema.check_zone(stamp.tzinfo is not None)
            return stamp, self._position(stamp, observed)
        for summer in (True, False):  # the hour that repeats is first one, then the other
            local = stamp.tz_localize(zone_named(self.schema.tz), summer, "NaT")
            if local is pd.NaT:
                raise TailcastError(f"Clocks in {self.schema.tz} skipped {stamp}. Check the zone.")
            if (position := self._position(local, observed)) > after:
                break
        return local, position

    def shifted_onto(self, stamp: Any) -> "Clock":
        """Return the clock with the same step, on whose grid this stamp lies."""
        calendar = self.axis.calendar
        if isinstance(calendar, Trading):
            return self
        shifted = lattice.aligned(calendar, pd.Index([stamp]))
        return Clock(self.schema, replace(self.axis, calendar=shifted))

    def passed(self, slot: int, stamp: Any) -> None:
        """Take note that a slot has come, at this stamp if it is known."""
        if isinstance(self.axis.calendar, Trading):
            known = pd.Index([self.time(slot) if stamp is None else stamp])
            self._last_open = known, np.array([slot])

    def grid(self, first: int, target: Array, covariates: Array, ahead: Array) -> Grid:
        """Return the grid of consecutive slots' values."""
        slot = None if isinstance(self.axis.calendar, Trading) else first
        days = self._days_of(first, len(target))
        return Grid(target, covariates, ahead, days, self.axis.step_days, slot)

    def time(self, slot: int) -> Any:
        """Return a slot's time."""
        if isinstance(self.axis.calendar, Trading):
            return self._times_of(np.array([slot]))[0]
        block, place = divmod(slot, _BLOCK)
        if block not in self._times:
            times = self._times_of(np.arange(block * _BLOCK, (block + 1) * _BLOCK))
            self._times = dict([*self._times.items(), (block, times)][-4:])
        return self._times[block][place]

    def _days_of(self, first: int, count: int) -> Array:
        calendar = self.axis.calendar
        if isinstance(calendar, Trading):
            return local_days(self._times_of(np.arange(first, first + count)), calendar.zone)
        block, place = divmod(first, _BLOCK)
        if place + count > _BLOCK:
            return calendar.days(np.arange(first, first + count))
        if block not in self._days:
            self._days = {block: calendar.days(np.arange(block * _BLOCK, (block + 1) * _BLOCK))}
        return self._days[block][place : place + count]

    def _times_of(self, slots: Array) -> pd.Index:
        calendar = self.axis.calendar
        if isinstance(calendar, Trading):
            assert self._last_open
            return calendar.times(slots, *self._last_open)
        times = calendar.times(slots)
        if calendar.kind == "count" and (times % 1 == 0).all():
            return times.astype(np.int64)
        return times.tz_convert(zone_named(calendar.zone)) if calendar.zone else times

    def _position(self, stamp: Any, observed: bool) -> float:
        calendar = self.axis.calendar
        if isinstance(calendar, Trading):
            return self._trading_position(calendar, stamp, observed)
        if not isinstance(calendar, Even) or (calendar.zone and calendar.clock == "wall"):
            return float(calendar.positions(pd.Index([stamp]))[0])
        if calendar.kind != "dates":
            return (stamp - calendar.anchor - calendar.phase) / calendar.step
        per_second = PER_SECOND[stamp.unit]
        seconds = (int(stamp.asm8.view("i8")) - calendar.anchor * per_second) / per_second
        return (seconds - calendar.phase) / calendar.step

    def _trading_position(self, calendar: Trading, stamp: pd.Timestamp, observed: bool) -> float:
        if self._last_open is None:
            return 0.0
        (last,), (slot,) = self._last_open
        if stamp <= last:
            return float(slot)
        pair = pd.Index([last, stamp.tz_convert(last.tz) if calendar.zone else stamp])
        steps = float(calendar.positions(pair, np.array([True, observed]))[1])
        if steps % 1:  # empty rows of a weekend lie between two slots, and must follow each other
            steps += 0.3 * (1 - 1 / (1 + (stamp - last).total_seconds() / DAY))
        return float(slot + steps)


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
