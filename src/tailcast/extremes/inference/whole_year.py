"""Return levels of a whole year or a whole life, over which the parameters change.

Each part ``j`` of that time has its own (μ, ln σ, ξ). The level of the variate ``y`` solves
``mean_j exp(−y_j(level)) = exp(−y)``.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from tailcast._support.types import Array
from tailcast.extremes.inference.intervals import ConfidenceBand, LevelFunction, jacobian
from tailcast.extremes.inference.sample import Estimate
from tailcast.extremes.inference.variates import level_at, variate_at

_FARTHEST = 100.0  # in standard errors: a likelihood that has not fallen by here never will


def yearly_levels(parts_of: Callable[[Array], Array]) -> LevelFunction:
    """Return the level function of a map from parameters (..., size) to parts (..., parts, 3)."""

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
            if (outside := 2 * outside) > _FARTHEST:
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
