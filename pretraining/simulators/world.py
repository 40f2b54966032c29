"""The setting of one simulation: its length, its time step and its random numbers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

T = TypeVar("T")

MINUTE, HOUR, DAY, WEEK, YEAR = 1 / 1440, 1 / 24, 1.0, 7.0, 365.2425  # in days

_STEPS = {
    MINUTE / 60: 10,
    MINUTE: 5,
    5 * MINUTE: 5,
    10 * MINUTE: 4,
    15 * MINUTE: 5,
    30 * MINUTE: 4,
    HOUR: 34,
    3 * HOUR: 3,
    6 * HOUR: 2,
    DAY: 23,
    WEEK: 2,
    YEAR / 12: 3,
}


@dataclass(frozen=True)
class World:
    rng: np.random.Generator
    rows: int
    step: float = math.nan  # in days

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        dice = cls(rng, 0)
        return cls(rng, round(dice.log_uniform(2_500, 11_000)), dice.pick(_STEPS))

    @property
    def time(self) -> np.ndarray:
        """The rows, counted from 0."""
        return np.arange(self.rows, dtype=float)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def log_uniform(self, low: float, high: float) -> float:
        return low * (high / low) ** self.rng.random()

    def sign(self, positive: float = 0.5) -> int:
        return 1 if self.chance(positive) else -1

    def pick(self, weights: Mapping[T, float]) -> T:
        """Return one of the keys, with a chance in proportion to its weight."""
        totals = np.cumsum(list(weights.values()))
        return list(weights)[np.searchsorted(totals, self.uniform(0, totals[-1]))]

    def normal(self) -> np.ndarray:
        """Return standard normal white noise."""
        return self.rng.standard_normal(self.rows)

    def events(self, rate: float | np.ndarray) -> np.ndarray:
        """Return where independent events fall, at so many a row."""
        return self.rng.random(self.rows) < rate
