"""What happened in each window: the one place where outcomes are computed."""

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.core.level import Level
from tailcast.core.question import Question
from tailcast.signal.rolling import rolling

LEAST_COVERAGE = 0.8
_DIGITS = 12  # of a sum or difference that are kept: the rest is float64's rounding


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

    For ``sum``, ``rise`` and ``fall``, which are no value of the series, that means that the
    latest finished window held no event.
    """
    if question.outcome in ("max", "min", "end"):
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
    windows, width = later[..., question.lead :], question.horizon
    if question.outcome == "end":
        value = windows[..., width - 1 :]
    elif question.outcome == "sum":
        value = _tidy(rolling(np.add, windows, width), rolling(np.fmax, np.abs(windows), width))
    else:
        value = rolling(np.fmax if question.outcome in ("max", "rise") else np.fmin, windows, width)
        if (gaps := np.isnan(windows)).any():
            observed = 1 - rolling(np.add, gaps.astype(np.int32), width) / width
            value = np.where(observed >= LEAST_COVERAGE, value, np.nan)
    if question.is_change:
        change = value - present if question.outcome == "rise" else present - value
        value = _tidy(change, np.fmax(np.abs(value), np.abs(present)))
    if question.relative:
        share = value / np.where(present == 0, np.nan, np.abs(present))
        value = _tidy(share, np.abs(share))
    return np.where(np.isnan(present), np.nan, value)


def _tidy(values: Array, magnitude: Array) -> Array:
    """Round away the noise of arithmetic, so that 0.1 + 0.2 is not above 0.3."""
    scale = 10.0 ** (_DIGITS - np.ceil(np.log10(np.fmax(magnitude, 1e-280))))
    return np.rint(values * scale) / scale
