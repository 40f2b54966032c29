"""Pearson's type III, standardised to mean 0 and deviation 1, and its fit by expected moments.

With the skew γ, ``z = γ g / 2 − 2 / γ``, where ``g`` is a gamma variable of shape ``4 / γ²``.
"""

from typing import NamedTuple, Self

import numpy as np

from tailcast._support.types import Array

_NORMAL = 1e-5  # a skew under this is none
_NEARLY_NORMAL = 1e-3  # under this, the density's logarithm would lose its figures
_LEAST_SKEW = -1.41  # below it the rounds may run off, so PeakFQ holds the skew there
_ROUNDS = 400
_SETTLED = 1e-7


def frequency_factor(skew: Array, chance: Array) -> Array:
    """Return how many standard deviations above its mean the variable is with a chance.

    >>> frequency_factor(np.array([-1.0, 0.0, 1.0]), np.array(0.01)).round(4)
    array([1.5884, 2.3264, 3.0226])
    """
    from scipy.special import gammainccinv, gammaincinv

    skew, chance = np.broadcast_arrays(_off_zero(skew, _NORMAL), chance)
    gamma = np.empty(skew.shape)
    rising = skew > 0
    gamma[rising] = gammainccinv(4 / skew[rising] ** 2, chance[rising])
    gamma[~rising] = gammaincinv(4 / skew[~rising] ** 2, chance[~rising])
    return gamma * skew / 2 - 2 / skew


def chance_over(skew: Array, z: Array) -> Array:
    """Return the chance of a value over ``z``."""
    from scipy.special import gammainc

    skew = _off_zero(skew, _NEARLY_NORMAL)
    under = gammainc(4 / skew**2, np.maximum(4 / skew**2 + 2 * z / skew, 0))
    return np.where(skew > 0, 1 - under, under)


def drawn(skews: Array, count: int, rng: np.random.Generator) -> Array:
    """Return a row of random values for each skew."""
    apart = _off_zero(skews[:, None], _NORMAL)
    return rng.standard_gamma(4 / apart**2, (len(skews), count)) * apart / 2 - 2 / apart


def moments_between(skew: Array, lower: Array, upper: Array) -> Array:
    """Return the means of z, z² and z³ between two limits, along a new first axis.

    The density ``f`` has ``h' = −z f`` for ``h = (1 + γ z / 2) f``. So by parts, the integrals
    ``I_k`` of ``z^k f`` follow from ``I_(k+1) = k I_(k−1) + k γ I_k / 2 − [z^k h]``. An interval
    that has no chance gives the powers of its end that is nearest to the mean.

    >>> moments_between(np.array(0.0), np.array(0.0), np.array(np.inf)).round(2)  # √(2/π), 1, ...
    array([0.8, 1. , 1.6])
    """
    from scipy.special import gammaln, xlogy

    skew = _off_zero(skew, _NEARLY_NORMAL)
    shape = 4 / skew**2
    ends = np.clip(np.broadcast_arrays(lower, upper, skew)[:2], -1e3, 1e3)
    gamma = np.maximum(shape + 2 * ends / skew, 0)
    heights = np.exp(xlogy(shape, gamma) - gamma - gammaln(shape)) / np.sqrt(shape)
    chance = -np.diff(chance_over(skew, ends), axis=0)[0]
    first = heights[0] - heights[1]
    second = chance + skew * first / 2 - np.diff(ends * heights, axis=0)[0]
    third = 2 * first + skew * second - np.diff(ends**2 * heights, axis=0)[0]
    nearest = np.clip(0, ends[0], ends[1])
    means = np.array([first, second, third]) / np.maximum(chance, 1e-300)
    return np.where(chance > 1e-8, means, [nearest, nearest**2, nearest**3])


def _off_zero(skew: Array, least: float) -> Array:
    return np.copysign(np.maximum(np.abs(skew), least), skew)


class Floods(NamedTuple):
    """Records of logarithms, one a row."""

    sums: Array  # (rows, 4): of the exact values' powers, from 0 to 3
    lower: Array  # (rows, ranges)
    upper: Array
    years: Array  # in each range

    @classmethod
    def of(cls, values: Array, limits: Array) -> Self:
        """Return rows of values, of which those under their row's limit are known only as such."""
        exact = values >= limits[:, None]
        kept = np.where(exact, values, 0)
        squares = kept * kept
        sums = np.column_stack(
            [power.sum(axis=1) for power in (exact, kept, squares, squares * kept)]
        )
        years = np.sum(values < limits[:, None], axis=1, keepdims=True)
        return cls(sums, np.full(years.shape, -np.inf), limits[:, None], years)

    def joined(self, other: "Floods") -> "Floods":
        """Return the same rows, with further years."""
        ranges = (np.hstack(pair) for pair in zip(self[1:], other[1:], strict=True))
        return Floods(self.sums + other.sums, *ranges)

    def take(self, rows: Array) -> "Floods":
        return Floods(*(part[rows] for part in self))


class Weighting(NamedTuple):
    """A regional skew for each row, and the share that it has in the weighted one."""

    skew: Array
    share: Array


def expected_moments(floods: Floods, weighting: Weighting | None = None) -> Array:
    """Return each row's mean, log deviation and skew; NaN if they do not settle.

    Each year that is known only in range adds the moments that the present fit expects of it. Only
    exact values take the small-sample factors, as in ``moms_p3`` of the USGS's program PeakFQ.
    Rounds close in slowly where most years are ranges, so every two are extrapolated, as in SQUAREM
    (Varadhan and Roland 2008).
    """
    count = len(floods.sums)
    regional = np.zeros((2, count)) if weighting is None else np.array(weighting)
    with np.errstate(all="ignore"):
        moments = _from_sums(floods.sums, np.zeros_like(floods.sums), regional)
        rows = np.flatnonzero(floods.years.any(axis=1) & np.isfinite(moments).all(axis=1))
        moments[rows, 2] = 0
        for turn in range(_ROUNDS):
            if not len(rows):
                break
            own, start = floods.take(rows), moments[rows]
            once = _round(own, start, regional[:, rows])
            twice = _round(own, once, regional[:, rows])
            step = once - start
            bend = twice - once - step
            ratio = np.linalg.norm(step, axis=1) / np.linalg.norm(bend, axis=1)
            stride = np.clip(np.nan_to_num(ratio), 1, 1 + turn % 20)[:, None]
            ahead = start + 2 * stride * step + stride**2 * bend
            moments[rows] = _round(own, ahead, regional[:, rows])
            rows = rows[np.abs(step).max(axis=1) > _SETTLED]
    moments[rows] = np.nan
    return np.where(np.isfinite(moments).all(axis=1, keepdims=True), moments, np.nan)


def skew_error(skew: Array, count: Array) -> Array:
    """Return the mean square error of a station's skew (Bulletin 17B, equation 6).

    >>> skew_error(np.array([0.0, 1.0]), np.array([10, 50])).round(3)
    array([0.468, 0.202])
    """
    size = np.abs(skew)
    a = np.where(size <= 0.9, -0.33 + 0.08 * size, -0.52 + 0.3 * size)
    b = np.where(size <= 1.5, 0.94 - 0.26 * size, 0.55)
    return 10 ** (a - b * np.log10(count / 10))


def _round(floods: Floods, moments: Array, regional: Array) -> Array:
    mean, log_deviation, skew = moments.T[:, :, None]
    deviation = np.exp(log_deviation)
    limits = ((end - mean) / deviation for end in (floods.lower, floods.upper))
    first, second, third = moments_between(skew, *limits)
    powers = [np.ones_like(first), deviation * first, deviation**2 * second, deviation**3 * third]
    sums = _about((np.array(powers) * floods.years).sum(axis=2).T, -mean[:, 0])
    found = _from_sums(floods.sums, sums, regional)
    found[:, 2] = np.maximum(found[:, 2], _LEAST_SKEW)
    return found


def _from_sums(exact: Array, ranged: Array, regional: Array) -> Array:
    count = exact[:, 0] + ranged[:, 0]
    mean = (exact[:, 1] + ranged[:, 1]) / count
    exact, ranged = _about(exact, mean), _about(ranged, mean)
    known = exact[:, 0]
    variance = (exact[:, 2] * known / (known - 1) + ranged[:, 2]) / count
    third = (exact[:, 3] * known**2 / ((known - 1) * (known - 2)) + ranged[:, 3]) / count
    skew, share = regional
    weighted = share * skew + (1 - share) * third / variance**1.5
    return np.column_stack([mean, np.log(variance) / 2, weighted])


def _about(sums: Array, centre: Array) -> Array:
    """Return sums of the powers of ``x − centre``, from those of ``x``."""
    count, first, second, third = sums.T
    return np.column_stack(
        [
            count,
            first - centre * count,
            second - 2 * centre * first + centre**2 * count,
            third - 3 * centre * second + 3 * centre**2 * first - centre**3 * count,
        ]
    )
