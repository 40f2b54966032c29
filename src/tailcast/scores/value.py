"""The cost-loss decision: what acting on a forecast is worth, and at which chance to act."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast.errors import Remedy, TailcastError
from tailcast.scores.bootstrap import Bootstrap
from tailcast.scores.cases import Cases, any_from, cases_of, estimate
from tailcast.scores.pairs import one_probability, pairs
from tailcast.scores.proper import ratio
from tailcast.scores.rule import AlarmRule

# From 1 down to 0.0001, about a fifth apart in the odds.
CANDIDATES = [1.0, *(float(f"{1 / (1 + odds):.3g}") for odds in np.geomspace(1 / 199, 9999, 80))]

# Round numbers from 0.001 to 0.95, so that a ratio which is quoted is the one that was tested.
_DECADE = (10, 12, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90)
COST_RATIOS = np.array([*(n / scale for scale in (10_000, 1000, 100) for n in _DECADE), 0.95])


def alarm_value(
    *, hit_rate: float, false_alarm_rate: float, base_rate: float, cost_ratio: float
) -> float:
    """Return the share of a perfect forecast's saving that an alarm achieves.

    ``V = (blind - alarm) / (blind - perfect)``, of mean expenses per origin. Blind is the cheaper
    of always and never acting. 1 is perfect, and 0 or less is no better than blind.
    ``cost_ratio`` is cost / loss. ``false_alarm_rate`` is per non-event, not per alarm.

    References
    ----------
    Richardson (2000), Q. J. R. Meteorol. Soc. 126, 649-667.

    Examples
    --------
    >>> round(alarm_value(hit_rate=0.8, false_alarm_rate=0.1, base_rate=0.05, cost_ratio=0.1), 3)
    0.589
    """
    for name, rate in (("hit_rate", hit_rate), ("false_alarm_rate", false_alarm_rate)):
        one_probability(name, rate)
    events = checks.fraction("base_rate", base_rate)
    hits, false = hit_rate * events, false_alarm_rate * (1 - events)
    return float(
        counted_value(1, events, hits, hits + false, checks.fraction("cost_ratio", cost_ratio))
    )


def value_curve(
    probability: ArrayLike, event: ArrayLike, cost_ratios: ArrayLike = COST_RATIOS
) -> pd.Series:
    """Return the value, at each ratio of cost to loss, of acting when ``p`` reaches that ratio.

    That is the best rule for a calibrated forecast, and it is fixed beforehand. The best
    threshold in hindsight, which is often plotted, would flatter.
    """
    chances, happened = pairs(probability, event)
    ratios = checked_ratios(cost_ratios)
    hits, acted = (
        len(some) - np.searchsorted(np.sort(some), ratios) for some in (chances[happened], chances)
    )
    values = counted_value(len(chances), happened.sum(), hits, acted, ratios.to_numpy())
    return pd.Series(values, ratios, name="value")


def estimated_value(
    cases: Cases, on: Mask, cost_ratio: float, samples: int, seed: int
) -> dict[str, float]:
    """Return an alarm's ``value`` and its interval: the one that verdicts and charts both give."""
    expense = np.where(on, np.nan_to_num(cost_ratio), cases.event)
    bootstrap = cases.bootstrap(on, expense, samples=samples, seed=seed)
    values = resampled_value(on, cases.event, cost_ratio, bootstrap)
    return estimate("value", values, bootstrap, len(cases.episodes[0]))


def resampled_value(on: Mask, event: Mask, cost_ratio: float, bootstrap: Bootstrap) -> Array:
    """Return an alarm's value on the record, then on each resample.

    Each resample has its own blind choice, made in hindsight, which errs against the alarm.
    """
    events, hits, acted = (bootstrap.total(marked) for marked in (event, on & event, on))
    return counted_value(bootstrap.origins(), events, hits, acted, cost_ratio)


def cost_ratio_of(cost: object, loss: object) -> float:
    """Return cost / loss, refusing the pairs that leave nothing to decide."""
    if cost is None or loss is None:
        raise TailcastError(
            "Give both the cost of acting and the loss if caught out.",
            Remedy("For example: {cost} and {loss}.", cost=1, loss=20),
        )
    paid, lost = checks.positive("cost", cost), checks.positive("loss", loss)
    if paid >= lost:
        raise TailcastError(
            f"cost is {paid:g} and loss is {lost:g}, so acting never pays, whatever the forecast. "
            "cost is the price of protection, and must be below the loss that it prevents."
        )
    return paid / lost


def checked_ratios(cost_ratios: ArrayLike) -> pd.Index:
    """Return cost ratios as the index of a curve."""
    ratios = [checks.fraction("A cost ratio", given) for given in np.ravel(cost_ratios).tolist()]
    return pd.Index(ratios, dtype=float, name="cost_ratio")


def counted_value(
    origins: Array | float,
    events: Array | float,
    hits: Array | float,
    acted: Array | float,
    cost_ratio: Array | float,
) -> Array:
    """Return the value of an alarm from its counts, by the formula of ``alarm_value``."""
    blind = np.minimum(cost_ratio * origins, events)  # expenses are in units of the loss
    alarm = cost_ratio * acted + (events - hits)
    return ratio(blind - alarm, blind - cost_ratio * events)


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


def alarm_runs(cases: Cases, on: Mask, hold: int) -> tuple[Array, Array]:
    """Return the first and last case of each alarm. A short gap in the data does not end one."""
    joined = on[1:] & on[:-1] & (cases.gaps <= max(cases.near, hold))
    first, last = on.copy(), on.copy()
    first[1:] &= ~joined
    last[:-1] &= ~joined
    return np.flatnonzero(first), np.flatnonzero(last)


def _trials(cases: Cases, hold: int) -> Iterator[tuple[float, Mask]]:
    for threshold in CANDIDATES:
        rule = AlarmRule(threshold, hold)
        yield threshold, rule.advance(rule.start(), cases.probability, cases.rows)[1]
