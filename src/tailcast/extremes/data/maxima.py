"""Block extremes as users hand them to a fit: which tail, how many a year, which covariates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extremes.data.columns import Columns
from tailcast.extremes.data.intake import table_of
from tailcast.extremes.data.scales import Periods, sign_of
from tailcast.extremes.data.years import years_of
from tailcast.signal.limits import pile_of_maxima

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
        sign = sign_of(_tail_of(values, noted.get("lowest")) if tail is None else tail)
        if (per_year := noted.get("per_year") if per_year is None else per_year) is None:
            per_year = _per_year_of(times[~np.isnan(values).all(axis=1)])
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

    @cached_property
    def at_limit(self) -> Array:
        """How many of each column's values pile up on its most extreme one; 0 if few do.

        They are a limit, such as a dry bed or the top of a gauge, which no smooth tail describes.
        """
        return pile_of_maxima(self.sign * self.values)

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
        "These values were block minima, but have been changed or joined since.",
        Remedy("If low values are still the extreme ones, say {tail}.", tail="lower"),
        Remedy("If they were negated, say {tail}.", tail="upper"),
    )


def _per_year_of(times: pd.Index) -> float:
    """Return the blocks in a well-observed year, from their dates; 1 if they have none."""
    if not isinstance(times, pd.DatetimeIndex) or len(times := times.dropna()) < LEAST_MAXIMA:
        return 1
    rate = (len(times) - 1) / (np.ptp(years_of(times)) or np.inf)
    if rate < 1.6:  # water years put two maxima in some calendar years
        return 1
    in_full_years = np.quantile(times.year.value_counts(), 0.7, method="higher")
    per_year = max(round(rate), int(in_full_years))
    whole = " If this is a whole series, take block_maxima first." if per_year > 53 else ""
    notify(
        f"These values come {per_year:,} to a year, so each was taken as the extreme of that part "
        f"of a year.{whole}",
        Remedy("{per_year} sets another length.", per_year=...),
    )
    return per_year
