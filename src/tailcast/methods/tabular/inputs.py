"""The training table, and the same inputs for new origins."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.core.labels import outcomes
from tailcast.core.level import Level
from tailcast.core.question import Question
from tailcast.errors import TailcastError
from tailcast.methods.tabular.features import LagFeatures
from tailcast.methods.tabular.linear import Linear, fit_ridge
from tailcast.methods.tabular.logistic import Guess
from tailcast.methods.tabular.warp import WILDEST, RoundedWarp
from tailcast.series.grid import Grid
from tailcast.signal.robust import winsorise

LEAST_ROWS = 20
_LEAST_ERROR = 1e-3  # of a warped outcome


@dataclass(frozen=True)
class Inputs:
    """Standardised features. The first is a ridge regression's forecast of the warped outcome.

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
        table -= self.centres
        table /= self.spreads
        return state, _guided(table, self.guide.predict(table)), covered


@dataclass(frozen=True)
class TrainingTable:
    """The training origins: their inputs, and their outcomes as measured and as warped."""

    inputs: Inputs
    rows: Array
    outcomes: Array
    warp: RoundedWarp
    warped: Array

    @classmethod
    def of(cls, past: Grid, question: Question, lags: int) -> Self:
        features, labels = LagFeatures.of(past, question, lags), outcomes(past.target, question)
        # The regressions learn from a wild value as if it were merely far out.
        tame = replace(past, target=winsorise(past.target))
        lessons = outcomes(tame.target, question)
        known = ~np.isnan(labels + lessons)
        _, rows, covered = features.advance(features.start(), tame, known)
        if covered.sum() < LEAST_ROWS:
            raise TailcastError(
                f"The known_ahead columns cover only {covered.sum()} of the {len(covered):,} "
                f"training windows, and {LEAST_ROWS} are needed. They need a value at every step."
            )
        if question.is_value:
            warp = features.warps[0]
        else:
            warp = RoundedWarp.of(lessons, 1, question.reach)
        rows, labels = rows if covered.all() else rows[covered], labels[known][covered]
        centres = rows.mean(axis=0, dtype=float).astype(np.float32)
        rows -= centres
        spreads = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
        spreads[spreads < 1e-5] = np.inf  # a constant teaches nothing, whatever it becomes later
        rows /= spreads
        warped = np.clip(warp.apply(lessons[known][covered]), -WILDEST, WILDEST)
        guide, held_out = fit_ridge(rows, warped)
        inputs = Inputs(features, centres, spreads, guide)
        return cls(inputs, _guided(rows, held_out), labels, warp, warped)

    def guess(self, level: Level) -> Guess:
        """Return the logit of crossing a level, if the guide's errors were logistic."""
        scale = max(np.std(self.warped - self.rows[:, 0]) * 3**0.5 / np.pi, _LEAST_ERROR)
        warped = np.clip(self.warp.apply(np.array(level.value)), -WILDEST, WILDEST)
        return Guess(float(warped), level.sign * self.warp.sign / float(scale))


def _guided(table: Array, guide: Array) -> Array:
    return np.concatenate([guide[:, None], table], axis=1, dtype=np.float32)
