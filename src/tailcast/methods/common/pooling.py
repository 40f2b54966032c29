"""A linear pool of two distributions (Stone 1961)."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from tailcast._support.types import Array
from tailcast.core.distributions import quantiles
from tailcast.core.protocols import Divisible, HasQuantiles


class Invertible(Divisible, HasQuantiles, Protocol):
    """A distribution that gives quantiles, and answers for some of its origins."""


class Poolable(Invertible, Protocol):
    """A distribution that can be pooled."""

    def snapped(self, levels: Array) -> Array:
        """Return the levels, with those that count as a repeated value put exactly on it."""


def doubts_of_bounds(since_breach: Array, reach: int) -> Array:
    """Return the share of a forecast that ignores a floor or ceiling, passed so many steps ago.

    It fades, but no chance is again 0 or 1 because of the bound.
    """
    return np.minimum(reach / (reach + since_breach), 0.999)


@dataclass(frozen=True)
class Pool:
    """``(1 - share) base + share other`` at the origins in ``places``, and ``base`` elsewhere.

    ``other`` and ``shares`` are of those origins alone, so that the rest cost nothing.
    """

    base: Poolable
    other: Poolable
    places: Array
    shares: Array

    def above(self, levels: Array) -> Array:
        return self._pooled(self.base.above(levels), self.other.above(levels[self.places]))

    def below(self, levels: Array) -> Array:
        return self._pooled(self.base.below(levels), self.other.below(levels[self.places]))

    def quantile(self, chance: float) -> Array:
        levels = self.base.quantile(chance)
        if len(self.places):
            ends = levels[self.places], self.other.quantile(chance)
            found = quantiles.search_between(self.at, self.places, chance, ends)
            levels[self.places] = self.at(self.places).snapped(found)
        return levels

    def snapped(self, levels: Array) -> Array:
        levels = self.base.snapped(levels)
        levels[self.places] = self.other.snapped(levels[self.places])
        return levels

    def at(self, origins: Array) -> Self:
        ranks = self.places.searchsorted(origins)
        places = (self.places.searchsorted(origins, "right") > ranks).nonzero()[0]
        kept = ranks[places]
        return type(self)(self.base.at(origins), self.other.at(kept), places, self.shares[kept])

    def _pooled(self, chances: Array, others: Array) -> Array:
        own = chances[self.places]
        chances[self.places] = own + self.shares * (others - own)
        return chances
