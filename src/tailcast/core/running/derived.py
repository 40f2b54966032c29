"""Rules, kept out of the methods: each is handed a derived series and a plain question."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.core.distributions.ladder import Ladder
from tailcast.core.labels import followed
from tailcast.core.level import Level
from tailcast.core.protocols import Distribution, Method, Predictor, State, traits_of
from tailcast.core.question import Question
from tailcast.core.running.horizons import Learnt
from tailcast.errors import TailcastError, collect_notices
from tailcast.series.grid import Grid

_NO_VALUES = np.empty(0)


@dataclass(frozen=True)
class Derivation:
    """From a record's rows to those that a method sees.

    Its target is the series that the question follows. If it ``takes_covariates``, the series
    that this came from is one more of them.
    """

    question: Question
    takes_covariates: bool

    def grid(self, rows: Grid, series: Array, earlier: Array = _NO_VALUES) -> Grid:
        """Return the rows for one ``series``, whose values before them were ``earlier``."""
        target = followed(np.append(earlier, series), self.question)[len(earlier) :]
        if not self.takes_covariates:
            return replace(rows, target=target, covariates=rows.covariates[:, :0])
        source = [series] if self.question.memory else []
        return replace(rows, target=target, covariates=np.column_stack([*source, rows.covariates]))

    def fit_each_limit(
        self, fit: Callable[[Grid], Learnt], past: Grid, limits: int
    ) -> tuple[Learnt | None, ...]:
        """Fit to each limit's own approach; None where the method finds nothing to learn from."""

        def attempt(approach: Array) -> Learnt | None:
            try:
                with collect_notices(silent=True):
                    return fit(self.grid(past, approach))
            except TailcastError:
                return None

        return tuple(map(attempt, past.covariates.T[:limits])) if limits > 1 else ()


class Joint(NamedTuple):
    """The outcome's distribution, and the same for each of several limits alone."""

    whole: Distribution
    each: tuple[Distribution | None, ...] = ()

    @classmethod
    def of(cls, distribution: Distribution) -> "Joint":
        return distribution if isinstance(distribution, Joint) else cls(distribution)

    def at(self, place: int) -> "Joint":
        """Return that of one of several horizons."""
        each = tuple(one and cast(Ladder, one).at(place) for one in self.each)
        return Joint(cast(Ladder, self.whole).at(place), each)

    def above(self, levels: Array) -> Array:
        return self.whole.above(levels)

    def below(self, levels: Array) -> Array:
        return self.whole.below(levels)

    def breaches(self, level: Level, origins: int) -> Array:
        """Return each limit's chance of being past the level, shape (origins, limits).

        They come from separate fits, so all are scaled down if one exceeds the chance of any.
        """
        levels = np.full(origins, level.value)

        def past(distribution: Distribution | None) -> Array:
            if distribution is None:
                return np.full(origins, np.nan)
            return distribution.above(levels) if level.sign > 0 else 1 - distribution.below(levels)

        of_any = past(self.whole)[:, None]
        if not self.each:
            return of_any
        chances = np.column_stack([past(each) for each in self.each])
        highest = np.fmax.reduce(chances, axis=1, keepdims=True)
        scale = np.divide(of_any, highest, out=np.ones_like(of_any), where=highest > of_any)
        return chances * scale


@dataclass(frozen=True)
class DerivedPredictor:
    """Runs ``predictors``: the target's, and then those of the limits, which lead the covariates.

    For each, the state holds the values that the next mean or run needs, and the predictor's own.
    """

    derivation: Derivation
    predictors: tuple[Predictor | None, ...]

    def start(self) -> State:
        return [(_NO_VALUES, each.start() if each else None) for each in self.predictors]

    def advance(self, state: State, rows: Grid, wanted: Mask) -> tuple[State, Joint]:
        memory = self.derivation.question.memory
        sources = [rows.target, *rows.covariates.T]
        after: list[State] = []
        answers: list[Distribution | None] = []
        for predictor, series, (earlier, own) in zip(self.predictors, sources, state, strict=False):
            grid = self.derivation.grid(rows, series, earlier)
            advanced, answer = predictor.advance(own, grid, wanted) if predictor else (None, None)
            latest = np.append(earlier, series)[-memory:].copy() if memory else earlier
            after.append((latest, advanced))
            answers.append(answer)
        whole, *each = answers
        assert whole is not None
        return after, Joint(whole, tuple(each))


def derivation_for(question: Question, method: Method, limits: int) -> Derivation | None:
    """Return what stands between the record and the method; None if nothing needs to."""
    if not (question.memory or limits):
        return None
    return Derivation(question, traits_of(method).covariates)


def likeliest(chances: Array, names: list[str]) -> str | None:
    """Return the name of the limit with the highest of one origin's chances."""
    return None if np.isnan(chances).all() else names[int(np.nanargmax(chances))]
