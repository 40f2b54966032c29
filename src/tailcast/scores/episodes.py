"""Episodes: the unit of evidence, since overlapping windows share their events."""

import numpy as np

from tailcast._support.types import Array


def episode_starts(rows: Array, horizon: int) -> Array:
    """Return the places in ascending ``rows`` that are over a horizon after the one before.

    >>> episode_starts(np.array([3, 5, 9, 10]), horizon=2)
    array([0, 2])
    """
    return np.flatnonzero(np.diff(rows, prepend=-np.inf) > horizon)
