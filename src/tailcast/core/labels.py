"""What happened in each window of a series, or of a path."""

from dataclasses import replace

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.core.level import Level
from tailcast.core.outcomes import OUTCOMES, Outcome, tidy, well_observed
from tailcast.core.question import Question
from tailcast.signal.rolling import rolling

_ANY = 1e-9  # a coverage that one value meets


def outcomes(target: Array, question: Question) -> Array:
    """Return the outcome of each row's window.

    It is NaN where the row's own value is missing, where the window runs past the end, and where
    under the question's ``coverage`` of it was observed (``sum``: not all of it; ``end``: not its
    last value).

    >>> outcomes(np.array([1.0, 3.0, 2.0, 5.0, 4.0]), Question(horizon=2, outcome="rise"))
    array([ 2.,  2.,  3., nan, nan])
    >>> outcomes(np.array([1.0, 3.0, 2.0, 5.0, 4.0]), Question(horizon=3, lasting=2))
    array([ 2.,  4., nan, nan, nan])
    """
    result = np.full(len(target), np.nan)
    origins = len(target) - question.reach
    if origins <= 0:
        return result
    means = _means(target, question)
    if question.lasting == 1:
        result[:origins] = _measure(target[:origins], means[1:], question)
        return result
    # One gap can hide many runs, so coverage counts the window's values and not its runs.
    any_run = replace(question.plain, coverage=_ANY)
    best = _measure(target[:origins], _runs(means, question)[1:], any_run)
    known = well_observed(means[1 + question.lead :], question.horizon, question.coverage)
    result[:origins] = np.where(known, best, np.nan)
    return result


def part_outcomes(target: Array, question: Question) -> tuple[Array, Array]:
    """Return ``outcomes``, with the extremes of windows that were observed only in part.

    The second array is 1 for the other windows. For those, it is under 1: the share of their steps
    that were observed, or lie next to one that was.

    >>> part_outcomes(np.array([1.0, 3.0, np.nan, np.nan, np.nan]), Question(horizon=4))
    (array([ 3., nan, nan, nan, nan]), array([0.5, 1. , 1. , 1. , 1. ]))
    """
    labels, shares = outcomes(target, question), np.ones(len(target))
    seen = ~np.isnan(target)
    if question.is_extreme and not seen.all():
        lenient = outcomes(target, replace(question, coverage=_ANY))
        part = np.flatnonzero(np.isnan(labels) & ~np.isnan(lenient))
        counts = np.cumsum(rolling(np.logical_or, np.pad(seen, 1), 3))
        labels[part] = lenient[part]
        inside = counts[part + question.reach] - counts[part + question.lead]
        shares[part] = np.minimum(inside / question.horizon, 0.99)
    return labels, shares


def trailing(target: Array, question: Question) -> Array:
    """Return the ``rolling`` mean that ends at each step, or the level held for ``lasting`` steps.

    Its highest or lowest value in the window of ``question.plain`` is the outcome.

    >>> trailing(np.array([1.0, 3.0, 2.0, 5.0, 4.0]), Question(horizon=3, lasting=2))
    array([nan,  1.,  2.,  2.,  4.])
    """
    return _runs(_means(target, question), question)


def followed(target: Array, question: Question) -> Array:
    """Return ``trailing`` with a value at every observed step, so that each has a forecast.

    Where too little was observed, it is taken from the few values that there are.
    """
    if not question.memory:
        return target
    whole = trailing(target, question)
    wanting = np.isnan(whole) & ~np.isnan(target)
    if not wanting.any():
        return whole
    return np.where(wanting, trailing(target, replace(question, coverage=_ANY)), whole)


def path_outcomes(present: Array, paths: Array, question: Question) -> Array:
    """Return the outcome of each path, whose last axis holds the ``reach`` steps after the origin.

    ``present``, the value at the origin, broadcasts against the paths' other axes.
    """
    return _measure(np.asarray(present)[..., None], paths, question)[..., 0]


def onsets(target: Array, question: Question, level: Level) -> Mask:
    """Return the origins at which the series has not yet crossed the level.

    With ``rolling`` or ``lasting``, that is the mean or the run that ends at the origin.
    For an outcome that is no value of the series, such as ``sum``, the event must plainly not be
    under way: the latest finished window is known to have held none, and none would follow if the
    series stayed where it is.
    """
    if question.is_value:
        return ~level.crossed(followed(target, question))
    latest = outcomes(target, question)[: -question.reach]
    under_way = np.zeros(len(target), bool)
    under_way[question.reach :] = level.crossed(latest) | np.isnan(latest)
    if not question.is_change:
        under_way |= level.crossed(question.gain * target)
    return ~under_way


def covered(ahead: Array, question: Question) -> Mask:
    """Return the origins whose window has every known-ahead value.

    ``ahead`` runs on past the last origin by the question's ``reach``, as ``Grid.ahead`` does.
    """
    gaps = np.cumsum(np.isnan(ahead).any(axis=1))
    return gaps[question.reach :] == gaps[question.lead : -question.horizon]


def _means(target: Array, question: Question) -> Array:
    return _statistics(OUTCOMES["mean"], target, question.rolling, question.coverage)


def _runs(series: Array, question: Question) -> Array:
    worst = OUTCOMES["min" if question.direction > 0 else "max"]
    return _statistics(worst, series, question.lasting, question.coverage)


def _statistics(measure: Outcome, series: Array, width: int, coverage: float) -> Array:
    """Return a statistic of the ``width`` steps that end at each step."""
    if width == 1:
        return series
    padded = np.append(np.full(width - 1, np.nan), series)
    return replace(measure, coverage=coverage).statistic(padded, width)


def _measure(present: Array, later: Array, question: Question) -> Array:
    """Return outcomes along the last axis; ``later`` starts one step after ``present``."""
    value = question.measure.statistic(later[..., question.lead :], question.horizon)
    if question.is_change:
        change = tidy(value - present, np.fmax(np.abs(value), np.abs(present)))
        value = change / question.change_unit(present) + 0.0  # never -0.0
    if question.relative:
        value = tidy(value, np.abs(value))
    return np.where(np.isnan(present), np.nan, value)
