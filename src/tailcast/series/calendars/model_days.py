"""A climate model's year of 360 days. Each of its months is stretched over the real one."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast.series.calendars.base import LEAST_NEIGHBOURS, Calendar
from tailcast.series.calendars.months import month_bounds
from tailcast.series.times.durations import DAY, MONTH, Duration
from tailcast.series.times.stamps import Kind, dates_at, exact_step, kind_of, since

_MODEL_MONTH = 30 * DAY


@dataclass(frozen=True)
class ModelDays(Calendar):
    """Slot k lies ``phase + k * spacing`` seconds after 1970, on a clock of 30-day months."""

    spacing: float = DAY
    phase: float = 0.0
    zone: str = ""

    kind: ClassVar[Kind] = "dates"

    @classmethod
    def find(cls, stamps: pd.Index, zone: str) -> Self | None:
        if kind_of(stamps) != "dates" or isinstance(stamps, pd.PeriodIndex):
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


def real_dates(times: Any) -> pd.Index:
    """Return xarray's dates of any model calendar as real ones, in the same months."""
    if not hasattr(times, "calendar"):
        return times
    months = (times.year - 1970) * 12 + times.month - 1
    days = times.day - 1 + (times.hour + times.minute / 60) / 24
    return _stretched(months, days / times.days_in_month).rename(times.name)


def _stretched(months: Array, shares: Array) -> pd.DatetimeIndex:
    start, length = month_bounds(months)
    return dates_at(np.rint(start + length * shares))


def _readings(index: pd.Index) -> Array:
    """Return the model's clock, to the minute."""
    seconds = since(index, 0)
    months = np.floor(seconds).astype("M8[s]").astype("M8[M]").astype(np.int64)
    start, length = month_bounds(months)
    return 60 * np.rint((months + (seconds - start) / length) * _MODEL_MONTH / 60)
