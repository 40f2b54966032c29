"""The baseline that expects things to stay as they are."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.core.distributions.empirical import Spread
from tailcast.core.labels import outcomes
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.series.grid import Grid


@dataclass(frozen=True)
class PersistencePredictor:
    gain: int
    changes: Array

    def start(self) -> None:
        return None

    def advance(self, state: None, rows: Grid, wanted: Mask) -> tuple[None, Spread]:
        return None, Spread(self.gain * rows.target[wanted], self.changes)


@dataclass(frozen=True)
class Persistence:
    """The outcome if the present value held, plus the past distribution of departures from that."""

    traits: ClassVar = Traits(
        "persistence", "A baseline: the present value plus the changes seen in the past."
    )

    def fit(self, past: Grid, question: Question, seed: int) -> PersistencePredictor:
        changes = outcomes(past.target, question) - question.gain * past.target
        return PersistencePredictor(question.gain, np.sort(changes[~np.isnan(changes)]))
