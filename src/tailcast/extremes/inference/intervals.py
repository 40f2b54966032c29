"""Intervals around any function of the parameters.

A ``LevelFunction`` takes parameters (columns, draws, size) and variates (columns, k), and gives
levels (columns, draws, k). A ``ConfidenceBand`` takes variates and a side, -1 or 1, and gives that
end for each. That of a fit also takes 0, for the levels themselves.
"""

from collections.abc import Callable
from functools import partial
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from tailcast._support.types import Array
from tailcast.extremes.data.scales import quantile
from tailcast.extremes.inference.sample import Estimate
from tailcast.extremes.inference.variates import level_at, variate_at

LevelFunction: TypeAlias = Callable[[Array, Array], Array]
ConfidenceBand: TypeAlias = Callable[[Array, int], Array]

LEAST_VARIATE = -4.0  # of a level that every block passes
_STEP = 1e-5  # of standardised parameters, for central differences
_FARTHEST = 100.0  # in standard errors: a likelihood that has not fallen by here never will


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


def yearly_levels(parts_of: Callable[[Array], Array]) -> LevelFunction:
    """Return the level function of a map from parameters (..., size) to parts (..., parts, 3).

    Each part ``j`` of a year or a life has its own (μ, ln σ, ξ). The level of the variate ``y``
    solves ``mean_j exp(−y_j(level)) = exp(−y)``.
    """

    def levels(theta: Array, variates: Array) -> Array:
        parts = parts_of(theta)
        wanted = variates[:, None, :]
        own = level_at(parts, wanted[:, :, None])
        low = own.min(axis=2)
        high = own.max(axis=2)
        level = (low + high) / 2
        with np.errstate(all="ignore"):
            for _ in range(60):  # Newton's method on the log of the rate, kept within a bracket
                variate = variate_at(parts, level[:, :, None])
                rates = np.exp(-variate)
                miss = np.log(rates.mean(axis=2)) + wanted
                if not (np.abs(miss) > 1e-12).any():
                    break
                low, high = np.where(miss > 0, level, low), np.where(miss > 0, high, level)
                density = np.nansum(rates * np.exp(-parts[..., 1:2] - parts[..., 2:] * variate), 2)
                level = level + miss * rates.sum(axis=2) / density
                level = np.where((low <= level) & (level <= high), level, (low + high) / 2)
        return level

    return levels


def profile_band(
    levels: LevelFunction,
    evaluate: Callable[..., tuple[float, Array]],
    fitted: Array,
    regular: Estimate,
    critical: float,
) -> ConfidenceBand:
    """Return the profile band of any levels, given each column's log-likelihood and gradient.

    The search starts from the ``regular`` fits, and the band always holds the ``fitted`` levels.
    """
    theta, _, hessians = regular

    def end(variates: Array, side: int) -> Array:
        ends = np.full(variates.shape, np.nan)
        for column, k in np.argwhere(~np.isnan(variates + theta[:, :1])):
            ends[column, k] = _profile_end(
                levels,
                partial(evaluate, column=column),
                theta[column],
                hessians[column],
                variates[column, k],
                side * critical,
            )
        own = levels(fitted[:, None], variates)[:, 0]
        return side * np.maximum(side * ends, side * own)

    return end


def _profile_end(
    levels: LevelFunction,
    evaluate: Callable[[Array], tuple[float, Array]],
    theta: Array,
    hessian: Array,
    variate: float,
    critical: float,
) -> float:
    """Return the farthest level on the contour where the log-likelihood is down ``critical² / 2``.

    The sign of ``critical`` is the side. The search runs over directions from ``theta``, in the
    coordinates that the ``hessian`` makes round; each is followed out to the contour.
    """
    from scipy.optimize import brentq, minimize

    eigenvalues, vectors = np.linalg.eigh(-hessian)
    kept = np.abs(eigenvalues) > 1e-12 * eigenvalues.max()  # a fixed parameter has no curvature
    axes = vectors[:, kept] / np.sqrt(np.abs(eigenvalues[kept]))
    cut = evaluate(theta)[0] - critical**2 / 2
    side = np.sign(critical)

    def level_and_gradient(point: Array) -> tuple[float, Array]:
        level, gradient = jacobian(levels, point[None], np.array([[variate]]))
        return level.item(), gradient[0, :, 0] @ axes

    def reach(direction: Array) -> float:
        def above_contour(distance: float) -> float:
            return max(evaluate(theta + distance * axes @ direction)[0] - cut, -1e3)

        outside = 1.5 * abs(critical)
        while above_contour(outside) > 0:
            outside *= 2
            if outside > _FARTHEST:
                return outside
        return brentq(above_contour, 0, outside, xtol=1e-9) - 2e-9

    estimate, start = level_and_gradient(theta)
    unit = abs(critical) * np.linalg.norm(start)

    def shortfall(vector: Array) -> tuple[float, Array]:
        length = np.linalg.norm(vector)
        direction = vector / length
        distance = reach(direction)
        point = theta + distance * axes @ direction
        level, gradient = level_and_gradient(point)
        normal = evaluate(point)[1] @ axes
        along = gradient - normal * (gradient @ direction) / (normal @ direction)
        gone = side * (level - estimate) / unit
        return -np.arcsinh(gone), -side * along * distance / (length * unit * np.hypot(1, gone))

    with np.errstate(all="ignore"):
        first = side * start / np.linalg.norm(start)
        best = minimize(shortfall, first, jac=True, method="BFGS", options={"gtol": 1e-4})
    if reach(best.x / np.linalg.norm(best.x)) > _FARTHEST:
        return side * np.inf
    return float(estimate - side * unit * np.sinh(best.fun))
