"""The generalised Pareto distribution, for peaks over a threshold."""

from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extremes.data.intake import DataMatrix, table_of
from tailcast.extremes.data.observed import Observed, Timeline, clock_of
from tailcast.extremes.data.scales import Periods, Units
from tailcast.extremes.data.tail import TailSide
from tailcast.extremes.data.years import years_of
from tailcast.extremes.declustering.exceedances import LEAST_PEAKS, Exceedances, padded
from tailcast.extremes.declustering.runs import cluster_starts, own_separation
from tailcast.extremes.families.fit import Interval, OverThreshold
from tailcast.extremes.families.sample_fit import (
    USE_LIKELIHOOD,
    SampleFit,
    chances_of_peaks,
    checked_method,
    estimate_of,
    warn_of_limits,
    why_unfitted,
)
from tailcast.extremes.inference.averaging import PeakSet, mixed
from tailcast.extremes.inference.posterior import Prior
from tailcast.extremes.inference.sample import Sample
from tailcast.extremes.inference.terms import TREND, Terms
from tailcast.extremes.inference.variates import growth
from tailcast.signal.limits import pile_of_maxima

_PILED = 25  # one in this many peaks is about one in five yearly maxima
_STAGES = 40  # of the record, to integrate over
_LEAST_YEARS = 3  # in fewer, the seasons pass for a trend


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

    Fewer than 10 peaks are refused, as are peaks that pile up on the most extreme value, such as
    the top of a gauge. Among many columns they give NaN, with a notice.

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
    side = TailSide.of(tail, above, below)
    table = table_of(data, missing=missing, ordered=True)
    clock = clock_of(table, side.sign, per_year, record)
    return fit_peaks(table, clock, side, separation, method, prior, checks.flag("trend", trend))


def fit_peaks(
    table: DataMatrix,
    clock: Timeline,
    side: TailSide,
    separation: Any,
    method: str,
    prior: Prior | None,
    trend: bool,
    at_least: Mask | None = None,
) -> "GpdFit":
    """Do the work of ``fit_gpd``. A single column's peaks in the rows ``at_least`` are censored."""
    columns = table.columns
    moving = None
    if trend:
        columns.need_one("Trends in peaks")
        if method != "likelihood":
            raise TailcastError("L-moments fit no trend.", USE_LIKELIHOOD)
        moving = MovingPeaks.of(table, clock, side, separation)
    rows, facts, reasons = [], [], []
    for k in range(len(columns.labels)):  # one at a time: a field's columns would fill the memory
        found = moving.detrended if moving else Exceedances.of(table, k, clock, side, separation)
        rows.append(found.values)
        facts.append((side.sign * found.threshold, found.separation, found.observed.years))
        reasons.append(found.reason if len(found.places) >= LEAST_PEAKS else found.shortfall())
        if separation is not None and not found.separation and columns.single:
            _warn_if_clustered(found, columns.name(k))
    found.observed.warn_of_season()
    values = padded(rows)
    thresholds, separations, years = np.transpose(facts)
    counts = np.array([len(row) for row in rows])
    varied = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    units = Units.of_peaks(values, thresholds, side.sign)
    piled = pile_of_maxima(side.sign * values, one_in=_PILED)
    censored = np.zeros(0, bool)
    if at_least is not None and method == "likelihood":
        censored = at_least[found.observed.rows(found.places)]
        piled *= not censored.any()
    usable = (varied & (counts >= LEAST_PEAKS) & (piled == 0))[:, None]
    sample = Sample.of("peaks", np.where(usable, units.standardise(values), np.nan), prior)
    terms = Terms()
    if moving and usable.all():
        terms, sample, start = moving.shifting(sample, units.spread[0])
        sample = sample.censored(censored)
        estimate = sample.maximise(start)
    else:
        sample = sample.censored(censored)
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

    columns.refuse_or_warn(np.isnan(estimate.loglik), why, masked=years == 0)
    warn_of_limits(estimate, columns, method, prior)
    periods = Periods(counts / np.where(np.isnan(estimate.loglik), np.nan, years), of_peaks=True)
    if len(rows) == 1:
        extremes = moving.series(table) if moving else found.series(table)
    else:
        extremes = columns.spread(values.T, pd.RangeIndex(1, values.shape[1] + 1, name="peak"))
    in_time = np.full(counts[-1], thresholds[-1])
    if moving:
        in_time += side.sign * moving.rise * (moving.years[found.places] - moving.years[-1])
    picked = OverThreshold(
        threshold=columns.wrap(thresholds),
        years=columns.wrap(years),
        reason=columns.wrap(np.array(reasons)),
        separation=columns.wrap(np.array([clock.words(length) for length in separations])),
        in_time=in_time,
        sentences=found.sentences(),
    )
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
        peaks=picked,
        threshold_rise=side.sign * moving.rise if moving else 0.0,
    )


@dataclass(frozen=True, eq=False, repr=False)
class GpdFit(SampleFit):
    """A GPD fit, which says nothing of levels short of its ``threshold``.

    With a trend, that may move by ``threshold_rise`` a year. ``years`` is the observed time.
    ``reason`` and ``separation`` say why the threshold was taken, and what wait ended a cluster.
    """

    threshold_rise: float

    _facts = ("scale", "shape", "threshold", "rate", "years", "log_likelihood", "aic")
    threshold = property(attrgetter("peaks.threshold"))
    threshold_at_peaks = property(attrgetter("peaks.in_time"))
    years = property(attrgetter("peaks.years"))
    reason = property(attrgetter("peaks.reason"))
    separation = property(attrgetter("peaks.separation"))

    @property
    def intervals(self) -> tuple[Interval, ...]:
        """The kinds of interval that this fit gives, the default first."""
        return tuple(kind for kind in super().intervals if kind != "bootstrap" or not self.terms)

    @property
    def rate(self) -> Any:
        """Peaks per observed year; NaN if the rows have no dates and ``per_year`` was not given."""
        return self.columns.wrap(self.periods.per_year)

    def averaged(self) -> Self:
        """Return the fit with levels that allow for higher thresholds too, if it has a prior."""
        if not self.shape_prior:
            return self
        lowest, columns = self._posterior, []
        for k, theta in enumerate(self.theta):
            draws, weights = np.pad(lowest.draws[k], ((0, 0), (0, 2))), lowest.weights[k]
            if np.isnan(theta[0]):
                columns.append((np.tile(draws, (2, 1)), np.tile(weights, 2)))
                continue
            own = self.sample.only(k)
            steady = (own.values[0] - own.design @ theta[3:])[own.leading]
            threshold = float(min(steady) if self.terms else 0)
            peaks = PeakSet(steady, own.event[own.leading] > 0, threshold, len(steady))
            columns.append(peaks.averaged((draws, weights), self.shape_prior))
        return replace(self, ensemble=mixed(columns))

    def basis(self) -> list[str]:
        said = super().basis()
        censored = np.count_nonzero(self.sample.event < 0)
        if censored:
            said.append(f"Of the peaks, {censored:,} count as at least what was seen.")
        return said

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
        """Give the GPD's scale at the threshold u, ``σ + ξ (u − μ)`` (Coles 2001, 4.2), for σ."""
        theta = super()._report(theta, variates)
        theta[..., 1] -= theta[..., 2] * theta[..., 0]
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


def _warn_if_clustered(found: Exceedances, name: str) -> None:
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


@dataclass(frozen=True)
class MovingPeaks:
    """The peaks of a series less ``rise`` a year, which leaves its last value as it is.

    They are a point process whose location is linear in time (Coles 2001, chapter 7). That holds
    above any high threshold, so the threshold's own slope is rough, and the trend is fitted afresh.
    """

    detrended: Exceedances
    rise: float  # signed as the observed values are
    years: Array  # the time of each observed value

    @classmethod
    def of(cls, table: DataMatrix, clock: Timeline, side: TailSide, separation: Any) -> Self:
        observed = Observed.of(table.values[:, 0], clock, side.sign)
        if not observed.years >= _LEAST_YEARS:
            raise TailcastError(
                f"A trend needs {_LEAST_YEARS} observed years.",
                Remedy("If the rows have no dates, give {per_year}.", per_year=...),
            )
        years = years_of(table.times)[observed.seen]
        if clock.kind != "dates" and clock.record == "series":
            years = years / clock.year
        level = side.for_column(table.columns, 0)
        rise = _rough_rise(observed, years) if level is None else 0.0
        level_at_end = replace(observed, values=observed.values - rise * (years - years[-1]))
        return cls(Exceedances.beyond(level_at_end, side.sign, level, separation), rise, years)

    def series(self, table: DataMatrix) -> pd.Series:
        """Return the peaks as they were observed."""
        found = self.detrended
        rows = found.observed.rows(found.places)
        return pd.Series(table.values[rows, 0], table.times[rows], name=table.columns.labels[0])

    def shifting(self, steady: Sample, unit: float) -> tuple[Terms, Sample, Array]:
        """Return the trend, a sample that has it, and where to start the fit.

        ``steady`` is the sample of the detrended peaks, in this ``unit``. Its one threshold becomes
        one for each stage of the record, and they share its exposure by their observed time.
        """
        spans, places = self.detrended.observed.spans, self.detrended.places
        stage = ((self.years - self.years[0]) / np.ptp(self.years) * (_STAGES - 1e-6)).astype(int)
        lengths = np.bincount(stage, spans)
        filled = lengths > 0
        middles = np.bincount(stage, spans * self.years)[filled] / lengths[filled]
        times = np.r_[self.years[places], middles]
        terms = Terms.of([TREND], self.years, {})
        shifts = self.rise / unit * (times - terms.last)
        values = np.r_[steady.values[0, :-1], np.zeros(len(middles))] + shifts
        exposure = np.r_[np.zeros(len(places)), len(places) * lengths[filled] / spans.sum()]
        sample = replace(
            steady,
            values=values[None],
            event=(exposure == 0).astype(float),
            exposure=exposure[None],
            design=terms.design(times, {}),
            owner=terms.owner,
        )
        return terms, sample, self.rise / unit * np.r_[terms.centre, 0, 0, terms.spread]


def _rough_rise(observed: Observed, years: Array) -> float:
    """Return the yearly change of the top 2% of values, from one half of a record to the other.

    It is 0 where that level is the record's own floor: among listed peaks, or in a desert.
    """
    halves = np.array_split(np.array([years, observed.values]), 2, axis=1)
    early, late = (np.quantile(values, 0.98) for _, values in halves)
    if observed.clock.record != "series" or min(early, late) <= np.median(observed.values) == 0:
        return 0.0
    return float((late - early) / (halves[1][0].mean() - halves[0][0].mean()))
