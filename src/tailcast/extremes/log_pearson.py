"""Log-Pearson type III, the distribution of flood frequency in the United States."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.extremes import bands
from tailcast.extremes.bands import Leveller
from tailcast.extremes.fitted import Fit
from tailcast.extremes.maxima import LEAST_MAXIMA, Maxima
from tailcast.extremes.sample_fit import why_unfitted
from tailcast.extremes.scales import Units
from tailcast.extremes.terms import Terms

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
    the bootstrap. The bulletins' adjustments for zeros, low outliers and historical floods are
    not made: values of 0 or less are refused. The other arguments are those of ``fit_gev``.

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
    dry = np.count_nonzero(given.values <= 0, axis=1)
    logs = given.sign * np.log10(np.where(dry[:, None] > 0, np.nan, given.usable(LEAST_MAXIMA)))
    mean, log_deviation, skew = _moments(logs, regional).T

    def why(k: int) -> str:
        if dry[k]:
            return f"{dry[k]} of its {given.counts[k]} values are not above 0. Use fit_gev"
        return why_unfitted(given.values[k], LEAST_MAXIMA, "value")

    given.columns.refuse_or_tell(np.isnan(skew), why, masked=given.counts == 0)
    units = Units(given.sign, mean, np.exp(log_deviation), logarithmic=True)
    theta = np.column_stack([0 * skew, 0 * skew, skew])
    shared = given.labelled(), given.columns, units, given.periods, Terms(), theta
    standardised = (logs - mean[:, None]) / units.spread[:, None]
    return LogPearsonFit("Log-Pearson III", "moments", *shared, standardised, regional)


@dataclass(frozen=True, eq=False, repr=False)
class LogPearsonFit(Fit):
    """A log-Pearson III fit. Its parameters are moments of the values' log10."""

    standardised: Array
    regional: tuple[float, float] | None  # a skew, and its mean square error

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
    def parameters(self) -> Any:
        """Each moment's ``estimate``, and its large-sample ``standard_error``."""
        count, units, skew = np.maximum(self._counts, 1), self.units, self.theta[:, 2]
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

    def _leveller(self, at: Any) -> Leveller:
        return lambda theta, variates: (
            theta[..., :1]
            + np.exp(theta[..., 1:2])
            * frequency_factor(theta[..., 2:], -np.expm1(-np.exp(-variates[:, None])))
        )

    def _resampled(self, column: int, samples: int, rng: np.random.Generator) -> Array:
        theta, size = self.theta[column], (samples, self._counts[column])
        skew = np.copysign(max(abs(theta[2]), _NORMAL), theta[2])
        records = rng.standard_gamma(4 / skew**2, size) * skew / 2 - 2 / skew
        regional = self.regional and (
            rng.normal(skew, np.sqrt(self.regional[1]), samples),
            self.regional[1],
        )
        return bands.reflected(theta, _moments(records, regional), self.terms.owner)

    def _residuals(self) -> Array:
        return self.standardised[0]


def frequency_factor(skew: Array, chance: Array) -> Array:
    """Return how many standard deviations above its mean a Pearson III variable is with a chance.

    >>> frequency_factor(np.array([-1.0, 0.0, 1.0]), np.array(0.01)).round(4)
    array([1.5884, 2.3264, 3.0226])
    """
    from scipy.special import gammainccinv, gammaincinv

    skew, chance = np.broadcast_arrays(np.copysign(np.maximum(abs(skew), _NORMAL), skew), chance)
    gamma, rising = np.empty(skew.shape), skew > 0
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
        skew = (
            count * (centred**2 * centred).sum(axis=1) / ((count - 1) * (count - 2) * deviation**3)
        )
        if regional:
            own = skew_error(skew, count)
            skew = (regional[1] * skew + own * regional[0]) / (regional[1] + own)
        return np.column_stack([mean, np.log(deviation) + 0 * mean, skew])
