"""Intervals around any function of the parameters.

A ``LevelFunction`` takes parameters (columns, draws, size) and variates (columns, k), and gives
levels (columns, draws, k). A ``ConfidenceBand`` takes variates and a side, -1 or 1, and gives that
end for each. That of a fit also takes 0, for the levels themselves.
"""

from collections.abc import Callable
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from tailcast._support.types import Array
from tailcast.extremes.data.scales import quantile

LevelFunction: TypeAlias = Callable[[Array, Array], Array]
ConfidenceBand: TypeAlias = Callable[[Array, int], Array]

LEAST_VARIATE = -4.0  # of a level that every block passes
_STEP = 1e-5  # of standardised parameters, for central differences


def critical_value(confidence: float) -> float:
    """Return the half-width of a normal interval, in standard errors: 1.96 for 0.95."""
    return NormalDist().inv_cdf((1 + confidence) / 2)


def jacobian(levels: LevelFunction, theta: Array, variates: Array) -> tuple[Array, Array]:
    """Return the levels (columns, k), and their derivatives (columns, size, k)."""
    size = theta.shape[1]
    steps = _STEP * np.vstack([np.eye(size), -np.eye(size), np.zeros(size)])
    near = levels(theta[:, None] + steps, variates)
    return near[:, -1], (near[:, :size] - near[:, size:-1]) / (2 * _STEP)


def delta_method(
    levels: LevelFunction, theta: Array, covariance: Array, variates: Array
) -> tuple[Array, Array]:
    """Return the levels (columns, k), and their standard errors ``√(∇ᵀ V ∇)`` (Coles 2001, 2.6)."""
    level, gradient = jacobian(levels, theta, variates)
    variance = np.einsum("cik,cij,cjk->ck", gradient, covariance, gradient)
    return level, np.sqrt(np.abs(variance))


def delta_band(
    levels: LevelFunction, theta: Array, covariance: Array, confidence: float
) -> ConfidenceBand:
    """Return the band of so many standard errors on either side of the level."""

    def end(variates: Array, side: int) -> Array:
        level, error = delta_method(levels, theta, covariance, variates)
        return level + side * critical_value(confidence) * error

    return end


def bootstrap_band(levels: LevelFunction, replicates: Array, confidence: float) -> ConfidenceBand:
    """Return the band that holds this share of the bootstrap replicates' levels."""
    return lambda variates, side: quantile(
        levels(replicates, variates), (1 + side * confidence) / 2
    )


def reflected(theta: Array, refits: Array, owner: Array) -> Array:
    """Return parameters that are as likely to have given ``theta`` as it was to give ``refits``.

    The errors of ln σ, of ξ, and of μ in units of the estimated σ, hardly depend on the truth. So
    each refit's errors are taken off the estimate. Without a shape that is exact; percentiles of
    the refits themselves would fall short of a rare level far too often.
    """
    errors = refits - theta
    located = np.concatenate([[True, False, False], owner == 0])
    return theta - errors * np.where(located, np.exp(-errors[:, 1:2]), 1)


def solve(
    rising: Callable[[Array], Array], targets: Array, start: Array, least: float, most: Array
) -> Array:
    """Return where a function first meets each target, going out from ``start``; or a limit.

    It brackets, bisects, and then takes secants, since each call may be a profile likelihood.
    """
    low, high, under, over = np.full((4, *targets.shape), np.nan)
    point = np.clip(start, least, most)
    lost = np.zeros(targets.shape, bool)
    for turn in range(40):
        miss = rising(point) - targets
        lost |= np.isnan(miss)
        short = miss < 0
        low, under = np.where(short, point, low), np.where(short, miss, under)
        high, over = np.where(short, high, point), np.where(short, over, miss)
        with np.errstate(all="ignore"):
            close = (high - low < 0.05) & np.isfinite(over - under)
            inside = low + np.where(close, under / (under - over), 0.5) * (high - low)
        onward = np.clip(point + np.where(short, 0.25, -0.25) * 2.0**turn, least, most)
        before = point
        point = np.where(np.isnan(inside), onward, inside)
        if not (np.abs(point - before)[~lost] > 1e-7).any():
            break
    return np.where(lost, np.nan, point)
