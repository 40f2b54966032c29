"""Standardised extremes of many columns, as the compiled likelihood takes them."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from tailcast._support.threads import spans, thread_map
from tailcast._support.types import Array, Mask
from tailcast.extremes.inference import likelihood
from tailcast.extremes.inference.variates import growth, variate_of

SampleKind: TypeAlias = Literal["maxima", "largest", "excesses", "peaks"]

_SHAPES = (-0.9, -0.75, -0.6, -0.4, -0.2, 0.0, 0.25, 0.5, 0.8, 1.2, 1.8, 2.6)  # of a second search
_SHORT = 20  # with fewer values than this, the likelihood may have several maxima
_THREAD_WORK = 5_000  # values that are worth a thread of their own
_MOST_VALUES = 1 << 20  # simulated at once


def batches(samples: int, count: int) -> list[int]:
    """Return the sizes of batches in which to simulate records of so many values."""
    parts = spans(samples, least=samples, most=1 + _MOST_VALUES // count)
    return [part.stop - part.start for part in parts]


class Estimate(NamedTuple):
    """Each column's parameters, log-likelihood and Hessian; NaN where there is no fit."""

    theta: Array
    loglik: Array
    hessian: Array


@dataclass(frozen=True)
class Sample:
    """Values and exposure of shape (columns, count); the columns share the rest.

    ``kind`` says how to read them: block ``maxima``; the r ``largest``, each block's falling to
    the one with exposure; ``excesses`` over 0; or ``peaks``, which are excesses followed by their
    threshold. The exposure of ``peaks`` is 1 for each of them, so that μ is 0 at the maximum.
    """

    kind: SampleKind
    values: Array
    event: Array
    exposure: Array
    design: Array
    owner: Array
    gumbel: bool = False
    prior: tuple[float, float] | None = None  # of the shape: a mean and a deviation

    @classmethod
    def of(cls, kind: SampleKind, values: Array, prior: tuple[float, float] | None = None) -> Self:
        """Return a sample whose parameters are constant."""
        event = np.ones(values.shape[1])
        exposure = np.full(values.shape, float(kind == "maxima"))
        if kind == "peaks":
            exposure = np.column_stack([exposure, np.count_nonzero(~np.isnan(values), axis=1)])
            values = np.pad(values, ((0, 0), (0, 1)))
            event = np.append(event, 0)
        design, owner = np.empty((len(event), 0)), np.empty(0, np.int64)
        return cls(kind, values, event, exposure, design, owner, prior=prior)

    @property
    def free(self) -> Mask:
        """Which parameters the data decide."""
        return np.array([self.kind != "excesses", True, not self.gumbel, *[True] * len(self.owner)])

    @property
    def counts(self) -> Array:
        """The number of extremes in each column."""
        return np.count_nonzero(~np.isnan(self.values) & (self.event != 0), axis=1)

    @property
    def leading(self) -> Mask:
        """Which values are peaks or block maxima. Of the r largest, that is each block's first."""
        return np.roll(self.exposure[0], 1) > 0 if self.kind == "largest" else self.event != 0

    def censored(self, peaks: Mask) -> Self:
        """Return the sample, with these of its peaks known only to be at least their values."""
        event = self.event.copy()
        event[np.flatnonzero(peaks)] = -1
        return replace(self, event=event)

    def take(self, columns: Array | slice) -> Self:
        return replace(self, values=self.values[columns], exposure=self.exposure[columns])

    def only(self, column: int) -> Self:
        """Return one column, without its gaps."""
        rows = ~np.isnan(self.values[column])
        values, exposure = self.values[None, column, rows], self.exposure[None, column, rows]
        event, design = self.event[rows], self.design[rows]
        return replace(self, values=values, event=event, exposure=exposure, design=design)

    def data(self, columns: slice | int) -> likelihood.Data:
        """Return the compiled likelihood's argument."""
        parts = self.values[columns], self.exposure[columns], self.design
        values, exposure, design = (np.require(part, float, ["C", "W"]) for part in parts)
        prior = np.array(self.prior or (0, np.inf))
        return values, self.event, exposure, design, self.owner, prior

    def evaluate(self, theta: Array, column: int = 0) -> tuple[float, Array]:
        """Return one column's log-likelihood and its gradient."""
        gradient, hessian = np.empty(len(theta)), np.empty((len(theta), len(theta)))
        return likelihood.evaluate(self.data(column), theta, gradient, hessian), gradient

    def log_prior(self, theta: Array) -> Array:
        """Return what the prior adds to the log-likelihood of each row of parameters."""
        mean, deviation = self.prior or (0, np.inf)
        return -0.5 * ((theta[:, 2] - mean) / deviation) ** 2

    def maximise(self, start: Array | None = None) -> Estimate:
        """Fit each column; where one local maximum is not to be trusted, search over the shapes."""
        if start is None:
            start = np.zeros(len(self.free))
        best = self.newton(start, self.free)
        doubtful = np.isnan(best.loglik) | (best.theta[:, 2] < -0.9) | (self.counts < _SHORT)
        doubtful &= self.counts > 0
        if doubtful.any() and not self.gumbel:
            again = self.take(doubtful)._search(Estimate(*(part[doubtful] for part in best)))
            for part, found in zip(best, again, strict=True):
                part[doubtful] = found
        best.theta[np.isnan(best.loglik)] = np.nan
        return best

    def profile_ends(self, best: Estimate, tasks: Array, critical: float) -> Array:
        """Return the ends that ``likelihood.profile_ends`` finds, shape (columns, tasks)."""
        ends = np.empty(tasks.shape[:2])
        free = self.free
        theta, tasks = np.ascontiguousarray(best.theta), np.ascontiguousarray(tasks)
        logliks = self.regular(best).loglik

        def work(part: slice) -> None:
            parts = theta[part], logliks[part], tasks[part]
            likelihood.profile_ends(self.data(part), free, *parts, critical, ends[part])

        thread_map(work, self._spans(4 * tasks.shape[1]))
        return ends

    def parameters(self, theta: Array) -> tuple[Array, Array, Array]:
        """Return the location, scale and shape: (columns, count), or (columns, 1) if constant."""
        parts = [theta[:, k, None] for k in range(3)]
        for k in set(self.owner):
            parts[k] = parts[k] + (theta[:, 3:] * (self.owner == k)) @ self.design.T
        return parts[0], np.exp(parts[1]), parts[2]

    def variates(self, theta: Array) -> Array:
        """Return the reduced variate of each peak, or of each block's maximum."""
        location, scale, shape = self.parameters(theta)
        return variate_of((self.values - location) / scale, shape)[:, self.leading]

    def simulate(self, theta: Array, draws: Array) -> Self:
        """Return new records like this one column, from standard exponential ``draws``."""
        if self.kind == "largest":  # the arrival times of a Poisson process, anew in each block
            arrivals = np.cumsum(draws, axis=1)
            before = np.maximum.accumulate(arrivals * self.exposure, axis=1)
            draws = arrivals - np.pad(before[:, :-1], ((0, 0), (1, 0)))
        variates = -np.log(draws) if self.kind in ("maxima", "largest") else draws * abs(self.event)
        location, scale, shape = self.parameters(theta)
        values = location + scale * growth(variates, shape)
        exposure = np.broadcast_to(self.exposure, values.shape)
        return replace(self, values=values, event=abs(self.event), exposure=exposure)

    def regular(self, best: Estimate) -> Estimate:
        """Return the fits that a profile's fall is measured from.

        Under a shape of -0.5 the likelihood has a spike that the ratio test knows nothing of, and
        intervals measured from its top are far too narrow. So those fits count from -0.5.
        """
        found = Estimate(*(part.copy() for part in best))
        irregular = np.flatnonzero(best.theta[:, 2] < likelihood.IRREGULAR_SHAPE)
        if len(irregular):
            held = self.free
            held[2] = False
            start = best.theta[irregular]
            start[:, 2] = likelihood.IRREGULAR_SHAPE
            edge = self.take(irregular).newton(start, held)
            lower = edge.loglik < best.loglik[irregular]
            for part, new in zip(found, edge, strict=True):
                part[irregular[lower]] = new[lower]
        return found

    def newton(self, start: Array, free: Mask) -> Estimate:
        """Climb from one start to a local maximum. A failure keeps its last parameters."""
        columns, size = len(self.values), len(free)
        theta = np.array(np.broadcast_to(start, (columns, size)), order="C")
        loglik, hessian = np.empty(columns), np.empty((columns, size, size))

        def work(part: slice) -> None:
            likelihood.maximise(self.data(part), free, theta[part], loglik[part], hessian[part])

        thread_map(work, self._spans(1))
        loglik[(theta[:, 2] >= likelihood.MOST_SHAPE) | (self.counts == 0)] = np.nan
        return Estimate(theta, loglik, hessian)

    def _search(self, first: Estimate) -> Estimate:
        """Start from each peak of the shape's profile. A maximum inside beats the one at -1."""
        held = self.free
        starts = np.zeros((len(_SHAPES), len(self.free)))
        held[2], starts[:, 2] = False, _SHAPES
        scan = [self.newton(start, held) for start in starts]
        logliks = np.nan_to_num([fit.loglik for fit in scan], nan=-np.inf)
        around = np.pad(logliks, ((1, 1), (0, 0)), constant_values=-np.inf)
        peaks = (logliks > around[:-2]) & (logliks >= around[2:])

        def merit(estimate: Estimate) -> Array:
            at_limit = estimate.theta[:, 2] <= likelihood.LEAST_SHAPE
            return np.nan_to_num(estimate.loglik - 1e6 * at_limit, nan=-np.inf)

        for fit, peak in zip(scan, peaks, strict=True):
            columns = np.flatnonzero(peak)
            if len(columns):
                found = self.take(columns).newton(fit.theta[columns], self.free)
                better = merit(found) > merit(first)[columns] + 1e-7
                for part, new in zip(first, found, strict=True):
                    part[columns[better]] = new[better]
        return first

    def _spans(self, climbs: int) -> list[slice]:
        columns, count = self.values.shape
        return spans(columns, least=1 + _THREAD_WORK // max(1, count * climbs))
