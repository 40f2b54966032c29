"""A climate model's year: 365 days with no leap day, or 360 whose months are stretched."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast.series.calendars.base import LEAST_NEIGHBOURS, Calendar
from tailcast.series.calendars.months import month_bounds
from tailcast.series.times.durations import DAY, MONTH, Duration
from tailcast.series.times.stamps import (
    IndexKind,
    dates_at,
    exact_step,
    index_kind,
    since,
    usual_gap,
)

_MODEL_MONTH = 30 * DAY
_TO_MARCH = 59 * DAY  # in a common year


@dataclass(frozen=True)
class ModelDays(Calendar):
    """Slot k lies ``phase + k * spacing`` seconds after 1970, on a clock of 30-day months."""

    spacing: float = DAY
    phase: float = 0.0
    zone: str = ""

    kind: ClassVar[IndexKind] = "dates"

    @classmethod
    def find(cls, stamps: pd.Index, zone: str) -> Self | None:
        if index_kind(stamps) != "dates" or isinstance(stamps, pd.PeriodIndex):
            return None
        if usual_gap(stamps) < 3000:  # under an hour, even in February
            return None
        readings = _readings(stamps[:5000])
        step = exact_step(pd.Index(readings), LEAST_NEIGHBOURS)
        is_stretched = (
            exact_step(stamps[:5000], LEAST_NEIGHBOURS) != step and np.ptp(readings) > MONTH
        )
        if not (step and is_stretched and 3600 <= step < _MODEL_MONTH and step % 3600 == 0):
            return None
        calendar = cls(step, float(readings[0] % step), zone)
        return calendar if calendar.fits(stamps) else None

    @property
    def step(self) -> float:
        return self.spacing * MONTH / _MODEL_MONTH

    def positions(self, index: pd.Index, observed: Mask | None = None) -> Array:
        return (_readings(index) - self.phase) / self.spacing

    def times(self, slots: Array) -> pd.Index:
        times = _stretched(*np.divmod((self.phase + slots * self.spacing) / _MODEL_MONTH, 1))
        return times.tz_localize("UTC") if self.zone else times

    def steps_in(self, length: Duration, asked: str) -> int:
        return super().steps_in(Duration(length.months * _MODEL_MONTH or length.seconds), asked)


@dataclass(frozen=True)
class NoLeap(Calendar):
    """Slot k lies ``phase + k * step`` seconds after 1970, on a clock that skips 29 February."""

    step: float = DAY
    phase: float = 0.0
    zone: str = ""
    kind: ClassVar[IndexKind] = "dates"

    @classmethod
    def find(cls, stamps: pd.Index, zone: str) -> Self | None:
        """Return the calendar of stamps that skip two leap days, or one and nothing else."""
        if not isinstance(stamps, pd.DatetimeIndex) or zone not in ("", "UTC"):
            return None
        if not 3600 <= usual_gap(stamps) <= DAY or stamps[-1].year == stamps[0].year:
            return None
        if ((stamps.month == 2) & (stamps.day == 29)).any():
            return None
        readings = _without_leap_days(stamps, 0)
        skipped = np.diff(np.rint(since(stamps, 0) - readings))
        step = exact_step(pd.Index(readings), LEAST_NEIGHBOURS)
        if not step or DAY % step:
            return None
        follows = np.diff(readings) == step
        fewest = 1 if follows.all() else 2
        is_kept = follows[skipped > 0].all() and np.count_nonzero(skipped) >= fewest
        return cls(step, float(readings[0] % step), zone) if is_kept else None

    def positions(self, index: pd.Index, observed: Mask | None = None) -> Array:
        off_grid = (self.step / 2 - self.phase) % self.step
        return (_without_leap_days(index, off_grid) - self.phase) / self.step

    def times(self, slots: Array) -> pd.Index:
        years, seconds = np.divmod(self.phase + slots * self.step, 365 * DAY)
        march, _ = month_bounds(12 * years + 2)
        january, _ = month_bounds(12 * years)
        times = dates_at(np.where(seconds < _TO_MARCH, january, march - _TO_MARCH) + seconds)
        return times.tz_localize("UTC") if self.zone else times

    def steps_in(self, length: Duration, asked: str) -> int:
        years = 0 if length.months % 12 else length.months / 12
        return super().steps_in(Duration(years * 365 * DAY) if years else length, asked)


def _without_leap_days(index: pd.Index, between: float) -> Array:
    """Return a clock of 365-day years. A real leap day stands ``between`` seconds before March."""
    seconds = since(index, 0)
    years = np.floor(seconds).astype("M8[s]").astype("M8[Y]").astype(np.int64)
    january, _ = month_bounds(12 * years)
    march, _ = month_bounds(12 * years + 2)
    early = np.where(seconds - january < _TO_MARCH, seconds - january, _TO_MARCH - between)
    return years * 365 * DAY + np.where(seconds < march, early, seconds - march + _TO_MARCH)


def leap_days_until(times: pd.Index) -> Array:
    """Return how many leap days have begun by each time, since the year 1."""
    years = np.asarray(times.year - (times.day_of_year < 60))
    return years // 4 - years // 100 + years // 400


def real_dates(times: Any) -> pd.Index:
    """Return xarray's dates of any model calendar as real ones, in the same months."""
    if not hasattr(times, "calendar"):
        return times
    months = (times.year - 1970) * 12 + times.month - 1
    days = times.day - 1 + (times.hour + times.minute / 60) / 24
    return _stretched(months, days / times.days_in_month).rename(times.name)


def labelled_dates(index: pd.Index) -> pd.Index:
    """Return stretched dates as the model wrote them; NaT for such as 30 February."""
    months, seconds = np.divmod(_readings(index), _MODEL_MONTH)
    start, length = month_bounds(months)
    return dates_at(start + seconds).where(seconds < length).rename(index.name)


def _stretched(months: Array, shares: Array) -> pd.DatetimeIndex:
    start, length = month_bounds(months)
    return dates_at(np.rint(start + length * shares))


def _readings(index: pd.Index) -> Array:
    """Return the model's clock, to the minute."""
    seconds = since(index, 0)
    months = np.floor(seconds).astype("M8[s]").astype("M8[M]").astype(np.int64)
    start, length = month_bounds(months)
    return 60 * np.rint((months + (seconds - start) / length) * _MODEL_MONTH / 60)
