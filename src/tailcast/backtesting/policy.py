"""An alarm's policy: its threshold, never from the cases that score it, and its budget's span."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tailcast._support import checks
from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.backtesting.trial import Trial
from tailcast.errors import Remedy, TailcastError
from tailcast.scores.cases import LEAST_EPISODES, Cases
from tailcast.scores.pairs import one_probability
from tailcast.scores.value import cheapest, cost_ratio_of, within_budget
from tailcast.series.axis.axis import Axis
from tailcast.series.grid import DAYS_PER_YEAR
from tailcast.series.times.durations import DAY

_DAYS = {
    "year": DAYS_PER_YEAR,
    "month": DAYS_PER_YEAR / 12,
    "week": 7,
    "day": 1,
    "hour": 1 / 24,
    "minute": 1 / 1440,
}
_STEPS = 1000  # the span of a record whose index is not times
LEARN = "learn"


@dataclass(frozen=True)
class Policy:
    """The arguments of ``Backtest.alarm``, checked."""

    cost: float | None
    loss: float | None
    threshold: float | str | None
    budget: float | None  # of false alarms per step
    per: str | int | None
    hold: int

    @classmethod
    def of(
        cls,
        axis: Axis,
        *,
        cost: float | None,
        loss: float | None,
        threshold: Any,
        budget: float | None,
        per: str | int | None,
        hold: int | str,
    ) -> Self:
        if budget is not None and threshold is not None:
            raise TailcastError(
                f"Give threshold or budget, not both; got {threshold!r} and {budget!r}."
            )
        learnt = isinstance(threshold, str) and checks.one_of("threshold", threshold, [LEARN])
        unset = threshold is None and budget is None
        if learnt or unset or cost is not None or loss is not None:
            cost_ratio_of(cost, loss)
        if threshold is not None and not learnt:
            threshold = one_probability("threshold", threshold)
        if budget is not None:
            per = "year" if per is None else per
            _, steps = span(per, days_per_step(axis))
            budget = checks.positive("budget", budget) / steps
        return cls(cost, loss, threshold, budget, per, axis.steps(hold, "hold"))

    @property
    def cost_ratio(self) -> float:
        """Cost over loss; NaN if they were not given."""
        return np.nan if self.cost is None or self.loss is None else self.cost / self.loss

    def thresholds(self, trial: Trial) -> Array:
        """Return each block's threshold, then the one for the future. NaN: do not score the block.

        A block's threshold is chosen on the windows that had closed by its first origin.
        """
        if self.budget is None and self.threshold != LEARN:
            fixed = self.cost_ratio if self.threshold is None else self.threshold
            return np.full(len(trial.starts) + 1, fixed)
        cases = trial.cases
        closed = np.searchsorted(cases.rows + cases.lead + cases.horizon, trial.starts, "right")
        if self.budget is not None and not closed[-1]:
            raise TailcastError(
                "A budget's threshold is chosen on earlier blocks and scored on later ones, but "
                "this backtest has no such pair.",
                Remedy("Run it with {blocks}, on enough data.", blocks=5),
            )
        return np.array(thread_map(lambda n: self._choose(cases[:n]), [*closed, len(cases)]))

    def _choose(self, past: Cases) -> float:
        if self.budget is not None:
            return within_budget(past, self.budget * past.steps, self.hold) if len(past) else np.nan
        if len(past.episodes[0]) < LEAST_EPISODES:
            return self.cost_ratio
        return cheapest(past, self.cost_ratio, self.hold)


def days_per_step(axis: Axis) -> float:
    """Return a step's length in days. An index of seconds has one; an index of integers, NaN."""
    return math.nan if axis.calendar.kind == "count" else axis.calendar.step / DAY


def span(per: str | int, step_days: float) -> tuple[str, float]:
    """Return the name of a span, such as "year" or a count of steps, and its length in steps."""
    if not isinstance(per, str):
        return counted(checks.count("per", per), "step"), per
    name = checks.one_of("per", per, _DAYS)
    if math.isnan(step_days):
        raise TailcastError(
            f"False alarms cannot be counted per {name}, since the index is not times.",
            Remedy("Give a count of steps, such as {per}.", per=_STEPS),
        )
    return name, _DAYS[name] / step_days


def fitting_span(steps: int, step_days: float) -> str | int:
    """Return the longest span that so many steps fill."""
    if math.isnan(step_days):
        return _STEPS
    return next((name for name, days in _DAYS.items() if steps * step_days >= days), "minute")
