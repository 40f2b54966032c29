"""Several horizons from one fit: their names, and how a method is fitted and run for them all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import pandas as pd
from pandas.api.types import is_list_like

from tailcast._support.threads import cores, thread_map
from tailcast._support.types import Mask
from tailcast.core.distributions.ladder import Ladder
from tailcast.core.guidance.learning import Pair
from tailcast.core.protocols import (
    Distribution,
    FitsHorizons,
    Method,
    Predictor,
    State,
)
from tailcast.core.question import Question
from tailcast.errors import TailcastError
from tailcast.series.axis.axis import Axis
from tailcast.series.grid import Grid

MOST_HORIZONS = 100
_THREADED_ROWS = 2_000

# What a method learnt: of one horizon; of each of several; or, with ``forecasts``, a pair for each.
Learnt: TypeAlias = Predictor | tuple[Predictor, ...] | tuple[Pair, ...]


@dataclass(frozen=True)
class Horizon:
    """One of several horizons. ``seen`` is the least and greatest of its outcomes in training."""

    steps: int
    name: str  # as it was given
    seen: tuple[float, float] = (0.0, 0.0)

    @property
    def label(self) -> int | str:
        """Its column in a table: a count as a number, and a duration as it was typed."""
        return self.steps if self.name == str(self.steps) else self.name

    def of(self, question: Question) -> Question:
        """Return the same question over this horizon."""
        return replace(question, horizon=self.steps)


def spans_in(given: Any) -> list[Any] | None:
    """Return the items of a list, or of text such as "1h,3h"; None for one horizon."""
    if isinstance(given, str) and "," in given:
        if re.search(r",0\d", given):
            raise TailcastError(
                f'horizon is "{given}". A comma separates horizons, so write a count without one.'
            )
        return [part.strip() for part in given.split(",")]
    return list(given) if is_list_like(given) else None


def horizons_in(given: Any, axis: Axis) -> tuple[Horizon, ...]:
    """Return the horizons in ``horizon=``, shortest first; none unless it is a list."""
    spans = spans_in(given)
    if spans is None:
        return ()
    if not 0 < len(spans) <= MOST_HORIZONS:
        raise TailcastError(f"horizon lists {len(spans):,} horizons; give 1 to {MOST_HORIZONS}.")
    by_steps: dict[int, Horizon] = {}
    for span in spans:
        steps = axis.steps(span)
        if steps in by_steps:
            raise TailcastError(
                f"The horizons {by_steps[steps].name} and {span} are both {axis.describe(steps)}. "
                "Give each once."
            )
        by_steps[steps] = Horizon(steps, str(span))
    return tuple(by_steps[steps] for steps in sorted(by_steps))


def place_of(span: object, horizons: Sequence[Horizon], question: Question, axis: Axis) -> int:
    """Return which of the horizons a count or a duration is. Without any, it is the question's."""
    known = [each.steps for each in horizons] or [question.horizon]
    if (steps := axis.steps(span)) not in known:
        names = ", ".join(each.name for each in horizons) or axis.describe(question.horizon)
        raise TailcastError(
            f"There is no horizon of {axis.describe(steps)} here, only {names}. Choose among "
            "those, or fit with it in horizon=[...]."
        )
    return known.index(steps)


def labels_of(horizons: Sequence[Horizon]) -> pd.Index:
    """Return the columns of a table by horizon."""
    return pd.Index([each.label for each in horizons], name="horizon")


def also_within(horizons: Sequence[Horizon]) -> str:
    """Return what follows the longest horizon's question, such as " (horizons 1h, 3h)"."""
    return f" (horizons {', '.join(each.name for each in horizons)})" if horizons else ""


def refuse_several(horizons: Sequence[Horizon], asked: str) -> None:
    """Refuse what is ``asked`` of several horizons, but has a meaning only for one."""
    if horizons:
        raise TailcastError(
            f"{asked} takes one horizon, but there is a list: "
            f"{', '.join(each.name for each in horizons)}. Choose one first, as in "
            f".at({horizons[-1].label!r})."
        )


def fit_horizons(
    method: Method, past: Grid, question: Question, horizons: Sequence[Horizon], seed: int
) -> Learnt:
    """Fit a method to the plain question, or to that of each of the horizons."""
    if not horizons:
        return method.fit(past, question.plain, seed)
    questions = [each.of(question).plain for each in horizons]
    if isinstance(method, FitsHorizons):
        return method.fit_horizons(past, questions, seed)
    return tuple(
        thread_map(lambda each: method.fit(past.reaching(each.reach), each, seed), questions)
    )


@dataclass(frozen=True)
class LadderPredictor:
    """Runs what was learnt of several horizons. It answers for all, or for the one ``chosen``."""

    learnt: tuple[Predictor, ...]
    questions: tuple[Question, ...]
    chosen: int | None

    def start(self) -> State:
        return [each.start() for each in self.learnt]

    def advance(self, state: State, rows: Grid, wanted: Mask) -> tuple[State, Distribution]:
        def advance_one(k: int) -> tuple[State, Distribution]:
            return self.learnt[k].advance(state[k], rows.reaching(self.questions[k].reach), wanted)

        # With fewer horizons than cores, a method's own threads do better.
        threaded = len(rows) >= _THREADED_ROWS and len(self.learnt) >= cores()
        advanced = (thread_map if threaded else map)(advance_one, range(len(self.learnt)))
        after, distributions = zip(*advanced, strict=True)
        ladder = Ladder(distributions, self.questions, int(wanted.sum()))
        return after, ladder if self.chosen is None else ladder.at(self.chosen)
