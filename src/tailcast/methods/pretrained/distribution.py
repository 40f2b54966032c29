"""From the network's mixtures to chances and quantiles of the outcome."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.core.distributions import quantiles
from tailcast.core.question import Question
from tailcast.methods.common import logistics
from tailcast.methods.common.ties import Ties
from tailcast.methods.common.values import as_outcomes, levels_as_values, snapped
from tailcast.methods.pretrained.features import FINEST
from tailcast.methods.pretrained.network import COMPONENTS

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
    doubts: Array | None  # the share that ignores the bounds, once a value has passed one
    evidence: Array | None = None

    def above(self, levels: Array) -> Array:
        return self._beyond(levels, self.question.tail)

    def below(self, levels: Array) -> Array:
        return self._beyond(levels, -self.question.tail)

    def quantile(self, chance: float) -> Array:
        if self.doubts is not None:
            bounded = replace(self, doubts=None)
            unbounded = replace(bounded, ties=self.ties.unbounded())
            ends = bounded.quantile(chance), unbounded.quantile(chance)
            origins = np.arange(len(self.present))
            return self.snapped(quantiles.search_between(self.at, origins, chance, ends))
        side = self.question.tail
        log_odds = np.full(len(self.present), np.log((1 - chance) / chance))
        if self.evidence is not None:
            log_odds -= side * self.evidence
        edges = np.empty(len(log_odds))
        logistics.edges_at(self.mixtures, log_odds, side, edges)
        distances = np.sinh(np.clip(edges, -_FARTHEST, _FARTHEST))
        values = self.present + self.units * np.where(np.abs(distances) < FINEST, 0, distances)
        return as_outcomes(self.question, self.ties.nearest(values), self.present)

    def centres(self) -> Array:
        """Return the value at each mixture's mean location: nearly its median, and far quicker."""
        weights, locations = self.mixtures[:COMPONENTS], self.mixtures[COMPONENTS : 2 * COMPONENTS]
        means = (weights * locations).sum(axis=0, dtype=float) / weights.sum(axis=0, dtype=float)
        return self.present + self.units * np.sinh(np.minimum(np.maximum(means, -30), 30))

    def snapped(self, levels: Array) -> Array:
        return snapped(self.question, self.ties, levels, self.present)

    def at(self, origins: Array) -> Self:
        return replace(
            self,
            mixtures=self.mixtures.take(origins, axis=1),
            present=self.present[origins],
            units=self.units[origins],
            doubts=None if self.doubts is None else self.doubts[origins],
            evidence=None if self.evidence is None else self.evidence[origins],
        )

    def _beyond(self, levels: Array, side: int) -> Array:
        values = levels_as_values(self.question, levels, self.present, side)
        chances = self._past(self.ties.edge(values, side), side)
        if self.doubts is not None:
            chances += self.doubts * (
                self._past(self.ties.unbounded().edge(values, side), side) - chances
            )
        return chances

    def _past(self, edges: Array, side: int) -> Array:
        """A distance under ``FINEST`` is none: a series can stay exactly where it is."""
        distances = (edges - self.present) / self.units
        if np.count_nonzero(near := np.abs(distances) < FINEST):
            distances[near] = FINEST * np.sign(distances[near] + side * 1e-300)
        chances = np.empty(len(edges))
        logistics.beyond(self.mixtures, np.arcsinh(distances), side, chances)
        if self.evidence is None:
            return chances
        favoured = chances * np.exp(side * self.evidence)
        return favoured / (favoured + (1 - chances))
