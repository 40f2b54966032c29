"""Peaks as a Poisson process with GPD excesses, whose rate and scale vary in time.

    L = −∫ ν(t) dt + Σ_i [ln ν(t_i) + ln GPD(z_i; σ(t_i), ξ)]

L is the log-likelihood. The integral runs over observed time only (Méndez et al. 2006). Its two
halves share no parameter, so each is fitted by itself. ``theta`` is the GPD's (0, ln σ, ξ, slopes),
followed by the intercept and slopes of ln ν.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.extremes.inference import intervals
from tailcast.extremes.inference.posterior import SEASONAL_DRAWS, Posterior
from tailcast.extremes.inference.sample import Estimate, Sample
from tailcast.extremes.inference.terms import Terms
from tailcast.extremes.inference.variates import growth

PEAKS_A_SLOPE = 10  # a term is tried only if there are this many peaks for each parameter


@dataclass(frozen=True)
class TimeCells:
    """Observed time in short cells, and the standardised excess and the cell of each peak."""

    years: Array
    exposure: Array
    covariates: dict[str, Array]
    excesses: Array
    cell_index: Array


class Submodel(NamedTuple):
    """A fit of the rate or of the excesses. ``loglik`` is NaN if it failed."""

    terms: Terms
    theta: Array
    loglik: float
    hessian: Array

    @classmethod
    def of(cls, terms: Terms, estimate: Estimate) -> Self:
        return cls(terms, estimate.theta[0], float(estimate.loglik[0]), estimate.hessian[0])

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.theta[None], np.array([self.loglik]), self.hessian[None])

    @property
    def aic(self) -> float:
        return 2 * len(self.theta) - 2 * self.loglik


@dataclass(frozen=True)
class PointProcess:
    cells: TimeCells
    scale: Submodel
    rate: Submodel
    design: Array  # of the rate, with its intercept
    sample: Sample

    @classmethod
    def of(
        cls, cells: TimeCells, scale: Submodel, rate: Submodel, prior: tuple[float, float] | None
    ) -> Self:
        """Join the two halves. Given a prior on the shape, the excesses are fitted again."""
        sample = replace(_sample(cells, scale.terms), prior=prior)
        if prior:
            scale = Submodel.of(scale.terms, sample.maximise())
        return cls(cells, scale, rate, _rate_design(cells, rate.terms), sample)

    @property
    def theta(self) -> Array:
        return np.concatenate([self.scale.theta, self.rate.theta])

    @property
    def split(self) -> int:
        return len(self.scale.theta)

    @property
    def hessian(self) -> Array:
        """The Hessian, with zeros for the location, which is fixed."""
        hessian = np.pad(self.rate.hessian, (self.split, 0))
        hessian[1 : self.split, 1 : self.split] = self.scale.hessian[1:, 1:]
        return hessian

    @property
    def covariance(self) -> Array:
        return np.pad(np.linalg.inv(-self.hessian[1:, 1:]), (1, 0))

    def evaluate(self, theta: Array, column: int = 0) -> tuple[float, Array]:
        """Return the log-likelihood and its gradient."""
        loglik, gradient = self.sample.evaluate(theta[: self.split], column)
        rate_loglik, rate_gradient, _ = _poisson(self.design, self.cells, theta[self.split :])
        return loglik + rate_loglik, np.concatenate([gradient, rate_gradient])

    def parts(self, theta: Array, scale_rows: Array, rate_rows: Array) -> Array:
        """Return, at each row of the designs, the (μ, ln σ, ξ) of a year's maximum at that rate."""
        shape = theta[..., 2:3]
        log_scale = theta[..., 1:2] + theta[..., 3 : self.split] @ scale_rows.T
        log_rate = theta[..., self.split, None] + theta[..., self.split + 1 :] @ rate_rows.T
        location = np.exp(log_scale) * growth(log_rate, shape)
        return np.stack(np.broadcast_arrays(location, log_scale + shape * log_rate, shape), axis=-1)

    def replicates(self, samples: int, rng: np.random.Generator) -> Array:
        """Return bootstrap parameters. The excesses are drawn anew at the peaks' own times."""
        theta, cells = self.scale.theta, self.cells
        draws = rng.standard_exponential((samples, len(cells.cell_index)))
        refits = self.sample.simulate(theta[None], draws).maximise(theta).theta
        scales = intervals.reflected(theta, refits, self.scale.terms.owner)
        return np.hstack([scales, self._rates(samples, rng)])

    def posterior(self) -> Posterior:
        scales = Posterior.of(self.sample, self.scale.estimate, SEASONAL_DRAWS)
        rates = self._rates(SEASONAL_DRAWS, np.random.default_rng(0))
        return replace(scales, draws=np.concatenate([scales.draws, rates[None]], axis=2))

    def regular(self) -> Estimate:
        """Return the fit that a profile's fall is measured from."""
        edge = Submodel.of(self.scale.terms, self.sample.regular(self.scale.estimate))
        model = replace(self, scale=edge)
        return Estimate(model.theta[None], np.zeros(1), model.hessian[None])

    def _rates(self, samples: int, rng: np.random.Generator) -> Array:
        """Draw the rate's parameters, whose likelihood is close to normal."""
        covariance = np.linalg.inv(-self.rate.hessian)
        return rng.multivariate_normal(self.rate.theta, covariance, samples, method="cholesky")


def fit_rate(cells: TimeCells, names: Sequence[str]) -> Submodel:
    """Fit ln ν by Newton's method, which its concave likelihood allows."""
    terms = Terms.of([names], cells.years, cells.covariates)
    design = _rate_design(cells, terms)
    theta = np.zeros(design.shape[1])
    theta[0] = np.log(len(cells.cell_index) / cells.exposure.sum())
    for _ in range(60):
        loglik, gradient, expected = _poisson(design, cells, theta)
        hessian = -(design.T * expected) @ design
        step = np.linalg.lstsq(-hessian, gradient)[0]
        if np.abs(step).max() < 1e-7:
            return Submodel(terms, theta, loglik, hessian)
        theta = theta + step / max(1, np.abs(step).max())
    return Submodel(terms, theta, np.nan, hessian)


def fit_scale(cells: TimeCells, names: Sequence[str]) -> Submodel:
    """Fit ln σ and the shape."""
    terms = Terms.of([(), names], cells.years, cells.covariates)
    return Submodel.of(terms, _sample(cells, terms).maximise())


def select(
    fit: Callable[[TimeCells, Sequence[str]], Submodel], cells: TimeCells, candidates: Sequence[str]
) -> list[Submodel]:
    """Add, one at a time, the term that lowers the AIC most. Return each fit on the way."""
    path = [fit(cells, [])]
    while True:
        chosen = [name for _, name in path[-1].terms.chosen]
        tried = []
        for name in candidates:
            if name not in chosen and (name != "season2" or "season" in chosen):
                with suppress(TailcastError):  # it follows from those already chosen
                    tried.append(fit(cells, [*chosen, name]))
        room = len(cells.cell_index) / PEAKS_A_SLOPE
        better = [new for new in tried if new.aic < path[-1].aic and len(new.terms.owner) < room]
        if not better:
            return path
        path.append(min(better, key=lambda new: new.aic))


def _poisson(design: Array, cells: TimeCells, theta: Array) -> tuple[float, Array, Array]:
    """Return the rate's log-likelihood, its gradient, and the peaks expected in each cell."""
    log_rate = design @ theta
    expected = cells.exposure * np.exp(np.minimum(log_rate, 300))
    gradient = design[cells.cell_index].sum(axis=0) - expected @ design
    return float(log_rate[cells.cell_index].sum() - expected.sum()), gradient, expected


def _rate_design(cells: TimeCells, terms: Terms) -> Array:
    return np.column_stack([np.ones(len(cells.years)), terms.design(cells.years, cells.covariates)])


def _sample(cells: TimeCells, terms: Terms) -> Sample:
    at_peaks = {name: values[cells.cell_index] for name, values in cells.covariates.items()}
    design = terms.design(cells.years[cells.cell_index], at_peaks)
    return replace(Sample.of("excesses", cells.excesses[None]), design=design, owner=terms.owner)


def cells_of(
    days: Array,
    years: Array,
    exposure: Array,
    covariates: dict[str, Array],
    excesses: Array,
    places: Array,
) -> TimeCells:
    """Gather ascending observations by the whole part of ``days``; ``places`` are the peaks'."""
    is_first = np.diff(np.floor(days), prepend=-np.inf) > 0
    starts = np.flatnonzero(is_first)
    sizes = np.diff(starts, append=len(days))
    means = {name: np.add.reduceat(own, starts) / sizes for name, own in covariates.items()}
    cell_index = np.searchsorted(starts, places, "right") - 1
    middle = np.add.reduceat(years, starts) / sizes
    return TimeCells(middle, np.add.reduceat(exposure, starts), means, excesses, cell_index)
