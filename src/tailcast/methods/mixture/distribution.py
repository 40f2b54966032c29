"""From mixtures for the learnt variable to chances and quantiles of the outcome."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.methods.common import logistics
from tailcast.methods.common.pooling import Pool, doubts_of_bounds
from tailcast.methods.common.values import snapped
from tailcast.methods.mixture.scale import OutcomeScale
from tailcast.methods.mixture.tail import EDGE, TailCorrection


@dataclass(frozen=True)
class Readout:
    """How a fitted model's mixtures are read. They are in ``unit``s of the learnt variable."""

    scale: OutcomeScale
    unit: float
    upper: TailCorrection
    lower: TailCorrection

    def tail(self, side: int) -> TailCorrection:
        return self.upper if side > 0 else self.lower


@dataclass(frozen=True)
class Mixtures:
    """The outcome's distribution at some origins."""

    readout: Readout
    mixtures: Array
    present: Array  # NaN where there is no forecast

    def above(self, levels: Array) -> Array:
        return self._beyond(levels, self.readout.scale.order)

    def below(self, levels: Array) -> Array:
        return self._beyond(levels, -self.readout.scale.order)

    def quantile(self, chance: float) -> Array:
        readout = self.readout
        side = readout.scale.order * (1 if chance > 0.5 else -1)
        raw = readout.tail(side).uncorrected(min(chance, 1 - chance))
        edges = np.empty(len(self.present))
        logistics.edges_at(self.mixtures, np.full(len(edges), np.log(raw / (1 - raw))), side, edges)
        return self._blanked(readout.scale.outcomes(edges * readout.unit, self.present))

    def at(self, origins: Array) -> Self:
        return type(self)(self.readout, self.mixtures.take(origins, axis=1), self.present[origins])

    def snapped(self, levels: Array) -> Array:
        return snapped(self.readout.scale.question, self.readout.scale.ties, levels, self.present)

    def with_doubted_bounds(self, since_breach: Array) -> Pool:
        """Pool with the same forecast unbounded, wherever a value has passed a bound."""
        scale = self.readout.scale
        readout = replace(self.readout, scale=replace(scale, ties=scale.ties.unbounded()))
        places = np.flatnonzero(np.isfinite(since_breach))
        shares = doubts_of_bounds(since_breach[places], scale.question.reach)
        return Pool(self, replace(self.at(places), readout=readout), places, shares)

    def _beyond(self, levels: Array, side: int) -> Array:
        readout = self.readout
        edges = self._blanked(readout.scale.edge(levels, self.present, side) / readout.unit)
        chances = np.empty(len(edges))
        logistics.beyond(self.mixtures, edges, side, chances)
        if np.count_nonzero(rare := chances < EDGE):  # a third of the time of any(), in a stream
            chances[rare] = readout.tail(side).corrected(chances[rare])
        if np.count_nonzero(sure := chances > 1 - EDGE):
            chances[sure] = 1 - readout.tail(-side).corrected(1 - chances[sure])
        return chances

    def _blanked(self, answers: Array) -> Array:
        answers[np.isnan(self.present)] = np.nan
        return answers
