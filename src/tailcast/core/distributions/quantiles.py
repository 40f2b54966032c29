"""Quantiles of any distribution."""

import numpy as np

from tailcast._support.types import Array
from tailcast.core.protocols import Distribution, HasQuantiles

_FARTHEST = 1e300
_SLACK = 1e-12  # so that a share of exactly 1 - chance is not lost to rounding


def quantile(distribution: Distribution, origins: int, chance: float) -> Array:
    """Return the least level that the outcome stays at or under with this chance."""
    if isinstance(distribution, HasQuantiles):
        return distribution.quantile(chance)
    return search(distribution, origins, chance)


def rank(chance: float, sizes: Array | int) -> Array:
    """Return a quantile's place, from 0, among so many sorted and equally likely values."""
    return np.maximum(np.ceil(chance * sizes - 1e-9).astype(np.int64) - 1, 0)


def search(distribution: Distribution, origins: int, chance: float) -> Array:
    """Halve the list of all floats 64 times, which lands exactly on a repeated value."""
    high = np.full(origins, _FARTHEST).view(np.int64)
    low = -high
    with np.errstate(over="ignore"):
        for _ in range(64):
            middle = (low >> 1) + (high >> 1) + (low & high & 1)
            above = distribution.above(_float_at(middle))
            enough = above <= 1 - chance + _SLACK
            low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return np.where(np.isnan(above), np.nan, _float_at(high))


def _float_at(place: Array) -> Array:
    return np.copysign(np.abs(place).view(np.float64), place)
