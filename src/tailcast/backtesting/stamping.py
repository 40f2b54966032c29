"""Whether given forecasts seem to be stamped with another time than their origin."""

import numpy as np

from tailcast._support.types import Array
from tailcast.core.labels import outcomes
from tailcast.errors import notify
from tailcast.model.fitting import Task

_ROWS = 50_000  # the latest forecasts, which are plenty
_LEAST_ROWS = 100
_FOLLOWS = 0.25  # the correlation from which a forecast's surprises follow those of the series
_KNOWS = 0.7  # and from which they foresee more than any real forecast does
_TOO_BOLD = 0.7  # the slope of the outcome on a forecast that promises far too much
_PERFECT = 0.9999  # the correlation of a forecast that is the outcome itself
_LAGS = 26  # a day of hours, or two tides
_SURE = 1e-4  # chances nearer to 0 or 1 tell no more


def warn_of_stamps(said: Array, rows: Array, task: Task, *, is_chance: bool) -> None:
    """Give a notice if forecasts, a row for each of these grid rows, are a window out of step.

    A forecast from the series moves with the value at its origin. One that is stamped with its
    window's end moves with the value a window before; and, whatever it is made from, it is
    calibrated for the window that has just closed, and too bold for the next. One that is stamped
    too early moves with what is yet to come.
    """
    question, target = task.question, task.record.grid.target
    reach, sign = question.reach, 1
    said, rows = np.nanmean(said[-_ROWS:], axis=1), rows[-_ROWS:]
    first = max(rows[0] - reach - question.memory, 0)
    target, rows = target[first : rows[-1] + reach + 1], rows - first + reach
    if np.isfinite(target).sum() < _LEAST_ROWS:
        return
    happened, moves = outcomes(target, question), said
    if is_chance and question.level:
        happened = np.where(np.isnan(happened), np.nan, question.level.crossed(happened))
        sure = said.clip(_SURE, 1 - _SURE)
        moves, sign = np.log(sure / (1 - sure)), question.level.sign
    target, happened = (np.pad(own, reach, constant_values=np.nan) for own in (target, happened))

    moves, news = _surprises(moves), sign * _surprises(target)
    before, now, after = (_regression(moves, news[rows + lag])[0] for lag in (-reach, 0, reach))
    _, closed_slope = _regression(said, happened[rows - reach])
    correlation, slope = _regression(said, happened[rows])
    follows_the_past = before > max(2 * abs(now), _FOLLOWS)
    fits_the_past = slope < _TOO_BOLD and abs(1 - closed_slope) < (1 - slope) / 4
    if after > _KNOWS or correlation > _PERFECT:
        notify(
            "The forecasts seem to know the outcome: they move with values that came after their "
            "stamps. Each must be stamped with its origin, and use nothing later."
        )
    elif follows_the_past or fits_the_past:
        span = task.record.axis.describe(reach)
        notify(
            "The forecasts seem to know the outcome of the window that ends at their stamp. If "
            f"they are stamped with their window's end, move them {span} earlier, to their origin."
        )


def _surprises(values: Array) -> Array:
    """Return what an autoregression leaves, so that no cycle looks like knowledge."""
    centred = np.nan_to_num(values - np.nanmean(values))
    lags = np.lib.stride_tricks.sliding_window_view(np.pad(centred, (_LAGS, 0)), _LAGS)[:-1].copy()
    weights = np.linalg.lstsq(lags.T @ lags, lags.T @ centred)[0]
    return np.where(np.isnan(values), np.nan, centred - lags @ weights)


def _regression(given: Array, values: Array) -> tuple[float, float]:
    """Return the correlation, and the slope of ``values``; 0 for too few, or constant, pairs."""
    known = ~np.isnan(values)
    if known.sum() < _LEAST_ROWS or not (np.ptp(given[known]) and np.ptp(values[known])):
        return 0.0, 0.0
    (spread, shared), (_, other) = np.cov(given[known], values[known])
    return shared / np.sqrt(spread * other), shared / spread
