"""Pearson's type III, standardised to mean 0 and deviation 1.

With the skew γ, ``z = γ g / 2 − 2 / γ``, where ``g`` is a gamma variable of shape ``4 / γ²``.
"""

import numpy as np

from tailcast._support.types import Array

_NORMAL = 1e-5  # a skew under this is none
_NEARLY_NORMAL = 1e-3  # under this, the density's logarithm would lose its figures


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


def drawn(skew: float, size: tuple[int, int], rng: np.random.Generator) -> Array:
    """Return random values."""
    apart = _off_zero(np.array(skew), _NORMAL)
    return rng.standard_gamma(4 / apart**2, size) * apart / 2 - 2 / apart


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
