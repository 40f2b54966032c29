"""The windows of a record that can be learnt from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.core.labels import covered
from tailcast.core.question import Question
from tailcast.methods.common.rules import labels_of
from tailcast.series.grid import Grid
from tailcast.signal.robust import thinned

MOST_ORIGINS = 60_000  # to train on, spread over the record: more were no more skilful


@dataclass(frozen=True)
class Examples:
    """Training origins, with their outcomes.

    A window with too many gaps to be scored still shows that its extreme went *at least* so far.
    To drop it would hide just the storms in which a sensor fails.
    """

    question: Question
    origins: Array
    every_label: Array  # of each row of the record
    observed: Array  # the share of each window; 1 if that is enough for it to be scored
    windows: int  # how many of the whole record's are
    vary: bool  # whether their outcomes differ
    spacing: float  # how many origins each stands for, if only some are kept

    @classmethod
    def of(cls, past: Grid, question: Question) -> Self:
        labels, observed = labels_of(past.target, question)
        usable = ~np.isnan(labels)
        if past.ahead.shape[1]:
            usable &= covered(past.reaching(question.reach).ahead, question)
        origins = thinned(np.flatnonzero(usable), MOST_ORIGINS)
        spacing = max(np.count_nonzero(usable) / MOST_ORIGINS, 1.0)
        windows = int(np.count_nonzero(usable & (observed == 1)))
        observed = observed[origins]
        scored = labels[origins[observed == 1]]
        vary = bool((scored[1:] != scored[:-1]).any())
        return cls(question, origins, labels, observed, windows, vary, spacing)

    def some(self, count: int, rng: np.random.Generator) -> Self:
        """Keep a random origin of each of so many stretches: even steps could miss a phase."""
        if count >= len(self.origins):
            return self
        edges = np.arange(count + 1) * len(self.origins) // count
        kept = rng.integers(edges[:-1], edges[1:])
        return replace(
            self,
            origins=self.origins[kept],
            observed=self.observed[kept],
            spacing=self.spacing * len(self.origins) / count,
        )

    @property
    def overlap(self) -> float:
        """How many origins in a row have windows that overlap."""
        return max(self.question.horizon / self.spacing, 1)

    @property
    def labels(self) -> Array:
        """The outcome at each origin."""
        return self.every_label[self.origins]
