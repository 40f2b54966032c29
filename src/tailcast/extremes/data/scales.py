"""The two scales of a fit: the user's units for levels, and years for reduced variates."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.errors import Remedy, TailcastError

LONGEST_PERIOD = 1e12


def quantile(values: Array, share: float) -> Array:
    """Return a quantile along the second axis, leaving NaN out."""
    ranked = np.sort(values, axis=1)
    last = np.maximum(np.count_nonzero(~np.isnan(ranked), axis=1, keepdims=True) - 1, 0)
    below = np.floor(share * last).astype(int)
    low, high = (np.take_along_axis(ranked, k, 1) for k in (below, np.minimum(below + 1, last)))
    with np.errstate(invalid="ignore"):
        between = low + (share * last - below) * (high - low)
    return np.where((low == high) | np.isinf(low), low, between)[:, 0]


@dataclass(frozen=True)
class Units:
    """Each column's ``(sign · value − centre) / spread``, in which no fit can see the units."""

    sign: int
    centre: Array
    spread: Array
    logarithmic: bool = False  # values are taken as their log10 first

    @classmethod
    def of_maxima(cls, values: Array, sign: int) -> Self:
        """Return units in which each row's quartiles are those of the standard Gumbel."""
        signed = sign * values
        low, centre, high = (quantile(signed, share) for share in (0.25, 0.37, 0.75))
        whole = np.fmax.reduce(signed, axis=1) - np.fmin.reduce(signed, axis=1)
        spread = np.where(high > low, (high - low) / 1.57, whole / 4)  # 1.57 = ln(ln 4 / ln(4/3))
        return cls(sign, centre, np.where(spread > 0, spread, np.nan))

    @classmethod
    def of_peaks(cls, values: Array, thresholds: Array, sign: int) -> Self:
        """Return units in which each row's median excess is that of the standard exponential."""
        median = quantile(sign * values, 0.5) - sign * thresholds
        return cls(sign, sign * thresholds, median / 0.7)  # about ln 2

    def standardise(self, levels: Array) -> Array:
        """Return levels (k) or (columns, k) as standardised levels (columns, k)."""
        if self.logarithmic:
            levels = np.log10(np.maximum(levels, 1e-300))
        return (self.sign * levels - self.centre[:, None]) / self.spread[:, None]

    def restore(self, standardised: Array) -> Array:
        """Return standardised levels (columns, k) in the user's units."""
        with np.errstate(over="ignore"):
            levels = self.sign * (self.centre[:, None] + self.spread[:, None] * standardised)
            return 10**levels if self.logarithmic else levels


@dataclass(frozen=True)
class Periods:
    """Each column's blocks, or peaks, a year; NaN if the data do not say how long a year is."""

    per_year: Array
    of_peaks: bool

    def variates(self, periods: Array) -> Array:
        """Return the reduced variate of each period, shape (columns, k)."""
        yearly = 1 / periods if self.of_peaks else -np.log1p(-1 / periods)
        return np.log(self.per_year[:, None] / yearly)

    def of(self, variates: Array) -> Array:
        """Return the period of each reduced variate."""
        return self.of_rates(self.per_year[:, None] * np.exp(-variates))

    def of_rates(self, yearly: Array) -> Array:
        """Return the period of a level passed r times a year: 1/r, or 1/(1 − e^−r) for blocks."""
        return 1 / (yearly if self.of_peaks else -np.expm1(-yearly))

    def quantile(self, chance: Array) -> Array:
        """Return the variate that one extreme stays under with this chance."""
        return -np.log1p(-chance) if self.of_peaks else -np.log(-np.log(chance))

    def chance_over(self, variates: Array) -> Array:
        """Return the chance that one extreme passes each variate."""
        with np.errstate(over="ignore"):
            return np.exp(-variates) if self.of_peaks else -np.expm1(-np.exp(-variates))

    def checked_variates(self, periods: Array) -> Array:
        """Return the variates of periods that a user asks for."""
        self.need_years()
        least = 0 if self.of_peaks else 1
        for period in periods[(periods <= least) | (periods > LONGEST_PERIOD)]:
            raise TailcastError(
                f"A return period is {period:g}, but must lie above {least} and at most 1e12 "
                "years. For a yearly chance of 1%, give 100."
            )
        return self.variates(periods)

    def need_years(self) -> None:
        if np.isnan(self.per_year).all():
            raise TailcastError(
                "The series has no dates, so a year's length is unknown. Index it by time.",
                Remedy("Or fit with {per_year}: 365.25 for days, 1 for steps.", per_year=...),
            )
