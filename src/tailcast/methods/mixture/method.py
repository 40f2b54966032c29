"""The steps of the default method, in order."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tailcast._support.progress import progress
from tailcast._support.threads import serial_blas, spans, thread_map
from tailcast._support.types import Array, Mask
from tailcast.core.labels import outcomes
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.errors import TailcastError
from tailcast.methods.mixture import network, training
from tailcast.methods.mixture.distribution import Mixtures, Reading
from tailcast.methods.mixture.features import Features, FeatureState, Rows
from tailcast.methods.mixture.folds import blocked_folds
from tailcast.methods.mixture.ridge import Ridge, fit_ridge
from tailcast.methods.mixture.robust import tamed, thinned
from tailcast.methods.mixture.scale import Scale
from tailcast.methods.mixture.side_tasks import side_tasks
from tailcast.methods.mixture.tail import Tail
from tailcast.methods.scaling import direction
from tailcast.series.grid import Grid

MOST_ORIGINS = 250_000  # to train on, spread over the record: the networks would see no more
_FARTHEST = 300.0  # residual deviations: the open end of a censored interval
_NARROWEST = 1e-3


@dataclass(frozen=True)
class MixturePredictor:
    features: Features
    networks: Array
    reading: Reading
    carry: float  # how far the outcome follows the present value out of its range in training

    def start(self) -> FeatureState:
        return self.features.start()

    def advance(
        self, state: FeatureState, rows: Grid, wanted: Mask
    ) -> tuple[FeatureState, Mixtures]:
        state, (table, present, excess) = self.features.advance(state, rows, wanted)
        if len(table) < 2_000:
            mixtures = training.predict(self.networks, table)
        else:
            pieces = [table[span] for span in spans(len(table), least=1_000)]
            mixtures = np.hstack(thread_map(lambda t: training.predict(self.networks, t), pieces))
        if excess.any():
            mixtures[network.LOCATIONS : network.SCALES] += self.carry * excess
        return state, Mixtures(self.reading, mixtures, present)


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
    labels = outcomes(past.target, question)
    scale = Scale.of(past.target, labels, question)
    origins = _training_origins(past, labels, question)
    wanted = np.zeros(len(past), bool)
    wanted[origins] = True
    features, rows = Features.learn(past, question, scale, wanted, rng)
    labels, folds = labels[origins], blocked_folds(origins, question.reach)

    warped = scale.warp.apply(direction(question) * past.target)
    learnt = tamed(scale.learnt(labels, rows.present))
    side = side_tasks(warped, origins, question) - scale.wanders * warped[origins, None]
    side = np.clip(side, 2 * learnt.min() - learnt.max(), 2 * learnt.max() - learnt.min())
    filled = np.where(np.isnan(side), learnt[:, None], side)
    ridge = fit_ridge(rows.table, np.column_stack([learnt, filled]), folds)
    unit = max(np.std(learnt - ridge.held_out), 1e-4 * np.std(learnt), 1e-9)

    targets = _targets(scale, labels, side, rows, ridge, unit)
    networks, held_out = training.train_networks(rows.table, targets, folds, question.horizon, rng)
    for weights in networks:
        skip = network.layers(weights)[3]
        skip[:, network.LOCATIONS : network.SCALES] += ridge.coefficients[:, :1] / unit

    tails, place = [], rng.random(len(origins))  # a tie counts as a draw from its interval
    for direction_ in (1, -1):
        first, second = training.chances_around(held_out, targets, direction_)
        tails.append(Tail.of(first + place * (second - first), origins, question.horizon))
    carry = 0.0 if scale.wanders else _slope(tamed(warped[origins]), learnt) / unit
    return MixturePredictor(features, networks, Reading(scale, unit, *tails), carry)


def _training_origins(past: Grid, labels: Array, question: Question) -> Array:
    usable = ~np.isnan(labels)
    if past.ahead.shape[1]:
        gaps = np.cumsum(np.isnan(past.ahead).any(axis=1))
        usable &= gaps[question.reach :] == gaps[question.lead : -question.horizon]
    if usable.sum() < 20:
        raise TailcastError(
            f"Only {usable.sum()} training windows are covered by the known_ahead columns. "
            "Fill their gaps, or name them as covariates."
        )
    return thinned(np.flatnonzero(usable), MOST_ORIGINS)


def _targets(
    scale: Scale, labels: Array, side: Array, rows: Rows, ridge: Ridge, unit: float
) -> Array:
    """Return what the networks learn: the ridge's residuals, each outcome as an interval."""
    lower, upper = (
        np.clip(
            (scale.edge(labels, rows.present, end) - ridge.held_out) / unit, -_FARTHEST, _FARTHEST
        )
        for end in (-1, 1)
    )
    side = side - rows.table @ ridge.coefficients[:, 1:].astype(np.float32)
    sample = np.nan_to_num(thinned(side, 5_000))
    side /= np.sqrt(np.mean(sample * sample, axis=0)) + 1e-3 * unit
    return np.column_stack([lower, np.maximum(upper - lower, _NARROWEST), side]).astype(np.float32)


def _slope(x: Array, y: Array) -> float:
    apart = x - x.mean()
    return float(np.clip(apart @ y / (apart @ apart or 1), 0, 1))
