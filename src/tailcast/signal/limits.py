"""Whether a series has a floor or a ceiling, as rain has at 0 and humidity at 100."""

import numpy as np

from tailcast._support.types import Array

LEAST_PILE = 20
_TIED_MAXIMA = 5  # this many equal values, if they are also one in this many


def floor_and_ceiling(series: Array, least_pile: int = LEAST_PILE) -> tuple[float, float]:
    """Return the least and the greatest value, where values pile up on them; else infinities.

    >>> floor_and_ceiling(np.maximum(np.sin(np.arange(500)), 0))
    (0.0, inf)
    """
    observed = series[~np.isnan(series)]
    floor = observed.min() if _piles_up(observed, least_pile) else -np.inf
    ceiling = observed.max() if _piles_up(-observed, least_pile) else np.inf
    return float(floor), float(ceiling)


def pile_of_maxima(maxima: Array, one_in: int = _TIED_MAXIMA) -> Array:
    """Return how many block maxima in each row rest on a ceiling; 0 where there is none.

    Maxima are few, and each is a separate visit, so a smaller pile counts than in a series.

    >>> pile_of_maxima(np.array([[9, 9, 9, 3, 9, 9], [9, 9, 1, 3, 7, np.nan]]))
    array([5, 0])
    """
    counts = np.count_nonzero(~np.isnan(maxima), axis=1)
    tied = np.count_nonzero(maxima == np.fmax.reduce(maxima, axis=1, keepdims=True), axis=1)
    return np.where(tied >= np.maximum(_TIED_MAXIMA, counts / one_in), tied, 0)


def _piles_up(observed: Array, least_pile: int) -> bool:
    """Return whether the least value is a floor, and not just the bottom of one long trough."""
    at_least = observed == observed.min()
    pile = np.count_nonzero(at_least)
    if pile < least_pile:
        return False
    visits = np.count_nonzero(at_least[1:] > at_least[:-1])
    neighbours = np.unique(observed[~at_least], return_counts=True)[1][:3]
    if visits >= least_pile and 2 * pile >= neighbours.max(initial=0):
        return True  # a cliff, as at a count of 0
    return bool(pile >= neighbours.sum() and (visits >= 3 or 20 * pile >= len(observed)))
