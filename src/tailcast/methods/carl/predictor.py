"""A fitted CARL."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.methods.carl.driver import Driver
from tailcast.methods.carl.recursions import Logit, Recursion, shocks
from tailcast.methods.carl.tail import Tail
from tailcast.methods.common.one_level import Chance
from tailcast.series.grid import Grid


class CarlState(NamedTuple):
    value: float
    filtered: float
    scale: float


@dataclass(frozen=True)
class ChanceAndTail(Chance):
    """The event's chance, and the distribution of the excess past the level if it happens."""

    scales: Array  # in the outcome's units
    tail: Tail | None


@dataclass(frozen=True)
class CarlPredictor:
    """A missing value leaves the recursions as they were."""

    recursion: Recursion
    driver: Driver
    logit: Logit
    tail: Tail | None

    def start(self) -> CarlState:
        return CarlState(np.nan, 0.0, self.tail.usual if self.tail else np.nan)

    def advance(
        self, state: CarlState, rows: Grid, wanted: Mask
    ) -> tuple[CarlState, ChanceAndTail]:
        values = self.driver.values(state.value, rows.target)
        observed, past = ~np.isnan(values), values > self.driver.threshold
        filtered = self.logit.filter(
            shocks(self.recursion, self.driver, values[observed]), state.filtered
        )
        excesses = values[past] - self.driver.threshold
        scales = (
            self.tail.scales(excesses, state.scale)
            if self.tail
            else np.full(1 + len(excesses), np.nan)
        )
        answer = ChanceAndTail(
            self.logit.chances(filtered[np.cumsum(observed)[wanted]]),
            abs(self.driver.scale.unit) * scales[np.cumsum(past)[wanted]],
            self.tail,
        )
        last = rows.target[-1] if len(rows) else state.value
        return CarlState(last, filtered[-1], scales[-1]), answer
