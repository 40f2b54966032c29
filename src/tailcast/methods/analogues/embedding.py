"""The distance between delay vectors (Takens 1981), and the choice of an embedding.

It is chosen by cross-validated forecast error, after Ragwitz and Kantz (2002), with the Brier score
in place of their squared error. The grids that are searched are our choices.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

import numpy as np

from tailcast._support.types import Array
from tailcast.core.question import Question
from tailcast.methods.analogues.adjustment import Fading
from tailcast.methods.common.scaling import GRAIN, Standardiser, rounded
from tailcast.signal.neighbours import NeighbourTree, Norm

Match: TypeAlias = Literal["level", "shifted", "shape"]
MATCHES: tuple[Match, ...] = get_args(Match)

DELAYS = (2, 3, 4, 6, 9, 13)
SPACINGS = (1, 2, 3, 6, 12, 24)
COUNTS = (400, 200, 100, 50, 25, 12)
QUANTILES = (0.1, 0.5, 0.75, 0.9, 0.97)  # of the outcome: the levels that are scored
MOST_POINTS, MOST_ORIGINS = 20_000, 3_000
LEAST_GAIN = 0.002  # of the error: what a longer state must save to be preferred
_TIE = 1e-6


@dataclass(frozen=True)
class DelayEmbedding:
    """A delay embedding, and the distance between its states."""

    delays: int
    spacing: int
    match: Match
    norm: Norm
    scale: Standardiser
    relative: bool  # shapes, and shifted futures, are in proportion to the present value

    @property
    def span(self) -> int:
        """The steps from a state's oldest value to its newest."""
        return (self.delays - 1) * self.spacing

    @property
    def in_fractions(self) -> bool:
        """Whether states are fractions of their newest value."""
        return self.match == "shape" and self.relative

    @property
    def unit(self) -> float:
        """A distance of 1 between states, in the units of ``radius``."""
        return 1.0 if self.in_fractions else abs(self.scale.unit)

    def complete(self, series: Array) -> Array:
        """Return the rows whose state has no missing value."""
        observed = ~np.isnan(series)
        whole = observed[self.span :].copy()
        for start in range(0, self.span, self.spacing):
            whole &= observed[start : start + len(whole)]
        return self.span + np.flatnonzero(whole)

    def scaled(self, series: Array) -> Array:
        """Return the series as ``states`` takes it."""
        if self.in_fractions:
            return np.sign(self.scale.unit) * series
        return self.scale.apply(series)

    def states(self, scaled: Array, rows: Array) -> Array:
        """Return the states at observed rows. A missing value repeats the next newer one."""
        padded = np.concatenate([np.full(self.span, np.nan), scaled])
        windows = np.lib.stride_tricks.sliding_window_view(padded, self.span + 1)
        states = windows[:, :: -self.spacing][rows]
        if np.isnan(states).any():
            for j in range(1, self.delays):
                np.copyto(states[:, j], states[:, j - 1], where=np.isnan(states[:, j]))
        if self.match != "shape":
            return states
        present, shapes = states[:, :1], states[:, 1:] - states[:, :1]
        if self.in_fractions:
            return rounded(shapes / np.where(present, np.abs(present), np.inf))
        return shapes

    def reach(self, radius: float) -> float:
        """Return a radius as a distance between states, with room for their rounding."""
        return radius / self.unit + 2 * GRAIN * self.delays


class EmbeddingTrial:
    """Forecasts a sample of training origins, each without the fifth of the record around it."""

    def __init__(
        self, series: Array, labels: Array, question: Question, usual: int, fading: Fading | None
    ) -> None:
        self.series = series
        self.question = question
        self.usual = usual
        self.fading = fading
        self.warped = series if fading is None else fading.apply(series)
        self.scaled: dict[bool, Array] = {}  # the series, scaled once for all embeddings
        self.known = ~np.isnan(labels)
        rows = np.flatnonzero(self.known)
        self.origins = _thinned(rows, MOST_ORIGINS)
        self.scale = Standardiser.of_bulk(labels, question.tail)
        self.labels = self.scale.apply(labels)
        self.held = self.scale.apply(question.gain * series)  # if the present value held
        levels = np.unique(np.quantile(self.labels[rows], QUANTILES, method="lower"))
        self.levels = levels + _TIE

    def best(
        self, simplest: DelayEmbedding, spacings: Sequence[int], matches: Sequence[Match]
    ) -> DelayEmbedding:
        """Return the embedding with the least error. Each spacing gains delays while that helps."""
        by_value: list[Match] = [match for match in matches if match != "shape"]
        best = (np.inf, simplest)
        searches = []  # a spacing, its matches, and the error to beat
        if by_value:
            alone = self._errors(replace(simplest, delays=1), by_value)
            best = min(best, alone, key=lambda entry: entry[0])
            searches = [(spacing, by_value, alone[0]) for spacing in spacings]
        if "shape" in matches:
            searches.append((spacings[0], ["shape"], np.inf))
        for spacing, kinds, previous in searches:
            for delays in DELAYS:
                error, embedding = self._errors(
                    replace(simplest, delays=delays, spacing=spacing), kinds
                )
                if error < best[0] * (1 - LEAST_GAIN):
                    best = (error, embedding)
                if error >= previous * (1 - LEAST_GAIN) and delays > DELAYS[0]:
                    break
                previous = error
        return best[1]

    def best_count(self, embedding: DelayEmbedding) -> int:
        """Return the number of look-alikes with the least error. Near ties go to the larger."""
        counts = [count for count in COUNTS if count <= 2 * self.usual] or [self.usual]
        found = self._search(embedding, counts[0], len(self.series), ordered=True)
        if found is None:
            return self.usual
        outcomes = self._outcomes(found, embedding.match)
        errors = np.array([self._error(outcomes[:, :count]) for count in counts])
        return counts[int(np.argmax(errors <= errors.min() * (1 + LEAST_GAIN)))]

    def _errors(
        self, embedding: DelayEmbedding, matches: Sequence[Match]
    ) -> tuple[float, DelayEmbedding]:
        """Return the least error among matches that share their look-alikes, and whose it is."""
        # A thinned library needs fewer look-alikes to fill as wide a tube.
        share = min(MOST_POINTS / np.count_nonzero(self.known), 1)
        count = max(min(self.usual, 50), int(self.usual * share))
        found = self._search(replace(embedding, match=matches[0]), count, MOST_POINTS)
        if found is None:
            return np.inf, embedding
        errors = [self._error(self._outcomes(found, match)) for match in matches]
        return min(errors), replace(embedding, match=matches[int(np.argmin(errors))])

    def _search(
        self, embedding: DelayEmbedding, count: int, most: int, *, ordered: bool = False
    ) -> Array | None:
        """Return the origins' look-alikes; or None, if gaps cost this embedding half the record."""
        rows = embedding.complete(self.series)
        rows = rows[self.known[rows]]
        if 2 * len(rows) < np.count_nonzero(self.known):
            return None
        rows = _thinned(rows, most)
        if embedding.in_fractions not in self.scaled:
            self.scaled[embedding.in_fractions] = embedding.scaled(self.series)
        scaled = self.scaled[embedding.in_fractions]
        tree = NeighbourTree.of(embedding.states(scaled, rows), rows)
        return tree.nearest(
            embedding.states(scaled, self.origins),
            count,
            norm=embedding.norm,
            times=self.origins,
            theiler=max(len(self.series) // 10, embedding.span + self.question.reach),
            ordered=ordered,
        ).times

    def _outcomes(self, found: Array, match: Match) -> Array:
        """Return the look-alikes' outcomes, on the scale of ``labels``."""
        if match == "level":
            return self.labels.take(found)
        if self.fading is None:
            return (self.labels - self.held).take(found) + self.held[self.origins, None]
        present = self.series[self.origins]
        return self.scale.apply(self.fading.outcomes(self.warped, found, present, self.question))

    def _error(self, outcomes: Array) -> float:
        """Return the Brier score over that of the base rate, summed over the levels."""
        sizes = np.count_nonzero(~np.isnan(outcomes), axis=1)
        total = 0.0
        for level in self.levels:
            events = self.labels[self.origins] > level
            base = (events.sum() + 0.5) / (len(events) + 1)
            hits = np.count_nonzero(outcomes > level, axis=1)
            total += np.mean(((hits + base) / (sizes + 1) - events) ** 2) / (base * (1 - base))
        return total


def _thinned(rows: Array, most: int) -> Array:
    """Return a sample that, unlike every n-th row, cannot fall in step with a cycle."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
