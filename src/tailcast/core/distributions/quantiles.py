"""Quantiles of any distribution."""

from collections.abc import Callable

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


def rank(chance: float, sizes: Array | int) -> Array:
    """Return a quantile's place, from 0, among so many sorted and equally likely values."""
    return np.maximum(np.ceil(chance * sizes - 1e-9).astype(np.int64) - 1, 0)


def search(distribution: Distribution, origins: int, chance: float) -> Array:
    """Bisect the list of all floats, which lands exactly on a repeated value."""
    return _search(distribution, origins, chance, bits=1)


def search_at(at: Callable[[Array], Distribution], origins: Array, chance: float) -> Array:
    """Like ``search``, with a ``Divisible.at``. Few origins try many levels each at a time."""
    bits = next((each for each in (8, 4, 2) if len(origins) << each <= _CHEAP_LEVELS), 1)
    return _search(at(origins.repeat(2**bits - 1)), len(origins), chance, bits)


def _search(distribution: Distribution, origins: int, chance: float, bits: int) -> Array:
    """Find the place of the last float that is too low, so many ``bits`` at a time."""
    low = np.zeros(origins, np.uint64)
    digits = np.arange(1, 2**bits, dtype=np.uint64)[:, None]
    with np.errstate(over="ignore"):
        for shift in range(64 - bits, -1, -bits):
            levels = _float_at(low + (digits << shift))
            above = distribution.above(levels.ravel("F")).reshape(levels.shape, order="F")
            enough = above <= 1 - chance + _SLACK
            digit = np.where(enough, digits - 1, len(digits)).min(axis=0)
            low += digit << shift
    least = _float_at(np.maximum(low + 1, low))  # the last place has none after it
    return np.where(np.isnan(above[0]), np.nan, least + 0.0)  # and not -0


def _float_at(place: Array) -> Array:
    """Return the floats that have these places, from 0, in the ascending list of all of them."""
    floats = np.where(place >= _SIGN, place - _SIGN, ~place).view(np.float64)
    return np.where(np.abs(floats) < _FARTHEST, floats, np.copysign(_FARTHEST, floats))
