"""The posterior of a tail, averaged over thresholds so that no one choice of them decides it.

A low threshold has many peaks, but they may be ordinary weather, unlike the few that matter. So
three posteriors get equal shares: that of all n peaks, of the highest ``√(5 n)``, and of the
highest 5. Weighing them by how well they predict the highest peaks (Northrop, Attalides and
Jonathan 2017) did no better on the benchmark level_coverage, which also chose the 5 and the priors.

A draw is (μ, ln σ, ξ, slopes, u, b), for the variate ``y = ln(reference rate / rate)``. Under its
threshold u it goes on as an exponential tail of scale b, which leads to the lowest threshold.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.extremes.inference.intervals import LevelFunction, solve
from tailcast.extremes.inference.posterior import SHAPE_PRIOR, Posterior, Prior, importance_sample
from tailcast.extremes.inference.sample import Sample
from tailcast.extremes.inference.variates import growth, level_at, variate_at

_FEWEST = 5  # peaks, over the highest threshold
# The default prior leans to heavy tails since shapes rise further out. Higher up, less is to come.
# Any other prior, such as one that a group borrowed, says what is known, and stays as it is.
_HIGHER_PRIORS = ((0.06, 0.18), (0.0, 0.12))


@dataclass(frozen=True)
class PeakSet:
    """One column's peaks over a ``threshold``. Those not ``exact`` were at least so high.

    ``reference`` is how many peaks would have come at the reference rate.
    """

    values: Array
    exact: Mask
    threshold: float
    reference: float

    def posterior(self, prior: Prior, count: int) -> Posterior:
        """Return the average, with ``count`` draws a threshold."""
        return mixed([self.averaged(self.drawn(self.threshold, prior, count), prior)])

    def averaged(self, lowest: tuple[Array, Array], prior: Prior) -> tuple[Array, Array]:
        """Add the higher thresholds' draws and weights to those of the lowest, whose b is 0.

        The slopes of a trend are the lowest threshold's, and must be off the peaks already.
        """
        count = len(lowest[1])
        slopes = _resampled(*lowest, count // 2)[:, 3:-2]
        priors = _HIGHER_PRIORS if prior == SHAPE_PRIOR else (prior, prior)
        ranked = np.sort(self.values)[::-1]
        parts, last = [lowest], len(ranked)
        for wanted, own in zip((round((_FEWEST * last) ** 0.5), _FEWEST), priors, strict=True):
            kept = int(np.sum(ranked >= ranked[min(wanted, len(ranked)) - 1]))
            if kept < last:
                threshold = (ranked[kept - 1] + ranked[kept]) / 2
                over = self.values > threshold
                if self.exact[~over].all() and self.exact[over].sum() >= _FEWEST:
                    draws, weights = self.drawn(threshold, own, count // 2)
                    parts.append((np.hstack([draws[:, :3], slopes, draws[:, 3:]]), weights))
                    last = kept
        draws, weights = (np.concatenate(part) for part in zip(*parts, strict=True))
        unused = 2 * count - len(weights)  # so that all columns have as many draws
        weights = np.pad(weights / len(parts), (0, max(unused, 0)))
        return np.resize(draws, (len(weights), draws.shape[1])), weights

    def drawn(self, threshold: float, prior: Prior, count: int) -> tuple[Array, Array]:
        """Return one threshold's draws and weights.

        The expected count Λ of its k peaks is Gamma(k), and ``b = (u - u₀) / ln(n / Λ)`` leads to
        all n peaks over u₀. A prior that is flat in the point process's (μ, ln σ) is flat in ln Λ
        and the Pareto law's σ. With few peaks that is improper, so it is then flat in ln σ.
        """
        over = self.values > threshold
        excesses = self.values[over] - threshold
        unit, peaks = excesses.mean(), len(excesses)
        sample = Sample.of("excesses", excesses[None] / unit, prior).censored(~self.exact[over])
        mode = sample.newton(np.zeros(3), sample.free)
        draws, weights = importance_sample(sample, mode.theta[0], mode.hessian[0], count)
        scale, shape = unit * np.exp(draws[:, 1]), draws[:, 2]
        if self.exact[over].sum() >= _FEWEST:
            weights = weights * scale / (weights @ scale)
        expected = _gamma_points(peaks, count)
        log_rate = np.log(expected / self.reference)
        location = threshold + scale * growth(log_rate, shape)
        log_scale = np.log(scale) + shape * log_rate
        b = (threshold - self.threshold) / np.log(len(self.values) / expected).clip(0.1)  # b > 0
        return np.column_stack([location, log_scale, shape, np.full(count, threshold), b]), weights


def mixed(columns: list[tuple[Array, Array]]) -> Posterior:
    """Return the posterior of columns that ``PeakSet.averaged`` gave."""
    draws, weights = (np.array(part) for part in zip(*columns, strict=True))
    return Posterior(draws, weights, _spliced)


def by_threshold(average: Posterior) -> dict[float, Posterior]:
    """Return the parts of one column's average, by their ascending thresholds."""
    thresholds = average.draws[..., -2]
    shares = {u: average.weights * (thresholds == u) for u in np.unique(thresholds).tolist()}
    return {u: replace(average, weights=own / own.sum()) for u, own in shares.items()}


def combined(kinds: list[Posterior], lowest: Array) -> Posterior:
    """Return the posterior of independent kinds of storm together: their rates add up.

    The level x of the variate y solves ``Σ_k exp(−y_k(x)) = exp(−y)``. No kind has more storms than
    those over its ``lowest`` threshold.
    """
    rng = np.random.default_rng(0)  # only to pair the draws
    count = kinds[0].weights.size
    draws = [rng.permutation(_resampled(kind.draws[0], kind.weights[0], count)) for kind in kinds]

    def levels(joint: Array, variates: Array) -> Array:
        parts = joint.reshape(*joint.shape[:2], len(kinds), -1)

        def variate(level: Array) -> Array:
            own = _variates_at(parts, np.maximum(level[:, :, None], lowest[:, None]))
            with np.errstate(divide="ignore"):
                return -np.log(np.exp(-own).sum(axis=2))

        start = level_at(parts, variates[:, None, None]).max(axis=2)
        wanted = np.broadcast_to(variates[:, None], start.shape)
        return solve(variate, wanted, start, lowest.min(), np.abs(start) + 1e3)

    return Posterior(np.hstack(draws)[None], np.full((1, count), 1 / count), lambda _: levels)


def _resampled(draws: Array, weights: Array, count: int) -> Array:
    """Return draws of equal weight, by systematic resampling."""
    return draws[np.searchsorted(np.cumsum(weights), (np.arange(count) + 0.5) / count)]


def _variates_at(draws: Array, levels: Array) -> Array:
    """Return the variates of steady draws (..., 5) at levels (..., k)."""
    threshold, scale = draws[..., 3:4], draws[..., 4:5]
    under = (levels < threshold) & (scale > 0)
    variates = variate_at(draws, np.where(under, threshold, levels))
    return variates - under * (threshold - levels) / np.where(under, scale, 1)


def _spliced(levels: LevelFunction) -> LevelFunction:
    def of_draws(draws: Array, variates: Array) -> Array:
        theta, threshold, scale = draws[..., :-2], draws[..., -2:-1], draws[..., -1:]
        found = levels(theta, variates)
        with np.errstate(all="ignore"):
            short = variates[:, None] - variate_at(theta, threshold)
            change = threshold + scale * short - level_at(theta, variates[:, None])
            return np.where((short < 0) & (scale > 0), found + change, found)

    return of_draws


@cache
def _gamma_points(shape: int, count: int) -> Array:
    """Return evenly spread values of a gamma, in an order that follows no lattice's."""
    from scipy.special import gammaincinv

    return gammaincinv(shape, (0.5 + np.arange(count) * 2**0.5) % 1)
