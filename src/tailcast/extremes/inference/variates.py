"""Between standardised levels and reduced variates, smoothly through shape 0.

The reduced variate ``y`` of a level says how rare it is: it is exceeded ``exp(−y)`` times a block.
"""

import numpy as np

from tailcast._support.types import Array


def growth(variate: Array | float, shape: Array | float) -> Array:
    """Return ``(exp(ξ y) − 1) / ξ``: the level, in scales above the location.

    >>> growth(2.0, np.array([0.0, -0.5])).round(4)
    array([2.    , 1.2642])
    """
    with np.errstate(all="ignore"):
        return np.where(shape == 0, variate, np.expm1(np.multiply(shape, variate)) / shape)


def variate_of(standardised: Array | float, shape: Array | float) -> Array:
    """Return ``ln(1 + ξ z) / ξ``, the inverse of ``growth``; infinite beyond an end point.

    >>> variate_of(np.array([1.0, 3.0]), -0.5).round(4)
    array([1.3863,    inf])
    """
    with np.errstate(all="ignore"):
        inside = np.maximum(np.multiply(shape, standardised), -1)
        return np.where(shape == 0, standardised, np.log1p(inside) / shape)


def level_at(theta: Array, variate: Array) -> Array:
    """Return the levels of parameters (..., 3 or more) at variates (..., k)."""
    return theta[..., 0:1] + np.exp(theta[..., 1:2]) * growth(variate, theta[..., 2:3])


def variate_at(theta: Array, level: Array) -> Array:
    """Return the variates of parameters (..., 3 or more) at levels (..., k)."""
    return variate_of((level - theta[..., 0:1]) * np.exp(-theta[..., 1:2]), theta[..., 2:3])
