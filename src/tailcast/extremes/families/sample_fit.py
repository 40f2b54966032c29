"""What the GEV and GPD fits share: a sample, its likelihood, and the intervals that follow."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.threads import spans
from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import TailcastError, notify
from tailcast.extremes.data.columns import Columns
from tailcast.extremes.data.scales import quantile
from tailcast.extremes.families.fit import Fit
from tailcast.extremes.inference import intervals, moments
from tailcast.extremes.inference.intervals import ConfidenceBand, LevelFunction
from tailcast.extremes.inference.likelihood import IRREGULAR_SHAPE, LEAST_SHAPE
from tailcast.extremes.inference.sample import Estimate, Sample
from tailcast.extremes.inference.variates import level_at, variate_of

METHODS = ("likelihood", "l-moments")
_MOST_VALUES = 1 << 20  # simulated at once


@dataclass(frozen=True, eq=False, repr=False)
class SampleFit(Fit):
    """A fit of location, scale and shape. A positive shape is a heavy tail, on either side."""

    sample: Sample
    estimate: Estimate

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
        if kind == "profile":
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
        return self.estimate.loglik

    @property
    def _shown(self) -> Mask:
        return self.sample.free

    @property
    def parameter_names(self) -> list[str]:
        slopes = self.terms.names(["location", "log_scale", "shape"])
        return list(compress(["location", "scale", "shape", *slopes], self._shown))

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
        shift = self.terms.shift(self.terms.at(at, np.zeros(1))[0])[:3].T
        return lambda theta, variates: level_at(theta @ shift, variates[:, None])

    def _profile(self, at: Any, critical: float) -> ConfidenceBand:
        row = self.terms.at(at, np.zeros(1))[0]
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
        own = self.sample.only(column)
        count, refits = own.values.shape[1], []
        for part in spans(samples, least=samples, most=1 + _MOST_VALUES // count):
            draws = rng.standard_exponential((part.stop - part.start, count))
            simulated = own.simulate(theta[None], draws)
            by_likelihood = self.method == "likelihood"
            refits.append(
                simulated.maximise(theta).theta if by_likelihood else moments.match(simulated)
            )
        return intervals.reflected(theta, np.vstack(refits), self.terms.owner)

    def _residuals(self) -> Array:
        values, event = self.sample.values[0], self.sample.event > 0
        if self.sample.kind == "largest":  # only each block's first is a block maximum
            event = np.roll(self.sample.exposure[0], 1) > 0
        if self.terms:
            location, scale, shape = self.sample.parameters(self.theta)
            values = variate_of((values - location) / scale, shape)[0]
        return values[event]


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
    return (
        f"the fit to its {counted(len(values), noun)} ({len(distinct):,} distinct{ties}) does not "
        'converge. They may be too few or too coarse: give more, or try method="l-moments"'
    )


def tell_of_limits(estimate: Estimate, columns: Columns, method: str) -> None:
    """Say where a fit stands at the edge of what its theory covers."""
    shape = estimate.theta[:, 2]
    by_likelihood = method == "likelihood"
    cases = {
        "the likelihood rises all the way to a shape of -1, where it was held: the fitted tail "
        "ends at the most extreme value. Rely on the intervals, or try "
        'method="l-moments"': by_likelihood & (shape <= LEAST_SHAPE),
        "the shape is over 1, a tail so heavy that it has no mean. Unless the record is long, "
        'that is likely an accident of it: compare method="l-moments"': shape > 1,
        "the fitted distribution ends short of a value that was observed. Try "
        'method="likelihood"': (estimate.loglik == -np.inf) & (shape > -1),
    }
    for text, found in cases.items():
        if count := int(found.sum()):
            others = f" and {counted(count - 1, 'other column')}" if count > 1 else ""
            notify(f"For {columns.name(int(found.argmax()))}{others}, {text}.")
