"""Empirical distributions: a centre plus one of many past errors, a few members, or quantiles."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tailcast._support.types import Array
from tailcast.core.distributions.quantiles import rank, search
from tailcast.core.level import TIE


@dataclass(frozen=True)
class Spread:
    """Each origin's ``centre`` plus any of the sorted ``errors``, all equally likely."""

    centre: Array
    errors: Array

    def above(self, levels: Array) -> Array:
        at_most = self._places(levels - self.centre + self._tie(levels), "right")
        return self._share(len(self.errors) - at_most)

    def below(self, levels: Array) -> Array:
        return self._share(self._places(levels - self.centre - self._tie(levels), "left"))

    def quantile(self, chance: float) -> Array:
        return self.centre + self.errors[rank(chance, len(self.errors))]

    def _places(self, gaps: Array, side: Literal["left", "right"]) -> Array:
        """Search in ascending order, which stays in the cache: several times quicker for many."""
        order = gaps.argsort()
        places = np.empty(len(gaps), np.intp)
        places[order] = self.errors.searchsorted(gaps[order], side)
        return places

    def _tie(self, levels: Array) -> Array:
        return TIE * (np.abs(levels) + np.abs(self.centre) + self.errors[-1] - self.errors[0])

    def _share(self, counts: Array) -> Array:
        return np.where(np.isnan(self.centre), np.nan, counts / len(self.errors))


@dataclass(frozen=True)
class Members:
    """``outcomes`` has the shape (origins, members). A member that does not exist is NaN.

    An origin without members has no answer. Members count alike, unless they have ``weights``.

    >>> members = Members(np.array([[1.0, 2.0, 3.0, 4.0], [5.0, 1.0, np.nan, np.nan]]))
    >>> members.above(np.array([3.0, 3.0])), members.quantile(0.5)
    (array([0.25, 0.5 ]), array([2., 1.]))
    """

    outcomes: Array
    weights: Array | None = None

    @cached_property
    def sizes(self) -> Array:
        """How many members each origin has."""
        return self.outcomes.shape[1] - _count(np.isnan(self.outcomes))

    def above(self, levels: Array) -> Array:
        return self._share(self.outcomes > (levels + self._tie(levels))[:, None])

    def below(self, levels: Array) -> Array:
        return self._share(self.outcomes < (levels - self._tie(levels))[:, None])

    def quantile(self, chance: float) -> Array:
        if self.weights is None:
            ranks = rank(chance, self.sizes)
        else:
            weights = self.weights[np.argsort(self.outcomes, axis=1)]
            wanted = chance * (~np.isnan(self.outcomes) @ self.weights) * (1 - TIE)
            ranks = _count(weights.cumsum(axis=1) < wanted[:, None])
        return np.sort(self.outcomes, axis=1)[np.arange(len(ranks)), ranks].astype(float)

    def _tie(self, levels: Array) -> Array:
        return TIE * np.fmax(np.abs(levels), np.abs(self.outcomes[:, 0]))

    def _share(self, crossed: Array) -> Array:
        if self.weights is not None:
            whole = ~np.isnan(self.outcomes) @ self.weights
            return crossed @ self.weights / np.where(whole, whole, np.nan)
        return _count(crossed) / np.where(self.sizes, self.sizes, np.nan)


@dataclass(frozen=True)
class Quantiles:
    """``values`` has the shape (origins, quantiles), and ascends with two or more ``chances``.

    The log odds are linear between two quantiles, and go on so past the outer ones, up to any
    ``floor`` or ``ceiling``. A value that several quantiles share holds the chance up to halfway
    to the next one.

    >>> quantiles = Quantiles(np.array([[1.0, 2.0, 3.0]] * 2), np.array([0.1, 0.5, 0.9]))
    >>> quantiles.above(np.array([3.0, 2.5])).round(6)
    array([0.1 , 0.25])
    """

    values: Array
    chances: Array
    floor: float | None = None
    ceiling: float | None = None

    def above(self, levels: Array) -> Array:
        return 1 - self._share(levels, np.less_equal)

    def below(self, levels: Array) -> Array:
        return self._share(levels, np.less)

    def quantile(self, chance: float) -> Array:
        if chance in self.chances:
            return self.values[:, np.searchsorted(self.chances, chance)]
        return search(self, len(self.values), chance)

    def _share(self, levels: Array, is_under: np.ufunc) -> Array:
        values, last = self.values, len(self.chances) - 1
        count = _count(is_under(values, levels[:, None]))
        k, rows = count.clip(1, last), np.arange(len(values))
        low, high = values[rows, k - 1], values[rows, k]
        halfway = (self.chances[k - 1] + self.chances[k]) / 2
        is_tied_low = (k > 1) & (values[rows, k - 2] == low)
        is_tied_high = (k < last) & (values[rows, np.minimum(k + 1, last)] == high)
        first = np.where(is_tied_low, halfway, self.chances[k - 1])
        second = np.where(is_tied_high, halfway, self.chances[k])
        with np.errstate(all="ignore"):
            along = (levels - low) / (high - low)
            odds = (1 - first) / first
            odds *= ((1 - second) / second / odds) ** along
            shares = np.where(low == high, count > 0, 1 / (1 + odds))
        if self.floor is not None:
            shares[~is_under(self.floor, levels)] = 0
        if self.ceiling is not None:
            shares[is_under(self.ceiling, levels)] = 1
        return np.where(np.isnan(values.sum(axis=1)), np.nan, shares)


def _count(flags: Array) -> Array:
    """Count along rows. Packed in bits, that is several times quicker than a sum."""
    return np.bitwise_count(np.packbits(flags, axis=1)).sum(axis=1, dtype=np.int64)
