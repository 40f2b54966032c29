"""The method ``pretrained``: profile the record, follow the rows, and ask the network."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from tailcast._support.threads import spans, thread_map
from tailcast._support.types import Array, Mask
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.methods.common.bounds import bounds_of
from tailcast.methods.common.pooling import doubts_of_bounds
from tailcast.methods.common.ties import Ties
from tailcast.methods.pretrained import context, features, network
from tailcast.methods.pretrained.context import Context, Recall
from tailcast.methods.pretrained.distribution import Departures
from tailcast.methods.pretrained.network import COMPONENTS, Weights
from tailcast.methods.pretrained.profile import Profile, profile_of
from tailcast.methods.pretrained.window import Window
from tailcast.series.grid import Grid

_THREADED_ROWS = 200
_MOST_ROWS = 4_096  # at a time, so that their features stay in the cache
_CLIFF_MARGIN = 15  # spacings of the last values: a flat density goes farther once in e^15

# The first move of a constant series, in asinh units: within a few powers of ten of its own size.
_FIRST_MOVE, _FIRST_MOVE_SCALE = 23.0, 2.5


@dataclass(frozen=True)
class PretrainedPredictor:
    question: Question
    profile: Profile
    ties: Ties
    rates: Array
    weights: Weights  # a copy is saved with each model, so that new ones change no old answer
    rows: int  # observed in training

    def start(self) -> Recall:
        return context.start(self.profile)

    def advance(self, state: Recall, rows: Grid, wanted: Mask) -> tuple[Recall, Departures]:
        series = self.question.direction * rows.target
        state, known = context.follow(self.profile, self.rates, state, series, wanted)
        return state, self._answer(known, series[wanted])

    def skip(self, state: Recall, rows: Grid) -> Recall:
        """Take in rows at which no answer is wanted."""
        series = self.question.direction * rows.target
        unwanted = np.zeros(len(series), bool)
        state, _ = context.follow(self.profile, self.rates, state, series, unwanted)
        return state

    def _answer(self, known: Context, present: Array) -> Departures:
        if len(present) < _THREADED_ROWS:
            mixtures, units = self._predict(known, slice(None))
        else:
            pieces = spans(len(present), least=_THREADED_ROWS // 2, most=_MOST_ROWS)
            answers = thread_map(lambda piece: self._predict(known, piece), pieces)
            mixtures, units = map(np.hstack, zip(*answers, strict=True))
        if not self.profile.varies:
            self._expect_no_move(mixtures, known.filters)
        doubts = None
        if np.count_nonzero(breach := known.filters[:, context.BREACH]):
            doubts = doubts_of_bounds(np.where(breach, breach - 1, np.inf), self.question.reach)
        units *= self.profile.span
        return Departures(self.question, self.ties, mixtures, present, units, doubts)

    def _predict(self, known: Context, piece: slice) -> tuple[Array, Array]:
        places = known.places[piece]
        table = np.empty((len(places), features.WIDTH), np.float32)
        mixtures = np.empty((3 * COMPONENTS, len(places)), np.float32)
        units = np.empty(len(places))
        if len(places):
            features.describe(self.profile, known.filters[piece], known.line, places, table, units)
            network.predict(self.weights, table, mixtures)
        return mixtures, units

    def _expect_no_move(self, mixtures: Array, filters: Array) -> None:
        """Answer where the series has never moved, and so shows the network nothing.

        A state that has lasted ``n`` rows ends within ``reach`` more with the chance
        ``reach / (n + reach)`` (Gott 1993). It may then go either way, by any amount.
        """
        still = np.flatnonzero(filters[:, context.SCALE] == 0)
        lasted = np.maximum(filters[still, context.ROWS], self.rows)
        moves = self.question.reach / (lasted + self.question.reach)
        weights, locations, scales = np.zeros((3, COMPONENTS, len(still)))
        weights[:3] = 1 - moves, moves / 2, moves / 2
        locations[1:3] = [[_FIRST_MOVE], [-_FIRST_MOVE]]
        scales[:] = features.FINEST / 50
        scales[1:3] = _FIRST_MOVE_SCALE
        mixtures[:, still] = np.vstack([weights, locations, scales])


@dataclass(frozen=True)
class Pretrained:
    """A small network, shipped in the package, that has learnt from simulated series.

    It needs no training: a fit only measures the record. It has no options.
    """

    traits: ClassVar = Traits(
        "pretrained",
        "The fastest to fit, and right on short records and in incidents. It takes no covariates.",
        needs_examples=False,
    )

    def fit(self, past: Grid, question: Question, seed: int) -> PretrainedPredictor:
        series = question.direction * past.target
        profile, ties = profile_of(series, Window.of(question), past.step_days)
        if profile.varies:
            profile, ties = _with_cliffs(profile, ties, series)
        return PretrainedPredictor(
            question=question,
            profile=profile,
            ties=ties,
            rates=context.rates_of(question.reach),
            weights=network.shipped_weights(),
            rows=int(np.count_nonzero(~np.isnan(series))),
        )


def _with_cliffs(profile: Profile, ties: Ties, series: Array) -> tuple[Profile, Ties]:
    """Make a floor or ceiling of a bound at which values stop short, such as 360 degrees."""
    limits = {1: ties.ceiling, -1: ties.floor}
    for bound in bounds_of(series):
        if np.isinf(limits[bound.side]):
            limits[bound.side] = bound.side * float(bound.limit + _CLIFF_MARGIN * bound.spacing)
    floor, ceiling = ((limits[side] - profile.centre) / profile.span for side in (-1, 1))
    ties = replace(ties, floor=limits[-1], ceiling=limits[1])
    return profile._replace(floor=floor, ceiling=ceiling), ties
