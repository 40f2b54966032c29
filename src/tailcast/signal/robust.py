"""Statistics that one outlier cannot spoil."""

import numpy as np

from tailcast._support.types import Array


def thinned(values: Array, most: int) -> Array:
    """Return at most so many rows, evenly spread."""
    if len(values) <= most:
        return values
    return values[np.arange(most) * len(values) // most]


def latest(values: Array, most: int, longest_gap: int) -> Array:
    """Return at most so many rows, up to the last observed one.

    If rows must go, long gaps are shortened first, so that one cannot crowd out the values.

    >>> latest(np.array([1, 2, np.nan, np.nan, np.nan, 3, np.nan]), most=4, longest_gap=1)
    array([ 1.,  2., nan,  3.])
    """
    seen = np.flatnonzero(~np.isnan(values))[-most:]
    if seen[-1] < most:
        return values[: seen[-1] + 1]
    rows = np.cumsum(np.minimum(np.diff(seen, prepend=seen[0]), longest_gap + 1))
    packed = np.full(rows[-1] + 1, np.nan)
    packed[rows] = values[seen]
    return packed[-most:]


def observed_sample(values: Array, most: int = 10_000) -> Array:
    """Return observed values from all over a record, sorted."""
    return np.sort(thinned(values[~np.isnan(values)], most))


def bulk_range(ordered: Array, one_in: int = 1_000) -> tuple[float, float]:
    """Return the trimmed range of sorted values: without the share ``1 / one_in`` at each end.

    If they are few, or the rest are all equal, it is their whole range.
    """
    skip = -(-len(ordered) // one_in) if len(ordered) >= one_in // 5 else 0
    if ordered[skip] == ordered[-1 - skip]:
        skip = 0
    return float(ordered[skip]), float(ordered[-1 - skip])


def winsorise(values: Array, one_in: int = 1_000) -> Array:
    """Clip outliers: the values that lie outside the ``bulk_range`` by more than its width."""
    sample = observed_sample(values)
    if not len(sample):
        return values
    low, high = bulk_range(sample, one_in)
    return values if low == high else np.clip(values, 2 * low - high, 2 * high - low)
