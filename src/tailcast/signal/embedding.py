"""Delay embedding (Takens 1981), and the classical guides to its delay and its dimension."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.signal.neighbours import NeighbourTree

_LEAST_STATES = 20
_R_TOL, _A_TOL = 10, 2  # Kennel's two thresholds, under his names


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


def mutual_information(series: ArrayLike, *, lags: int = 50, bins: int = 16) -> pd.Series:
    """Return what a value tells of a later one, in nats, at each lag from 1 to ``lags``.

    ``I = Σ p_ij ln(p_ij / (p_i p_j))`` over ``bins`` bins of equal count; pairs with a missing
    value are left out. The first local minimum is the classical choice of spacing. A noisy series
    often has none: then use 1.

    References
    ----------
    Fraser and Swinney (1986), Phys. Rev. A 33, 1134-1140.
    """
    values = _varying(series, checks.count("lags", lags))
    bins = checks.count("bins", bins, least=2)
    if bins > 1000:
        raise TailcastError(f"bins is {bins:,}; the limit is 1,000, and 16 is usual.")
    edges = np.nanquantile(values, np.arange(1, bins) / bins)
    cells = np.where(np.isnan(values), bins, np.searchsorted(edges, values))
    earlier, information = cells * (bins + 1), []
    for lag in range(1, lags + 1):
        pairs = np.bincount(earlier[:-lag] + cells[lag:], minlength=(bins + 1) ** 2)
        counts = pairs.reshape(bins + 1, -1)[:bins, :bins]
        marginals = _entropy(counts.sum(axis=0)) + _entropy(counts.sum(axis=1))
        information.append(marginals - _entropy(counts) if counts.any() else np.nan)
    return pd.Series(information, pd.RangeIndex(1, lags + 1, name="lag"), name="information")


def false_neighbours(
    series: ArrayLike, *, delays: int = 10, spacing: int = 1, theiler: int = 0
) -> pd.Series:
    """Return the share of false nearest neighbours, for 1 to ``delays`` delays.

    Two states at the Euclidean distance d, whose next values lie e apart, are false neighbours if
    ``e > 10 d`` or ``√(d² + e²)`` is over twice the series' standard deviation. The first count
    with under 1% unfolds the dynamics; noise never gets there. States within ``theiler`` steps of
    each other are not compared.

    References
    ----------
    Kennel, Brown and Abarbanel (1992), Phys. Rev. A 45, 3403-3411.
    """
    values = _varying(series, checks.count("delays", delays) * checks.count("spacing", spacing))
    counts = pd.RangeIndex(1, delays + 1, name="delays")
    shares = [_false_share(values, count, spacing, theiler) for count in counts]
    return pd.Series(shares, counts, name="false_neighbours")


def _false_share(values: Array, delays: int, spacing: int, theiler: int) -> float:
    longer = embed(values, delays + 1, spacing)
    rows = np.flatnonzero(~np.isnan(longer).any(axis=1))
    if len(rows) < _LEAST_STATES:
        return np.nan
    states = longer[rows, 1:]
    found = NeighbourTree.of(states, rows).nearest(states, times=rows, theiler=theiler)
    paired = found.times[:, 0] >= 0
    now = found.distances[paired, 0]
    later = np.abs(values[rows] - values[found.times[:, 0]])[paired]
    spread = np.nanstd(values)
    stretched = later > _R_TOL * now + 1e-9 * spread  # an exact repeat is no false neighbour
    false = stretched | (np.hypot(now, later) > _A_TOL * spread)
    return float(false.mean()) if paired.any() else np.nan


def _varying(series: ArrayLike, back: int) -> Array:
    values = as_values(series)
    observed = values[~np.isnan(values)]
    if len(observed) < back + _LEAST_STATES:
        raise TailcastError(
            f"The series has {len(observed):,} values, and looking {back:,} steps back needs "
            f"{back + _LEAST_STATES:,}. Give more data, or look less far back."
        )
    if observed.min() == observed.max():
        raise TailcastError(f"The series is constant, always {observed[0]:g}. Check the column.")
    return values


def _entropy(counts: Array) -> float:
    shares = counts[counts > 0] / max(counts.sum(), 1)
    return float(-shares @ np.log(shares))
