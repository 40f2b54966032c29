"""Outcomes that repeat, such as counts or dry days, which no smooth spread describes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.signal.limits import floor_and_ceiling

MOST_VALUES = 100  # of an outcome that takes only a few


@dataclass(frozen=True)
class Repeats:
    """The support of a discrete outcome; and its ``pile``, a point mass on a floor or a ceiling."""

    values: Array  # empty, if there are many
    pile: float  # NaN, if there is none
    pile_is_floor: bool

    @classmethod
    def of(cls, outcomes: Array, horizon: int) -> Self:
        values, counts = np.unique(outcomes, return_counts=True)
        # One extreme value is the outcome of a horizon's worth of windows: that is no repeat.
        few = len(values) <= min(MOST_VALUES, len(outcomes) / (10 * horizon))
        end = 0 if counts[0] >= counts[-1] else -1
        piled = values[end] in floor_and_ceiling(outcomes)
        piled &= 3 * horizon <= counts[end] <= len(outcomes) - 10  # and some others to regress
        pile = float(values[end]) if piled else np.nan
        return cls(values if few else values[:0], pile, pile_is_floor=end == 0)

    @property
    def has_pile(self) -> bool:
        return not np.isnan(self.pile)

    def between(self, levels: Array, side: str) -> Array:
        """Move each level to the middle of its gap between values, where no tie can arise."""
        if len(self.values) < 2:
            return levels
        gaps = np.searchsorted(self.values, levels, "right" if side == "above" else "left")
        middles = self._middles()
        return np.where((levels < middles[0]) | (levels > middles[-1]), levels, middles[gaps])

    def nearest(self, levels: Array) -> Array:
        """Return the value that stands for each level, on the terms of ``between``."""
        if len(self.values) < 2:
            return levels
        gaps = np.searchsorted(self._middles(), levels)
        inside = (gaps > 0) & (gaps <= len(self.values))
        return np.where(inside, self.values.take(gaps - 1, mode="clip"), levels)

    def _middles(self) -> Array:
        values = self.values
        wider = np.concatenate([[2 * values[0] - values[1]], values, [2 * values[-1] - values[-2]]])
        return (wider[:-1] + wider[1:]) / 2
