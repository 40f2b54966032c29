"""Running a predictor over a record, a chunk at a time."""

from dataclasses import dataclass, replace

import numpy as np

from tailcast._support.progress import progress
from tailcast._support.types import Array, Mask
from tailcast.core.derived import Joint
from tailcast.core.ladder import as_given
from tailcast.core.protocols import Distribution, Predictor, State
from tailcast.series.grid import Grid

CHUNK = 1 << 15  # rows: a method's working arrays stay small, and its calls stay few


@dataclass(frozen=True)
class Part:
    """The distribution at the wanted origins of the chunk that starts at grid row ``start``."""

    distribution: Distribution
    start: int
    wanted: Mask
    limits: tuple[Distribution | None, ...] = ()  # of each limit alone, if there are several

    @property
    def joint(self) -> Joint:
        return Joint(self.distribution, self.limits)

    @property
    def own(self) -> Distribution:
        """The distribution as the method gave it, before other horizons corrected it."""
        return as_given(self.distribution)

    def at(self, place: int) -> "Part":
        """Return that of one of several horizons."""
        whole, each = self.joint.at(place)
        return replace(self, distribution=whole, limits=each)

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
                whole, each = Joint.of(distribution)
                parts.append(Part(whole, start, wanted[chunk], each))
            tick()
    return state, parts
