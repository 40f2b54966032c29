"""What is already known of each origin's window: the calendar and the ``known_ahead`` columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.core.question import Question
from tailcast.methods.common.character import calendar_periods
from tailcast.methods.common.warp import Warp
from tailcast.series.grid import Grid
from tailcast.signal.rolling import rolling

_PER_COLUMN = 9


@dataclass(frozen=True)
class Ahead:
    """The phase of each cycle that the record spans often enough, and each column's window."""

    question: Question
    frequencies: Array  # cycles a day, twice each
    phases: Array  # that make the pair a sine and a cosine
    warps: tuple[Warp, ...]

    @classmethod
    def of(cls, past: Grid, question: Question) -> Self:
        periods = calendar_periods(past)
        frequencies = np.repeat(1 / np.array(periods), 2)
        warps = tuple(Warp.likeliest(column) for column in past.ahead[: len(past)].T)
        return cls(question, frequencies, np.tile([0, 0.25], len(periods)), warps)

    @property
    def width(self) -> int:
        return len(self.frequencies) + _PER_COLUMN * len(self.warps)

    def fill(self, rows: Grid, wanted: Mask, table: Array, first: int) -> None:
        """Fill the table's columns from ``first`` on."""
        if cycles := len(self.frequencies):
            turns = self.frequencies[:, None] * rows.days[wanted] + self.phases[:, None]
            angles = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
            table[:, first : first + cycles] = np.sin(angles).T
        for k, warp in enumerate(self.warps):
            start = first + cycles + k * _PER_COLUMN
            described = self._describe(rows.ahead[:, k], warp, len(rows))[:, wanted]
            table[:, start : start + _PER_COLUMN] = described.T

    def _describe(self, column: Array, warp: Warp, origins: int) -> Array:
        """Return features by origin."""
        warped, plain = warp.apply(column), (column - warp.anchor) / warp.bend
        opening, horizon, reach = self.question.lead + 1, self.question.horizon, self.question.reach
        features = [
            rolling(np.add, warped[opening:], horizon),
            rolling(np.maximum, warped[opening:], horizon),
            rolling(np.minimum, warped[opening:], horizon),
            rolling(np.add, plain[opening:], horizon),
            rolling(np.maximum, plain[opening:], horizon),
            rolling(np.add, plain, opening + horizon // 2),  # what has time to act on the target
            warped[opening:],
            warped[reach:],
            warped,
        ]
        return np.array([feature[:origins] for feature in features])
