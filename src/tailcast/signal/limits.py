"""Whether a series has a floor or a ceiling, as rain has at 0 and humidity at 100."""

import numpy as np

from tailcast._support.types import Array

_LEAST_PILE = 20


def floor_and_ceiling(series: Array) -> tuple[float, float]:
    """Return the least and the greatest value, where values pile up on them; else infinities.

    >>> floor_and_ceiling(np.maximum(np.sin(np.arange(500)), 0))
    (0.0, inf)
    """
    observed = series[~np.isnan(series)]
    floor = observed.min() if _piles_up(observed) else -np.inf
    ceiling = observed.max() if _piles_up(-observed) else np.inf
    return float(floor), float(ceiling)


def _piles_up(observed: Array) -> bool:
    """Return whether the least value is a floor, and not just the bottom of one long trough."""
    at_least = observed == observed.min()
    pile = np.count_nonzero(at_least)
    if pile < _LEAST_PILE:
        return False
    visits = np.count_nonzero(at_least[1:] > at_least[:-1])
    neighbours = np.unique(observed[~at_least], return_counts=True)[1][:3]
    if visits >= _LEAST_PILE and 2 * pile >= neighbours.max(initial=0):
        return True  # a cliff, as at a count of 0
    return bool(pile >= neighbours.sum() and (visits >= 3 or 20 * pile >= len(observed)))
