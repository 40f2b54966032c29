"""Return levels of a whole year, where the parameters change with the season.

Each part ``j`` of the year has its own (μ, ln σ, ξ). The level of the variate ``y`` solves
``mean_j exp(−y_j(level)) = exp(−y)``.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from tailcast._support.types import Array
from tailcast.extremes.inference.intervals import Band, Leveller, gradient
from tailcast.extremes.inference.variates import level_at, variate_at

_FARTHEST = 100.0  # in standard errors: a likelihood that has not fallen by here never will


def yearly_levels(parts_of: Callable[[Array], Array]) -> Leveller:
    """Return the leveller of a map from parameters (..., size) to parts (..., parts, 3)."""

    def levels(theta: Array, variates: Array) -> Array:
        parts, wanted = parts_of(theta), variates[:, None, :]
        own = level_at(parts, wanted[:, :, None])
        low, high = own.min(axis=2), own.max(axis=2)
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
    levels: Leveller,
    evaluate: Callable[[Array, int], tuple[float, Array]],
    theta: Array,
    curves: Array,
    root: float,
) -> Band:
    """Return the profile band of any levels, given each column's log-likelihood and gradient."""

    def end(variates: Array, side: int) -> Array:
        ends = np.full(variates.shape, np.nan)
        for column, k in np.argwhere(~np.isnan(variates + theta[:, :1])):
            own = partial(lambda column, point: evaluate(point, column), column)
            task = theta[column], curves[column], variates[column, k], side * root
            ends[column, k] = _profile_end(levels, own, *task)
        return ends

    return end


def _profile_end(
    levels: Leveller,
    evaluate: Callable[[Array], tuple[float, Array]],
    theta: Array,
    curve: Array,
    variate: float,
    root: float,
) -> float:
    """Return the farthest level on the contour where the log-likelihood is down ``root**2 / 2``.

    The sign of ``root`` is the side. The search runs over directions from ``theta``, in the
    coordinates that the Hessian ``curve`` makes round; each is followed out to the contour.
    """
    from scipy.optimize import brentq, minimize

    strengths, vectors = np.linalg.eigh(-curve)
    kept = np.abs(strengths) > 1e-12 * strengths.max()  # a fixed parameter has no curvature
    axes = vectors[:, kept] / np.sqrt(np.abs(strengths[kept]))
    cut, side = evaluate(theta)[0] - root**2 / 2, np.sign(root)

    def level_and_slope(point: Array) -> tuple[float, Array]:
        level, slope = gradient(levels, point[None], np.array([[variate]]))
        return level.item(), slope[0, :, 0] @ axes

    def reach(direction: Array) -> float:
        def height(distance: float) -> float:
            return max(evaluate(theta + distance * axes @ direction)[0] - cut, -1e3)

        outside = 1.5 * abs(root)
        while height(outside) > 0:
            if (outside := 2 * outside) > _FARTHEST:
                return outside
        return brentq(height, 0, outside, xtol=1e-9) - 2e-9

    estimate, start = level_and_slope(theta)
    unit = abs(root) * np.linalg.norm(start)

    def shortfall(vector: Array) -> tuple[float, Array]:
        length = np.linalg.norm(vector)
        direction = vector / length
        distance = reach(direction)
        point = theta + distance * axes @ direction
        (level, slope), normal = level_and_slope(point), evaluate(point)[1] @ axes
        along = slope - normal * (slope @ direction) / (normal @ direction)
        gone = side * (level - estimate) / unit
        return -np.arcsinh(gone), -side * along * distance / (length * unit * np.hypot(1, gone))

    with np.errstate(all="ignore"):
        first = side * start / np.linalg.norm(start)
        best = minimize(shortfall, first, jac=True, method="BFGS", options={"gtol": 1e-4})
    if reach(best.x / np.linalg.norm(best.x)) > _FARTHEST:
        return side * np.inf
    return float(estimate - side * unit * np.sinh(best.fun))
