"""Chances and quantiles of mixtures of logistic distributions, one mixture a column.

A column holds its components' weights, then their locations, then their scales.
"""

import math

import numpy as np

from tailcast._support.jit import inner_jit, jit
from tailcast._support.types import Array

LOWER, WIDTH = 0, 1  # the columns of a target: the interval that held an outcome


@jit
def beyond(mixtures: Array, edges: Array, side: int, chances: Array) -> None:
    """Fill ``chances`` with those of lying above (``side`` 1) or below (-1) each edge."""
    for i in range(len(edges)):
        chances[i] = _chance_and_density(mixtures, i, edges[i], side)[0]


@jit
def beyond_within(
    mixtures: Array, targets: Array, places: Array, side: int, chances: Array
) -> None:
    """Fill ``chances`` with those of lying beyond each target.

    A tie counts as the draw from its interval that has ``places`` of the interval's chance below.
    """
    for i in range(len(targets)):
        first, second = _chances_at_ends(mixtures, i, targets, side)
        chances[i] = first + places[i] * (second - first)


@jit
def mean_log_loss(mixtures: Array, targets: Array) -> float:
    """Return the mean of -ln P(the target's interval)."""
    total = 0.0
    for i in range(len(targets)):
        first, second = _chances_at_ends(mixtures, i, targets, 1)
        total -= math.log(first - second + 1e-12)
    return total / len(targets)


@jit
def edges_at(mixtures: Array, log_odds: Array, side: int, edges: Array) -> None:
    """Fill ``edges`` with those that ``beyond`` gives these odds: Newton's method, bracketed."""
    count = len(mixtures) // 3
    for i in range(len(edges)):
        odds = log_odds[i]
        low, high = math.inf, -math.inf  # the answer lies between the components' own
        for k in range(count):
            own = mixtures[count + k, i] - side * odds * mixtures[2 * count + k, i]
            low, high = min(low, own), max(high, own)
        edge = (low + high) / 2
        for _ in range(100):
            found, density = _chance_and_density(mixtures, i, edge, side)
            miss = math.log(found / (1 - found)) - odds
            if abs(miss) < 1e-9:
                break
            low, high = (edge, high) if side * miss > 0 else (low, edge)
            edge += side * miss * found * (1 - found) / density
            if not low < edge < high:
                edge = (low + high) / 2
        edges[i] = edge


@inner_jit
def _chances_at_ends(mixtures: Array, i: int, targets: Array, side: int) -> tuple[float, float]:
    lower = np.float64(targets[i, LOWER])
    first = _chance_and_density(mixtures, i, lower, side)[0]
    return first, _chance_and_density(mixtures, i, lower + targets[i, WIDTH], side)[0]


@inner_jit
def _chance_and_density(mixtures: Array, i: int, edge: float, side: int) -> tuple[float, float]:
    total = chance = density = 0.0
    count = len(mixtures) // 3
    for k in range(count):
        weight, scale = mixtures[k, i], mixtures[2 * count + k, i]
        own = 1 / (1 + math.exp(side * (edge - mixtures[count + k, i]) / scale))
        total += weight
        chance += weight * own
        density += weight * own * (1 - own) / scale
    return chance / total, density / total
