"""The training table, and the same inputs for new origins."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.core.labels import outcomes
from tailcast.core.level import Level
from tailcast.core.question import Question
from tailcast.errors import TailcastError
from tailcast.methods.common.ridge import Fold
from tailcast.methods.tabular.features import LagFeatures
from tailcast.methods.tabular.linear import Linear, quarters
from tailcast.methods.tabular.logistic import Guess
from tailcast.methods.tabular.warp import WILDEST, RoundedWarp
from tailcast.series.grid import Grid
from tailcast.signal.robust import winsorise

LEAST_ROWS = 20
_LEAST_ERROR = 1e-3  # of a warped outcome


@dataclass(frozen=True)
class Inputs:
    """Standardised features, with a ridge's forecast of the warped outcome for their constant.

    That guide learns from every outcome, so it helps most where a classifier has few events.
    """

    features: LagFeatures
    centres: Array
    spreads: Array
    guide: Linear

    def start(self) -> Array:
        return self.features.start()

    def advance(self, state: Array, rows: Grid, wanted: Mask) -> tuple[Array, Array, Mask]:
        """Return the new state, a row for each wanted origin, and which of them are covered."""
        state, table, covered = self.features.advance(state, rows, wanted)
        features = table[:, 1:]
        features -= self.centres
        features /= self.spreads
        table[:, 0] = self.guide.predict(features)
        return state, table, covered


@dataclass(frozen=True)
class TrainingTable:
    """The training origins: their inputs, and their outcomes as measured and as warped."""

    inputs: Inputs
    rows: Array
    outcomes: Array
    warp: RoundedWarp
    warped: Array
    origins: Array
    folds: list[Fold]

    @classmethod
    def of(cls, past: Grid, question: Question, lags: int) -> Self:
        features = LagFeatures.of(past, question, lags)
        labels = outcomes(past.target, question)
        # The regressions learn from an outlier as if it were merely far out.
        clipped = replace(past, target=winsorise(past.target))
        clipped_labels = outcomes(clipped.target, question)
        known = ~np.isnan(labels) & ~np.isnan(clipped_labels)
        _, table, covered = features.advance(features.start(), clipped, known)
        if covered.sum() < LEAST_ROWS:
            raise TailcastError(
                f"The known_ahead columns cover only {covered.sum()} of the {len(covered):,} "
                f"training windows, and {LEAST_ROWS} are needed. They need a value at every step."
            )
        if question.is_value:
            warp = features.warps[0]
        else:
            warp = RoundedWarp.of(clipped_labels, 1, question.reach)
        origins = np.flatnonzero(known)[covered]
        table = table if covered.all() else table[covered]
        rows = table[:, 1:]
        centres = rows.mean(axis=0, dtype=float).astype(np.float32)
        rows -= centres
        spreads = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
        spreads[spreads < 1e-5] = np.inf  # a constant teaches nothing, whatever it becomes later
        rows /= spreads
        warped = np.clip(warp.apply(clipped_labels[origins]), -WILDEST, WILDEST)
        folds = quarters(origins, question.reach)
        guide, table[:, 0] = Linear.ridge(table, warped, folds, question.horizon)
        inputs = Inputs(features, centres, spreads, guide)
        return cls(inputs, table, labels[origins], warp, warped, origins, folds)

    def guess(self, level: Level) -> Guess:
        """Return the logit of crossing a level, if the guide's errors were logistic."""
        scale = max(np.std(self.warped - self.rows[:, 0]) * 3**0.5 / np.pi, _LEAST_ERROR)
        warped = np.clip(self.warp.apply(np.array(level.value)), -WILDEST, WILDEST)
        return Guess(float(warped), level.sign * self.warp.sign / float(scale))
