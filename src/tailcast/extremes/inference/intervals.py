"""Intervals around any function of the parameters.

A ``Leveller`` takes parameters (columns, draws, size) and variates (columns, k), and gives levels
(columns, draws, k). A ``Band`` takes variates and a side, -1 or 1, and gives that end for each.
"""

from collections.abc import Callable
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from tailcast._support.types import Array
from tailcast.extremes.data.scales import quantile

Leveller: TypeAlias = Callable[[Array, Array], Array]
Band: TypeAlias = Callable[[Array, int], Array]

_NUDGE = 1e-5  # of standardised parameters, for central differences


def normal_point(confidence: float) -> float:
    """Return the half-width of a normal interval, in standard errors: 1.96 for 0.95."""
    return NormalDist().inv_cdf((1 + confidence) / 2)


def gradient(levels: Leveller, theta: Array, variates: Array) -> tuple[Array, Array]:
    """Return the levels (columns, k), and their derivatives (columns, size, k)."""
    size = theta.shape[1]
    nudges = _NUDGE * np.vstack([np.eye(size), -np.eye(size), np.zeros(size)])
    near = levels(theta[:, None] + nudges, variates)
    return near[:, -1], (near[:, :size] - near[:, size:-1]) / (2 * _NUDGE)


def delta_band(levels: Leveller, theta: Array, covariance: Array, confidence: float) -> Band:
    """Return the band ``level ± z √(∇ᵀ V ∇)``."""

    def end(variates: Array, side: int) -> Array:
        level, slope = gradient(levels, theta, variates)
        variance = np.einsum("cik,cij,cjk->ck", slope, covariance, slope)
        return level + side * normal_point(confidence) * np.sqrt(np.abs(variance))

    return end


def bootstrap_band(levels: Leveller, plausible: Array, confidence: float) -> Band:
    """Return the band that holds this share of the plausible parameters' levels."""
    return lambda variates, side: quantile(levels(plausible, variates), (1 + side * confidence) / 2)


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

    It strides out, halves, and then takes chords, since each call may be a profile likelihood.
    """
    low, high, under, over = np.full((4, *targets.shape), np.nan)
    point, lost = np.clip(start, least, most), np.zeros(targets.shape, bool)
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
        point, before = np.where(np.isnan(inside), onward, inside), point
        if not (np.abs(point - before)[~lost] > 1e-7).any():
            break
    return np.where(lost, np.nan, point)
