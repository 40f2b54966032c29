"""Running a predictor over a record, a chunk at a time; and running its recent rows again."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from tailcast._support.progress import progress
from tailcast._support.types import Array, Mask
from tailcast.core.distributions.ladder import as_given
from tailcast.core.protocols import Distribution, Predictor, State
from tailcast.core.running.derived import Joint
from tailcast.series.grid import Grid

CHUNK = 1 << 15  # rows: a method's working arrays stay small, and its calls stay few
RECENT = 512  # rows up to an origin, which an explanation may change
_SHORT = 8 * RECENT  # rows that are quickly run again from the start


@dataclass(frozen=True)
class Passage:
    """A predictor's pass over a grid, with its state before the first row of each chunk."""

    predictor: Predictor
    grid: Grid
    states: dict[int, State]

    def recent(self, row: int) -> Grid:
        """Return the ``RECENT`` rows that end with this one, or as many as there are."""
        return self.grid[max(row + 1 - RECENT, 0) : row + 1]

    def before_recent(self, row: int) -> State:
        """Return the state before those rows."""
        stop = max(row + 1 - RECENT, 0)
        start = max(each for each in self.states if each <= stop)
        if start == stop:
            return self.states[start]
        unwanted = np.zeros(stop - start, bool)
        return self.predictor.advance(self.states[start], self.grid[start:stop], unwanted)[0]


@dataclass(frozen=True)
class Part:
    """The distribution at the wanted origins of the chunk that starts at grid row ``start``."""

    joint: Joint
    start: int
    wanted: Mask
    run: Passage
    place: int | None = None  # among the run's horizons, if this is of only one of them

    @property
    def distribution(self) -> Distribution:
        return self.joint.whole

    @property
    def own(self) -> Distribution:
        """The distribution as the method gave it, before other horizons corrected it."""
        return as_given(self.distribution)

    @property
    def rows(self) -> Array:
        """The grid row of each origin."""
        return self.start + np.flatnonzero(self.wanted)

    def at(self, place: int) -> "Part":
        """Return that of one of several horizons."""
        return replace(self, joint=self.joint.at(place), place=place)

    def only(self, row: int) -> "Part":
        """Return that of one of its origins."""
        if len(self.rows) == 1:
            return self
        state = self.run.before_recent(row)
        rows = self.run.recent(row)
        run = replace(self.run, states=self.run.states | {row + 1 - len(rows): state})
        alone = self.again(state, rows)
        return replace(self, joint=alone, start=row, wanted=np.ones(1, bool), run=run)

    def again(self, state: State, rows: Grid) -> Joint:
        """Return what the distribution would be at the last of these rows."""
        last = np.arange(len(rows)) == len(rows) - 1
        joint = Joint.of(self.run.predictor.advance(state, rows, last)[1])
        return joint if self.place is None else joint.at(self.place)


def run(predictor: Predictor, grid: Grid, wanted: Mask) -> tuple[State, list[Part]]:
    """Advance through a whole grid, answering at the wanted rows whose target is observed."""
    wanted = wanted & ~np.isnan(grid.target)
    edges = {*range(0, len(grid), CHUNK), len(grid)}
    if wanted[_SHORT:].any():  # keep the state that an explanation of the last answer starts from
        edges.add(len(grid) - int(wanted[::-1].argmax()) - RECENT)
    kept = Passage(predictor, grid, {})
    state = predictor.start()
    parts = []
    with progress("Forecasting", len(edges) - 1) as tick:
        for start, stop in pairwise(sorted(edges)):
            kept.states[start] = state
            state, distribution = predictor.advance(state, grid[start:stop], wanted[start:stop])
            if wanted[start:stop].any():
                parts.append(Part(Joint.of(distribution), start, wanted[start:stop], kept))
            tick()
    return state, parts
