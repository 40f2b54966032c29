"""Log-Pearson type III, the distribution of flood frequency in the United States."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import Message, Remedy, TailcastError
from tailcast.extremes.data.scales import Units
from tailcast.extremes.data.tail import LEAST_MAXIMA, Maxima
from tailcast.extremes.families.fit import Fit
from tailcast.extremes.families.sample_fit import why_unfitted
from tailcast.extremes.floods import pearson
from tailcast.extremes.floods.history import FloodHistory
from tailcast.extremes.floods.low_outliers import low_limits
from tailcast.extremes.floods.pearson import (
    Floods,
    Weighting,
    expected_moments,
    skew_error,
)
from tailcast.extremes.inference import intervals
from tailcast.extremes.inference.intervals import LevelFunction
from tailcast.extremes.inference.sample import batches

NATIONAL_MSE = 0.302  # of the skews on Bulletin 17B's map
_SAMPLES = 2000  # to measure what history adds to the skew
# The mean and deviation of the true skews that are tried. With evenly spread ones, a 90% interval's
# upper end is too low in a fifth of censored records of skew -1; with these, in under 8% up to 1.
_SKEWS = (0.6, 1.2)
_PILOT = 100  # records, to measure the skew's error
_REACH, _TRIED = 3.5, 4  # true skews are tried within so many errors, and so many for each one kept


def fit_log_pearson3(
    maxima: Any,
    *,
    tail: str | None = None,
    historical: Any = None,
    low_threshold: float | None = None,
    regional_skew: float | None = None,
    regional_mse: float = NATIONAL_MSE,
    per_year: float | None = None,
    missing: Any = None,
) -> "LogPearsonFit":
    """Fit Pearson's type III to the log10 of yearly peaks by expected moments, as in Bulletin 17C.

    Low outliers, and years of no flow, count only as lying under the least of the other peaks. For
    the lower tail, years of no flow are set aside, and the chances are scaled by their share.
    Intervals are by the bootstrap. The other arguments are those of ``fit_gev``.

    Parameters
    ----------
    historical
        What is known beyond the gauged peaks. ``{(1897, 1929): 18500}`` says that in those water
        years, both included, any flood over 18,500 is listed. List one among the peaks, or as
        ``1913: 26000``, or as a range, ``1921: (20000, 25000)``. A range from 0, or to ``inf``,
        says that a gauged peak is only a bound.
    low_threshold
        Peaks under it are low outliers. By default the multiple Grubbs-Beck test finds them; with
        0, only years of no flow are.
    regional_skew, regional_mse
        A regional skew and the station's own are weighted by the inverse of their mean square
        errors.

    Notes
    -----
    A USGS file's codes are applied as in the USGS's program PeakFQ: regulated peaks and dam
    failures are left out, bounds are censored, and historic peaks are listed floods.

    References
    ----------
    England and others (2019), Guidelines for Determining Flood Flow Frequency, Bulletin 17C.
    """
    given = Maxima.of(maxima, tail, per_year, missing)
    if given.sign < 0 and (historical is not None or low_threshold is not None):
        raise TailcastError("History and low outliers are for floods, not for the lower tail.")
    history = None
    if historical is not None:
        given.columns.need_one("Historical floods")
        seen = ~np.isnan(given.values[0])
        history = FloodHistory.of(historical, given.times[seen])
        values = given.values.copy()
        values[0, np.flatnonzero(seen)[history.replaced]] = np.nan
        given = replace(given, values=values)
    regional = None
    if regional_skew is not None:
        skew = given.sign * checks.number("regional_skew", regional_skew)
        regional = skew, checks.positive("regional_mse", regional_mse)
    negative = np.count_nonzero(given.values < 0, axis=1)
    dry = given.values == 0
    wet = replace(given, values=np.where(dry | (negative[:, None] > 0), np.nan, given.values))
    logs = given.sign * np.log10(wet.usable(LEAST_MAXIMA))
    rough = Units.of_maxima(logs, 1)
    logs[dry & ~np.isnan(rough.spread[:, None])] = -given.sign * np.inf
    limits = _limits(logs, low_threshold) if given.sign > 0 else np.full(len(logs), -np.inf)
    fitted = np.where(logs == np.inf, np.nan, logs)
    floods = Floods.of(rough.standardise(fitted), rough.standardise(limits[:, None])[:, 0])
    gauged = np.count_nonzero(~np.isnan(fitted), axis=1)
    if history:
        floods = floods.joined(history.as_floods(rough.centre[0], rough.spread[0]))
    moments = expected_moments(floods)

    def why(k: int) -> str:
        if negative[k]:
            return f"{negative[k]} of its {given.counts[k]} values are negative. Use the GEV"
        if limits[k] > -np.inf:
            lower = Remedy("Lower {low_threshold}.", low_threshold=...)
            return Message("its moments do not settle with so many low outliers", lower)
        aside = f"apart from {counted(int(dry[k].sum()), 'zero')}, " if dry[k].any() else ""
        return Message(why_unfitted(wet.values[k], LEAST_MAXIMA, "value")).after(aside)

    def fit_of(moments: Array, gain: float) -> LogPearsonFit:
        failed = np.isnan(moments[:, 2]) | (floods.sums[:, 0] < LEAST_MAXIMA / 2)
        given.columns.refuse_or_warn(failed, why, masked=given.counts == 0)
        mean, log_deviation, skew = np.where(failed, np.nan, moments.T)
        centre = rough.centre + rough.spread * mean
        spread = rough.spread * np.exp(log_deviation)
        origin = np.where(failed, np.nan, 0)  # the mean and log deviation, in these units
        dry_share = dry.sum(axis=1) / np.where(failed, np.nan, given.counts)
        return LogPearsonFit(
            family="Log-Pearson III",
            method="expected moments" if floods.years.any() else "moments",
            extremes=given.labelled(),
            columns=given.columns,
            units=Units(given.sign, centre, spread, logarithmic=True),
            periods=given.periods,
            theta=np.column_stack([origin, origin, skew, dry_share]),
            standardised=(logs - centre[:, None]) / spread[:, None],
            limits=(limits - centre) / spread,
            history=history,
            regional=regional,
            history_gain=gain,
        )

    if regional is None:
        return fit_of(moments, 1)
    gain = fit_of(moments, 1).gain_from_history() if history else 1
    weighting = _weighting(moments, gauged, gain, np.full(len(logs), regional[0]), regional[1])
    return fit_of(expected_moments(floods, weighting), gain)


def _limits(logs: Array, low_threshold: float | None) -> Array:
    """Return the logarithm under which each row's peaks are low outliers; -inf if none is."""
    if low_threshold is None:
        return low_limits(logs)
    if checks.number("low_threshold", low_threshold) < 0:
        raise TailcastError(f"low_threshold is {low_threshold}, but must be a flow of 0 or more.")
    least_wet = np.fmin.reduce(np.where(np.isinf(logs), np.nan, logs), axis=1)
    limits = np.full(len(logs), np.log10(low_threshold)) if low_threshold else least_wet
    return np.where((logs < limits[:, None]).any(axis=1), limits, -np.inf)


def _weighting(station: Array, years: Array, gain: float, skew: Array, mse: float) -> Weighting:
    own = skew_error(station[:, 2], np.maximum(years, 1)) / gain
    return Weighting(skew, own / (own + mse))


@dataclass(frozen=True, eq=False, repr=False)
class LogPearsonFit(Fit):
    """A log-Pearson III fit. Its parameters are moments of the values' log10."""

    standardised: Array
    limits: Array  # standardised, under which peaks are low outliers
    history: FloodHistory | None
    regional: tuple[float, float] | None  # a skew, and its mean square error
    history_gain: float  # how many times smaller the history makes the station skew's error

    _facts = ("dry_share", "low_outliers", "low_threshold")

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
        """The share of the values that are 0."""
        return self.columns.wrap(self.theta[:, 3])

    @property
    def low_outliers(self) -> Any:
        """The number of peaks under ``low_threshold``, years of no flow included."""
        return self.columns.wrap(self._low_counts)

    @property
    def low_threshold(self) -> Any:
        """The flow under which peaks are low outliers; 0 if none is."""
        flows = self.units.restore(self.limits[:, None])[:, 0]
        return self.columns.wrap(np.where(np.isinf(self.limits), 0, flows.round(9)))

    @property
    def parameters(self) -> Any:
        """Each moment's ``estimate``, and its large-sample ``standard_error``.

        That is NaN where there are low outliers or historical floods.
        """
        plain = (self._low_counts == 0) & (self.history is None)
        count = np.where(plain, np.maximum(self._fitted_counts, 1), np.nan)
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

    def basis(self) -> list[str]:
        said = super().basis()
        if self.low_outliers:
            low = counted(self.low_outliers, "low outlier")
            said.append(f"Of {low}, it counts only that they lie under {self.low_threshold:,.6g}.")
        elif self.dry_share:
            said.append(f"{self.dry_share:.0%} are 0, and the parameters are those of the others.")
        if self.history:
            floods = counted(len(self.history.floods), "listed flood")
            said.append(f"History adds {counted(self.history.years, 'year')}, with {floods}.")
        if self.regional:
            skew, mse = self.regional
            said.append(
                f"The skew is weighted with a regional one of {self.units.sign * skew:g}, whose "
                f"mean square error is {mse:g}."
            )
        return said

    def gain_from_history(self) -> float:
        """Return the variance of the station's skew without the history, over that with it."""
        variances = []
        for fit in (replace(self, history=None, regional=None), replace(self, regional=None)):
            records = fit._simulated(
                0, np.full(_SAMPLES, self.theta[0, 2]), np.random.default_rng(0)
            )
            variances.append(np.nanvar(np.vstack([moments for _, moments in records])[:, 2]))
        return float(variances[0] / variances[1])

    @property
    def _counts(self) -> Array:
        return np.count_nonzero(~np.isnan(self.standardised), axis=1)

    @property
    def _fitted_counts(self) -> Array:
        return np.count_nonzero(self.standardised < np.inf, axis=1)

    @property
    def _low_counts(self) -> Array:
        return np.count_nonzero(self.standardised < self.limits[:, None], axis=1)

    def _level_function(self, at: Any) -> LevelFunction:
        def levels(theta: Array, variates: Array) -> Array:
            chance = -np.expm1(-np.exp(-variates[:, None]))
            dry = theta[..., 3:]
            if self.tail == "lower":
                chance = (chance - dry) / (1 - dry)
            is_dry = (dry > 0) & (chance < 1e-12 if self.tail == "lower" else chance > 1 - dry)
            factor = pearson.frequency_factor(theta[..., 2:3], chance.clip(0, 1))
            level = theta[..., :1] + np.exp(theta[..., 1:2]) * factor
            return np.where(is_dry, -self.units.sign * np.inf, level)

        return levels

    def _simulated(
        self, column: int, skews: Array, rng: np.random.Generator
    ) -> Iterator[tuple[Array, Array]]:
        """Yield batches of records of these skews: their gauged values, and their moments.

        They are like this column's: as long, and as likely to pass each of its thresholds.
        """
        gauged = self._fitted_counts[column]
        eras = self.history.eras if self.history else ()
        sizes = batches(len(skews), gauged + sum(era.years for era in eras))

        def as_rare(limit: float, skew: Array) -> Array:
            if np.isinf(limit):
                return np.full(len(skew), limit)
            return pearson.frequency_factor(skew, pearson.chance_over(fitted, np.array(limit)))

        fitted = self.theta[column, 2]
        for skew in np.split(skews, np.cumsum(sizes)[:-1]):
            values = pearson.drawn(skew, gauged, rng)
            floods = Floods.of(values, as_rare(self.limits[column], skew))
            for era in eras:
                limit = as_rare(self.units.standardise(np.array([era.threshold])).item(), skew)
                floods = floods.joined(Floods.of(pearson.drawn(skew, era.years, rng), limit))
            moments = expected_moments(floods)
            if self.regional:
                mse = self.regional[1]
                regional = rng.normal(skew, np.sqrt(mse))
                weighting = _weighting(moments, gauged, self.history_gain, regional, mse)
                moments = expected_moments(floods, weighting)
            yield values, moments

    def _bootstrap_column(self, column: int, samples: int, rng: np.random.Generator) -> Array:
        """Take the errors of records whose estimated skew is near ours, whatever their true one.

        The errors depend on the true skew, so records of the fitted skew alone would leave the
        upper end too low two or three times as often as stated.
        """
        from scipy.special import ndtr, ndtri

        def refitted(skews: Array) -> Array:
            return np.vstack([moments for _, moments in self._simulated(column, skews, rng)])

        fitted = self.theta[column, 2]
        error = np.sqrt(np.nanmean((refitted(np.full(_PILOT, fitted))[:, 2] - fitted) ** 2))
        centre, spread = _SKEWS
        ends = ndtr((fitted + _REACH * error * np.array([-1, 1]) - centre) / spread)
        low, high = ends.clip(1e-15, 1 - 1e-15)
        skews = centre + spread * ndtri(np.linspace(low, high, _TRIED * samples))
        refits = refitted(skews)
        nearest = np.argsort(np.abs(refits[:, 2] - fitted), kind="stable")[:samples]
        refits[:, 2] += fitted - skews
        refits = refits[nearest]
        moments = intervals.reflected(self.theta[column, :3], refits, self.terms.owner)
        dry = np.isinf(self.standardised[column]).sum()
        wet = self._counts[column] - dry
        shares = rng.beta(dry + 0.5, wet + 0.5, samples) if dry else np.zeros(samples)  # Jeffreys
        return np.column_stack([moments, shares])

    def _residuals(self) -> Array:
        return self.standardised[0]

    def _chances(self, samples: int, rng: np.random.Generator) -> tuple[Array, Array]:
        values = self.standardised[0]
        observed = pearson.chance_over(self.theta[0, 2], values[values < np.inf])
        simulated = [
            pearson.chance_over(moments[:, 2:], (drawn - moments[:, :1]) / np.exp(moments[:, 1:2]))
            for drawn, moments in self._simulated(0, np.full(samples, self.theta[0, 2]), rng)
        ]
        ranks = len(observed) - self._low_counts[0]
        return np.sort(observed)[:ranks], np.vstack(simulated)
