"""The steps of the method ``mixture``, in order."""

from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from tailcast._support.progress import progress
from tailcast._support.threads import serial_blas, spans, thread_map
from tailcast._support.types import Array, Mask
from tailcast.core.labels import part_outcomes
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.errors import TailcastError
from tailcast.methods.common import logistics
from tailcast.methods.common.pooling import Poolable
from tailcast.methods.common.ridge import blocked_folds, fit_ridge
from tailcast.methods.mixture import network, training
from tailcast.methods.mixture.distribution import Mixtures, Readout
from tailcast.methods.mixture.examples import Examples
from tailcast.methods.mixture.features import Features, FeatureState, Rows
from tailcast.methods.mixture.residuals import (
    RidgeResiduals,
    fit_log_spread,
    regression_targets,
    training_set,
)
from tailcast.methods.mixture.scale import OutcomeScale
from tailcast.methods.mixture.tail import TailCorrection
from tailcast.series.grid import Grid
from tailcast.signal.robust import winsorise

_LEAST_ORIGINS = 20
_THREADED_ROWS = 2_000


@dataclass(frozen=True)
class MixturePredictor:
    features: Features
    networks: Array
    readout: Readout
    carry: float  # how far the outcome follows the present value out of its range in training

    def start(self) -> FeatureState:
        return self.features.start()

    def advance(
        self, state: FeatureState, rows: Grid, wanted: Mask
    ) -> tuple[FeatureState, Poolable]:
        state, features = self.features.advance(state, rows, wanted)
        return state, self.answer(features)

    def answer(self, rows: Rows) -> Poolable:
        """Return the distribution at the origins that have these features."""
        table = rows.table
        if len(table) < _THREADED_ROWS:
            mixtures = training.predict(self.networks, table)
        else:
            pieces = [table[span] for span in spans(len(table), least=_THREADED_ROWS // 2)]
            mixtures = np.hstack(thread_map(lambda t: training.predict(self.networks, t), pieces))
        if np.count_nonzero(rows.excess):
            mixtures[network.LOCATIONS : network.SCALES] += self.carry * rows.excess
        distribution = Mixtures(self.readout, mixtures, rows.present)
        if rows.since_breach is None:
            return distribution
        return distribution.with_doubted_bounds(rows.since_breach)


class Learnt(NamedTuple):
    """A fitted predictor, and its training origins with their features and held-out forecasts."""

    predictor: MixturePredictor
    examples: Examples
    table: Array
    held_out: Mixtures


@dataclass(frozen=True)
class Mixture:
    """A ridge regression for the outcome, and small networks for the distribution around it.

    It learns from the whole outcome, not from one level's events, so ordinary days teach it about
    rare ones. It has no options to tune.
    """

    traits: ClassVar = Traits(
        "mixture",
        "Learns from your record alone: for a long one, whose future will be like its past.",
        covariates=True,
        known_ahead=True,
    )

    def fit(self, past: Grid, question: Question, seed: int) -> MixturePredictor:
        examples = Examples.of(past, question)
        if examples.windows < _LEAST_ORIGINS:
            raise TailcastError(
                f"Only {examples.windows} training windows are covered by the known_ahead columns, "
                f"and {_LEAST_ORIGINS} are needed. Fill their gaps, or name them as covariates."
            )
        with progress("Fitting"), serial_blas:
            return learn(past, question, examples, seed).predictor


def learn(past: Grid, question: Question, examples: Examples, seed: int) -> Learnt:
    """Fit the features, the ridge, the networks and the tails."""
    rng = np.random.default_rng(seed)
    origins = examples.origins
    # Outliers are winsorised, except as outcomes for the networks, whose loss they cannot ruin.
    clipped = replace(past, target=winsorise(past.target))
    labels = examples.every_label
    if (np.abs(clipped.target - past.target) > 0).any():
        labels = part_outcomes(clipped.target, question)[0]
    scale = OutcomeScale.of(past.target, clipped.target, labels, question)
    folds = blocked_folds(origins, question.reach)
    warped = scale.warp.apply(question.direction * clipped.target)
    features, rows = Features.learn(clipped, scale, warped, origins, rng)

    targets = regression_targets(scale, labels[origins], rows.present, warped, origins)
    ridge = fit_ridge(rows.table, targets, folds, features.trust, len(origins) / question.horizon)
    errors = targets[:, 0] - ridge.held_out
    spread = fit_log_spread(features, rows.table, targets[:, 0], errors, folds)
    residuals = RidgeResiduals.of(ridge, targets[:, 0], rows.table, spread)
    standardised = training_set(scale, examples, rows, targets, ridge, residuals, rng)
    trained, held_out = training.train_networks(standardised, folds, question.horizon, rng)
    unit = residuals.unit
    centre = ridge.coefficients[:, 0] / unit
    networks = np.array([network.finished(weights, centre, spread) for weights in trained])

    places = rng.random(len(origins))  # within ties: a randomised probability integral transform

    def tail(side: int) -> TailCorrection:
        chances = np.empty(len(origins))
        logistics.beyond_within(held_out, standardised.targets, places, side, chances)
        return TailCorrection.of(chances, origins, question.horizon)

    readout = Readout(scale, unit, tail(1), tail(-1))
    carry = 0.0 if scale.wanders else _slope(warped[origins], targets[:, 0]) / unit
    predictor = MixturePredictor(features, networks, readout, carry)
    forecasts = Mixtures(readout, residuals.restored(held_out), rows.present)
    return Learnt(predictor, examples, rows.table, forecasts)


def _slope(x: Array, y: Array) -> float:
    apart = x - x.mean()
    return float(np.clip(apart @ y / (apart @ apart or 1), 0, 1))
