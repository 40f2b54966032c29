"""The multiple Grubbs-Beck test, which finds the low floods that would bend the upper tail.

The r-th least logarithm is set against the mean and deviation of all above it. The p-values and
the two sweeps follow Cohn's, as given in the USGS's program PeakFQ and its R package MGBT.
"""

import numpy as np

from tailcast._support.types import Array

_OUTWARD, _INWARD = 0.005, 0.1  # p-values, as in Bulletin 17C
_NODES = 48  # of Gauss-Legendre quadrature
_NEARLY_NORMAL = 20  # degrees of freedom
_MOST_EXACT = 40  # records of one length; among more, p-values are interpolated


def low_limits(logs: Array) -> Array:
    """Return the least value of each row that is no low outlier; -inf if none is one.

    Zero flows, whose logarithm is -inf, are always outliers. Sweeping out from the median, so are
    the first value with p under 0.005 and all below it. Sweeping in from the least, so is each
    until one has p of 0.1 or more.
    """
    ranked = np.sort(logs, axis=1)
    counts = np.count_nonzero(~np.isnan(ranked), axis=1)
    limits = np.full(len(ranked), -np.inf)
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)
        values = ranked[rows, :count]
        chances = _chances(count, _statistics(values))
        ranks = np.arange(1, chances.shape[1] + 1)
        outward = (ranks * (chances < _OUTWARD)).max(axis=1)
        inward = np.cumprod(chances < _INWARD, axis=1).sum(axis=1)
        low = np.max([outward, inward, np.isinf(values).sum(axis=1)], axis=0)
        limits[rows] = np.where(low > 0, values[np.arange(len(rows)), low], -np.inf)
    return limits


def p_values(count: int, statistics: Array) -> Array:
    """Return the chance, in normal samples, of a lower statistic (rows, ranks from the least).

    Given the r-th least value ``z``, those above are a truncated normal sample. Its variance is
    taken as χ², and the part of its mean that does not follow from its deviation as normal. Their
    ratio is a noncentral t, which is then averaged over ``z``. Over 20 degrees of freedom, PeakFQ
    takes that t as normal. So does this, since the Bulletin's examples turn on the difference.
    """
    from scipy.special import betaincinv, gammaln, nctdtr, ndtr, ndtri

    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    rank = np.arange(1, statistics.shape[1] + 1)[:, None]
    above = count - rank
    under = betaincinv(rank, above + 1, (nodes + 1) / 2)
    z = ndtri(under)
    mean = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) / (1 - under)
    variance = 1 + z * mean - mean**2
    third = (2 + z**2) * mean - 3 * mean * variance - mean**3
    fourth = 3 + (3 * z + z**3) * mean - 4 * mean * third - 6 * mean**2 * variance - mean**4
    scatter = (fourth - variance**2) / above + 2 * variance**2 / (above * (above - 1))
    shape = variance**2 / scatter
    deviation = np.sqrt(variance / shape) * np.exp(gammaln(shape + 0.5) - gammaln(shape))
    covariance = third / np.sqrt(above * (above - 1)) / (2 * deviation)
    slope = covariance / (variance - deviation**2)
    with np.errstate(invalid="ignore"):
        rest = np.sqrt(variance / above - slope * covariance)
        ratio = -np.sqrt(variance) / rest * (statistics[:, :, None] + slope)
        centre = (mean - slope * deviation - z) / rest
    degrees, centre = np.broadcast_arrays(2 * shape, centre, ratio)[:2]
    chances = ndtr(
        (centre - ratio * (1 - 1 / (4 * degrees))) / np.sqrt(1 + ratio**2 / (2 * degrees))
    )
    few = degrees <= _NEARLY_NORMAL
    exact = 1 - nctdtr(degrees[few], centre[few], ratio[few])
    chances[few] = np.where(np.isnan(exact), chances[few], exact)  # it fails far out in a tail
    return np.nan_to_num(chances, nan=1) @ weights / 2


def _statistics(ranked: Array) -> Array:
    """Return how many deviations each of the lower half lies from the mean of those above it."""
    count = ranked.shape[1]
    values = np.maximum(ranked - ranked[:, -1:], -15)  # zero flows, as very small ones
    half = count // 2
    above = count - np.arange(1, half + 1)
    first, second = (
        np.cumsum(powers[:, ::-1], axis=1)[:, above - 1] for powers in (values, values**2)
    )
    variance = np.maximum(second - first**2 / above, 1e-20) / (above - 1)
    return np.maximum((values[:, :half] - first / above) / np.sqrt(variance), -100)


def _chances(count: int, statistics: Array) -> Array:
    if len(statistics) <= _MOST_EXACT:
        return p_values(count, statistics)
    grid = -np.geomspace(15, 0.8, 4 * _MOST_EXACT)
    known = p_values(count, np.tile(grid[:, None], statistics.shape[1]))
    logs = np.log(np.maximum(known, 1e-300))
    by_rank = [np.interp(own, grid, log) for own, log in zip(statistics.T, logs.T, strict=True)]
    return np.exp(by_rank).T
