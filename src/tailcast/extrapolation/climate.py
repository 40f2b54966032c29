"""The distribution of a series in each part of a cycle, and the normal scores that it gives.

A state of a few recent values does not know the season, so a long run would forget it. Scores have
no season left in them: neither in their mean, nor in their spread, nor in their tails.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtri

from tailcast._support.types import Array

_MOST_PARTS = 36
_PARTS_PER_CYCLE = 4  # of the record: more would replay the dates of single storms
_LEAST_CYCLES, _LEAST_STEPS = 2, 4
_LEAST_VALUES = 10  # in each part
_CHANCE = 0.01  # of a series with no cycle seeming to have one
_BEYOND = 10.0  # normal deviates, over which each tail is continued


@dataclass(frozen=True)
class Climate:
    """The sorted values in each equal part of a ``period``, in steps from the first row."""

    period: float
    parts: list[Array]

    @classmethod
    def of(cls, values: Array, seasons: tuple[float, ...]) -> Self | None:
        """Return the climate over the longest of the seasons that the values follow, if any."""
        rows = np.flatnonzero(~np.isnan(values))
        for period in sorted(seasons, reverse=True):
            cycles = round(len(values) / period, 1)
            if period < _LEAST_STEPS or cycles < _LEAST_CYCLES:
                continue
            count = min(_MOST_PARTS, round(period), int(_PARTS_PER_CYCLE * cycles))
            part = np.rint(rows * count / period) % count
            parts = [np.sort(values[rows[part == each]]) for each in range(count)]
            if min(map(len, parts)) >= _LEAST_VALUES and _recurs(values[rows], rows / period):
                return cls(period, parts)
        return None

    def scores(self, values: Array) -> Array:
        """Return the normal score of each value's rank in its season."""
        scores = np.zeros(len(values))
        for ranked, weights in zip(self.parts, self._weights(0, len(values)), strict=True):
            rows = np.flatnonzero(weights)
            scores[rows] += weights[rows] * normal_scores(values[rows], ranked)
        return np.where(np.isnan(values), np.nan, scores)

    def values(self, scores: Array, first: int) -> Array:
        """Turn runs of scores, which start at row ``first``, back into values."""
        values = np.zeros(scores.shape)
        for ranked, weights in zip(self.parts, self._weights(first, scores.shape[1]), strict=True):
            rows = np.flatnonzero(weights)
            values[:, rows] += weights[rows] * np.interp(scores[:, rows], *_quantiles(ranked))
        return values

    def _weights(self, first: int, steps: int) -> Iterator[Array]:
        """Share each row between the two nearest parts, so that no season starts with a jump."""
        count = len(self.parts)
        places = np.arange(first, first + steps) * count / self.period
        for part in range(count):
            apart = (places - part + count / 2) % count - count / 2
            yield np.maximum(1 - np.abs(apart), 0)


def normal_scores(values: Array, ranked: Array) -> Array:
    """Return the normal quantile of each value's rank among sorted ones. Ties take their middle."""
    below, reached = (ranked.searchsorted(values, side) for side in ("left", "right"))
    return ndtri((below + reached + 1) / (2 * len(ranked) + 2))


def _quantiles(ranked: Array) -> tuple[Array, Array]:
    """Return scores and their values. Each tail goes on as it did over its last deviate."""
    scores = ndtri((np.arange(len(ranked)) + 0.5) / len(ranked))
    ends = ranked[[0, -1]]
    low, high = ends + _BEYOND * (ends - np.interp(scores[[0, -1]] + [1, -1], scores, ranked))
    return np.r_[scores[0] - _BEYOND, scores, scores[-1] + _BEYOND], np.r_[low, ranked, high]


def _recurs(values: Array, phases: Array) -> bool:
    """Return whether mean ranks, twelve to a cycle, follow its first two harmonics: an F test."""
    cells = pd.DataFrame({"rank": pd.Series(values).rank(), "angle": 2 * np.pi * phases})
    ranks, angles = cells.groupby(np.floor(12 * phases)).mean().to_numpy().T
    turns = np.outer(angles, [1, 2])
    waves = np.column_stack([np.ones(len(ranks)), np.cos(turns), np.sin(turns)])
    fitted = waves @ np.linalg.lstsq(waves, ranks)[0]
    freedom = len(ranks) - waves.shape[1]
    ratio = (np.var(fitted) / 4) / (np.var(ranks - fitted) / freedom + 1e-12)
    return bool(fdtrc(4, freedom, ratio) < _CHANCE)
