"""Quantiles of any distribution."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tailcast._support.types import Array
from tailcast.core.protocols import Distribution, HasQuantiles

_FARTHEST = 1e300
_SIGN = np.uint64(1 << 63)
_CHEAP_LEVELS = 512  # that are asked of a distribution in about the time of one
_SLACK = 1e-12  # so that a share of exactly 1 - chance is not lost to rounding


def quantile(distribution: Distribution, origins: int, chance: float) -> Array:
    """Return the least level that the outcome stays at or under with this chance."""
    if isinstance(distribution, HasQuantiles):
        return distribution.quantile(chance)
    return search(distribution, origins, chance)


def rank(chance: Array | float, sizes: Array | int) -> Array:
    """Return a quantile's place, from 0, among so many sorted and equally likely values."""
    return np.maximum(np.ceil(chance * sizes - 1e-9).astype(np.int64) - 1, 0)


def search(distribution: Distribution, origins: int, chance: float) -> Array:
    """Bisect the list of all floats, which lands exactly on a repeated value."""
    return _search(distribution, chance, np.zeros(origins, np.uint64), np.uint64(1), 64, bits=1)


def search_between(
    at: Callable[[Array], Distribution], origins: Array, chance: float, ends: tuple[Array, Array]
) -> Array:
    """Search between two levels for each origin, to a part in 2³² of the floats between them.

    ``at`` is a ``Divisible``'s. With it, a few origins each try many levels at a time.
    """
    least, most = np.minimum(*ends) + 0.0, np.maximum(*ends) + 0.0
    first = _place_of(least)
    stride = ((_place_of(most) - first) >> 32) + 1
    bits = next((count for count in (8, 4, 2) if len(origins) << count <= _CHEAP_LEVELS), 1)
    found = _search(at(origins.repeat(2**bits - 1)), chance, first, stride, 32, bits)
    return np.minimum(found, most)


def _search(
    distribution: Distribution, chance: float, first: Array, stride: Any, width: int, bits: int
) -> Array:
    """Count the strides from the place ``first`` that fall short, so many ``bits`` at a time."""
    digits = np.arange(1, 2**bits, dtype=np.uint64)[:, None]
    with np.errstate(over="ignore"):
        for shift in range(width - bits, -1, -bits):
            levels = _float_at(first + stride * ((digits << shift) - 1))
            above = distribution.above(levels.ravel("F")).reshape(levels.shape, order="F")
            enough = above <= 1 - chance + _SLACK
            digit = np.where(enough, digits - 1, len(digits)).min(axis=0)
            first = first + stride * (digit << shift)
    return np.where(np.isnan(above[0]), np.nan, _float_at(first) + 0.0)  # never -0.0


def _place_of(floats: Array) -> Array:
    """Return the places of floats, from 0, in the ascending list of all of them."""
    bits = floats.view(np.uint64)
    return np.where(bits < _SIGN, bits + _SIGN, ~bits)


def _float_at(places: Array) -> Array:
    floats = np.where(places >= _SIGN, places - _SIGN, ~places).view(np.float64)
    return np.where(np.abs(floats) < _FARTHEST, floats, np.copysign(_FARTHEST, floats))
