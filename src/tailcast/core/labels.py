"""What happened in each window of a series, or of a path."""

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.core.level import Level
from tailcast.core.outcomes import tidy
from tailcast.core.question import Question


def outcomes(target: Array, question: Question) -> Array:
    """Return the outcome of each row's window.

    It is NaN where the row's own value is missing, where the window runs past the end, and where
    under 80% of the window was observed (``sum``: not all of it; ``end``: not its last value).

    >>> outcomes(np.array([1.0, 3.0, 2.0, 5.0, 4.0]), Question(horizon=2, outcome="rise"))
    array([ 2.,  2.,  3., nan, nan])
    """
    result = np.full(len(target), np.nan)
    origins = len(target) - question.reach
    if origins > 0:
        result[:origins] = _measure(target[:origins], target[1:], question)
    return result


def path_outcomes(present: Array, paths: Array, question: Question) -> Array:
    """Return the outcome of each path, whose last axis holds the ``reach`` steps after the origin.

    ``present``, the value at the origin, broadcasts against the paths' other axes.
    """
    return _measure(np.asarray(present)[..., None], paths, question)[..., 0]


def onsets(target: Array, question: Question, level: Level) -> Mask:
    """Return the origins at which the series has not yet crossed the level.

    For an outcome that is no value of the series, such as ``sum``, that means that the latest
    finished window held no event.
    """
    if question.is_value:
        return ~level.crossed(target)
    under_way = np.zeros(len(target), bool)
    under_way[question.reach :] = level.crossed(outcomes(target, question))[: -question.reach]
    return ~under_way


def covered(ahead: Array, question: Question) -> Mask:
    """Return the origins whose window has every known-ahead value.

    ``ahead`` runs on past the last origin by the question's ``reach``, as ``Grid.ahead`` does.
    """
    gaps = np.cumsum(np.isnan(ahead).any(axis=1))
    return gaps[question.reach :] == gaps[question.lead : -question.horizon]


def _measure(present: Array, later: Array, question: Question) -> Array:
    """Return outcomes along the last axis; ``later`` starts one step after ``present``."""
    value = question.measure.statistic(later[..., question.lead :], question.horizon)
    if question.is_change:
        change = tidy(value - present, np.fmax(np.abs(value), np.abs(present)))
        value = change / question.change_unit(present) + 0.0  # never -0.0
    if question.relative:
        value = tidy(value, np.abs(value))
    return np.where(np.isnan(present), np.nan, value)
