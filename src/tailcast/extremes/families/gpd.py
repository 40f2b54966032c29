"""The generalised Pareto distribution, for peaks over a threshold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extremes.data.intake import table_of
from tailcast.extremes.data.kinds import clock_of
from tailcast.extremes.data.scales import Periods, Units
from tailcast.extremes.families.fit import Fit, Interval
from tailcast.extremes.families.sample_fit import (
    USE_LIKELIHOOD,
    SampleFit,
    chances_of_peaks,
    checked_method,
    estimate_of,
    tell_of_limits,
    why_unfitted,
)
from tailcast.extremes.inference.sample import Sample
from tailcast.extremes.inference.terms import Terms
from tailcast.extremes.inference.variates import growth
from tailcast.extremes.picking.clusters import cluster_starts, own_separation
from tailcast.extremes.picking.exceedances import Exceedances, Side
from tailcast.extremes.picking.moving import MovingPeaks
from tailcast.extremes.picking.threshold_choice import LEAST_PEAKS, padded
from tailcast.signal.limits import pile_of_maxima

_PILED = 25  # one in this many peaks is about one in five yearly maxima


def fit_gpd(
    data: Any,
    *,
    above: Any = None,
    below: Any = None,
    tail: str | None = None,
    separation: Any = None,
    per_year: float | None = None,
    record: str | None = None,
    method: str = "likelihood",
    shape_prior: tuple[float, float] | None = None,
    trend: bool = False,
    missing: Any = None,
) -> "GpdFit":
    """Fit the generalised Pareto distribution to the peaks of a series beyond a threshold ``u``.

    A peak passes ``u + z`` with the chance ``(1 + ξ z / σ)^(−1/ξ)``. With ``λ`` peaks an observed
    year, the T-year level is ``u + σ ((λ T)^ξ − 1) / ξ``. Every interval allows for the
    uncertainty of ``λ``, which is a Poisson rate.

    Parameters
    ----------
    data
        The whole series, so that gaps can be seen, or a list of peaks.
        A table or a field gives one fit a column.
    above, below, tail, separation
        As in ``peaks``. For many columns, the threshold may be a Series or a DataArray.
    per_year
        The steps in a year, if the rows have no dates.
    record
        As in ``return_levels``.
    method, shape_prior
        As in ``fit_gev``.
    trend
        Let the whole tail shift linearly in time. A default threshold moves with it, and
        ``threshold`` and ``scale`` are then those at the record's end.

    References
    ----------
    Coles (2001), An Introduction to Statistical Modeling of Extreme Values, chapters 4, 5 and 7.
    """
    method, prior = checked_method(method, shape_prior)
    side = Side.of(above, below, tail)
    table = table_of(data, missing=missing, ordered=True)
    clock = clock_of(table, side.sign, per_year, record)
    columns = table.columns
    moving = None
    if checks.flag("trend", trend):
        columns.need_one("Trends in peaks")
        if method != "likelihood":
            raise TailcastError("L-moments fit no trend.", USE_LIKELIHOOD)
        moving = MovingPeaks.of(table, clock, side, separation)
    rows, facts, reasons = [], [], []
    for k in range(len(columns.labels)):  # one at a time: a field's columns would fill the memory
        each = moving.detrended if moving else Exceedances.of(table, k, clock, side, separation)
        rows.append(each.values)
        facts.append((side.sign * each.threshold, each.separation, each.observed.years))
        reasons.append(each.reason if len(each.places) >= LEAST_PEAKS else each.shortfall())
        if separation is not None and not each.separation and columns.single:
            _tell_if_clustered(each, columns.name(k))
    each.observed.tell_of_season()
    values = padded(rows)
    thresholds, separations, years = np.transpose(facts)
    counts = np.array([len(row) for row in rows])
    varied = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    units = Units.of_peaks(values, thresholds, side.sign)
    piled = pile_of_maxima(side.sign * values, one_in=_PILED)
    usable = (varied & (counts >= LEAST_PEAKS) & (piled == 0))[:, None]
    sample = Sample.of("peaks", np.where(usable, units.standardise(values), np.nan))
    sample = replace(sample, prior=prior)
    terms = Terms()
    if moving and usable.all():
        terms, sample, start = moving.shifting(sample, units.spread[0])
        estimate = sample.maximise(start)
    else:
        estimate = estimate_of(sample, method)
        estimate.theta[:, 0] *= 0  # it is 0 at the maximum, but for rounding

    def why(k: int) -> str:
        if counts[k] < LEAST_PEAKS:
            return f"{LEAST_PEAKS} peaks are needed, but {reasons[k]}"
        if piled[k]:
            return (
                f"{piled[k]:,} of its {counts[k]:,} peaks equal the most extreme one. That is a "
                "limit, not a tail"
            )
        return why_unfitted(values[k], LEAST_PEAKS, "peak")

    columns.refuse_or_tell(np.isnan(estimate.loglik), why, masked=years == 0)
    tell_of_limits(estimate, columns, method, prior)
    periods = Periods(counts / np.where(np.isnan(estimate.loglik), np.nan, years), of_peaks=True)
    if len(rows) == 1:
        extremes = moving.series(table) if moving else each.series(table)
    else:
        extremes = columns.spread(values.T, pd.RangeIndex(1, values.shape[1] + 1, name="peak"))
    return GpdFit(
        family="GPD",
        method=method,
        extremes=extremes,
        columns=columns,
        units=units,
        periods=periods,
        terms=terms,
        shape_prior=prior,
        theta=estimate.theta,
        sample=sample,
        estimate=estimate,
        years=columns.wrap(years),
        reason=columns.wrap(np.array(reasons)),
        separation=columns.wrap(np.array([clock.words(length) for length in separations])),
        threshold_rise=side.sign * moving.rise if moving else 0.0,
    )


@dataclass(frozen=True, eq=False, repr=False)
class PeaksFit(Fit):
    """A fit to peaks, which says nothing of levels short of their threshold.

    Attributes
    ----------
    years
        The observed time, without gaps.
    reason, separation
        Why this threshold was taken, and the wait that ended a cluster, in words.
    """

    years: Any
    reason: Any
    separation: Any

    @property
    def threshold(self) -> Any:
        return self.columns.wrap(self.units.sign * self.units.centre)

    @property
    def threshold_at_peaks(self) -> Array:
        """The threshold of one column, at the time of each of its peaks."""
        return np.full(len(self.extremes), self.units.sign * self.units.centre[0])

    def _targets(self, levels: Array) -> Array:
        targets = super()._targets(levels)
        starts = self.units.sign * self.units.centre
        return self._unless_short(
            targets, targets < 0, lambda k: f"levels start at {starts[k]:.6g}"
        )

    def _unless_short(self, asked: Array, short: Mask, limit: Callable[[int], str]) -> Array:
        """Refuse questions (columns, k) short of the threshold; among many columns, blank them."""
        self.columns.refuse_or_tell(
            short.sum(axis=1) > 0,
            lambda k: (
                f"peaks say nothing of levels short of their threshold, so {limit(k)}. Ask about "
                "something rarer, or choose a less extreme threshold"
            ),
            "answer",
        )
        return np.where(short, np.nan, asked)


@dataclass(frozen=True, eq=False, repr=False)
class GpdFit(SampleFit, PeaksFit):
    """A GPD fit. With a trend, its threshold may move by ``threshold_rise`` a year."""

    threshold_rise: float

    @property
    def intervals(self) -> tuple[Interval, ...]:
        """The kinds of interval that this fit gives, the default first."""
        return tuple(kind for kind in super().intervals if kind != "bootstrap" or not self.terms)

    @property
    def rate(self) -> Any:
        """Peaks per observed year; NaN if the rows have no dates and ``per_year`` was not given."""
        return self.columns.wrap(self.periods.per_year)

    @property
    def threshold_at_peaks(self) -> Array:
        """The threshold of one column, at the time of each of its peaks."""
        if not self.terms:
            return super().threshold_at_peaks
        years = self.sample.design[self.sample.leading, 0] * self.terms.spread + self.terms.centre
        return super().threshold_at_peaks + self.threshold_rise * years

    def describe(self) -> str:
        if not self.columns.single:
            return super().describe()
        return f"{super().describe()}. The threshold is {self.threshold:.6g}: {self.reason}"

    @property
    def _loglik(self) -> Array:
        return super()._loglik + self._counts  # less the Poisson part

    @property
    def _shown(self) -> Mask:
        return np.r_[False, self.sample.free[1:]]

    def _report(self, theta: Array, variates: Array) -> Array:
        theta = super()._report(theta, variates)
        theta[..., 1] -= theta[..., 2] * theta[..., 0]  # the scale at the threshold
        return theta

    def _variates(self, periods: Array, at: Any) -> Array:
        variates = super()._variates(periods, at)
        rates = self.periods.per_year
        return self._unless_short(
            variates,
            variates < -1e-9,
            lambda k: f"the shortest period is {1 / rates[k]:.3g} years, that of the threshold",
        )

    def _bootstrap_column(self, column: int, samples: int, rng: np.random.Generator) -> Array:
        _, log_scale, shape = super()._bootstrap_column(column, samples, rng).T
        count = self._counts[column]
        more = np.log(rng.gamma(count, 1 / count, samples))  # of the rate, over its estimate
        location = np.exp(log_scale) * growth(more, shape)
        return np.column_stack([location, log_scale + shape * more, shape])

    def _residuals(self) -> Array:
        if not self.terms:
            return super()._residuals()
        thresholds = self.sample.values.copy()
        thresholds[:, self.sample.leading] = self.units.standardise(self.threshold_at_peaks)
        starts = replace(self.sample, values=thresholds).variates(self.theta)[0]
        return super()._residuals() - starts

    def _chances(self, samples: int, rng: np.random.Generator) -> tuple[Array, Array]:
        if not self.terms:
            return super()._chances(samples, rng)
        return chances_of_peaks(self._residuals(), self.theta[0, 2], self.shape_prior, samples, rng)


def _tell_if_clustered(found: Exceedances, name: str) -> None:
    length = own_separation(found.observed, found.places)
    if len(cluster_starts(found.observed, found.places, length)) < 0.75 * len(found.places):
        wait = found.observed.clock.words(length)
        notify(
            f"Exceedances of {name} come in clusters, yet each counts as a peak: return periods "
            "are too short and intervals too narrow.",
            Remedy(
                f"Without {{separation}}, waits of up to {wait} would join them.", separation=...
            ),
        )
