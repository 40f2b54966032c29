"""The generalised Pareto distribution, for peaks over a threshold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast.errors import notify
from tailcast.extremes.data.intake import table_of
from tailcast.extremes.data.observed import Timeline
from tailcast.extremes.data.scales import Periods, Units
from tailcast.extremes.families.fit import Fit
from tailcast.extremes.families.sample_fit import (
    METHODS,
    SampleFit,
    estimate_of,
    tell_of_limits,
    why_unfitted,
)
from tailcast.extremes.inference.sample import Sample
from tailcast.extremes.inference.variates import growth
from tailcast.extremes.picking.clusters import cluster_starts, own_separation
from tailcast.extremes.picking.exceedances import Exceedances, Side
from tailcast.extremes.picking.threshold_choice import LEAST_PEAKS, padded


def fit_gpd(
    data: Any,
    *,
    above: Any = None,
    below: Any = None,
    tail: str | None = None,
    separation: Any = None,
    per_year: float | None = None,
    method: str = "likelihood",
    missing: Any = None,
) -> "GpdFit":
    """Fit the generalised Pareto distribution to the peaks of a series beyond a threshold ``u``.

    A peak passes ``u + z`` with the chance ``(1 + ξ z / σ)^(−1/ξ)``. With ``λ`` peaks an observed
    year, the T-year level is ``u + σ ((λ T)^ξ − 1) / ξ``. Every interval allows for the
    uncertainty of ``λ``, which is a Poisson rate.

    Parameters
    ----------
    data
        The whole series, so that gaps can be seen; a dated list of peaks is taken to have none.
        A table or a field gives one fit a column.
    above, below, tail, separation
        As in ``peaks``. For many columns, the threshold may be a Series or a DataArray.
    per_year
        The steps in a year, if the rows have no dates.
    method
        ``"likelihood"`` or ``"l-moments"``.

    References
    ----------
    Coles (2001), An Introduction to Statistical Modeling of Extreme Values, chapters 4, 5 and 7.
    """
    method = checks.one_of("method", method, METHODS)
    side = Side.of(above, below, tail)
    table = table_of(data, missing=missing, ordered=True)
    clock = Timeline.of(table.times, per_year)
    columns = table.columns
    rows, facts, reasons = [], [], []
    for k in range(len(columns.labels)):  # one at a time: a field's columns would fill the memory
        each = Exceedances.of(table, k, clock, side, separation)
        rows.append(each.values)
        facts.append((side.sign * each.threshold, each.separation, each.observed.years))
        reasons.append(each.reason if len(each.places) >= LEAST_PEAKS else each.shortfall())
        if separation is not None and not each.separation and columns.single:
            _tell_if_clustered(each, columns.name(k))
    values = padded(rows)
    thresholds, separations, years = np.transpose(facts)
    counts = np.array([len(row) for row in rows])
    varied = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    units = Units.of_peaks(values, thresholds, side.sign)
    usable = (varied & (counts >= LEAST_PEAKS))[:, None]
    sample = Sample.of("peaks", np.where(usable, units.standardise(values), np.nan))
    estimate = estimate_of(sample, method)

    def why(k: int) -> str:
        if counts[k] < LEAST_PEAKS:
            return f"{LEAST_PEAKS} peaks are needed, but {reasons[k]}"
        return why_unfitted(values[k], LEAST_PEAKS, "peak")

    columns.refuse_or_tell(np.isnan(estimate.loglik), why, masked=years == 0)
    tell_of_limits(estimate, columns, method)
    if clock.events:
        notify(
            f"The rows look like a list of peaks, so all {years.max():.1f} years that they span "
            "count as observed. If the record had gaps, pass the whole series instead."
        )
    estimate.theta[:, 0] *= 0  # it is 0 at the maximum, but for rounding
    periods = Periods(counts / np.where(np.isnan(estimate.loglik), np.nan, years), of_peaks=True)
    order = pd.RangeIndex(1, values.shape[1] + 1, name="peak")
    return GpdFit(
        family="GPD",
        method=method,
        extremes=each.series(table) if len(rows) == 1 else columns.spread(values.T, order),
        columns=columns,
        units=units,
        periods=periods,
        theta=estimate.theta,
        sample=sample,
        estimate=estimate,
        years=columns.wrap(years),
        reason=columns.wrap(np.array(reasons)),
        separation=columns.wrap(np.array([clock.words(length) for length in separations])),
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
    """A GPD fit."""

    @property
    def rate(self) -> Any:
        """Peaks per observed year; NaN if the rows have no dates and ``per_year`` was not given."""
        return self.columns.wrap(self.periods.per_year)

    def describe(self) -> str:
        if not self.columns.single:
            return super().describe()
        return f"{super().describe()}. The threshold is {self.threshold:.6g}: {self.reason}"

    @property
    def _loglik(self) -> Array:
        return self.estimate.loglik + self._counts  # less the Poisson part

    @property
    def _shown(self) -> Mask:
        return np.array([False, True, True])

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


def _tell_if_clustered(found: Exceedances, name: str) -> None:
    length = own_separation(found.observed, found.places)
    if len(cluster_starts(found.observed, found.places, length)) < 0.75 * len(found.places):
        notify(
            f"Exceedances of {name} come in clusters, yet each counts as a peak: return periods "
            "are too short and intervals too narrow. Without separation=, waits of up to "
            f"{found.observed.clock.words(length)} would join them."
        )
