"""Rolling sums, maxima and minima."""

import numpy as np

from tailcast._support.types import Array


def rolling(combine: np.ufunc, values: Array, width: int) -> Array:
    """Combine each run of ``width`` values along the last axis, in log2(width) passes.

    A run's result does not depend on where the array starts, as that of a cumulative sum would.

    >>> rolling(np.add, np.array([1, 2, 3, 4, 5]), 3)
    array([ 6,  9, 12])
    """
    runs = values.shape[-1] - width + 1
    if runs == 1:
        return combine.reduce(values, axis=-1, keepdims=True)
    result, done = values[..., :runs], 1
    for bit in range((width - 1).bit_length()):
        run = 1 << bit
        if (width - 1) & run:
            result, done = combine(result, values[..., done : done + runs]), done + run
        if done < width:
            values = combine(values[..., :-run], values[..., run:])
    return result
