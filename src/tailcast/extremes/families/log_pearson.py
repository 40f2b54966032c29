"""Log-Pearson type III, the distribution of flood frequency in the United States."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.extremes.data.maxima import LEAST_MAXIMA, Maxima
from tailcast.extremes.data.scales import Units
from tailcast.extremes.families.fit import Fit
from tailcast.extremes.families.sample_fit import why_unfitted
from tailcast.extremes.inference import intervals
from tailcast.extremes.inference.intervals import LevelFunction

_NORMAL = 1e-5  # a skew under this is none


def fit_log_pearson3(
    maxima: Any,
    *,
    tail: str | None = None,
    regional_skew: float | None = None,
    regional_mse: float = 0.302,
    per_year: float | None = None,
    missing: Any = None,
) -> "LogPearsonFit":
    """Fit Pearson's type III to the log10 of yearly peaks, by their mean, deviation and skew.

    A ``regional_skew`` and the station's own are weighted by the inverse of their mean square
    errors, as in Bulletin 17B, whose national map has a ``regional_mse`` of 0.302. Intervals are by
    the bootstrap. The other arguments are those of ``fit_gev``.

    Years of no flow are set aside: the law is fitted to the others, and its chances are multiplied
    by their share. No adjustment is made for low outliers or historical floods.

    References
    ----------
    Interagency Advisory Committee on Water Data (1982), Guidelines for Determining Flood Flow
    Frequency, Bulletin 17B.
    """
    given = Maxima.of(maxima, tail, per_year, missing)
    regional = None
    if regional_skew is not None:
        skew = given.sign * checks.number("regional_skew", regional_skew)
        regional = skew, checks.positive("regional_mse", regional_mse)
    negative = np.count_nonzero(given.values < 0, axis=1)
    flows = np.where(given.values > 0, given.values, np.nan)
    flows[negative > 0] = np.nan
    wet = replace(given, values=flows)
    logs = given.sign * np.log10(wet.usable(LEAST_MAXIMA))
    mean, log_deviation, skew = _moments(logs, regional).T

    def why(k: int) -> str:
        if negative[k]:
            return f"{negative[k]} of its {given.counts[k]} values are negative. Use the GEV"
        dry = given.counts[k] - wet.counts[k]
        aside = f"apart from {counted(int(dry), 'zero')}, " if dry else ""
        return aside + why_unfitted(flows[k], LEAST_MAXIMA, "value")

    given.columns.refuse_or_tell(np.isnan(skew), why, masked=given.counts == 0)
    units = Units(given.sign, mean, np.exp(log_deviation), logarithmic=True)
    dry_share = 1 - wet.counts / np.where(np.isnan(skew), np.nan, given.counts)
    standardised = (logs - mean[:, None]) / units.spread[:, None]
    standardised[given.values == 0] = -given.sign * np.inf
    origin = np.where(np.isnan(skew), np.nan, 0)  # the mean and log deviation, in these units
    return LogPearsonFit(
        family="Log-Pearson III",
        method="moments",
        extremes=given.labelled(),
        columns=given.columns,
        units=units,
        periods=given.periods,
        theta=np.column_stack([origin, origin, skew, dry_share]),
        standardised=standardised,
        regional=regional,
    )


@dataclass(frozen=True, eq=False, repr=False)
class LogPearsonFit(Fit):
    """A log-Pearson III fit. Its parameters are moments of the values' log10."""

    standardised: Array
    regional: tuple[Any, float] | None  # a skew, and its mean square error

    @property
    def mean(self) -> Any:
        return self.columns.wrap(self.units.sign * self.units.centre)

    @property
    def standard_deviation(self) -> Any:
        return self.columns.wrap(self.units.spread)

    @property
    def skew(self) -> Any:
        return self.columns.wrap(self.units.sign * self.theta[:, 2])

    @property
    def dry_share(self) -> Any:
        """The share of the values that are 0, and that the moments leave out."""
        return self.columns.wrap(self.theta[:, 3])

    @property
    def parameters(self) -> Any:
        """Each moment's ``estimate``, and its large-sample ``standard_error``."""
        count = np.maximum(self._wet_counts, 1)
        units = self.units
        skew = self.theta[:, 2]
        precision = 1 / skew_error(skew, count) + (1 / self.regional[1] if self.regional else 0)
        variances = [units.spread**2 / count, units.spread**2 * (4 + 3 * skew**2) / (8 * count)]
        found = {
            "estimate": np.transpose([units.sign * units.centre, units.spread, units.sign * skew]),
            "standard_error": np.sqrt([*variances, 1 / precision]).T,
        }
        names = pd.Index(["mean", "standard_deviation", "skew"], name="parameter")
        return self.columns.table(found, names)

    @property
    def _counts(self) -> Array:
        return np.count_nonzero(~np.isnan(self.standardised), axis=1)

    @property
    def _wet_counts(self) -> Array:
        return np.count_nonzero(np.isfinite(self.standardised), axis=1)

    def _level_function(self, at: Any) -> LevelFunction:
        def levels(theta: Array, variates: Array) -> Array:
            chance = -np.expm1(-np.exp(-variates[:, None]))
            dry = theta[..., 3:]
            if_wet = (chance - dry if self.tail == "lower" else chance) / (1 - dry)
            factor = frequency_factor(theta[..., 2:3], if_wet.clip(0, 1))
            is_dry = (dry > 0) & ((if_wet if self.tail == "lower" else 1 - if_wet) < 1e-12)
            level = theta[..., :1] + np.exp(theta[..., 1:2]) * factor
            return np.where(is_dry, -self.units.sign * np.inf, level)

        return levels

    def _bootstrap_column(self, column: int, samples: int, rng: np.random.Generator) -> Array:
        theta, wet = self.theta[column, :3], self._wet_counts[column]
        skew = np.copysign(max(abs(theta[2]), _NORMAL), theta[2])
        records = rng.standard_gamma(4 / skew**2, (samples, wet)) * skew / 2 - 2 / skew
        regional = self.regional
        if regional:
            regional = rng.normal(skew, np.sqrt(regional[1]), samples), regional[1]
        moments = intervals.reflected(theta, _moments(records, regional), self.terms.owner)
        dry = self._counts[column] - wet
        shares = rng.beta(dry + 0.5, wet + 0.5, samples) if dry else np.zeros(samples)  # Jeffreys
        return np.column_stack([moments, shares])

    def _residuals(self) -> Array:
        return self.standardised[0]


def frequency_factor(skew: Array, chance: Array) -> Array:
    """Return how many standard deviations above its mean a Pearson III variable is with a chance.

    >>> frequency_factor(np.array([-1.0, 0.0, 1.0]), np.array(0.01)).round(4)
    array([1.5884, 2.3264, 3.0226])
    """
    from scipy.special import gammainccinv, gammaincinv

    skew, chance = np.broadcast_arrays(np.copysign(np.maximum(abs(skew), _NORMAL), skew), chance)
    gamma = np.empty(skew.shape)
    rising = skew > 0
    gamma[rising] = gammainccinv(4 / skew[rising] ** 2, chance[rising])
    gamma[~rising] = gammaincinv(4 / skew[~rising] ** 2, chance[~rising])
    return gamma * skew / 2 - 2 / skew


def skew_error(skew: Array, count: Array) -> Array:
    """Return the mean square error of a station's skew (Bulletin 17B, equation 6).

    >>> skew_error(np.array([0.0, 1.0]), np.array([10, 50])).round(3)
    array([0.468, 0.202])
    """
    size = np.abs(skew)
    a = np.where(size <= 0.9, -0.33 + 0.08 * size, -0.52 + 0.3 * size)
    b = np.where(size <= 1.5, 0.94 - 0.26 * size, 0.55)
    return 10 ** (a - b * np.log10(count / 10))


def _moments(logs: Array, regional: tuple[Any, float] | None) -> Array:
    """Return each row's mean, log deviation and skew, with the usual small-sample factors."""
    count = np.count_nonzero(~np.isnan(logs), axis=1)
    with np.errstate(all="ignore"):
        mean = np.nansum(logs, axis=1) / count
        centred = np.nan_to_num(logs - mean[:, None])
        deviation = np.sqrt((centred**2).sum(axis=1) / (count - 1))
        third = count * (centred**2 * centred).sum(axis=1) / ((count - 1) * (count - 2))
        skew = third / deviation**3
        if regional:
            own = skew_error(skew, count)
            skew = (regional[1] * skew + own * regional[0]) / (regional[1] + own)
        return np.column_stack([mean, np.where(count > 0, np.log(deviation), np.nan), skew])
