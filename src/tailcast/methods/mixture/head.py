"""All that is learnt of one horizon before the networks are trained."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from tailcast._support.types import Array
from tailcast.core.question import Question
from tailcast.methods.common.ridge import Ridge, blocked_folds, fit_ridge
from tailcast.methods.common.rules import labels_of
from tailcast.methods.mixture.examples import Examples
from tailcast.methods.mixture.features import Features, Rows
from tailcast.methods.mixture.history import History
from tailcast.methods.mixture.residuals import (
    RidgeResiduals,
    fit_log_spread,
    regression_targets,
    training_set,
)
from tailcast.methods.mixture.scale import OutcomeScale
from tailcast.methods.mixture.training import TrainingSet
from tailcast.series.grid import Grid
from tailcast.signal.robust import winsorise


class Basis(NamedTuple):
    """What some horizons have in common: a warp, chosen at the middle one, and an autoregression.

    Outliers are winsorised, except as outcomes for the networks, whose loss they cannot ruin.
    """

    clipped: Array
    scale: OutcomeScale
    warped: Array
    labels: list[Array]  # of the clipped target; this and the next have one a horizon
    histories: list[History]

    @classmethod
    def of(cls, past: Grid, group: Sequence[Examples]) -> Self:
        questions = [each.question for each in group]
        clipped = winsorise(past.target)
        labels = [each.every_label for each in group]
        if (np.abs(clipped - past.target) > 0).any():
            labels = [labels_of(clipped, question)[0] for question in questions]
        middle = (len(group) - 1) // 2
        scale = OutcomeScale.of(past.target, clipped, labels[middle], questions[middle])
        warped = scale.warp.apply(questions[middle].direction * clipped)
        histories = History.of(warped, questions, scale.wanders)
        return cls(clipped, scale, warped, labels, histories)


class Head(NamedTuple):
    """One horizon's features and ridge, and the residuals that are left to the networks."""

    examples: Examples
    features: Features
    rows: Rows
    ridge: Ridge
    log_spread: Array  # the features' coefficients
    residuals: RidgeResiduals
    standardised: TrainingSet
    carry: float

    @classmethod
    def of(
        cls, basis: Basis, place: int, past: Grid, examples: Examples, rng: np.random.Generator
    ) -> Self:
        """Fit the horizon at this place in the basis, with the other columns of ``past``."""
        question, origins = examples.question, examples.origins
        past = replace(past, target=basis.clipped)
        labels, warped = basis.labels[place], basis.warped
        scale = basis.scale.over(question, past.target, labels)
        past = past.reaching(question.reach)
        features, rows = Features.learn(past, scale, basis.histories[place], origins, rng)

        folds = blocked_folds(origins, question.reach)
        targets = regression_targets(scale, labels[origins], rows.present, warped, origins)
        learnt = targets[:, 0]
        windows = len(origins) / examples.overlap
        ridge = fit_ridge(rows.table, targets, folds, features.prior_scales, windows)
        errors = learnt - ridge.held_out
        log_spread = fit_log_spread(features, rows.table, learnt, errors, folds, windows)
        residuals = RidgeResiduals.of(ridge, learnt, rows.table, log_spread)
        return cls(
            examples=examples,
            features=features,
            rows=rows,
            ridge=ridge,
            log_spread=log_spread,
            residuals=residuals,
            standardised=training_set(scale, examples, rows, targets, ridge, residuals, rng),
            carry=0.0 if scale.wanders else _slope(warped[origins], learnt) / residuals.unit,
        )

    @property
    def question(self) -> Question:
        return self.examples.question


def _slope(x: Array, y: Array) -> float:
    apart = x - x.mean()
    return float(np.clip(apart @ y / (apart @ apart or 1), 0, 1))
