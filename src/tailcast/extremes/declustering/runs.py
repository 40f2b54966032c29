"""Runs declustering (Coles 2001, 5.3): exceedances within a run length are one storm."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import counted, stamps
from tailcast.extremes.data.observed import Observed
from tailcast.series.grid import DAYS_PER_YEAR

_STORM_DAYS = 3  # between independent storms (Méndez et al. 2006)
_FEWEST_USUAL = 50  # values, from which a short series tells how long its storms are
_BEYOND = 4  # separations, over which a season hardly changes
_OUTAGE_DAYS = 0.25  # a shorter gap hides little of a storm
_BY_CHANCE, _TIMES_AS_MANY = 1e-3, 10  # winter alone brings a few times as many gaps
_TIE = 1 + 1e-6  # a wait of exactly the separation is not longer than it


class Peaks(NamedTuple):
    """Where each cluster peaks among the observed values, and the wait that ends a cluster."""

    places: Array
    separation: float


def peaks_of(observed: Observed, threshold: float, separation: Any = None) -> Peaks:
    """Return the peaks strictly above a threshold, given a user's ``separation=``."""
    over = np.flatnonzero(observed.values > threshold)
    if separation is not None:
        length = usual_separation(observed, separation)
    elif length := own_separation(observed, over):
        length = max(length, usual_separation(observed))  # only a storm's tip is over a high level
    return Peaks(cluster_peaks(observed, over, length), length)


def usual_separation(observed: Observed, separation: Any = None) -> float:
    """Return a user's ``separation=`` in the clock's units, or else the top 2%'s own."""
    if separation is not None:
        return observed.clock.length(separation, observed.step)
    values = observed.values
    rank = max(len(values) // 50, min(_FEWEST_USUAL, len(values) // 4))
    return own_separation(
        observed, np.flatnonzero(values > np.partition(values, -rank - 1)[-rank - 1])
    )


def cluster_peaks(observed: Observed, over: Array, separation: float) -> Array:
    """Return the highest of each cluster of these exceedances; the first, if it repeats."""
    if not len(over) or not separation:
        return over
    starts, values = cluster_starts(observed, over, separation), observed.values[over]
    tops = np.repeat(np.maximum.reduceat(values, starts), np.diff(starts, append=len(over)))
    hits = np.flatnonzero(values == tops)
    return over[hits[np.searchsorted(hits, starts)]]


def cluster_starts(observed: Observed, over: Array, separation: float) -> Array:
    """Return where in ``over`` each cluster starts: after a wait longer than ``separation``."""
    # Months and zoned days vary in length, and loggers' stamps jitter.
    slack = 0.1 * observed.step if separation else 0
    rows = observed.rows(over)
    times = rows if observed.clock.trading else observed.clock.positions[rows]
    waits = np.diff(times, prepend=-np.inf)
    return np.flatnonzero(waits > separation * _TIE + slack)


def before_outages(observed: Observed, least: int = 2) -> Array:
    """Return the places of high values that a gap follows, if gaps do so far beyond chance.

    Of G gaps, those that follow one of the highest share p of the values are Poisson with mean
    ``G p``, unless storms cause them. The level with the least likely count is taken, if
    that is at ``least`` so many: one gap is no habit of the gauge.
    """
    from scipy.special import pdtrc

    values, clock = observed.values, observed.clock
    if clock.record != "series" or len(values) < 2:
        return np.empty(0, int)
    silent = np.diff(observed.positions) - observed.spans[:-1]
    gaps = np.flatnonzero(silent > (_OUTAGE_DAYS if clock.kind == "dates" else 0))
    if not len(gaps):
        return gaps
    gaps = gaps[np.argsort(-values[gaps], kind="stable")]
    shares = 1 - np.searchsorted(np.sort(values), values[gaps]) / len(values)
    counts, expected = np.arange(1, len(gaps) + 1), len(gaps) * shares
    chances = np.where(
        counts >= np.maximum(_TIMES_AS_MANY * expected, least), pdtrc(counts - 1, expected), 1
    )
    last = len(gaps) - 1 - np.argmin(chances[::-1])
    return np.sort(gaps[: last + 1]) if chances[last] < _BY_CHANCE else gaps[:0]


def outages_in_words(
    observed: Observed, name: object, times: pd.Index, sign: int, least: int = 2
) -> str:
    """Name the gaps that ``before_outages`` finds; "" if there are none."""
    places = before_outages(observed, least)
    if not len(places):
        return ""
    first = places[np.argsort(-observed.values[places], kind="stable")[:3]]
    shown = zip(sign * observed.values[first], stamps(times[observed.rows(first)]), strict=True)
    return (
        f"{name} has {counted(len(places), 'gap')} straight after an extreme value, which may hide "
        f"a worse one: {', '.join(f'{value:.4g} ({time})' for value, time in shown)}"
        f"{' and more' if len(places) > len(first) else ''}."
    )


def intervals_estimate(waits: Array) -> float:
    """Return the extremal index from the steps between exceedances (Ferro and Segers 2003).

    ``θ = 2 mean(T − 1)² / mean((T − 1)(T − 2))``; or ``2 mean(T)² / mean(T²)`` if no T is over 2.

    >>> round(intervals_estimate(np.array([1, 1, 17, 1, 19])), 6)
    0.846886
    """
    waits = waits.astype(float)
    if waits.max() <= 2:
        return min(1.0, float(2 * waits.mean() ** 2 / np.mean(waits**2)))
    return min(1.0, float(2 * np.mean(waits - 1) ** 2 / np.mean((waits - 1) * (waits - 2))))


def own_separation(observed: Observed, over: Array) -> float:
    """Return the wait that leaves as many clusters as the extremal index says there are.

    It is 0 unless exceedances clearly cluster: the index is far under 1, or over a tenth more of
    them than by chance come straight after another; and more so than a season would make them.
    Seasons lower the index too, and would merge a whole winter's storms, so the wait is at most
    three days, or an unbroken spell's mean length.
    """
    clock = observed.clock
    if clock.record == "maxima" or (clock.events and observed.step > clock.year / 100):
        return 0.0  # each row is a storm already
    if len(over) < 3:
        return observed.step * float((np.diff(over) == 1).any())
    waits, count = np.diff(over), len(over)
    index, share = intervals_estimate(waits), count / len(observed.values)
    adjacent = np.mean(waits == 1) - share > 0.1 + 2 * math.sqrt(share / count)
    if not adjacent and index > min(0.9, 1 - 5 / math.sqrt(count)):
        return 0.0
    clusters = math.floor(index * count) + 1
    steps = np.sort(waits)[-clusters] if clusters < count else 1
    spell = count / (1 + np.count_nonzero(waits > 1))
    storm = _STORM_DAYS / DAYS_PER_YEAR * clock.year / observed.step  # NaN if undated
    steps = float(np.fmin(steps, np.round(np.maximum(storm, spell))))
    return observed.step * steps if spell > 2 or _bunched(over, steps) else 0.0


def _bunched(over: Array, steps: float) -> bool:
    """Return whether exceedances lie within so many steps clearly more often than a little beyond.

    A season makes both common, and merging its separate storms would make the tail look bounded.
    """
    reaches = steps * np.array([[0], [1], [1 + _BEYOND]])
    near, far = np.diff(np.searchsorted(over, over + reaches, "right").sum(axis=1))
    share = 1 / (1 + _BEYOND)  # of these pairs, that would be near by chance
    pairs = near + far
    return bool(near > share * pairs + 2 * math.sqrt(share * (1 - share) * pairs))
