"""Filling gaps as the rows arrive, so that every origin has a whole past to run from."""

from typing import NamedTuple

import numpy as np

from tailcast._support.jit import fast_jit
from tailcast._support.types import Array
from tailcast.signal.autoregression import Autoregression

_LEAST_MEMORY = 64  # rows: a gap is mended this far back at least


class Recent(NamedTuple):
    """The latest rows, filled; how many of them end in a gap; and the largest size ever seen."""

    values: Array
    unobserved: int
    peak: float

    @classmethod
    def none(cls, memory: int) -> "Recent":
        """Before its first row, a series is one long gap."""
        rows = max(memory, _LEAST_MEMORY)
        return cls(np.zeros(rows), rows, 0.0)


def bridge(recent: Recent, rows: Array, model: Autoregression) -> tuple[Recent, Array]:
    """Return what to remember, and ``recent.values`` followed by ``rows`` with no NaN left.

    A gap is filled by the model's forecast, and then bent to meet the value that ends it, by the
    likeliest shocks that explain the miss. An origin is an observed row, so the rows up to it never
    depend on those after it.
    """
    memory = len(recent.values)
    values = np.concatenate([recent.values, rows])
    weights, response = model.coefficients[::-1].copy(), model.impulse_response(memory + 1)
    unobserved, peak = _bridge(values, weights, response, recent.unobserved, recent.peak)
    return Recent(values[-memory:].copy(), unobserved, peak), values


@fast_jit
def _bridge(
    values: Array, weights: Array, response: Array, gap: int, peak: float
) -> tuple[int, float]:
    memory = len(response) - 1
    for t in range(memory, len(values)):
        if abs(values[t]) > peak:
            peak = abs(values[t])
        if gap == 0 and values[t] == values[t]:
            continue
        past, expected = values[t - len(weights) :], 0.0
        for j in range(len(weights)):
            expected += weights[j] * past[j]
        if abs(expected) > 2 * peak:  # fills that feed on fills must not run away
            expected *= 2 * peak / abs(expected)
        if values[t] != values[t]:
            values[t], gap = expected, min(gap + 1, memory)
            continue
        variance = 0.0
        for j in range(gap + 1):
            variance += response[j] * response[j]
        for first in range(gap):
            shock = (values[t] - expected) * response[gap - first] / variance
            later = values[t - gap + first :]
            for j in range(gap - first):
                later[j] += shock * response[j]
        gap = 0
    return gap, peak
