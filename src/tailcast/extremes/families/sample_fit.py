"""What the GEV and GPD fits share: a sample, its likelihood, and the intervals that follow."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import Message, Remedy, TailcastError, notify
from tailcast.extremes.data.intake import Columns
from tailcast.extremes.data.scales import quantile
from tailcast.extremes.families.fit import Fit
from tailcast.extremes.inference import intervals, moments
from tailcast.extremes.inference.intervals import ConfidenceBand, LevelFunction
from tailcast.extremes.inference.likelihood import IRREGULAR_SHAPE, LEAST_SHAPE
from tailcast.extremes.inference.posterior import SEASONAL_DRAWS, Posterior, checked_prior
from tailcast.extremes.inference.sample import Estimate, Sample, batches
from tailcast.extremes.inference.variates import growth, level_at

METHODS = ("likelihood", "l-moments")
USE_LIKELIHOOD = Remedy("Use {method}.", method="likelihood")
_TRY_MOMENTS = Remedy("Compare {method}.", method="l-moments")


@dataclass(frozen=True, eq=False, repr=False)
class SampleFit(Fit):
    """A fit of location, scale and shape. A positive shape is a heavy tail, on either side."""

    sample: Sample
    estimate: Estimate
    phases: Array = field(default_factory=lambda: np.zeros(1), kw_only=True)  # of blocks in a year

    @property
    def scale(self) -> Any:
        return self.columns.wrap(self._reported[0][:, 1])

    @property
    def shape(self) -> Any:
        """ξ: positive for a heavy tail, negative for a bounded one. SciPy's GEV negates it."""
        return self.columns.wrap(self._reported[0][:, 2])

    @property
    def log_likelihood(self) -> Any:
        """The log-likelihood, of the values in their own units."""
        return self.columns.wrap(self._loglik - self._counts * np.log(self.units.spread))

    @property
    def aic(self) -> Any:
        """Akaike's criterion: among fits to the same extremes, the lowest is to be preferred."""
        return 2 * int(self._shown.sum()) - 2 * self.log_likelihood

    @property
    def parameters(self) -> Any:
        """Each parameter's ``estimate`` and ``standard_error``.

        Standard errors are from the inverse Hessian; NaN for L-moments, and for shapes of -0.5
        or less. Slopes of the scale are those of its logarithm.
        """
        estimates, errors = self._reported
        shown = {"estimate": estimates[:, self._shown], "standard_error": errors[:, self._shown]}
        return self.columns.table(shown, pd.Index(self.parameter_names, name="parameter"))

    def shape_interval(
        self,
        *,
        interval: str | None = None,
        confidence: float = 0.95,
        samples: int = 1000,
        seed: int = 0,
    ) -> Any:
        """Return a table of the shape's ``estimate``, ``lower`` and ``upper``."""
        if self.sample.gumbel or 2 in self.terms.owner:
            raise TailcastError("This fit has no one shape to estimate: see its parameters.")
        kind = self._kind(interval)
        confidence = checks.fraction("confidence", confidence)
        shape = self.theta[:, 2:3]
        sides = np.array([-1, 1])
        critical = intervals.critical_value(confidence)
        if kind == "posterior":
            band = self._posterior.band(lambda theta, _: theta[..., 2:3], confidence)
            ends = np.hstack([band(shape, side) for side in sides])
        elif kind == "profile":
            tasks = np.stack(np.broadcast_arrays(np.nan, shape, 0.1 * sides), axis=-1)
            ends = self.sample.profile_ends(self.estimate, tasks, critical)
        elif kind == "delta":
            ends = shape + sides * critical * np.sqrt(self._covariance[:, 2, 2:3])
        else:
            shapes = self._bootstrap(samples, seed)[:, :, 2]
            ends = np.transpose([quantile(shapes, (1 + s * confidence) / 2) for s in sides])
        found = {"estimate": shape, "lower": ends[:, :1], "upper": ends[:, 1:]}
        return self.columns.table(found, pd.Index(["shape"], name="parameter"))

    @property
    def _counts(self) -> Array:
        return self.sample.counts

    @property
    def _loglik(self) -> Array:
        return self.estimate.loglik - self.sample.log_prior(self.theta)

    @property
    def _shown(self) -> Mask:
        return self.sample.free

    @property
    def parameter_names(self) -> list[str]:
        slopes = self.terms.names(["location", "log_scale", "shape"])
        return list(compress(["location", "scale", "shape", *slopes], self._shown))

    @cached_property
    def _posterior(self) -> Posterior:
        if self.terms.seasonal:
            return Posterior.of(self.sample, self.estimate, SEASONAL_DRAWS)
        return Posterior.of(self.sample, self.estimate)

    @cached_property
    def _covariance(self) -> Array:
        free = np.flatnonzero(self.sample.free)
        covariance = np.zeros_like(self.estimate.hessian)
        regular = (self.theta[:, 2] > IRREGULAR_SHAPE) & (self.method == "likelihood")
        block = np.ix_(np.flatnonzero(regular), free, free)
        covariance[block] = np.linalg.inv(-self.estimate.hessian[block])
        covariance[~regular] = np.nan
        return covariance

    @cached_property
    def _reported(self) -> tuple[Array, Array]:
        """The estimates and their standard errors, in the user's units."""
        found, errors = intervals.delta_method(
            self._report, self.theta, self._covariance, variates=np.empty(0)
        )
        located = np.concatenate([[True, False, False], self.terms.owner == 0])
        factor = np.where(located, self.units.sign * self.units.spread[:, None], 1.0)
        factor[:, 1] = self.units.spread
        found = found * factor
        found[:, 0] += self.units.sign * self.units.centre
        return found, errors * np.abs(factor)

    def _report(self, theta: Array, variates: Array) -> Array:
        """Return the parameters as they are shown, but still standardised."""
        theta = theta @ self.terms.reporting().T
        theta[..., 1] = np.exp(theta[..., 1])
        return theta

    def _level_function(self, at: Any) -> LevelFunction:
        shifts = np.array([self.terms.shift(row)[:3] for row in self.terms.at(at, self.phases)])
        if len(shifts) > 1:
            return intervals.yearly_levels(lambda theta: np.tensordot(theta, shifts, (-1, -1)))
        return lambda theta, variates: level_at(theta @ shifts[0].T, variates[:, None])

    def _profile(self, at: Any, critical: float) -> ConfidenceBand:
        row, *others = self.terms.at(at, self.phases)
        if others:
            regular = self.sample.regular(self.estimate)
            regular.hessian[...] *= np.outer(self.sample.free, self.sample.free)
            return intervals.profile_band(
                self._level_function(at), self.sample.evaluate, self.theta, regular, critical
            )
        sample = replace(self.sample, design=self.sample.design - row)
        best = self.estimate._replace(theta=self.theta @ self.terms.shift(row).T)

        def end(variates: Array, side: int) -> Array:
            level = level_at(best.theta, variates)
            local = np.exp(best.theta[:, 1:2] + best.theta[:, 2:3] * variates)  # the scale there
            first = (
                side * critical * local * (1 + variates**2 / 2) / np.sqrt(self._counts[:, None] + 1)
            )
            first = np.clip(first, -0.1 - np.abs(level) / 3, None)
            first = side * np.maximum(np.abs(first), 1e-3)
            return sample.profile_ends(best, np.stack([variates, level, first], axis=-1), critical)

        return end

    def _bootstrap_column(self, column: int, samples: int, rng: np.random.Generator) -> Array:
        theta = self.theta[column]
        records = _refitted(self.sample.only(column), theta, self.method, samples, rng)
        refits = np.vstack([refits for _, refits in records])
        return intervals.reflected(theta, refits, self.terms.owner)

    def _residuals(self) -> Array:
        if self.terms:
            return self.sample.variates(self.theta)[0]
        return self.sample.values[0, self.sample.leading]

    def _chances(self, samples: int, rng: np.random.Generator) -> tuple[Array, Array]:
        own = self.sample.only(0)
        records = _refitted(own, self.theta[0], self.method, samples, rng)
        simulated = np.vstack([record.variates(refits) for record, refits in records])
        chance_over = self.periods.chance_over
        observed = chance_over(own.variates(self.theta)[0])
        censored = (
            own.event[own.leading] < 0
        )  # their chances lie evenly under those of their bounds
        observed[censored] *= (np.arange(censored.sum()) + 0.5) / max(censored.sum(), 1)
        return observed, chance_over(simulated)


def _refitted(
    own: Sample, theta: Array, method: str, samples: int, rng: np.random.Generator
) -> Iterator[tuple[Sample, Array]]:
    """Yield batches of records that are simulated like one column, and their fitted parameters."""
    count = own.values.shape[1]
    for rows in batches(samples, count):
        record = own.simulate(theta[None], rng.standard_exponential((rows, count)))
        refits = record.maximise(theta).theta if method == "likelihood" else moments.match(record)
        yield record, refits


def chances_of_peaks(
    residuals: Array,
    shape: float,
    prior: tuple[float, float] | None,
    samples: int,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Return ``Fit._chances`` for peaks whose parameters vary, from their variates.

    The records are simulated without terms, which hardly change how residuals scatter.
    """
    plain = Sample.of("excesses", growth(residuals, shape)[None], prior)
    records = _refitted(plain, np.array([0, 0, shape]), "likelihood", samples, rng)
    simulated = np.vstack([record.variates(refits) for record, refits in records])
    return np.exp(-residuals), np.exp(-simulated)


def checked_method(method: str, shape_prior: Any) -> tuple[str, tuple[float, float] | None]:
    """Return a user's ``method=`` and ``shape_prior=``."""
    prior = checked_prior(shape_prior)
    if checks.one_of("method", method, METHODS) != "likelihood" and prior:
        raise TailcastError("L-moments take no prior on the shape.", USE_LIKELIHOOD)
    return method, prior


def estimate_of(sample: Sample, method: str) -> Estimate:
    """Fit a sample by one of ``METHODS``."""
    if method == "likelihood":
        return sample.maximise()
    theta = moments.match(sample)
    logliks = [sample.evaluate(own, k)[0] for k, own in enumerate(theta)]
    hessians = np.full((len(theta), 3, 3), np.nan)
    return Estimate(theta, np.where(np.isnan(theta[:, 0]), np.nan, logliks), hessians)


def why_unfitted(values: Array, least: int, noun: str) -> str:
    """Return the reason that one column's extremes have no fit."""
    values = values[~np.isnan(values)]
    distinct, repeats = np.unique(values, return_counts=True)
    if len(values) < least:
        return f"it has {counted(len(values), noun)}, and {least} are needed. Give a longer record"
    if len(distinct) == 1:
        return (
            f"its {counted(len(values), noun)} are constant, all {distinct[0]:g}. Check the column"
        )
    most = repeats.max()
    commonest = distinct[repeats.argmax()]
    ties = f", {most} of them equal to {commonest:g}" if most > 1 else ""
    return Message(
        f"the fit to its {counted(len(values), noun)} ({len(distinct):,} distinct{ties}) does not "
        "converge. They may be too few or too coarse",
        _TRY_MOMENTS,
    )


def warn_of_limits(estimate: Estimate, columns: Columns, method: str, prior: object) -> None:
    """Say where a fit stands at the edge of what its theory covers."""
    shape = estimate.theta[:, 2]
    by_likelihood = method == "likelihood" and prior is None
    held = "the likelihood rises all the way to a shape of -1, where it was held: the fitted tail "
    held += "ends at the most extreme value. Rely on the intervals"
    heavy = "the shape is over 1, a tail so heavy that it has no mean. Unless the record is long, "
    heavy += "that is likely an accident of it"
    short = "the fitted distribution ends short of a value that was observed"
    for found, text, remedy in [
        (by_likelihood & (shape <= LEAST_SHAPE), held, _TRY_MOMENTS),
        (shape > 1, heavy, _TRY_MOMENTS),
        ((estimate.loglik == -np.inf) & (shape > -1), short, USE_LIKELIHOOD),
    ]:
        if count := int(found.sum()):
            others = f" and {counted(count - 1, 'other column')}" if count > 1 else ""
            notify(f"For {columns.name(int(found.argmax()))}{others}, {text}.", remedy)
