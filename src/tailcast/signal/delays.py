"""The classical guides to an embedding's spacing and number of delays."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.signal.embedding import as_values, embed
from tailcast.signal.neighbours import NeighbourTree

_LEAST_STATES = 20
_STRETCH, _LONELINESS = 10, 2  # Kennel's two thresholds


def mutual_information(series: ArrayLike, *, lags: int = 50, bins: int = 16) -> pd.Series:
    """Return what a value tells of a later one, in nats, at each lag from 1 to ``lags``.

    ``I = Σ p_ij ln(p_ij / (p_i p_j))`` over ``bins`` bins of equal count; pairs with a missing
    value are left out. The first local minimum is the classical choice of spacing. A noisy series
    often has none: then use 1.

    References
    ----------
    Fraser and Swinney (1986), Phys. Rev. A 33, 1134-1140.
    """
    values, bins = _varying(series, checks.count("lags", lags)), checks.count("bins", bins, least=2)
    if bins > 1000:
        raise TailcastError(f"bins is {bins:,}; the limit is 1,000, and 16 is usual.")
    edges = np.nanquantile(values, np.arange(1, bins) / bins)
    cells = np.where(np.isnan(values), bins, np.searchsorted(edges, values))
    earlier, information = cells * (bins + 1), []
    for lag in range(1, lags + 1):
        pairs = np.bincount(earlier[:-lag] + cells[lag:], minlength=(bins + 1) ** 2)
        counts = pairs.reshape(bins + 1, -1)[:bins, :bins]
        apart = _entropy(counts.sum(axis=0)) + _entropy(counts.sum(axis=1))
        information.append(apart - _entropy(counts) if counts.any() else np.nan)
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
    stretched = later > _STRETCH * now + 1e-9 * spread  # an exact repeat is no false neighbour
    false = stretched | (np.hypot(now, later) > _LONELINESS * spread)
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
