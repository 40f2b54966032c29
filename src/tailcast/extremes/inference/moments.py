"""L-moments, and the fits that match them (Hosking 1990)."""

import math
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.extremes.data.intake import table_of
from tailcast.extremes.inference.sample import Sample
from tailcast.extremes.inference.variates import growth

_LN2, _LN3 = math.log(2), math.log(3)
_LEGENDRE = np.array([[1, 0, 0, 0], [-1, 2, 0, 0], [1, -6, 6, 0], [-1, 12, -30, 20]])


def l_moments(data: Any, *, missing: Any = None) -> Any:
    """Return the ``mean``, ``l_scale``, ``l_skewness`` and ``l_kurtosis`` of each column.

    These are the unbiased sample L-moments of Hosking (1990), J. R. Stat. Soc. B 52, 105-124.
    NaN is left out.

    >>> l_moments([1, 2, 3, 4, 10]).round(3).tolist()
    [4.0, 2.0, 0.5, 0.5]
    """
    values, _, columns = table_of(data, missing=missing)
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    least = np.fmin.reduce(values)
    failed = (counts < 4) | (np.fmax.reduce(values) == least)
    columns.refuse_or_warn(
        failed,
        lambda k: f"it has {counts[k]} values, and 4 are needed that are not all equal",
        "L-moments",
        masked=counts == 0,
    )
    centre = np.where(failed, np.nan, least)
    first, second, third, fourth = _sample_moments(
        np.subtract(values.T, centre[:, None], order="C")
    )
    found = np.column_stack([first + centre, second, third / second, fourth / second])
    names = pd.Index(["mean", "l_scale", "l_skewness", "l_kurtosis"], name="moment")
    return pd.Series(found[0], names) if columns.single else columns.spread(found.T, names)


def match(sample: Sample) -> Array:
    """Return each column's (μ, ln σ, ξ) whose L-moments are the sample's; NaN if there is none.

    For the GPD, ``ξ = 2 − λ₁/λ₂`` and ``σ = λ₁ (1 − ξ)``. For the GEV, with ``g = Γ(1 − ξ)``,
    ``σ = λ₂ ξ / ((2^ξ − 1) g)`` and ``μ = λ₁ − σ (g − 1) / ξ`` (Hosking 1990, whose k is −ξ).
    """
    mean, spread, third, _ = _sample_moments(sample.values[:, sample.event > 0])
    with np.errstate(all="ignore"):
        if sample.kind == "peaks":
            shape = 2 - mean / spread
            theta = np.column_stack([np.zeros_like(mean), np.log(mean * (1 - shape)), shape])
        else:
            shape = np.zeros_like(mean) if sample.gumbel else _gev_shape(third / spread)
            gamma = np.array([math.gamma(1 - xi) for xi in shape])
            scale = spread / (growth(_LN2, shape) * gamma)
            offset = np.where(np.abs(shape) < 1e-7, np.euler_gamma, (gamma - 1) / shape)
            theta = np.column_stack([mean - scale * offset, np.log(scale), shape])
    return np.where(np.isfinite(theta).all(axis=1, keepdims=True), theta, np.nan)


def _sample_moments(values: Array) -> Array:
    """Return the first four L-moments of each row, by probability-weighted moments."""
    ranked = np.sort(values, axis=1)
    gaps = np.isnan(ranked)
    ranked[gaps] = 0
    count = ranked.shape[1] - gaps.sum(axis=1)
    rank = np.arange(ranked.shape[1], dtype=float)
    weights = np.cumprod([np.ones(len(rank)), rank, rank - 1, rank - 2], axis=0)
    totals = np.cumprod(count - np.arange(4.0)[:, None], axis=0)
    with np.errstate(all="ignore"):
        return _LEGENDRE @ (weights @ ranked.T / totals)


def _gev_shape(skewness: Array) -> Array:
    """Solve ``τ₃ = 2 (3^ξ − 1) / (2^ξ − 1) − 3`` by bisection: SciPy's set-up takes longer."""
    low = np.full(len(skewness), -15.0)
    width = 16.0
    for _ in range(45):
        width /= 2
        middle = low + width
        low = np.where(2 * growth(_LN3, middle) / growth(_LN2, middle) - 3 <= skewness, middle, low)
    return np.where(np.abs(skewness) < 0.9999, low, np.nan)
