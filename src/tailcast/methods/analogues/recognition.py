"""Telling that an origin lies in the training data, from its recent values alone.

A predictor is handed rows, not times, and a stretch may start anywhere. Yet an origin in the
training data must not be matched with itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.signal.neighbours import NO_TIME

MEMORY = 64  # values that identify a row
_SHORT_RUNS = (4, 16)  # for the first training rows, which have no run of 64 behind them
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio


@dataclass(frozen=True)
class Fingerprints:
    """A hash of the values up to each training row, sorted, and the row of each."""

    hashes: Array
    rows: Array

    @classmethod
    def of(cls, series: Array) -> Self:
        hashes = np.zeros(len(series), np.uint64)
        for length, runs in _hashes(_bits(series)):
            hashes[length - 1 :] = runs
        order = np.argsort(hashes)
        return cls(hashes[order], order.astype(np.int32))

    def locate(self, series: Array, recent: Array, rows: Array) -> Array:
        """Return the row in the training ``series`` of each of the ``rows`` of ``recent``.

        ``recent`` starts where its stretch does, or ``MEMORY`` values before the first row asked.
        A row that is new gets ``NO_TIME``.
        """
        times = np.full(len(recent), NO_TIME)
        bits = _bits(recent)
        for length, runs in _hashes(bits):
            asked = rows[rows >= length - 1]
            hashes = runs[asked - (length - 1)]
            places = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
            known = self.hashes[places] == hashes
            times[asked[known]] = self.rows[places[known]]
        if len(rows) and rows[0] < MEMORY - 1:
            opening = _follow(_bits(series), bits[: MEMORY - 1])
            times[: len(opening)] = opening
        return times[rows]


def _follow(series: Array, opening: Array) -> list[int]:
    """Return a row of the series for each value of a stretch's opening, while they agree."""
    found = []
    rows = np.flatnonzero(series == opening[0]) - 1
    for value in opening:
        rows = rows[rows < len(series) - 1] + 1
        rows = rows[series[rows] == value]
        if not len(rows):
            break
        found.append(int(rows[0]))
    return found


def _bits(values: Array) -> Array:
    return np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)


def _hashes(bits: Array) -> Iterator[tuple[int, Array]]:
    """Yield a length and the hash of every run of that length, doubling it up to ``MEMORY``."""
    length = 1
    while length < MEMORY:
        mixed = (bits ^ (bits >> np.uint64(32))) * _MIXER
        bits = mixed[:-length] * _MIXER + mixed[length:]
        length *= 2
        if length == MEMORY or length in _SHORT_RUNS:
            yield length, bits
