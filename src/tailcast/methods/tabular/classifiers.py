"""Classifiers of the event at one level."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.core.level import Level
from tailcast.core.question import Question
from tailcast.errors import Remedy, TailcastError
from tailcast.methods.common.one_level import Chance, level_of
from tailcast.methods.tabular.boosting import Corrected, boost
from tailcast.methods.tabular.estimators import TableOptions, UserEstimator, table_traits
from tailcast.methods.tabular.features import Inputs, TrainingTable
from tailcast.methods.tabular.linear import Linear, fit_logistic, sigmoid
from tailcast.series.grid import Grid

_CALIBRATION_FOLDS = 3


@dataclass(frozen=True)
class ClassifierPredictor:
    inputs: Inputs
    learner: Linear | Corrected | UserEstimator
    doubt: float = 0.0  # the floor on either answer's probability: half an event in the record

    def start(self) -> Array:
        return self.inputs.start()

    def advance(self, state: Array, rows: Grid, wanted: Mask) -> tuple[Array, Chance]:
        state, inputs, covered = self.inputs.advance(state, rows, wanted)
        if isinstance(self.learner, UserEstimator):
            chances = self.learner.chances(inputs)
        else:
            chances = self.doubt + (1 - 2 * self.doubt) * sigmoid(self.learner.predict(inputs))
        return state, Chance(np.where(covered, chances, np.nan))


@dataclass(frozen=True)
class Logistic(TableOptions):
    """A logistic regression of the event on recent values, with a ridge penalty.

    It starts from a regression of the outcome itself, so it answers even with no event to learn
    from. The penalty is chosen on held-out blocks of time. It learns the one level given at fit.

    Parameters
    ----------
    estimator
        A scikit-learn classifier to use in its place. One with no ``predict_proba`` is calibrated
        by Platt's method. A model that holds one cannot be saved.
    lags
        How many of the latest values are inputs, beside the summaries of longer windows.
    """

    traits: ClassVar = table_traits(
        "logistic",
        "A linear classifier for one level: quick to fit, and small to save.",
        one_level=True,
    )

    def fit(self, past: Grid, question: Question, seed: int) -> ClassifierPredictor:
        table = TrainingTable.of(past, question, self.lags)
        level = level_of(question)
        if self.estimator is None:
            doubt = 0.5 / (len(table.rows) + 1)
            return ClassifierPredictor(table.inputs, self._learn(table, level, seed), doubt)
        events = level.crossed(table.outcomes)
        if min(events.sum(), (~events).sum()) < _CALIBRATION_FOLDS:
            raise TailcastError(
                f"{events.sum():,} of the {len(events):,} training outcomes are {level}, so "
                f"{type(self.estimator).__name__} has too few of one kind to learn from. Choose a "
                "level nearer the data.",
                Remedy("Or use {method}, which extrapolates.", method="blend"),
            )
        learner = UserEstimator.of(
            _with_chances(self.estimator), table.rows, events.astype(int), seed
        )
        return ClassifierPredictor(table.inputs, learner)

    def _learn(self, table: TrainingTable, level: Level, seed: int) -> Linear | Corrected:
        events = level.crossed(table.outcomes)
        return fit_logistic(table.rows, events, table.prior_logit(level), table.folds)[0]


@dataclass(frozen=True)
class Boosted(Logistic):
    """Boosted trees that correct ``Logistic``, for as long as held-out blocks of time gain by it.

    If they gain nothing, as is usual with few events, there are no trees and the two are equal.
    It learns the one level given at fit, and has the options of ``Logistic``.
    """

    traits: ClassVar = table_traits(
        "boosted",
        "Boosted trees for one level: for a long record whose inputs act together.",
        one_level=True,
    )

    def _learn(self, table: TrainingTable, level: Level, seed: int) -> Corrected:
        events = level.crossed(table.outcomes)
        linear, logits = fit_logistic(table.rows, events, table.prior_logit(level), table.folds)
        trees, _ = boost(table.rows, events, logits, table.folds, logistic=True, seed=seed)
        return Corrected(linear, trees)


def _with_chances(estimator: Any) -> Any:
    if hasattr(estimator, "predict_proba"):
        return estimator
    from sklearn.calibration import CalibratedClassifierCV

    return CalibratedClassifierCV(estimator, cv=_CALIBRATION_FOLDS)
