"""Running a predictor over a record, a chunk at a time."""

from dataclasses import dataclass

import numpy as np

from tailcast._support.progress import progress
from tailcast._support.types import Array, Mask
from tailcast.core.protocols import Distribution, Predictor, State
from tailcast.series.grid import Grid

CHUNK = 1 << 15  # rows: a method's working arrays stay small, and its calls stay few


@dataclass(frozen=True)
class Part:
    """The distribution at the wanted origins of the chunk that starts at grid row ``start``."""

    distribution: Distribution
    start: int
    wanted: Mask

    @property
    def rows(self) -> Array:
        """The grid row of each origin."""
        return self.start + np.flatnonzero(self.wanted)


def run(predictor: Predictor, grid: Grid, wanted: Mask) -> tuple[State, list[Part]]:
    """Advance through a whole grid, answering at the wanted rows whose target is observed."""
    wanted = wanted & ~np.isnan(grid.target)
    state = predictor.start()
    parts = []
    starts = range(0, len(grid), CHUNK)
    with progress("Forecasting", len(starts)) as tick:
        for start in starts:
            chunk = slice(start, start + CHUNK)
            state, distribution = predictor.advance(state, grid[chunk], wanted[chunk])
            if wanted[chunk].any():
                parts.append(Part(distribution, start, wanted[chunk]))
            tick()
    return state, parts
