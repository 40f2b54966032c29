"""The far tail, corrected by how surprising the held-out outcomes were."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.scores.cases import episode_starts

ONSET = 3.0  # the surprise, -ln(chance), past which the tail is corrected
EDGE = math.exp(-ONSET)
_KEPT = 0.01  # of the uncorrected chance, so that none is ever exactly 0
_PRIOR = np.array([0.3, 0.15])  # deviations of the log scale and the shape, about "no correction"
_UNIT_GRID = np.mgrid[-1:1:17j, -1:1:17j].reshape(2, -1).T


@dataclass(frozen=True)
class TailCorrection:
    """A generalised Pareto law for surprises past ``ONSET``.

    For a right model they are a unit exponential: scale 1 and shape 0.
    """

    scale: float
    shape: float

    @classmethod
    def of(cls, chances: Array, origins: Array, horizon: int) -> Self:
        """Fit to each origin's held-out chance of an outcome beyond the one observed.

        The likelihood counts episodes, not rows: overlapping windows share their surprises. The
        estimate is the posterior mean, on a grid.
        """
        rare = np.flatnonzero(chances < EDGE)
        if not len(rare):
            return cls(1.0, 0.0)
        episodes = len(episode_starts(origins[rare], horizon))
        excesses, shares = _grouped(-np.log(np.maximum(chances[rare], 1e-12)) - ONSET)
        centre = np.zeros(2)
        reach = 3 * _PRIOR
        for _ in range(3):  # each grid closes in on the posterior that the last one found
            grid = centre + reach * _UNIT_GRID
            posterior = episodes * _log_densities(excesses, grid) @ shares
            posterior -= ((grid / _PRIOR) ** 2).sum(axis=1) / 2
            weights = np.exp(posterior - posterior.max())
            centre = weights @ grid / weights.sum()
            spread = np.sqrt(weights @ (grid - centre) ** 2 / weights.sum())
            reach = 4 * spread + reach / 8
        # Far out, averaging over an uncertain shape gives more than its mean does: lean that way.
        return cls(math.exp(centre[0] - spread[1] / 2), centre[1] + spread[1] / 2)

    def corrected(self, chances: Array) -> Array:
        """Return the corrected form of chances that are under ``EDGE``."""
        excess = (-np.log(np.maximum(chances, 1e-300)) - ONSET) / self.scale
        if abs(self.shape) > 1e-9:
            excess = np.log(np.maximum(1 + self.shape * excess, 1e-300)) / self.shape
        return (1 - _KEPT) * EDGE * np.exp(-excess) * (chances > 0) + _KEPT * chances

    def uncorrected(self, chance: float) -> float:
        """Return the chance that ``corrected`` turns into this one."""
        if chance >= EDGE:
            return chance
        low, high = np.array([ONSET, 600.0])
        for _ in range(3):
            surprises = np.linspace(low, high, 2_000)
            k = np.clip(np.count_nonzero(self.corrected(np.exp(-surprises)) > chance), 1, 1_999)
            low, high = surprises[k - 1 : k + 1]
        return math.exp(-high)


def _grouped(excesses: Array) -> tuple[Array, Array]:
    """Return the means and shares of about 60 groups, the largest excesses each in their own."""
    count = len(excesses)
    starts = np.unique(count - np.geomspace(1, count, 60).round().astype(int))
    sizes = np.diff(starts, append=count)
    return np.add.reduceat(np.sort(excesses), starts) / sizes, sizes / count


def _log_densities(excesses: Array, grid: Array) -> Array:
    """Return the Pareto log density of each excess, for each row of log scale and shape."""
    log_scale = grid[:, :1]
    shape = np.where(np.abs(grid[:, 1:]) < 1e-6, 1e-6, grid[:, 1:])
    base = 1 + shape * np.exp(-log_scale) * excesses
    inside = -log_scale - (1 + 1 / shape) * np.log(np.maximum(base, 1e-300))
    return np.where(base > 0, inside, -1e9)
