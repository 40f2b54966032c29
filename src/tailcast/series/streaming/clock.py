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
from tailcast.series.axis.axis import Axis
from tailcast.series.grid import Grid
from tailcast.series.record import Schema
from tailcast.series.times.zones import instants_of, zone_named

_BLOCK = 256  # slots whose times are worked out together


class Clock:
    """Turns stamps into positions on an axis, and slots back into times."""

    def __init__(self, schema: Schema, axis: Axis) -> None:
        self.schema = schema
        self.axis = axis
        self._calendar = axis.calendar
        self._days: dict[int, Array] = {}
        self._times: dict[int, pd.Index] = {}

    def read(self, time: Any, after: float, observed: bool) -> tuple[Any, float]:
        """Return a user's time as a stamp, and its position. ``after`` is the previous position."""
        calendar = self._calendar
        if calendar.kind != "dates":
            stamp = _as_number(time)
            return stamp, calendar.position(stamp, observed)
        stamp = _as_date(time)
        self.schema.check_zone(bool(stamp.tzinfo or self.schema.tz))
        if stamp.tzinfo or not self.schema.tz:
            return stamp, calendar.position(stamp, observed)
        for instant in instants_of(stamp, self.schema.tz):
            if (position := calendar.position(instant, observed)) > after:
                break
        return instant, position

    def shifted_onto(self, stamp: Any) -> "Clock":
        """Return the clock with the same step, on whose grid this stamp lies."""
        shifted = self._calendar.aligned(pd.Index([stamp]))
        return Clock(self.schema, replace(self.axis, calendar=shifted))

    def passed(self, slot: int, stamp: Any) -> None:
        """Take note that a slot has come, at this stamp if it is known."""
        if not self._calendar.is_fixed:
            known = pd.Index([self.time(slot) if stamp is None else stamp])
            self._calendar = self._calendar.through(known, np.array([slot]))

    def grid(self, first: int, target: Array, covariates: Array, ahead: Array) -> Grid:
        """Return the grid of consecutive slots' values."""
        slot = first if self._calendar.is_fixed else None
        days = self._days_of(first, len(target))
        return Grid(target, covariates, ahead, days, self.axis.step_days, slot)

    def time(self, slot: int) -> Any:
        """Return a slot's time."""
        if not self._calendar.is_fixed:
            return self._times_of(np.array([slot]))[0]
        block, place = divmod(slot, _BLOCK)
        if block not in self._times:
            times = self._times_of(np.arange(block * _BLOCK, (block + 1) * _BLOCK))
            self._times = dict([*self._times.items(), (block, times)][-4:])
        return self._times[block][place]

    def _days_of(self, first: int, count: int) -> Array:
        calendar = self._calendar
        block, place = divmod(first, _BLOCK)
        if place + count > _BLOCK or not calendar.is_fixed:
            return calendar.days(np.arange(first, first + count))
        if block not in self._days:
            self._days = {block: calendar.days(np.arange(block * _BLOCK, (block + 1) * _BLOCK))}
        return self._days[block][place : place + count]

    def _times_of(self, slots: Array) -> pd.Index:
        calendar = self._calendar
        times = calendar.times(slots)
        if calendar.kind == "count" and (times % 1 == 0).all():
            return times.astype(np.int64)
        return times.tz_convert(zone_named(calendar.zone)) if calendar.zone else times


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
