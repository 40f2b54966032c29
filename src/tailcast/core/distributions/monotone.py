"""The distributions of a model's horizons, made monotone in the horizon.

A longer window holds a shorter one, so its maximum is no lower, and its minimum no higher. At each
origin and level, the horizons' chances are therefore replaced by the nearest sequence that keeps
to this: their isotonic regression. That never reverses the order of two sequences, so each
horizon's chance still falls as the level rises, and remains a distribution.

References
----------
Barlow, Bartholomew, Bremner and Brunk (1972), Statistical Inference under Order Restrictions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.types import Array, Mask
from tailcast.core.distributions import quantiles
from tailcast.core.level import Side
from tailcast.core.protocols import Distribution, Divisible
from tailcast.core.question import Question


@dataclass(slots=True)
class ByHorizon:
    """The method's ``own`` distribution for each horizon, shortest first, at the ``wanted`` rows.

    All of them correct one another. Answers have a column for each of those that are ``shown``.
    """

    own: Sequence[Distribution]
    questions: Sequence[Question]
    wanted: Mask
    shown: slice
    growth: int  # 1 if the outcome can only grow with the horizon, -1 if only shrink; 0 for neither

    @property
    def origins(self) -> int:
        return int(self.wanted.sum())

    def above(self, levels: Array) -> Array:
        return self._ordered([own.above(levels) for own in self.own], self.growth)

    def below(self, levels: Array) -> Array:
        return self._ordered([own.below(levels) for own in self.own], -self.growth)

    def crossing(self, side: Side, levels: Array) -> Array:
        """Return the chances that users ask for: of passing each level, or of reaching a bound."""
        ask, opposite = (self.above, self.below) if side == "above" else (self.below, self.above)
        bound = self.questions[0].bound_on(side)
        if bound is None or not np.count_nonzero(at_bound := levels == bound):
            return ask(levels)
        return np.where(at_bound[:, None], 1 - opposite(levels), ask(levels))

    def quantile(self, chance: float) -> Array:
        if not self.growth:
            return self.own_quantiles(chance, self.shown)
        own = self.own_quantiles(chance)
        places = range(len(self.own))[self.shown]
        return np.column_stack([self._corrected(own, place, chance) for place in places])

    def own_quantiles(self, chance: float, places: slice = slice(None)) -> Array:
        """Return the quantiles that the method gave."""
        origins = self.origins
        return np.column_stack([quantiles.quantile(d, origins, chance) for d in self.own[places]])

    def _ordered(self, columns: list[Array], growth: int) -> Array:
        """Weigh by ``1 / sqrt(horizon)``: a record holds more separate windows of a short horizon.

        On the benchmarks' series, the root of their count does better than the count, or than 1.
        """
        if len(columns) == 1:  # spares a stream's update the copy
            return columns[0][:, None]
        chances = np.column_stack(columns).astype(float, copy=False)
        if growth:
            weights = 1 / np.sqrt([question.horizon for question in self.questions])
            pool_violators(chances, weights, growth)
        return chances[:, self.shown]

    def _corrected(self, own: Array, place: int, chance: float) -> Array:
        """Return a horizon's quantile. It lies between the method's own that are out of order."""
        lesser, greater = own[:, : place + 1], own[:, place:]
        if self.growth < 0:
            lesser, greater = greater, lesser
        low = np.fmin.reduce(greater, axis=1)
        high = np.fmax.reduce(lesser, axis=1)
        disordered = np.flatnonzero(low < high)
        if len(disordered):
            ends = low[disordered], high[disordered]
            low[disordered] = self._search(place, disordered, chance, ends)
        return np.where(np.isnan(own[:, place]), np.nan, low)

    def _search(
        self, place: int, origins: Array, chance: float, ends: tuple[Array, Array]
    ) -> Array:
        one = replace(self, shown=slice(place, place + 1))
        divisible = [own for own in self.own if isinstance(own, Divisible)]
        if len(divisible) < len(self.own):
            return quantiles.search(one, self.origins, chance)[origins].clip(*ends)

        def at(places: Array) -> ByHorizon:
            some = [own.at(places) for own in divisible]
            return replace(one, own=some, wanted=np.ones(len(places), bool))

        return quantiles.search_between(at, origins, chance, ends)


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
