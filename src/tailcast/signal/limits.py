"""Whether a series has a floor or a ceiling, as rain has at 0 and humidity at 100."""

import numpy as np

from tailcast._support.types import Array

LEAST_PILE = 20  # equal values, which make a point mass beyond doubt
_LEAST_VISITS, _PARTS = 5, 20  # a bound is met anew in so many of these parts of the record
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
    """Return whether the least value is a floor, and not just the bottom of one long trough.

    That takes several separate visits: a plateau, even one that flickers, may be a stage on the
    way. One visit is enough for 0, and for 100 percent once the series has come back from it.
    """
    least = observed.min()
    at_least = observed == least
    pile = np.count_nonzero(at_least)
    if pile < _LEAST_VISITS:
        return False
    arrivals = np.flatnonzero(np.diff(at_least, prepend=False) & at_least)
    is_revisited = len(np.unique(arrivals * _PARTS // len(observed))) >= _LEAST_VISITS
    is_full = least == -100 and observed.max() <= 0 and not at_least[arrivals[0] :].all()
    if not (is_revisited or least == 0 or is_full):
        return False
    neighbours = np.unique(observed[~at_least], return_counts=True)[1][:3]
    if len(arrivals) >= least_pile and 2 * pile >= neighbours.max(initial=0):
        return True  # a cliff, as at a count of 0
    if pile < least_pile:
        return bool(pile >= 1.5 * neighbours.sum())
    return bool(pile >= neighbours.sum())


def is_count(series: Array) -> bool:
    """Return whether the values are whole numbers from 0 up, with the scatter of counted events.

    A Poisson count's variance is its mean, whatever its rate does, so half the mean square of its
    steps is at least that. Whole degrees of temperature are far smoother, and may yet fall below 0.

    >>> is_count(np.array([2, 5, 1, 3, 6, 2])), is_count(np.array([4, 5, 5, 6, 5, 4]))
    (True, False)
    """
    observed = series[~np.isnan(series)]
    if observed.min() < 0 or (observed != np.rint(observed)).any() or not observed.any():
        return False
    scatter = np.mean(np.diff(observed) ** 2) / 2
    return bool(scatter > 0.4 * observed.mean() and scatter > 0.4 * observed.var())
