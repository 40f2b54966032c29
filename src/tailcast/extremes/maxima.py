"""Block extremes as users hand them to a fit: which tail, how many a year, which covariates."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.extremes.columns import Columns
from tailcast.extremes.intake import table_of
from tailcast.extremes.scales import Periods, sign_of
from tailcast.extremes.years import years_of

LEAST_MAXIMA = 8


@dataclass(frozen=True)
class Maxima:
    """Values of shape (columns, blocks)."""

    values: Array
    times: pd.Index
    columns: Columns
    sign: int
    per_year: float

    @classmethod
    def of(cls, data: Any, tail: str | None, per_year: float | None, missing: Any) -> Self:
        values, times, columns = table_of(data, missing=missing)
        noted = getattr(data, "attrs", {})  # by block_maxima and block_minima
        sign = sign_of(tail or _tail_of(values, noted.get("lowest")))
        if (per_year := noted.get("per_year") if per_year is None else per_year) is None:
            per_year = 1
            _tell_if_frequent(times, values)
        return cls(values.T, times, columns, sign, checks.positive("per_year", per_year))

    @property
    def periods(self) -> Periods:
        return Periods(np.full(len(self.values), self.per_year), of_peaks=False)

    @property
    def counts(self) -> Array:
        return np.count_nonzero(~np.isnan(self.values), axis=1)

    def usable(self, least: int) -> Array:
        """Return the values, less the columns that are too short or constant."""
        low, high = np.fmin.reduce(self.values, axis=1), np.fmax.reduce(self.values, axis=1)
        varied = high - low > 1e-13 * np.abs(high)
        return np.where((varied & (self.counts >= least))[:, None], self.values, np.nan)

    def labelled(self) -> Any:
        if len(self.values) == 1:
            return pd.Series(self.values[0], self.times, name=self.columns.labels[0]).dropna()
        return self.columns.spread(self.values.T, self.times.set_names(self.times.name or "time"))


def _tail_of(values: Array, lowest: float | None) -> str:
    """Take minima for a lower tail, and minima that were negated for an upper one."""
    if lowest is None or np.fmax.reduce(values, axis=None) == -lowest:
        return "upper"
    if np.fmin.reduce(values, axis=None) == lowest:
        return "lower"
    raise TailcastError(
        'These values were block minima, but have changed since. Say tail="lower" if low values '
        'are still the extreme ones, or tail="upper" if they were negated.'
    )


def _tell_if_frequent(times: pd.Index, values: Array) -> None:
    if isinstance(times, pd.DatetimeIndex):
        years = years_of(times[times.notna() & ~np.isnan(values).all(axis=1)])
        if len(years) >= LEAST_MAXIMA and (rate := len(years) / (np.ptp(years) + 1e-9)) > 1.6:
            notify(
                f"These values come about {rate:,.0f} to a year, but return periods count each as "
                "a year. For a whole series, take block_maxima first; otherwise give per_year=."
            )
