"""The steps of the default method, in order."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from tailcast._support.progress import progress
from tailcast._support.threads import serial_blas, spans, thread_map
from tailcast._support.types import Array, Mask
from tailcast.core.labels import covered, outcomes
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.errors import TailcastError
from tailcast.methods.common import logistics
from tailcast.methods.common.ridge import blocked_folds, fit_ridge
from tailcast.methods.mixture import network, training
from tailcast.methods.mixture.distribution import Mixtures, Readout
from tailcast.methods.mixture.features import Features, FeatureState
from tailcast.methods.mixture.residuals import fit_log_spread, regression_targets, training_set
from tailcast.methods.mixture.scale import OutcomeScale
from tailcast.methods.mixture.tail import TailCorrection
from tailcast.series.grid import Grid
from tailcast.signal.robust import thinned, winsorise

MOST_ORIGINS = 200_000  # to train on, spread over the record: this bounds time and memory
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
    ) -> tuple[FeatureState, Mixtures]:
        state, (table, present, excess) = self.features.advance(state, rows, wanted)
        if len(table) < _THREADED_ROWS:
            mixtures = training.predict(self.networks, table)
        else:
            pieces = [table[span] for span in spans(len(table), least=_THREADED_ROWS // 2)]
            mixtures = np.hstack(thread_map(lambda t: training.predict(self.networks, t), pieces))
        if excess.any():
            mixtures[network.LOCATIONS : network.SCALES] += self.carry * excess
        return state, Mixtures(self.readout, mixtures, present)


@dataclass(frozen=True)
class Mixture:
    """A ridge regression for the outcome, and small networks for the distribution around it.

    It learns from the whole outcome, not from one level's events, so ordinary days teach it about
    rare ones. It has no options to tune.
    """

    traits: ClassVar = Traits(
        "mixture",
        "The default: the most skilful on most series, for every level and quantile at once.",
        covariates=True,
        known_ahead=True,
    )

    def fit(self, past: Grid, question: Question, seed: int) -> MixturePredictor:
        with progress("Fitting"), serial_blas:
            return _fit(past, question, np.random.default_rng(seed))


def _fit(past: Grid, question: Question, rng: np.random.Generator) -> MixturePredictor:
    # Outliers are winsorised, except as outcomes for the networks, whose loss they cannot ruin.
    clipped = replace(past, target=winsorise(past.target))
    labels = clipped_labels = outcomes(past.target, question)
    if (np.abs(clipped.target - past.target) > 0).any():
        clipped_labels = outcomes(clipped.target, question)
    scale = OutcomeScale.of(past.target, clipped.target, clipped_labels, question)
    origins = _training_origins(past, labels, question)
    folds = blocked_folds(origins, question.reach)
    warped = scale.warp.apply(question.direction * clipped.target)
    features, rows = Features.learn(clipped, scale, warped, origins, rng)

    targets = regression_targets(scale, clipped_labels[origins], rows.present, warped, origins)
    ridge = fit_ridge(rows.table, targets, folds, features.trust, len(origins) / question.horizon)
    errors = targets[:, 0] - ridge.held_out
    spread = fit_log_spread(features, rows.table, targets[:, 0], errors, folds)
    examples, unit = training_set(scale, labels[origins], rows, targets, ridge, spread)
    trained, held_out = training.train_networks(examples, folds, question.horizon, rng)
    centre = ridge.coefficients[:, 0] / unit
    networks = np.array([network.finished(weights, centre, spread) for weights in trained])

    places = rng.random(len(origins))  # within ties: a randomised probability integral transform

    def tail(side: int) -> TailCorrection:
        chances = np.empty(len(origins))
        logistics.beyond_within(held_out, examples.targets, places, side, chances)
        return TailCorrection.of(chances, origins, question.horizon)

    upper, lower = tail(1), tail(-1)
    carry = 0.0 if scale.wanders else _slope(warped[origins], targets[:, 0]) / unit
    return MixturePredictor(features, networks, Readout(scale, unit, upper, lower), carry)


def _training_origins(past: Grid, labels: Array, question: Question) -> Array:
    usable = ~np.isnan(labels)
    if past.ahead.shape[1]:
        usable &= covered(past.ahead, question)
    if usable.sum() < _LEAST_ORIGINS:
        raise TailcastError(
            f"Only {usable.sum()} training windows are covered by the known_ahead columns, and "
            f"{_LEAST_ORIGINS} are needed. Fill their gaps, or name them as covariates."
        )
    return thinned(np.flatnonzero(usable), MOST_ORIGINS)


def _slope(x: Array, y: Array) -> float:
    apart = x - x.mean()
    return float(np.clip(apart @ y / (apart @ apart or 1), 0, 1))
