"""Whether events get higher probabilities than non-events, whatever the numbers are."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tailcast._support.types import Array, Mask
from tailcast.scores.pairs import pairs
from tailcast.scores.proper import ratio


def auc(probability: ArrayLike, event: ArrayLike) -> float:
    """Return the area under the ROC curve: ``P(p_event > p_non-event) + P(tie) / 2``.

    1 is perfect and 0.5 is a coin's. It is NaN without both an event and a non-event. This is the
    Mann-Whitney statistic, scaled (Mason and Graham 2002, Q. J. R. Meteorol. Soc. 128, 2145-2166).

    Examples
    --------
    >>> auc([0, 0, 0.2, 0.6, 1, 1, 1], [0, 1, 0, 0, 1, 1, 0])
    0.625
    """
    _, events, others = tally(*pairs(probability, event))
    wins = (events * (2 * np.cumsum(others) - others)).sum() / 2
    return float(ratio(wins, events.sum() * others.sum()))


def roc_curve(probability: ArrayLike, event: ArrayLike) -> pd.DataFrame:
    """Return the ``hit_rate`` and ``false_alarm_rate`` of acting at ``p >= threshold``.

    There is a row for each distinct probability, highest first, after one for never acting.
    The hit rate is per event, and the false-alarm rate is per non-event.
    """
    thresholds, hits, false = _acting(probability, event)
    rates = {"false_alarm_rate": false, "hit_rate": hits}
    return pd.DataFrame(
        {name: np.append(0, counts) / (counts[-1] or np.nan) for name, counts in rates.items()},
        thresholds.insert(0, np.inf),
        copy=False,
    )


def precision_recall(probability: ArrayLike, event: ArrayLike) -> pd.DataFrame:
    """Return the ``precision`` and ``recall`` of acting at each distinct probability or more.

    Precision is the share of those origins that were events. Recall is the hit rate.
    """
    thresholds, hits, false = _acting(probability, event)
    curve = {"precision": hits / (hits + false), "recall": ratio(hits, hits[-1])}
    return pd.DataFrame(curve, thresholds, copy=False)


def tally(probability: Array, event: Mask) -> tuple[Array, Array, Array]:
    """Return the distinct probabilities, ascending, and the events and non-events at each."""
    # Floats from 0 to 1 sort as their bits do, with the top bits free. So the event can ride in
    # the lowest bit, and a plain sort, several times faster than an argsort, carries it along.
    keys = np.ascontiguousarray(probability).view(np.int64) << 1
    keys |= event
    keys.sort()
    happened = keys & 1
    keys >>= 1
    fresh = np.append(True, keys[1:] != keys[:-1])
    if fresh.all():
        return keys.view(np.float64), happened, 1 - happened
    starts = np.flatnonzero(fresh)
    events = np.add.reduceat(happened, starts)
    return keys[starts].view(np.float64), events, np.diff(starts, append=len(keys)) - events


def _acting(probability: ArrayLike, event: ArrayLike) -> tuple[pd.Index, Array, Array]:
    values, events, others = (column[::-1] for column in tally(*pairs(probability, event)))
    return pd.Index(values, name="threshold"), np.cumsum(events), np.cumsum(others)
