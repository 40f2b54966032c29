"""The method ``pretrained``: profile the record, follow the rows, and ask the network."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from tailcast._support.threads import spans, thread_map
from tailcast._support.types import Array, Mask
from tailcast.core.protocols import Distribution, Traits
from tailcast.core.question import Question
from tailcast.methods.common.bounds import bounds_of
from tailcast.methods.common.pooling import Invertible, doubts_of_bounds
from tailcast.methods.common.rules import NO_VALUES, KnownTerms, RollingOutcome, remembered
from tailcast.methods.common.ties import Ties
from tailcast.methods.pretrained import context, features, network
from tailcast.methods.pretrained.context import Context, Recall
from tailcast.methods.pretrained.distribution import Departures
from tailcast.methods.pretrained.features import GuideInputs
from tailcast.methods.pretrained.network import COMPONENTS, Weights
from tailcast.methods.pretrained.profile import Profile, profile_of
from tailcast.methods.pretrained.tails import Hedged, Tails
from tailcast.methods.pretrained.window import Window
from tailcast.series.grid import Grid

_THREADED_ROWS = 200
_MOST_ROWS = 4_096  # at a time, so that their features stay in the cache
_CLIFF_MARGIN = 15  # spacings of the last values: a flat density goes farther once in e^15

# Real series peak less often than the simulated ones: in the replay benchmark, the network's
# chances over 5% came true about three quarters as often as it said. This takes back part of that.
_PEAK_OFFSET = -0.17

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
    tails: Tails | None = None  # None if the record never varied
    offset: float = 0.0  # to the network's log odds of passing any level

    def start(self) -> tuple[Recall, Array]:
        return context.start(self.profile), NO_VALUES

    def advance(
        self, state: tuple[Recall, Array], rows: Grid, wanted: Mask
    ) -> tuple[tuple[Recall, Array], Distribution]:
        recall, earlier = state
        terms = self.known_terms(earlier, rows, wanted)
        seen = self.extremes_seen(recall, rows, wanted)
        recall, departures = self.ask(recall, rows, wanted, terms)
        after = recall, remembered(self.question, earlier, rows.target)
        expected = departures.centres()[None]
        return after, self.finished(departures, departures.present, seen, expected, terms)

    def extremes_seen(self, recall: Recall, rows: Grid, wanted: Mask) -> Array:
        """Return rows of the lowest and the highest value given so far, at each wanted origin."""
        series, profile = self.question.direction * rows.target, self.profile
        low, high = (
            profile.centre + profile.span * recall.filters[[context.LOWEST, context.HIGHEST]]
        )
        lows, highs = np.fmin.accumulate(series)[wanted], np.fmax.accumulate(series)[wanted]
        return np.array([np.fmin(lows, low), np.fmax(highs, high)])

    def known_terms(self, earlier: Array, rows: Grid, wanted: Mask) -> KnownTerms | None:
        """Return those of the rolling means, if the question has any."""
        if self.question.rolling == 1:
            return None
        return KnownTerms.of(self.question, earlier, rows.target, wanted)

    def ask(
        self,
        recall: Recall,
        rows: Grid,
        wanted: Mask,
        terms: KnownTerms | None,
        guide: GuideInputs | None = None,
    ) -> tuple[Recall, Departures]:
        """Return the network's own answer. ``terms`` and ``guide`` are of the wanted rows."""
        series = self.question.direction * rows.target
        recall, known = context.follow(self.profile, self.rates, recall, series, wanted)
        present = series[wanted]
        if len(present) < _THREADED_ROWS:
            mixtures, units = self._predict(known, terms, guide)
        else:

            def predict(piece: slice) -> tuple[Array, Array]:
                own_terms = terms and terms.at(np.arange(len(present))[piece])
                return self._predict(known.at(piece), own_terms, guide and guide.at(piece))

            pieces = spans(len(present), least=_THREADED_ROWS // 2, most=_MOST_ROWS)
            mixtures, units = map(np.hstack, zip(*thread_map(predict, pieces), strict=True))
        if not self.profile.varies:
            self._expect_no_move(mixtures, known.filters)
        doubts = None
        if np.count_nonzero(breach := known.filters[:, context.BREACH]):
            doubts = doubts_of_bounds(np.where(breach, breach - 1, np.inf), self.question.reach)
        units *= self.profile.span
        offsets = np.full(len(present), self.offset) if self.offset else None
        departures = Departures(self.question, self.ties, mixtures, present, units, doubts, offsets)
        return recall, departures

    def skip(self, recall: Recall, rows: Grid) -> Recall:
        """Take in rows at which no answer is wanted."""
        series = self.question.direction * rows.target
        unwanted = np.zeros(len(series), bool)
        return context.follow(self.profile, self.rates, recall, series, unwanted)[0]

    def finished(
        self,
        own: Invertible,
        present: Array,
        seen: Array,
        expected: Array,
        terms: KnownTerms | None,
    ) -> Distribution:
        """Return the outcome's distribution: with hedged tails, and with any known terms.

        No tail is drawn in short of the ``extremes_seen``, or of the rows of ``expected`` values.
        """
        if self.tails:
            seen = self.tails.widened(seen)
            expected = expected.clip(self.ties.floor, self.ties.ceiling)
            in_sight = self.tails.widened(np.concatenate([seen, expected]))
            own = Hedged(own, self.question, self.ties, self.tails, present, seen, in_sight)
        return RollingOutcome(own, terms) if terms else own

    def _predict(
        self, known: Context, terms: KnownTerms | None, guide: GuideInputs | None
    ) -> tuple[Array, Array]:
        table, units = features.table_of(self.profile, known, terms, guide)
        return network.mixtures_of(self.weights, table), units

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
        rules=True,
    )

    def fit(self, past: Grid, question: Question, seed: int) -> PretrainedPredictor:
        series = question.direction * past.target
        profile, ties = profile_of(series, Window.of(question), past.step_days)
        tails, offset = None, 0.0
        if profile.varies:
            profile, ties = _with_cliffs(profile, ties, series)
            tails = Tails.of(series, ties, question.reach)
            if question.is_extreme:  # one step has no peak; a spell of the whole window is a trough
                spells = question.horizon - question.lasting + 1
                offset = _PEAK_OFFSET * (1 / question.lasting - 1 / spells)
        return PretrainedPredictor(
            question=question,
            profile=profile,
            ties=ties,
            rates=context.rates_of(question.reach),
            weights=network.shipped_weights(),
            rows=int(np.count_nonzero(~np.isnan(series))),
            tails=tails,
            offset=offset,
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
