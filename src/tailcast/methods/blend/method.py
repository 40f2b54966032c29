"""The steps of the default method, in order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from tailcast._support.progress import progress
from tailcast._support.threads import serial_blas, thread_map
from tailcast._support.types import Array, Mask
from tailcast.core.protocols import Distribution, Traits
from tailcast.core.question import Question
from tailcast.errors import notify
from tailcast.methods.blend.evidence import prior_trust, weigh
from tailcast.methods.blend.familiarity import Experience, familiarity
from tailcast.methods.common.pooling import Pool
from tailcast.methods.mixture.examples import Examples
from tailcast.methods.mixture.features import STATE, FeatureState
from tailcast.methods.mixture.method import Learnt, MixturePredictor, learn
from tailcast.methods.pretrained.context import Recall
from tailcast.methods.pretrained.method import Pretrained, PretrainedPredictor
from tailcast.series.grid import Grid

_LEAST_WINDOWS = 60  # for mixture to be fitted
_LEAST_TRUST = 0.03  # that is worth its fit, unless there are other columns for it to bring in
_MOST_SHIFT = 8.0  # of the network's log odds


@dataclass(frozen=True)
class BlendPredictor:
    pretrained: PretrainedPredictor
    mixture: MixturePredictor
    experience: Experience
    trust: float  # the share of mixture, in a familiar state
    slopes: Array  # of the network's log odds, on mixture's features; may be empty

    def start(self) -> tuple[Recall, FeatureState]:
        return self.pretrained.start(), self.mixture.start()

    def advance(
        self, state: tuple[Recall, FeatureState], rows: Grid, wanted: Mask
    ) -> tuple[tuple[Recall, FeatureState], Distribution]:
        memory, filters = state
        filters, features = self.mixture.features.advance(filters, rows, wanted)
        mixture = self.mixture.answer(features)
        novelties = self.experience.novelties(features)
        doubted = novelties.nonzero()[0] if self.trust == 1 else np.arange(len(novelties))
        if not len(doubted):
            return (self.pretrained.skip(memory, rows), filters), mixture
        if len(doubted) < len(novelties):
            wanted = wanted.copy()
            wanted[wanted] = novelties > 0
        memory, network = self.pretrained.advance(memory, rows, wanted)
        if len(self.slopes):
            shifts = (features.table[doubted] * self.slopes).sum(axis=1, dtype=float)
            network = replace(network, evidence=shifts.clip(-_MOST_SHIFT, _MOST_SHIFT))
        shares = 1 - self.trust * familiarity(novelties[doubted])
        return (memory, filters), Pool(mixture, network, doubted, shares)


@dataclass(frozen=True)
class Blend:
    """``pretrained`` and ``mixture`` pooled, each trusted as far as the record bears it out.

    The network answers on short records, and in states that the record never showed. ``mixture``
    takes over as the record grows, and brings in the other columns. It has no options.
    """

    traits: ClassVar = Traits(
        "blend",
        "The default: the most skilful on short and long records, for every level and quantile.",
        covariates=True,
        known_ahead=True,
        needs_examples=False,
    )

    def fit(
        self, past: Grid, question: Question, seed: int
    ) -> BlendPredictor | PretrainedPredictor:
        return self.fit_horizons(past, [question], seed)[0]

    def fit_horizons(
        self, past: Grid, questions: Sequence[Question], seed: int
    ) -> tuple[BlendPredictor | PretrainedPredictor, ...]:
        with progress("Fitting"), serial_blas:
            alone = {each: Pretrained().fit(past, each, seed) for each in questions}
            examples = (Examples.of(past, each) for each in questions)
            worthy = [each for each in examples if _is_worth_learning(past, each)]

            def blend(learnt: Learnt) -> BlendPredictor:
                return _blended(past, alone[learnt.examples.question], learnt)

            pooled = {
                each.pretrained.question: each
                for group in learn(past, worthy, seed)
                for each in thread_map(blend, group)
            }
        return tuple(pooled.get(each, alone[each]) for each in questions)


def _is_worth_learning(past: Grid, examples: Examples) -> bool:
    """Return whether ``mixture`` is fitted at this horizon. If not, the network answers alone."""
    if examples.windows < _LEAST_WINDOWS or not examples.vary:
        if past.has_columns:
            notify(
                "The pretrained network answers alone, from the target only: learning from any "
                f"other columns takes {_LEAST_WINDOWS} covered windows whose outcomes differ."
            )
        return False
    trust = prior_trust(examples.windows, examples.question.horizon)
    return past.has_columns or trust >= _LEAST_TRUST


def _blended(past: Grid, pretrained: PretrainedPredictor, learnt: Learnt) -> BlendPredictor:
    trust, slopes = weigh(past, pretrained, learnt)
    gain = float(learnt.predictor.features.gains[STATE[0]])
    experience = Experience.of(learnt.table, gain, learnt.examples.spacing)
    return BlendPredictor(pretrained, learnt.predictor, experience, trust, slopes)
