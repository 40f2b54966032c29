"""The method ``mixture``: a mixture density network (Bishop 1994) on the residuals of a ridge.

For the warped outcome ``z`` (``scale.py``) and the causal features ``x`` (``features.py``),

    z = β·x + s(x) ε,    ε ~ Σ π[k](x) Logistic(μ[k](x), σ[k](x)),    k = 1, 2, 3.

``β`` and ``ln s`` are ridge regressions (``residuals.py``). A network for each fold of held-out
blocks gives ``π``, ``μ`` and ``σ``, by the interval-censored likelihood (``training.py``). Last,
the far tails are recalibrated on the held-out forecasts (``tail.py``).

Unless its comment derives it, a constant in this package was tuned by hand on the benchmark
default_method, where the skill changes slowly with each.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from tailcast._support.progress import progress
from tailcast._support.threads import serial_blas, spans, thread_map
from tailcast._support.types import Array, Mask
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.errors import TailcastError
from tailcast.methods.common import logistics
from tailcast.methods.common.pooling import Poolable
from tailcast.methods.mixture import network, sharing, training
from tailcast.methods.mixture.distribution import Mixtures, Readout
from tailcast.methods.mixture.examples import Examples
from tailcast.methods.mixture.features import Features, FeatureState, Rows
from tailcast.methods.mixture.head import Basis, Head
from tailcast.methods.mixture.tail import TailCorrection
from tailcast.series.grid import Grid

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
        return self.fit_horizons(past, [question], seed)[0]

    def fit_horizons(
        self, past: Grid, questions: Sequence[Question], seed: int
    ) -> tuple[MixturePredictor, ...]:
        examples = [Examples.of(past, question) for question in questions]
        if (windows := min(each.windows for each in examples)) < _LEAST_ORIGINS:
            raise TailcastError(
                f"Only {windows} training windows are covered by the known_ahead columns, "
                f"and {_LEAST_ORIGINS} are needed. Fill their gaps, or name them as covariates."
            )
        with progress("Fitting"), serial_blas:
            groups = learn([past] * len(examples), examples, seed)
            return tuple(learnt.predictor for group in groups for learnt in group)


def learn(pasts: Sequence[Grid], examples: Sequence[Examples], seed: int) -> Iterator[list[Learnt]]:
    """Yield what is learnt of the horizons, a group at a time, so that memory stays bounded.

    Each has its own grid, with the same target and the same count of other columns.
    """
    done = 0
    for group in sharing.groups_of(examples):
        yield _learn_group(pasts[done : done + len(group)], group, seed)
        done += len(group)


def _learn_group(pasts: Sequence[Grid], group: Sequence[Examples], seed: int) -> list[Learnt]:
    """Fit each horizon's features and ridge, then the networks of all, then each one's tails."""
    places = range(len(group))
    rngs = [np.random.default_rng([seed, k]) for k in places]
    some = [each.some(sharing.share_of(each, group), rngs[k]) for k, each in enumerate(group)]
    basis = Basis.of(pasts[0], group)
    heads = thread_map(lambda k: Head.of(basis, k, pasts[k], some[k], rngs[k]), places)
    trained = sharing.train_together(heads, rngs[0])
    return thread_map(lambda k: _finished(heads[k], trained[k], rngs[k]), places)


def _finished(head: Head, trained: training.Trained, rng: np.random.Generator) -> Learnt:
    origins, unit = head.examples.origins, head.residuals.unit
    centre = head.ridge.coefficients[:, 0] / unit
    networks = [network.finished(weights, centre, head.log_spread) for weights in trained.networks]
    places = rng.random(len(origins))  # within ties: a randomised probability integral transform

    def tail(side: int) -> TailCorrection:
        chances = np.empty(len(origins))
        logistics.beyond_within(trained.held_out, head.standardised.targets, places, side, chances)
        return TailCorrection.of(chances, origins, head.question.horizon)

    readout = Readout(head.features.scale, unit, tail(1), tail(-1))
    predictor = MixturePredictor(head.features, np.array(networks), readout, head.carry)
    forecasts = Mixtures(readout, head.residuals.restored(trained.held_out), head.rows.present)
    return Learnt(predictor, head.examples, head.rows.table, forecasts)
