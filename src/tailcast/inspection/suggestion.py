"""A first question to ask of a column: one whose event happens often enough to be tested."""

from contextlib import suppress
from typing import Any

import numpy as np

from tailcast._support.types import Array
from tailcast._support.words import decimals
from tailcast.core.labels import outcomes
from tailcast.core.question import Question
from tailcast.errors import TailcastError
from tailcast.methods.common.character import wanders
from tailcast.series.record import Record

_HORIZONS = ("2s", "10s", "1min", "10min", "1h", "3h", "12h", "1D")
_LEAST_CROSSINGS = 5


def suggest(values: Array, record: Record) -> dict[str, Any]:
    """Return a horizon and a level for a column's values; ``record`` gives their step.

    A series that wanders may never see a level again, so it is asked how far it falls.
    """
    horizon = _horizon(record)
    values = values[~np.isnan(values)]
    steps = record.axis.steps(horizon)
    if len(values) >= 100 and wanders(values):
        relative = {"relative": True} if values.min() > 0 else {}
        falls = outcomes(values, Question(steps, outcome="fall", relative=bool(relative)))
        fall = np.quantile(_tested(falls[:-steps]), 0.95)
        if fall > 0:
            return {
                "horizon": horizon,
                "outcome": "fall",
                **relative,
                "above": float(f"{fall:.2g}"),
            }
    tested = _tested(values)
    for level in (np.quantile(values, 0.99), *np.quantile(tested, [0.99, 0.95, 0.9])):
        above = _rounded(float(level), float(values.min()), float(tested.max()))
        waits = np.diff(np.flatnonzero(tested > above), prepend=-np.inf)
        if np.count_nonzero(waits > steps) >= _LEAST_CROSSINGS:
            break
    return {"horizon": horizon, "above": above}


def _tested(values: Array) -> Array:
    """Return the part that a backtest tests by default, or all if that part is constant."""
    late = values[len(values) * 2 // 5 :]
    return late if late.min() < late.max() else values


def _rounded(level: float, low: float, high: float) -> float:
    level = level if level < high else (low + high) / 2
    places = decimals(high - low, 2)
    rounded = (round(level, places + more) for more in range(17))
    return next((each for each in rounded if low <= each < high), low)


def _horizon(record: Record) -> int | str:
    """Return a round duration of some six steps or more, and otherwise a count of steps."""
    longest = len(record.grid) // 50  # the record then holds fifty windows
    for span in _HORIZONS if record.axis.step_days < 0.5 else ():
        with suppress(TailcastError):
            if 6 <= record.axis.steps(span) <= min(60, longest):
                return span
    return max(1, min(3, longest))
