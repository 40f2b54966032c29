"""Every outcome restated as a *value*, in the units of the oriented series.

A question about lows is one about the highs of the negated series. A rise is the window's maximum
once the present is added, and a sum is the window's mean times its length. One lattice and one
floor then serve every outcome. ``present`` is of the oriented series.
"""

import numpy as np

from tailcast._support.types import Array
from tailcast.core.question import Question
from tailcast.methods.common.ties import Ties

_ROUNDING = 1e-13  # relative: what adding a change to the present value can lose


def as_values(question: Question, outcomes: Array, present: Array) -> Array:
    offset, gain = _restatement(question, present)
    return offset + gain * outcomes


def as_outcomes(question: Question, values: Array, present: Array) -> Array:
    offset, gain = _restatement(question, present)
    return (values - offset) / gain + 0.0  # never -0.0


def levels_as_values(question: Question, levels: Array, present: Array, side: int) -> Array:
    """Like ``as_values``, but rounded towards ``side``, so that a tie stays a tie."""
    values = as_values(question, levels, present)
    if question.is_value:
        return values
    return values + side * _ROUNDING * (np.abs(values) + np.abs(present))


def snapped(question: Question, ties: Ties, outcomes: Array, present: Array) -> Array:
    """Return the outcomes, with those that count as a tie put exactly on it."""
    values = as_values(question, outcomes, present)
    ties_at = ties.snapped(values)
    return np.where(ties_at == values, outcomes, as_outcomes(question, ties_at, present))


def _restatement(question: Question, present: Array) -> tuple[Array | float, Array | float]:
    """Return the offset and gain that turn an outcome into a value."""
    if question.relative:
        return present, np.where(present == 0, np.nan, np.abs(present))
    if question.is_change:
        return present, 1.0
    return 0.0, question.direction / question.gain
