"""From mixtures for the learnt variable to chances and quantiles of the outcome."""

from dataclasses import dataclass

import numpy as np

from tailcast._support.types import Array
from tailcast.methods.mixture import logistics
from tailcast.methods.mixture.scale import Scale
from tailcast.methods.mixture.tail import EDGE, Tail


@dataclass(frozen=True)
class Reading:
    """How a fitted model's mixtures are read. They are in ``unit``s of the learnt variable."""

    scale: Scale
    unit: float
    upper: Tail
    lower: Tail

    def tail(self, side: int) -> Tail:
        return self.upper if side > 0 else self.lower


@dataclass(frozen=True)
class Mixtures:
    """The outcome's distribution at some origins."""

    reading: Reading
    mixtures: Array
    present: Array  # NaN where there is no forecast: adding 0 times it blanks those answers

    def above(self, levels: Array) -> Array:
        return self._beyond(levels, self.reading.scale.order)

    def below(self, levels: Array) -> Array:
        return self._beyond(levels, -self.reading.scale.order)

    def quantile(self, chance: float) -> Array:
        reading, edges = self.reading, np.empty(len(self.present))
        side = reading.scale.order * (1 if chance > 0.5 else -1)
        raw = reading.tail(side).uncorrected(min(chance, 1 - chance))
        logistics.edges_at(self.mixtures, raw, side, edges)
        return reading.scale.outcomes(edges * reading.unit, self.present) + 0 * self.present

    def _beyond(self, levels: Array, side: int) -> Array:
        reading, chances = self.reading, np.empty(len(self.present))
        edges = reading.scale.edge(levels, self.present, side) / reading.unit + 0 * self.present
        logistics.beyond(self.mixtures, edges, side, chances)
        if (rare := chances < EDGE).any():
            chances[rare] = reading.tail(side).corrected(chances[rare])
        if (sure := chances > 1 - EDGE).any():
            chances[sure] = 1 - reading.tail(-side).corrected(1 - chances[sure])
        return chances
