"""Peaks whose rate and size follow the seasons, a trend and covariates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.extremes.data.intake import DataMatrix, table_of
from tailcast.extremes.data.observed import Timeline
from tailcast.extremes.data.scales import Periods, Units
from tailcast.extremes.data.tail import TailSide
from tailcast.extremes.data.years import year_of, years_from
from tailcast.extremes.declustering.exceedances import LEAST_PEAKS, Exceedances
from tailcast.extremes.families.fit import Fit, OverThreshold
from tailcast.extremes.families.sample_fit import chances_of_peaks, warn_of_limits, why_unfitted
from tailcast.extremes.inference import intervals, point_process
from tailcast.extremes.inference.intervals import ConfidenceBand, LevelFunction
from tailcast.extremes.inference.likelihood import IRREGULAR_SHAPE
from tailcast.extremes.inference.point_process import PointProcess, Submodel, TimeCells
from tailcast.extremes.inference.posterior import Posterior, checked_prior
from tailcast.extremes.inference.terms import (
    SEASONS,
    TREND,
    Terms,
    aligned,
    as_list,
    warn_of_lacking,
)
from tailcast.extremes.inference.variates import variate_at

_YEARS_FOR = {"season": 1.5, "season2": 1.5, TREND: 10}  # of record, before a term is tried
_PARTS = 48  # of a year, to integrate over


def fit_gpd_poisson(
    series: Any,
    *,
    above: float | None = None,
    below: float | None = None,
    tail: str | None = None,
    separation: Any = "3D",
    rate: Any = None,
    scale: Any = None,
    covariates: Any = None,
    shape_prior: tuple[float, float] | None = None,
    missing: Any = None,
) -> "GpdPoissonFit":
    """Fit peaks that arrive at the rate ν(t) a year, with GPD excesses of scale σ(t).

    ln ν and ln σ are linear in their terms, and the shape is constant. Gaps count as no time.

    Parameters
    ----------
    series
        The whole series, indexed by time.
    above, below, tail, separation
        As in ``peaks``.
    rate, scale
        The terms of each, as in ``fit_gev``; ``[]`` for none. By default they are added one at a
        time while the AIC falls, from the seasons, the covariates and, given ten years, a trend.
    covariates
        A table indexed by time or by year. Times at which one is missing count as unobserved.
    shape_prior
        As in ``fit_gev``. The terms are chosen without it.

    References
    ----------
    Méndez, Menéndez, Luceño and Losada (2006), J. Geophys. Res. 111, C07024.
    """
    table = table_of(series, missing=missing, ordered=True)
    side = TailSide.of(tail, above, below)
    prior = checked_prior(shape_prior)
    columns = table.columns
    clock = Timeline.of(table.times)
    columns.need_one("GPD-Poisson fits")
    if clock.kind != "dates" or clock.events:
        raise TailcastError(
            "This model needs the whole series, by time, but the rows have no dates or are "
            "peaks already. Use fit_gpd."
        )
    table, known = _with_covariates(table, covariates)
    found = Exceedances.of(table, 0, clock, side, separation)
    columns.refuse_or_warn(
        np.array([len(found.places) < LEAST_PEAKS]),
        lambda _: f"{LEAST_PEAKS} peaks are needed, but {found.shortfall()}",
    )
    units = Units.of_peaks(found.values[None], np.array([side.sign * found.threshold]), side.sign)
    observed = found.observed
    cells = point_process.cells_of(
        observed.positions,
        years_from(observed.positions),
        observed.spans / clock.year,
        {name: values[observed.seen] for name, values in known.items()},
        units.standardise(found.values)[0],
        found.places,
    )
    paths = {
        "rate": _path(point_process.fit_rate, cells, rate),
        "scale": _path(point_process.fit_scale, cells, scale),
    }
    model = PointProcess.of(cells, paths["scale"][-1], paths["rate"][-1], prior)
    if np.isnan(model.rate.loglik):
        raise TailcastError(
            f"The rate of {len(found.places)} peaks does not converge. Give it fewer terms."
        )
    failed = np.array([np.isnan(model.scale.loglik) or np.ptp(found.values) == 0])
    columns.refuse_or_warn(failed, lambda _: why_unfitted(found.values, LEAST_PEAKS, "peak"))
    warn_of_limits(model.scale.estimate, columns, "likelihood", prior)
    both = model.scale.terms.chosen + model.rate.terms.chosen
    threshold, wait = side.sign * found.threshold, clock.words(found.separation)
    in_time = np.full(len(found.places), threshold)
    return GpdPoissonFit(
        family="GPD-Poisson",
        method="likelihood",
        extremes=found.series(table),
        columns=replace(columns, single=True),
        units=units,
        periods=Periods(np.ones(1), of_peaks=True),
        terms=Terms(both, float(cells.years[-1]), unused=tuple(known)),
        shape_prior=prior,
        theta=model.theta[None],
        peaks=OverThreshold(
            threshold, observed.years, found.reason, wait, in_time, found.sentences()
        ),
        process=model,
        selection=_selection(paths),
    )


def _with_covariates(table: DataMatrix, covariates: Any) -> tuple[DataMatrix, dict[str, Array]]:
    known = aligned(covariates, table.times)
    lacking = np.isnan(sum(known.values(), np.zeros(len(table.times))))
    warn_of_lacking(~np.isnan(table.values[:, 0]), ~lacking, "value")
    return table._replace(values=np.where(lacking[:, None], np.nan, table.values)), known


def _path(
    fit: Callable[[TimeCells, Sequence[str]], Submodel], cells: TimeCells, names: Any
) -> list[Submodel]:
    """Return the fits from no terms to those named, or to those that the AIC keeps."""
    if names is not None:
        plain = fit(cells, [])
        named = as_list(names)
        return [plain, fit(cells, named)] if named else [plain]
    tried = [name for name in (*SEASONS, TREND) if np.ptp(cells.years) >= _YEARS_FOR[name]]
    return point_process.select(fit, cells, [*tried, *cells.covariates])


def _selection(paths: dict[str, list[Submodel]]) -> pd.DataFrame:
    rows = []
    for parameter, path in paths.items():
        for before, after in pairwise(path):
            added = [name for _, name in after.terms.chosen[len(before.terms.chosen) :]]
            rows.append((parameter, " + ".join(added), before.aic - after.aic))
    return pd.DataFrame(rows, columns=["parameter", "term", "aic_fall"])


@dataclass(frozen=True, eq=False, repr=False)
class GpdPoissonFit(Fit):
    """A GPD-Poisson fit. Its T-year level is passed once in T whole years, on average.

    ``selection`` lists the terms of the rate and the scale as added, with each fall in AIC.
    """

    process: PointProcess
    selection: pd.DataFrame

    _facts = ("shape", "threshold", "rate", "years", "log_likelihood", "aic")
    threshold = property(attrgetter("peaks.threshold"))
    threshold_at_peaks = property(attrgetter("peaks.in_time"))
    years = property(attrgetter("peaks.years"))
    reason = property(attrgetter("peaks.reason"))
    separation = property(attrgetter("peaks.separation"))

    @property
    def shape(self) -> float:
        return float(self.theta[0, 2])

    @property
    def rate(self) -> float:
        """Peaks per observed year, over the whole record."""
        return self.count / self.years

    @property
    def log_likelihood(self) -> float:
        model = self.process
        loglik = model.scale.loglik + model.rate.loglik - model.sample.log_prior(self.theta)[0]
        return float(loglik - self.count * np.log(self.units.spread[0]))

    @property
    def aic(self) -> float:
        return 2 * (self.theta.size - 1) - 2 * self.log_likelihood

    @property
    def parameters(self) -> pd.DataFrame:
        """The ``estimate`` and ``standard_error`` of ln σ, ξ, ln ν and their slopes."""
        scale, rate, split = self.process.scale.terms, self.process.rate.terms, self.process.split
        own = np.r_[0, 3 : 3 + len(rate.owner)]
        matrix = np.zeros((self.theta.size, self.theta.size))
        matrix[:split, :split] = scale.reporting()
        matrix[split:, split:] = rate.reporting()[np.ix_(own, own)]
        estimate = matrix @ self.theta[0]
        estimate[1] += np.log(self.units.spread[0])
        error = np.sqrt(np.diag(matrix @ self._covariance[0] @ matrix.T))
        index = pd.Index(self.parameter_names, name="parameter")
        return pd.DataFrame({"estimate": estimate[1:], "standard_error": error[1:]}, index)

    @property
    def parameter_names(self) -> list[str]:
        scale, rate = self.process.scale.terms, self.process.rate.terms
        slopes = scale.names(["", "log_scale"])
        return ["log_scale", "shape", *slopes, "log_rate", *rate.names(["log_rate"])]

    def chance(self, level: float, start: Any, end: Any, *, at: Any = None) -> float:
        """Return the chance of a peak beyond ``level`` between two times.

        That is ``1 − exp(−∫ ν(t) (1 + ξ (level − u) / σ(t))^(−1/ξ) dt)``. ``at`` maps each
        covariate to its value for the period.
        """
        target = self._targets(np.array([checks.number("level", level)]))
        first, last = year_of(start), year_of(end)
        if not 0 < last - first <= 1000:
            raise TailcastError(f"end ({end}) must come after start ({start}), within 1,000 years.")
        edges = np.linspace(first, last, 9 + round(365 * (last - first)))
        years = (edges[1:] + edges[:-1]) / 2
        parts = self.process.parts(self.theta[0], *self._designs(at, years, years))
        return float(-np.expm1((first - last) * np.exp(-variate_at(parts, target[0])).mean()))

    def shortest_period(self, at: Any = None) -> float:
        parts = self.process.parts(self.theta[0], *self._designs(at, self._phases))
        return float(1.001 / np.exp(-variate_at(parts, np.zeros(1))).mean())

    @property
    def _phases(self) -> Array:
        return np.arange(_PARTS) / _PARTS if self.terms.seasonal else np.zeros(1)

    def _designs(self, at: Any, phases: Array, years: Array | None = None) -> list[Array]:
        time, held, phases = self.terms.situation(at, phases)
        submodels = self.process.scale, self.process.rate
        return [
            submodel.terms.design(time if years is None else years, held, phases)
            for submodel in submodels
        ]

    def _level_function(self, at: Any) -> LevelFunction:
        designs = self._designs(at, self._phases)
        return intervals.yearly_levels(lambda theta: self.process.parts(theta, *designs))

    def _profile(self, at: Any, critical: float) -> ConfidenceBand:
        model = self.process
        return intervals.profile_band(
            self._level_function(at), model.evaluate, self.theta, model.regular(), critical
        )

    def _variates(self, periods: Array, at: Any) -> Array:
        variates = super()._variates(periods, at)
        short = self._level_function(at)(self.theta[:, None], variates)[:, 0] < -1e-9
        return self._unless_short(
            variates, short, lambda _: f"periods start at {self.shortest_period(at):.3g} years"
        )

    @cached_property
    def _posterior(self) -> Posterior:
        return self.process.posterior()

    @property
    def _covariance(self) -> Array:
        return self.process.covariance[None] * (1 if self.shape > IRREGULAR_SHAPE else np.nan)

    @property
    def _counts(self) -> Array:
        return self.process.sample.counts

    def _bootstrap_column(self, column: int, samples: int, rng: np.random.Generator) -> Array:
        return self.process.replicates(samples, rng)

    def _residuals(self) -> Array:
        return self.process.sample.variates(self.process.scale.theta[None])[0]

    def _chances(self, samples: int, rng: np.random.Generator) -> tuple[Array, Array]:
        return chances_of_peaks(self._residuals(), self.shape, self.shape_prior, samples, rng)

    @property
    def varies(self) -> bool:
        return True
