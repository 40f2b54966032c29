"""A user's arguments, checked and turned into a record, a question and a method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.core.labels import outcomes
from tailcast.core.level import Level
from tailcast.core.outcomes import LEAST_COVERAGE, OUTCOMES
from tailcast.core.protocols import Method, traits_of
from tailcast.core.question import Question
from tailcast.errors import TailcastError
from tailcast.methods import registry
from tailcast.model.fitted import Model
from tailcast.series.record import Record, prepare

LEAST_WINDOWS = 30  # of training origins with a known outcome


@dataclass(frozen=True)
class Task:
    """Everything that a fit needs. A backtest fits one task on several stretches."""

    record: Record
    question: Question
    method: Method
    seed: int

    def __post_init__(self) -> None:
        traits, schema = traits_of(self.method), self.record.schema
        for option in ("covariates", "known_ahead"):
            if (named := getattr(schema, option)) and not getattr(traits, option):
                raise TailcastError(
                    f"{traits.name} takes no {option}, but was given {', '.join(map(str, named))}. "
                    'Leave them out, or use method="mixture".'
                )
        if traits.one_level and not self.question.level:
            raise TailcastError(
                f"{traits.name} learns one level: give it as above= or below=. "
                'Or use method="mixture", which answers every level.'
            )

    def fit(self, rows: int | None = None) -> Model:
        """Fit on the first ``rows`` rows of the grid, by default all of them."""
        past = self.record.grid.reaching(self.question.reach)[:rows]
        seen = self._range_of(outcomes(past.target, self.question), len(past))
        predictor = self.method.fit(past, self.question, self.seed)
        return Model(self.record.schema, self.question, traits_of(self.method), predictor, seen)

    def _range_of(self, labels: Array, rows: int) -> tuple[float, float]:
        known = int(np.count_nonzero(~np.isnan(labels)))
        schema = self.record.schema
        if known < LEAST_WINDOWS:
            raise TailcastError(
                f"{schema.target} is too short to learn from: its {counted(rows, 'step')} hold "
                f"{counted(known, 'window')} of {schema.axis.describe(self.question.horizon)} "
                f"with {LEAST_COVERAGE:.0%} observed, and {LEAST_WINDOWS} are needed. "
                "Give more data, a shorter horizon, or a coarser step= if there are many gaps."
            )
        least, greatest = float(np.nanmin(labels)), float(np.nanmax(labels))
        if least == greatest:
            raise TailcastError(
                f"In training, {self.question.describe(schema)} is constant, always {least:g}, so "
                "there is nothing to learn. Check the column, or give data in which it varies."
            )
        return least, greatest


def pose(
    data: Any,
    *,
    horizon: int | str,
    target: str | None = None,
    outcome: str = "max",
    relative: bool = False,
    lead: int | str = 0,
    step: int | float | str | None = None,
    covariates: Sequence[str] | str | None = None,
    known_ahead: Sequence[str] | str | None = None,
    method: str | Method = registry.DEFAULT,
    above: float | None = None,
    below: float | None = None,
    time: str | None = None,
    tz: str | None = None,
    missing: Any = None,
    seed: int = 0,
) -> Task:
    """Return the task that the arguments of ``tc.fit`` describe."""
    checks.one_of("outcome", outcome, OUTCOMES)
    chosen = registry.resolve(method)
    level = None if above is None and below is None else Level.of(above, below)
    record = prepare(
        data,
        target=target,
        covariates=covariates,
        known_ahead=known_ahead,
        step=step,
        binning=OUTCOMES[outcome].binning,
        time=time,
        tz=tz,
        missing=missing,
    )
    steps = record.schema.axis.steps
    question = Question(steps(horizon), steps(lead, "lead"), outcome, bool(relative), level)
    return Task(record, question, chosen, checks.count("seed", seed, least=0))
