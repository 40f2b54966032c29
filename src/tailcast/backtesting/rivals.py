"""The rules that are already in use, to set an alarm against: a fixed level, or a straight line."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.backtesting.alarm import Alarm, Policy, replay
from tailcast.backtesting.trial import Trial
from tailcast.core.level import TIE, Level
from tailcast.errors import Remedy, TailcastError
from tailcast.scores.rule import AlarmRule
from tailcast.series.columns.values import as_number
from tailcast.series.times.durations import check_span

STATIC, LINEAR = "static", "linear"
MEANINGS = {
    STATIC: "A static rule is on while the value is past its number.",
    LINEAR: "A linear rule is on while a straight line through its span passes the level by the "
    "window's end.",
}


@dataclass(frozen=True)
class Rival:
    """A rule of ``Backtest.against``: its kind, and its level or span as typed."""

    kind: str
    argument: str

    @classmethod
    def all_of(cls, given: Any) -> list[Self]:
        """Return the rules in a list, or in text such as "static:80,linear:1h"."""
        is_list = isinstance(given, Iterable) and not isinstance(given, str)
        rivals = []
        for text in given if is_list else str(given).split(","):
            kind, _, argument = (word.strip() for word in str(text).partition(":"))
            if kind == LINEAR and argument:
                check_span(argument, "The span of a linear rule")
            elif kind != STATIC or not math.isfinite(as_number(argument)):
                raise TailcastError(
                    f"The rule {text!r:.40} is neither static:LEVEL nor linear:SPAN.",
                    Remedy("Write such as {against}.", against="static:80,linear:1h"),
                )
            rivals.append(cls(kind, argument))
        return rivals

    def alarm(self, trial: Trial, policy: Policy, samples: int, seed: int) -> Alarm:
        """Replay it at the trial's origins, with the hold and the costs of a policy."""
        rule, rows = AlarmRule(1, policy.hold), trial.forecast.rows
        _, on = rule.advance(rule.start(), self._fires(trial)[rows], rows)
        return replay(trial, policy, samples, seed, on)

    def _fires(self, trial: Trial) -> Mask:
        question, record, level = trial.forecast.question, trial.forecast.record, trial.level
        values = record.grid.target
        if self.kind == STATIC:
            sign = question.direction if question.is_change else level.sign
            past = Level(as_number(self.argument), "above" if sign > 0 else "below")
            return question.as_meant(past).crossed(values)
        if not question.is_value:
            raise TailcastError(
                f'{self} extends the value itself, so it needs the outcome "max", "min" or "end"; '
                f'it is "{question.outcome}". Use a static rule.'
            )
        width = record.schema.axis.steps(self.argument, "The span of a linear rule")
        if width < 2:
            raise TailcastError(f"{self} spans under two steps, and a line needs two. Lengthen it.")
        ends = predict_linear(values, width, question.reach)
        on_it = np.isclose(ends, level.value, rtol=TIE * width, atol=0)
        return level.crossed(np.where(on_it, level.value, ends))

    def __str__(self) -> str:
        return f"{self.kind}:{self.argument}"


def predict_linear(values: Array, width: int, ahead: int) -> Array:
    """Return the least-squares line through the last ``width`` steps, so many steps ``ahead``.

    As in Prometheus 3, the step at the range's start is left out; gaps are passed over; and under
    two values give NaN.

    >>> predict_linear(np.array([1.0, 2.0, np.nan, 4.0]), width=3, ahead=2)
    array([nan,  4.,  5.,  6.])
    """
    known = ~np.isnan(values)
    ages = np.arange(min(width, len(values)), dtype=float)

    def total(terms: Array, power: int) -> Array:
        return np.convolve(np.where(known, terms, 0.0), ages**power)[: len(values)]

    count = total(known, 0)
    count[count < 2] = np.nan
    age, mean = total(known, 1) / count, total(values, 0) / count
    slope = (mean * age - total(values, 1) / count) / (total(known, 2) / count - age**2)
    return mean + slope * (age + ahead)
