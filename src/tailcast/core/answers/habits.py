"""What is ordinary for a record, so that a present which is not can be told from it."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.core.question import Question
from tailcast.series.grid import Grid
from tailcast.signal.limits import floor_and_ceiling

RECENT_ROWS = 200_000  # enough to know how a series repeats, and how often a column reports
LEAST_STUCK = 15  # equal values in a row
LEAST_CHANGES = 10  # of value, before a series is known to move at all
FORGIVEN_RUNS = 2  # the longest may be earlier faults, which must not hide the next


@dataclass(frozen=True)
class Habits:
    """How the target and the covariates behaved in training.

    Attributes
    ----------
    low, high
        The target's range at the origins that were learnt from; infinite where it is unknown.
    rests
        The values at which the target may stay for any time, as rain does at 0.
    stuck_after
        How many equal values in a row are too many.
    spacings
        The usual steps between each covariate's values; infinite if it had none.
    lacked_runs
        Whether ``forecasts`` were given, but too few to learn from.
    foretold
        The range of what they said of the target's windows, if they forecast it.
    only_value
        The target's value, if it never changed.
    """

    low: float
    high: float
    rests: tuple[float, ...]
    stuck_after: float
    spacings: tuple[float, ...]
    lacked_runs: bool = False
    foretold: tuple[float, float] | None = None
    only_value: float | None = None

    @classmethod
    def of(cls, past: Grid, question: Question) -> Self:
        """Return the habits of a training record."""
        origins = past.target[: -question.reach]
        if np.isnan(origins).all():  # the record holds no whole window
            origins = past.target
        rests, stuck_after = _repeats(past.target)
        return cls(
            low=float(np.fmin.reduce(origins, initial=math.inf)),
            high=float(np.fmax.reduce(origins, initial=-math.inf)),
            rests=rests,
            stuck_after=stuck_after,
            spacings=tuple(map(_spacing, past.covariates.T)),
            only_value=_only_value(past.target),
        )

    @classmethod
    def inferred(cls, rows: Grid, question: Question, seen: tuple[float, float]) -> Self:
        """Return the habits of a model that saved only ``seen``, the range of its outcomes.

        That bounds the values on the side that the outcome looks at. The rest is learnt from the
        ``rows`` at hand.
        """
        own = cls.of(rows, question)
        low, high = -math.inf, math.inf
        if question.is_value:
            low = -math.inf if question.is_extreme and question.direction > 0 else seen[0]
            high = math.inf if question.is_extreme and question.direction < 0 else seen[1]
        elif question.gain and seen[0] >= 0:  # one value alone is more than any window's total
            high = seen[1]
        spacings = tuple(1.0 if math.isinf(steps) else steps for steps in own.spacings)
        return replace(
            own, low=low, high=high, rests=own.rests + seen, spacings=spacings, only_value=None
        )


def run_lengths(observed: Array) -> Array:
    """Return the length of each run of equal values.

    >>> run_lengths(np.array([4, 4, 7, 4, 4, 4]))
    array([2, 1, 3])
    """
    starts = np.flatnonzero(observed[1:] != observed[:-1]) + 1
    return np.diff(np.concatenate([[0], starts, [len(observed)]]))


def _repeats(target: Array) -> tuple[tuple[float, ...], float]:
    """Return the floor and ceiling, and twice the longest ordinary run away from them.

    The last run is left out, since it may be the very fault.
    """
    observed = target[~np.isnan(target)][-RECENT_ROWS:]
    lengths = run_lengths(observed)[:-1]
    if len(lengths) < LEAST_CHANGES:
        return (), math.inf
    ends = np.cumsum(lengths)
    rests = tuple(filter(math.isfinite, floor_and_ceiling(observed[: ends[-1]])))
    longest = np.sort(lengths[~np.isin(observed[ends - 1], rests)])[-1 - FORGIVEN_RUNS :]
    return rests, float(max(LEAST_STUCK, 2 * longest[0])) if len(longest) else math.inf


def _only_value(target: Array) -> float | None:
    least = float(np.fmin.reduce(target, initial=math.inf))
    return least if least == np.fmax.reduce(target, initial=-math.inf) else None


def _spacing(column: Array) -> float:
    rows = np.flatnonzero(~np.isnan(column))[-RECENT_ROWS:]
    if len(rows) < 2:
        return 1.0 if len(rows) else math.inf
    return float(np.median(np.diff(rows)))
