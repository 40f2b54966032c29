"""The distributions of several horizons, made to agree with one another.

A longer window holds a shorter one, so its maximum is no lower, and its minimum no higher. At each
origin and level, the horizons' chances are therefore replaced by the nearest sequence that keeps
to this: their isotonic regression. That never reverses the order of two sequences, so each
horizon's chance still falls as the level rises, and remains a distribution.

References
----------
Barlow, Bartholomew, Bremner and Brunk (1972), Statistical Inference under Order Restrictions.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.types import Array
from tailcast.core.distributions import quantiles
from tailcast.core.protocols import Distribution, Divisible
from tailcast.core.question import Question


@dataclass(frozen=True)
class Ladder:
    """A distribution for each horizon, shortest first. Answers have one column a horizon."""

    own: tuple[Distribution, ...]  # as the method gave them
    questions: tuple[Question, ...]
    origins: int

    @property
    def growth(self) -> int:
        """1 if the outcome can only grow with the horizon, -1 if only shrink, and otherwise 0."""
        question = self.questions[0]
        return question.tail if question.is_extreme else 0

    def at(self, place: int) -> Distribution:
        """Return one horizon's distribution."""
        return Rung(self, place) if self.growth else self.own[place]

    def above(self, levels: Array) -> Array:
        return self._ordered([each.above(levels) for each in self.own], self.growth)

    def below(self, levels: Array) -> Array:
        return self._ordered([each.below(levels) for each in self.own], -self.growth)

    def quantile(self, chance: float) -> Array:
        own = self.own_quantiles(chance)
        if not self.growth:
            return own
        return np.column_stack([Rung(self, k).among(own, chance) for k in range(len(self.own))])

    def own_quantiles(self, chance: float) -> Array:
        """Return the quantiles that the method gave."""
        return np.column_stack([quantiles.quantile(d, self.origins, chance) for d in self.own])

    @cached_property
    def _weights(self) -> Array:
        """A record holds more separate windows of a short horizon, so that is better learnt.

        On the arena's series, the square root of their count does better than the count, or than 1.
        """
        return 1 / np.sqrt([question.horizon for question in self.questions])

    def _ordered(self, columns: list[Array], growth: int) -> Array:
        chances = np.array(columns, float).T.copy()
        if growth:
            pool_violators(chances, self._weights, growth)
        return chances


@dataclass(frozen=True)
class Rung:
    """One horizon's distribution, as the others have corrected it."""

    ladder: Ladder
    place: int

    def above(self, levels: Array) -> Array:
        return self.ladder.above(levels)[:, self.place]

    def below(self, levels: Array) -> Array:
        return self.ladder.below(levels)[:, self.place]

    def quantile(self, chance: float) -> Array:
        return self.among(self.ladder.own_quantiles(chance), chance)

    def among(self, own: Array, chance: float) -> Array:
        """Return the quantile. It lies between those of the method that are out of order."""
        shorter, longer = own[:, : self.place + 1], own[:, self.place :]
        lesser, greater = (shorter, longer) if self.ladder.growth > 0 else (longer, shorter)
        low = np.fmin.reduce(greater, axis=1)
        high = np.fmax.reduce(lesser, axis=1)
        if len(disordered := np.flatnonzero(low < high)):
            low[disordered] = self._search(disordered, chance, (low[disordered], high[disordered]))
        return np.where(np.isnan(own[:, self.place]), np.nan, low)

    def _search(self, origins: Array, chance: float, ends: tuple[Array, Array]) -> Array:
        ladder = self.ladder
        parts = [each for each in ladder.own if isinstance(each, Divisible)]
        if len(parts) < len(ladder.own):
            return quantiles.search(self, ladder.origins, chance)[origins].clip(*ends)

        def at(places: Array) -> Rung:
            own = tuple(each.at(places) for each in parts)
            return Rung(Ladder(own, ladder.questions, len(places)), self.place)

        return quantiles.search_between(at, origins, chance, ends)


def as_given(distribution: Distribution) -> Distribution:
    """Return the method's own distribution, which may hold more than chances, such as paths."""
    if isinstance(distribution, Rung):
        return distribution.ladder.own[distribution.place]
    return distribution


@jit
def pool_violators(table: Array, weights: Array, growth: int) -> None:
    """Make each row rise (or, for a ``growth`` of -1, fall), in place. NaN is passed over.

    Neighbours that are out of order are replaced by their weighted mean, until none are.
    """
    width = len(weights)
    means = np.empty(width)
    masses = np.empty(width)
    firsts = np.empty(width, np.int64)
    for row in table:
        top = -1
        for k in range(width):
            if np.isnan(row[k]):
                continue
            top += 1
            means[top] = row[k]
            masses[top] = weights[k]
            firsts[top] = k
            while top and growth * means[top] < growth * means[top - 1]:
                top -= 1
                masses[top] += masses[top + 1]
                means[top] += (means[top + 1] - means[top]) * (masses[top + 1] / masses[top])
        for k in range(width - 1, -1, -1):
            if not np.isnan(row[k]):
                top -= k < firsts[top]
                row[k] = means[top]
