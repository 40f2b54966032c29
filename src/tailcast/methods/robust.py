"""Statistics that one wild value cannot spoil."""

import numpy as np

from tailcast._support.types import Array


def thinned(values: Array, most: int) -> Array:
    """Return at most so many rows, evenly spread."""
    if len(values) <= most:
        return values
    return values[np.arange(most) * len(values) // most]


def observed_sample(values: Array, most: int = 10_000) -> Array:
    """Return observed values from all over a record, sorted."""
    return np.sort(thinned(values[~np.isnan(values)], most))


def ends(ordered: Array) -> tuple[float, float]:
    """Return the 0.1% and 99.9% points of sorted values, or if those are equal the extremes."""
    skip = -(-len(ordered) // 1000) if len(ordered) >= 200 else 0
    if ordered[skip] == ordered[-1 - skip]:
        skip = 0
    return float(ordered[skip]), float(ordered[-1 - skip])


def tamed(values: Array) -> Array:
    """Pull in values that lie outside the bulk by more than its whole range."""
    low, high = ends(observed_sample(values))
    return values if low == high else np.clip(values, 2 * low - high, 2 * high - low)
