"""Delay embedding: a series as a cloud of its own recent pasts."""

import numpy as np
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import TailcastError


def embed(series: ArrayLike, delays: int, spacing: int = 1) -> Array:
    """Return each row's state ``(x[n], x[n - spacing], ..., x[n - (delays - 1) spacing])``.

    The result has one row per value, newest coordinate first. A coordinate before the start, or
    in a gap, is NaN. It is a read-only view: the memory used does not grow with ``delays``.

    >>> embed([1, 2, 3, 4], delays=2, spacing=2)
    array([[ 1., nan],
           [ 2., nan],
           [ 3.,  1.],
           [ 4.,  2.]])
    """
    back = (checks.count("delays", delays) - 1) * checks.count("spacing", spacing)
    values = as_values(series)
    if back > max(len(values), 10_000_000):
        raise TailcastError(
            f"{delays:,} delays {spacing:,} steps apart reach back {back:,} steps, but the series "
            f"has {len(values):,} values. Use fewer delays or a smaller spacing."
        )
    padded = np.concatenate([np.full(back + 1, np.nan), values])
    return np.lib.stride_tricks.sliding_window_view(padded, back + 1)[1:, ::-spacing]


def as_values(series: ArrayLike) -> Array:
    """Return one series as floats, with NaN for whatever is not finite."""
    try:
        values = np.asarray(series, float)
    except (TypeError, ValueError) as error:
        raise TailcastError(f"The series must hold numbers only: {error}.") from error
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise TailcastError(f"The series has the shape {values.shape}. Give one column of values.")
    return np.where(np.isfinite(values), values, np.nan)
