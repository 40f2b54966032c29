"""From the network's mixtures to chances and quantiles of the outcome."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.core.question import Question
from tailcast.methods.common import logistics
from tailcast.methods.common.ties import Ties
from tailcast.methods.common.values import as_outcomes, levels_as_values
from tailcast.methods.pretrained.features import FINEST

_FARTHEST = 690.0  # whose sinh float64 can still hold


@dataclass(frozen=True)
class Departures:
    """The outcome's distribution at some origins, as that of ``asinh((value - present) / unit)``.

    ``evidence`` from other columns is added to the log odds of the value's passing any level.
    """

    question: Question
    ties: Ties
    mixtures: Array
    present: Array
    units: Array
    unbounded: Mask  # where the series has passed its floor or ceiling
    evidence: Array | None = None

    def above(self, levels: Array) -> Array:
        return self._beyond(levels, self.question.tail)

    def below(self, levels: Array) -> Array:
        return self._beyond(levels, -self.question.tail)

    def quantile(self, chance: float) -> Array:
        side = self.question.tail
        log_odds = np.full(len(self.present), np.log((1 - chance) / chance))
        if self.evidence is not None:
            log_odds -= side * self.evidence
        edges = np.empty(len(log_odds))
        logistics.edges_at(self.mixtures, log_odds, side, edges)
        distances = np.sinh(np.clip(edges, -_FARTHEST, _FARTHEST)) - side * FINEST
        continuous = self.present + self.units * distances
        values = self.ties.nearest(continuous)
        if self.unbounded.any():
            values = np.where(self.unbounded, self.ties.unbounded().nearest(continuous), values)
        return as_outcomes(self.question, values, self.present)

    def at(self, origins: Array) -> Self:
        return replace(
            self,
            mixtures=self.mixtures.take(origins, axis=1),
            present=self.present[origins],
            units=self.units[origins],
            unbounded=self.unbounded[origins],
            evidence=None if self.evidence is None else self.evidence[origins],
        )

    def _beyond(self, levels: Array, side: int) -> Array:
        values = levels_as_values(self.question, levels, self.present, side)
        edges = self.ties.edge(values, side)
        if self.unbounded.any():
            edges = np.where(self.unbounded, self.ties.unbounded().edge(values, side), edges)
        chances = np.empty(len(edges))
        departures = np.arcsinh((edges - self.present) / self.units + side * FINEST)
        logistics.beyond(self.mixtures, departures, side, chances)
        if self.evidence is None:
            return chances
        favoured = chances * np.exp(side * self.evidence)
        return favoured / (favoured + (1 - chances))
