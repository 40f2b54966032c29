"""Choosing the probability at which to act, from past cases. Score it on later ones."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast.scores.cases import Cases, any_from, cases_of
from tailcast.scores.rule import AlarmRule

# From 1 down to 0.0001, about a fifth apart in the odds.
CANDIDATES = [1.0, *(float(f"{1 / (1 + odds):.3g}") for odds in np.geomspace(1 / 199, 9999, 80))]


def threshold_for_budget(
    probability: ArrayLike, event: ArrayLike, *, false_alarms: float, horizon: int, hold: int = 0
) -> float:
    """Return the lowest threshold that keeps to so many false alarms over the whole input.

    The input has one value for each step, in time order. An alarm is an unbroken run, and is
    false if no event came of it.

    Examples
    --------
    >>> chances, events = [0.9, 0, 0.5, 0, 0.3, 0, 0.1], [1, 0, 0, 0, 1, 0, 0]
    >>> 0.1 < threshold_for_budget(chances, events, false_alarms=1, horizon=1) < 0.12
    True
    """
    cases, _ = cases_of(probability, event, horizon)
    return within_budget(cases, checks.positive("false_alarms", false_alarms), hold)


def within_budget(cases: Cases, false_alarms: float, hold: int) -> float:
    """Lower the threshold until the next step down would break the budget.

    Far lower, alarms merge and their count falls again, to one that never ends. That keeps no
    budget in spirit, so the search also stops where the alarm would be on most of the quiet time.
    """
    chosen = CANDIDATES[0]
    quiet = ~cases.event
    for threshold, on in _trials(cases, hold):
        first, _ = alarm_runs(cases, on, hold)
        if np.count_nonzero(~any_from(first, on & cases.event)) > false_alarms:
            break
        if 2 * np.count_nonzero(on & quiet) > np.count_nonzero(quiet):
            break
        chosen = threshold
    return chosen


def cheapest(cases: Cases, cost_ratio: float, hold: int) -> float:
    """Return the threshold whose alarm would have cost least; of equals, the nearest the ratio."""
    expenses = {
        threshold: cost_ratio * np.count_nonzero(on) + np.count_nonzero(cases.event & ~on)
        for threshold, on in _trials(cases, hold)
    }
    return min(expenses, key=lambda threshold: (expenses[threshold], abs(threshold - cost_ratio)))


def sounded(cases: Cases, rule: AlarmRule) -> Mask:
    """Return the cases at which an alarm is on."""
    return rule.advance(rule.start(), cases.probability, cases.rows)[1]


def alarm_runs(cases: Cases, on: Mask, hold: int) -> tuple[Array, Array]:
    """Return the first and last case of each alarm. A short gap in the data does not end one."""
    joined = on[1:] & on[:-1] & (cases.gaps <= max(cases.near, hold))
    first, last = on.copy(), on.copy()
    first[1:] &= ~joined
    last[:-1] &= ~joined
    return np.flatnonzero(first), np.flatnonzero(last)


def _trials(cases: Cases, hold: int) -> Iterator[tuple[float, Mask]]:
    return ((each, sounded(cases, AlarmRule(each, hold))) for each in CANDIDATES)
