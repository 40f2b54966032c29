"""The default method: a linear pool (Stone 1961) of ``mixture`` and the pretrained network.

For the chance of passing any level,

    p = w p_mixture + (1 - w) expit(logit(p_network) + β·x).

``weight.py`` gives the weight ``w``, and the slopes ``β`` on the features ``x`` of other columns
and the calendar. The network is also handed a guide (``regression.py``), made of the columns that
``inputs.py`` chose. Last, the pool's far tails are held between two bounds
(``pretrained/tails.py``), and a rolling mean's known terms are put back (``common/rules.py``).

A question's *reach* is the steps to its window's end: its lead plus its horizon. Unless its comment
derives it, a constant in this package was tuned by hand on the benchmarks of short and long
records and of incidents (``benchmarks/``), where the skill changes slowly with each.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from tailcast._support.progress import progress
from tailcast._support.threads import serial_blas, thread_map
from tailcast._support.types import Array, Mask
from tailcast.core.protocols import Distribution, Traits
from tailcast.core.question import Question
from tailcast.errors import notify
from tailcast.methods.blend import weight
from tailcast.methods.blend.inputs import OtherColumns, choose_columns
from tailcast.methods.blend.weight import MOST_SHIFT, Experience
from tailcast.methods.common.pooling import Pool, Poolable
from tailcast.methods.common.rules import NO_VALUES, KnownTerms, remembered
from tailcast.methods.mixture.examples import Examples
from tailcast.methods.mixture.features import STATE, FeatureState
from tailcast.methods.mixture.method import Learnt, MixturePredictor, learn
from tailcast.methods.pretrained.context import Recall
from tailcast.methods.pretrained.method import Pretrained, PretrainedPredictor
from tailcast.series.grid import Grid

LEAST_WINDOWS = 60  # for anything to be learnt from the record's own outcomes
_LEAST_TRUST = 0.03  # that is worth mixture's fit, unless there are other columns to bring in


class BlendState(NamedTuple):
    network: Recall
    mixture: FeatureState
    regression: Array
    earlier: Array  # the latest values, for a rolling mean


@dataclass(frozen=True)
class BlendPredictor:
    pretrained: PretrainedPredictor
    mixture: MixturePredictor
    experience: Experience
    trust: float  # the pool weight of mixture, in a familiar state
    slopes: Array  # β; empty if there is nothing for it to bring in
    columns: OtherColumns | None = None  # None if the rows go to mixture as they are

    def start(self) -> BlendState:
        recall, earlier = self.pretrained.start()
        regression = self.columns and self.columns.regression
        filters = regression.start() if regression else NO_VALUES
        return BlendState(recall, self.mixture.start(), filters, earlier)

    def advance(
        self, state: BlendState, rows: Grid, wanted: Mask
    ) -> tuple[BlendState, Distribution]:
        recall, mixture_state, filters, earlier = state
        pretrained = self.pretrained
        regression = self.columns and self.columns.regression
        if self.columns:
            rows = self.columns.candidates(rows)
        own_rows = _for_mixture(rows, self.columns, pretrained, earlier)
        mixture_state, features = self.mixture.features.advance(mixture_state, own_rows, wanted)
        pool: Poolable = self.mixture.answer(features)
        novelties = self.experience.novelties(features)
        seen = pretrained.extremes_seen(recall, rows, wanted)
        centres = features.present[None].repeat(2, axis=0)  # the guide's, and the network's
        if regression:
            filters, expected = regression.advance(filters, rows, wanted)
            centres[0] += expected.own + expected.contributions
            beyond = weight.NOVELTY_OF_A_RANGE * np.abs(regression.excess(expected))
            novelties = np.maximum(novelties, beyond)
        terms = pretrained.known_terms(earlier, rows, wanted)

        # The network runs only at the origins where it has some weight.
        doubted = novelties.nonzero()[0] if self.trust == 1 else np.arange(len(novelties))
        if len(doubted):
            asked = np.zeros(len(wanted), bool)
            asked[wanted.nonzero()[0][doubted]] = True
            guide = regression.inputs(expected).at(doubted) if regression else None
            recall, network = pretrained.ask(
                recall, rows, asked, terms and terms.at(doubted), guide
            )
            if len(self.slopes):
                shifts = (features.table[doubted] * self.slopes).sum(axis=1, dtype=float)
                shifts = shifts.clip(-MOST_SHIFT, MOST_SHIFT) + pretrained.offset
                network = replace(network, evidence=shifts)
            centres[1, doubted] = network.centres()
            w = self.trust * weight.familiarity(novelties[doubted])
            pool = Pool(pool, network, doubted, 1 - w)
        else:
            recall = pretrained.skip(recall, rows)
        earlier = remembered(pretrained.question, earlier, rows.target)
        after = BlendState(recall, mixture_state, filters, earlier)
        return after, pretrained.finished(pool, features.present, seen, centres, terms)


@dataclass(frozen=True)
class Blend:
    """``pretrained`` and ``mixture`` pooled, each trusted as far as the record bears it out.

    The network answers on short records, and in states that the record never showed. ``mixture``
    takes over as the record grows. Both use the other columns. It has no options.
    """

    traits: ClassVar = Traits(
        "blend",
        "The default: the most skilful on short and long records, for every level and quantile.",
        covariates=True,
        known_ahead=True,
        needs_examples=False,
        rules=True,
    )

    def fit(
        self, past: Grid, question: Question, seed: int
    ) -> BlendPredictor | PretrainedPredictor:
        return self.fit_horizons(past, [question], seed)[0]

    def fit_horizons(
        self, past: Grid, questions: Sequence[Question], seed: int
    ) -> tuple[BlendPredictor | PretrainedPredictor, ...]:
        with progress("Fitting"), serial_blas:
            alone = {question: Pretrained().fit(past, question, seed) for question in questions}
            examples = (Examples.of(past, question) for question in questions)
            usable = [own for own in examples if _has_windows_enough(past, own)]
            chosen = {}
            worthy = []
            for own, (columns, rows) in zip(usable, choose_columns(past, usable), strict=True):
                if columns or weight.prior_trust(own.windows, own.question.horizon) >= _LEAST_TRUST:
                    chosen[own.question] = columns, rows
                    worthy.append(own)
            grids = [
                _for_mixture(rows, columns, alone[question], NO_VALUES)
                for question, (columns, rows) in chosen.items()
            ]

            def blend(learnt: Learnt) -> BlendPredictor:
                question = learnt.examples.question
                return _pooled(alone[question], learnt, *chosen[question])

            pooled = {
                predictor.pretrained.question: predictor
                for group in learn(grids, worthy, seed)
                for predictor in thread_map(blend, group)
            }
        return tuple(pooled.get(question, alone[question]) for question in questions)


def _has_windows_enough(past: Grid, examples: Examples) -> bool:
    """Return whether anything can be learnt at this horizon. If not, the network answers alone."""
    if examples.windows >= LEAST_WINDOWS and examples.vary:
        return True
    if past.has_columns:
        notify(
            "The pretrained network answers alone, from the target only: learning from any "
            f"other columns takes {LEAST_WINDOWS} covered windows whose outcomes differ."
        )
    return False


def _for_mixture(
    rows: Grid, columns: OtherColumns | None, pretrained: PretrainedPredictor, earlier: Array
) -> Grid:
    """Return the rows with the candidates that were kept, and what any known terms foretell.

    That is the outcome if the series stayed where it is, and if it went back to its median.
    """
    if not columns:
        return rows
    covariates = [rows.covariates[:, columns.kept]]
    question = pretrained.question
    if question.rolling > 1:
        terms = KnownTerms.of(question, earlier, rows.target, np.ones(len(rows), bool))
        median = np.full(len(rows), question.direction * pretrained.profile.centre)
        covariates += [terms.outcomes(rows.target), terms.outcomes(median)]
    return replace(rows, covariates=np.column_stack(covariates))


def _pooled(
    pretrained: PretrainedPredictor, learnt: Learnt, columns: OtherColumns | None, candidates: Grid
) -> BlendPredictor:
    trust, slopes = weight.weigh(candidates, pretrained, columns, learnt)
    gain = float(learnt.predictor.features.gains[STATE[0]])
    experience = Experience.of(learnt.table, gain, learnt.examples.spacing)
    return BlendPredictor(pretrained, learnt.predictor, experience, trust, slopes, columns)
