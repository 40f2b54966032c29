"""What acting on a forecast is worth, when acting has a cost and being caught out a loss."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast.errors import Remedy, TailcastError
from tailcast.scores.bootstrap import Bootstrap
from tailcast.scores.cases import Cases, estimate
from tailcast.scores.pairs import one_probability, pairs
from tailcast.scores.proper import ratio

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
    ratios = [checks.fraction("A cost ratio", each) for each in np.ravel(cost_ratios).tolist()]
    return pd.Index(ratios, dtype=float, name="cost_ratio")


def counted_value(
    origins: Array | float,
    events: Array | float,
    hits: Array | float,
    acted: Array | float,
    cost_ratio: Array | float,
) -> Array:
    """Return the value of an alarm from its counts. Expenses are in units of the loss."""
    blind = np.minimum(cost_ratio * origins, events)
    alarm = cost_ratio * acted + (events - hits)
    return ratio(blind - alarm, blind - cost_ratio * events)
