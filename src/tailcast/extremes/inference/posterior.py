"""The posterior of the parameters, under a normal prior on the shape and flat ones on the rest.

It is integrated by adaptive importance sampling on a fixed lattice, so nothing is random: a draw θ
from the density q weighs ``likelihood(θ) prior(θ) / q(θ)``. The lattice is laid over the normal
approximation at the mode, and moved to the moments that it finds, until Kish's effective sample
size ``1 / Σw²`` is a fair share of the draws.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tailcast._support import checks
from tailcast._support.threads import spans, thread_map
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.extremes.inference.intervals import (
    LEAST_VARIATE,
    ConfidenceBand,
    LevelFunction,
    solve,
)
from tailcast.extremes.inference.sample import Estimate, Sample
from tailcast.extremes.inference.terms import as_list

Prior: TypeAlias = tuple[float, float]  # of the shape: a mean and a deviation

# It spans bounded and heavy tails, and leans to the heavy, as most shapes rise further out. The
# benchmark level_coverage finds a lower or narrower one unsafe, and a wider one less exact.
SHAPE_PRIOR = (0.12, 0.2)
SEASONAL_DRAWS = 1024  # each needs a search for the level of a whole year
_MOST_DRAWS = 4096  # they place an upper end to about 1% of the interval's width
_FEWEST_DRAWS = 512  # for each cell of a large field; to about 3%
_DRAWS_IN_ALL = 1 << 20  # among the columns, while each has more than the fewest
_MOST_VARIATE = 40.0  # of a level that is never passed
_ROUNDS = 10  # of moving the lattice, at most
_SETTLED = 0.2  # the effective share of the draws at which the lattice stays
_CACHED = 1 << 16  # values that are worked on at once


def checked_prior(prior: Any) -> tuple[float, float] | None:
    """Return a user's ``shape_prior=`` as a mean and a deviation."""
    if prior is None:
        return None
    if len(as_list(prior)) != 2:
        raise TailcastError(
            f"shape_prior is {prior!r}, but must be a mean and a deviation, such as (0.1, 0.15), "
            "or None."
        )
    prior = tuple(prior)
    mean = checks.number("The mean of shape_prior", prior[0])
    deviation = checks.number("The deviation of shape_prior", prior[1])
    if not (abs(mean) < 1 and deviation >= 1e-3):
        raise TailcastError(
            f"shape_prior is {prior}, but its mean must lie between -1 and 1, and its deviation "
            "be 0.001 or more."
        )
    return mean, deviation


class Lattice(NamedTuple):
    points: Array  # (draws, size)
    log_density: Array


@dataclass(frozen=True)
class Posterior:
    """Parameters of shape (columns, draws, size), and weights that sum to 1 in each column.

    Where draws hold more than a fit's parameters, ``reading`` adapts its level function to them.
    """

    draws: Array
    weights: Array
    reading: Callable[[LevelFunction], LevelFunction] = lambda levels: levels

    @classmethod
    def of(cls, sample: Sample, mode: Estimate, most: int = _MOST_DRAWS) -> "Posterior":
        columns, size = mode.theta.shape
        count = int(np.clip(_DRAWS_IN_ALL // columns, _FEWEST_DRAWS, most))
        draws = np.full((columns, count, size), np.nan)
        weights = np.full((columns, count), np.nan)

        def work(part: slice) -> None:
            for k in range(part.start, part.stop):
                if not np.isnan(mode.theta[k, 0]):
                    found = importance_sample(sample.only(k), mode.theta[k], mode.hessian[k], count)
                    draws[k], weights[k] = found

        thread_map(work, spans(columns, least=20))
        return cls(draws, weights)

    def quantiles(self, levels: LevelFunction, variates: Array, shares: list[float]) -> Array:
        """Return quantiles of the levels, shape (shares, columns, k)."""
        found = np.empty((len(shares), *variates.shape))
        most = 1 + _DRAWS_IN_ALL // (self.weights.shape[1] * variates.shape[1])

        def work(part: slice) -> None:
            values = self.reading(levels)(self.draws[part], variates[part]).swapaxes(1, 2)
            found[:, part] = _weighted_quantiles(values, self.weights[part, None], shares)

        thread_map(work, spans(len(variates), least=most, most=most))
        return found

    def yearly_rates(self, levels: LevelFunction, targets: Array, per_year: Array) -> Array:
        """Return ``−ln(1 − p)``, for the mean chance p that a year passes a level (columns, k)."""
        levels = self.reading(levels)

        def of_column(k: int) -> Array:
            likely = self.weights[k] > 0
            draws = self.draws[k, likely, None]  # each as a column of its own
            wanted = np.tile(targets[k], (len(draws), 1))
            most = np.full(wanted.shape, _MOST_VARIATE)
            variates = solve(
                lambda y: levels(draws, y)[:, 0], wanted, 0 * most, LEAST_VARIATE, most
            )
            rates = per_year[k] * np.exp(-variates)
            least = rates.min(axis=0)  # taken out, so that a chance near 1 keeps its figures
            return least - np.log1p(self.weights[k, likely] @ np.expm1(least - rates))

        found = np.full(targets.shape, np.nan)
        for k in np.flatnonzero(~np.isnan(self.weights[:, 0])).tolist():
            found[k] = of_column(k)
        return found

    def band(self, levels: LevelFunction, confidence: float) -> ConfidenceBand:
        """Return the band with equal tails, whose middle is the median."""
        shares = [(1 - confidence) / 2, 0.5, (1 + confidence) / 2]

        @cache
        def sides(variates: bytes) -> Array:  # one sorting serves all three
            asked = np.frombuffer(variates).reshape(len(self.draws), -1)
            return self.quantiles(levels, asked, shares)

        return lambda variates, side: sides(variates.tobytes())[side + 1]


@cache
def _lattice(count: int, size: int) -> Lattice:
    """Return evenly spread logistic points, whose tails are heavier than the normal's.

    They are a Kronecker sequence: multiples of the powers of 1/φ, modulo 1, for the root of
    ``φ^(size + 1) = φ + 1``. They spread wider than the posterior, to fill an interval's far end.
    """
    root = 2.0
    for _ in range(60):
        root = (1 + root) ** (1 / (size + 1))
    width = 0.5 + 1.4 / size
    shares = (0.5 + np.outer(np.arange(count), root ** -np.arange(1.0, size + 1))) % 1
    return Lattice(width * np.log(shares / (1 - shares)), np.log(shares * (1 - shares)).sum(axis=1))


def importance_sample(
    sample: Sample, mode: Array, hessian: Array, count: int
) -> tuple[Array, Array]:
    """Return one column's draws and their weights."""
    free = np.flatnonzero(sample.free)
    curvatures, vectors = np.linalg.eigh(-hessian[np.ix_(free, free)])
    # At a shape of -1 the mode is a spike, far narrower than the posterior.
    deviations = np.maximum(np.abs(curvatures) ** -0.5, min(1 / len(sample.event), 1e-3))
    centre = mode[free]
    axes = vectors * np.minimum(deviations, 2)

    def drawn(number: int) -> tuple[Array, Array]:
        points = _lattice(number, len(free))
        draws = np.tile(mode, (number, 1))
        draws[:, free] = centre + points.points @ axes.T
        draws[0] = mode  # near the first point, and sure to lie within the support
        logs = _log_posterior(sample, draws) - points.log_density
        weights = np.exp(logs - logs.max())
        return draws, weights / weights.sum()

    for _ in range(_ROUNDS):
        draws, weights = drawn(count // 4)
        effective = 1 / (weights @ weights)
        centre = weights @ draws[:, free]
        offsets = draws[:, free] - centre
        share = effective / (effective + len(free))  # few draws hardly move the covariance
        covariance = share * (offsets.T * weights) @ offsets + (1 - share) * axes @ axes.T
        axes = np.linalg.cholesky(covariance)
        if effective > _SETTLED * len(weights):
            break
    return drawn(count)


def _log_posterior(sample: Sample, theta: Array) -> Array:
    """Return the value of ``likelihood.evaluate`` for many parameters of one column at once."""
    values, exposure = sample.values[0], sample.exposure[0]
    events = np.count_nonzero(sample.event)  # they come first, and then any thresholds
    exact = 1.0 * (sample.event[:events] > 0)
    exposed = slice(int(np.argmax(exposure > 0)), None)
    logs = sample.log_prior(theta)

    def over_events(terms: Array) -> Array:
        return terms[:, :events] @ exact if terms.shape[1] > 1 else exact.sum() * terms[:, 0]

    with np.errstate(all="ignore"):
        for part in spans(len(theta), least=len(theta), most=1 + _CACHED // len(values)):
            location, scale, shape = sample.parameters(theta[part])
            shape = np.where(shape > -1, shape + 1e-300, np.nan)
            variates = values - location
            variates *= shape / scale
            np.log1p(np.maximum(variates, -1, out=variates), out=variates)
            logs[part] -= over_events(np.log(scale)) + over_events(variates)
            variates *= 1 / shape
            logs[part] -= variates[:, :events] @ np.ones(events)
            logs[part] -= np.exp(-variates[:, exposed]) @ exposure[exposed]
    return np.where(np.isfinite(logs), logs, -np.inf)


def _weighted_quantiles(values: Array, weights: Array, shares: list[float]) -> Array:
    """Return quantiles along the last axis, with each weight centred on its value."""
    order = np.argsort(values, axis=-1)
    weights = np.take_along_axis(weights, order, -1)
    reached = np.cumsum(weights, axis=-1) - weights / 2
    found = []
    for share in shares:
        above = np.count_nonzero(reached < share, axis=-1, keepdims=True)
        pair = above.clip(1, values.shape[-1] - 1) + np.array([-1, 0])
        low, high = np.moveaxis(
            np.take_along_axis(values, np.take_along_axis(order, pair, -1), -1), -1, 0
        )
        start, end = np.moveaxis(np.take_along_axis(reached, pair, -1), -1, 0)
        with np.errstate(all="ignore"):
            found.append(low + (high - low) * np.clip((share - start) / (end - start), 0, 1))
    return np.array(found)
