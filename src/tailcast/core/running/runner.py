"""The one way that a method is fitted and run: a predictor for each series and horizon.

The series are the target and then, if it has several ``limits``, the approach to each.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tailcast._support.threads import cores, thread_map
from tailcast._support.types import Array, Mask
from tailcast.core.distributions.monotone import ByHorizon
from tailcast.core.guidance.learning import GuidedPredictor, Pair, fit_pairs
from tailcast.core.guidance.summaries import Guide
from tailcast.core.level import Level
from tailcast.core.protocols import (
    Distribution,
    FitsHorizons,
    Method,
    Predictor,
    State,
    as_asked_of,
)
from tailcast.core.question import Question
from tailcast.core.running.derived import NO_VALUES, Derivation
from tailcast.core.running.horizons import Horizons
from tailcast.errors import Refit, TailcastError, collect_notices
from tailcast.series.grid import Grid
from tailcast.series.record import Schema
from tailcast.series.runs.archive import Runs

_THREADED_ROWS = 2_000

# By series, then by horizon. A limit from which the method could learn nothing has none.
Predictors: TypeAlias = tuple[tuple[Pair, ...], ...]


def fit_predictors(
    method: Method,
    past: Grid,
    questions: Sequence[Question],
    seed: int,
    *,
    derivation: Derivation | None,
    guide: Guide | None,
    limits: int,
) -> Predictors:
    """Fit a method to each series, for each of the questions, which differ only in horizon."""
    asked = [as_asked_of(method, question) for question in questions]

    def fit_series(series: int) -> tuple[Pair, ...]:
        rows = derivation.advance(NO_VALUES, past, series)[1] if derivation else past
        if guide:
            return fit_pairs(rows, method, guide, seed)
        fitted: Sequence[Predictor]
        if len(asked) > 1 and isinstance(method, FitsHorizons):
            fitted = method.fit_horizons(rows, asked, seed)
        else:
            fitted = thread_map(lambda q: method.fit(rows.reaching(q.reach), q, seed), asked)
        return tuple((predictor, None) for predictor in fitted)

    def fit_limit(series: int) -> tuple[Pair, ...]:
        try:
            with collect_notices(silent=True):
                return fit_series(series)
        except TailcastError:
            return ()

    own_series = range(1, 1 + limits) if limits > 1 else ()
    return fit_series(0), *map(fit_limit, own_series)


class Marginals(NamedTuple):
    """The outcome's distribution, and that of each of several limits alone."""

    whole: ByHorizon
    limits: Sequence[ByHorizon | None]

    def showing(self, shown: slice) -> "Marginals":
        """Return those of some of the horizons."""
        limits = [limit and replace(limit, shown=shown) for limit in self.limits]
        return Marginals(replace(self.whole, shown=shown), limits)

    def breaches(self, level: Level) -> Array:
        """Return each limit's chance of being past the level by the longest horizon shown.

        The shape is (origins, limits). They come from separate fits, so all are scaled down if
        one exceeds the chance of any.
        """
        levels = np.full(self.whole.origins, level.value)

        def past(distribution: ByHorizon | None) -> Array:
            if distribution is None:
                return np.full(len(levels), np.nan)
            if level.sign > 0:
                return distribution.above(levels)[:, -1]
            return 1 - distribution.below(levels)[:, -1]

        of_any = past(self.whole)[:, None]
        if not self.limits:
            return of_any
        chances = np.column_stack([past(limit) for limit in self.limits])
        highest = np.fmax.reduce(chances, axis=1, keepdims=True)
        scale = np.divide(of_any, highest, out=np.ones_like(of_any), where=highest > of_any)
        return chances * scale


@dataclass(frozen=True, eq=False)
class Runner:
    """Runs a model's predictors over a record's own rows, as a ``Predictor`` does.

    It runs all the ``questions``, shortest first, and answers for the ``horizons`` among them. Its
    state holds, for each series, the values that the derivation kept and each predictor's state.
    """

    schema: Schema
    questions: Sequence[Question]
    horizons: Horizons
    predictors: Predictors
    derivation: Derivation | None

    @cached_property
    def question(self) -> Question:
        """That of the longest horizon that it answers for."""
        return self.questions[self._shown][-1]

    @cached_property
    def reach(self) -> int:
        """The steps after an origin that it reads of the columns known ahead."""
        return self.questions[-1].reach

    def guide(self, forecasts: Any) -> Guide:
        """Return a user's runs, as this model reads them. None stands for no runs."""
        provider, axis = self.schema.forecasts, self.schema.axis
        if provider is None:
            raise TailcastError(
                "This model was fitted without forecasts, so it cannot use any.",
                Refit("Fit it again with {forecasts}, on an archive of past runs.", forecasts=...),
            )
        if forecasts is None:
            return Guide(provider, Runs.empty(provider.columns), axis, self.questions)
        archive = Runs.of(forecasts, axis.calendar, provider.columns).differenced(provider.totals)
        return Guide(provider, archive, axis, self.questions)

    def start(self) -> State:
        return [(NO_VALUES, [own.start() for own in series]) for series in self._running]

    def advance(self, state: State, rows: Grid, wanted: Mask) -> tuple[State, Marginals]:
        """``rows.ahead`` runs on past the last row by the ``reach``."""
        after: list[State] = []
        answers: list[Any] = []
        for series, (earlier, states) in enumerate(state):
            grid, answer = rows, None
            if states:
                if self.derivation:
                    earlier, grid = self.derivation.advance(earlier, rows, series)
                states, own = self._advance_horizons(self._running[series], states, grid, wanted)
                answer = ByHorizon(own, self._plain, wanted, self._shown, self._growth)
            after.append((earlier, states))
            answers.append(answer)
        return after, Marginals(answers[0], answers[1:])

    def alone(self, place: int, state: State, rows: Grid, wanted: Mask) -> ByHorizon:
        """Return the outcome's distribution at one horizon, which no other runs to correct."""
        earlier, states = state[0]
        if self.derivation:
            _, rows = self.derivation.advance(earlier, rows, 0)
        question, predictor = self._plain[place], self._running[0][place]
        _, own = predictor.advance(states[place], rows.reaching(question.reach), wanted)
        return ByHorizon([own], [question], wanted, slice(0, 1), growth=0)

    def _advance_horizons(
        self, predictors: list[Predictor], states: Sequence[State], rows: Grid, wanted: Mask
    ) -> tuple[Sequence[State], Sequence[Distribution]]:
        if len(predictors) == 1:  # the same, but a tenth quicker for a stream
            state, own = predictors[0].advance(states[0], rows, wanted)
            return [state], [own]

        def advance(k: int) -> tuple[State, Distribution]:
            return predictors[k].advance(states[k], rows.reaching(self._plain[k].reach), wanted)

        # With fewer horizons than cores, a method's own threads do better.
        threaded = len(rows) >= _THREADED_ROWS and len(predictors) >= cores()
        advanced = (thread_map if threaded else map)(advance, range(len(predictors)))
        after, distributions = zip(*advanced, strict=True)
        return after, distributions

    @cached_property
    def _growth(self) -> int:
        return self.question.tail if self.question.is_extreme and len(self.questions) > 1 else 0

    @cached_property
    def _running(self) -> list[list[Predictor]]:
        def running(place: int, pair: Pair) -> Predictor:
            plain, guided = pair
            if guided is None or self.schema.forecasts is None:
                return plain
            return GuidedPredictor(plain, guided, self.schema.forecasts, place)

        return [[running(*placed) for placed in enumerate(pairs)] for pairs in self.predictors]

    @cached_property
    def _plain(self) -> list[Question]:
        return [question.plain for question in self.questions]

    @cached_property
    def _shown(self) -> slice:
        first = [question.horizon for question in self.questions].index(self.horizons[0].steps)
        return slice(first, first + len(self.horizons))
