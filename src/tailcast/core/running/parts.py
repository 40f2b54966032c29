"""Running a model over a record, a chunk at a time; and running its recent rows again."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from tailcast._support.progress import progress
from tailcast._support.types import Array, Mask
from tailcast.core.distributions.monotone import ByHorizon
from tailcast.core.protocols import Distribution, State
from tailcast.core.running.runner import Marginals, Runner
from tailcast.series.grid import Grid

CHUNK = 1 << 15  # rows: a method's working arrays stay small, and its calls stay few
RECENT = 512  # rows up to an origin, which an explanation may change
_SHORT = 8 * RECENT  # rows that are quickly run again from the start


@dataclass(frozen=True)
class Checkpoints:
    """A runner's state before the first row of each chunk."""

    runner: Runner
    grid: Grid
    states: dict[int, State]

    def recent(self, row: int) -> Grid:
        """Return the ``RECENT`` rows that end with this one, or as many as there are."""
        return self.grid[max(row + 1 - RECENT, 0) : row + 1]

    def before_recent(self, row: int) -> State:
        """Return the state before those rows."""
        stop = max(row + 1 - RECENT, 0)
        start = max(first for first in self.states if first <= stop)
        if start == stop:
            return self.states[start]
        unwanted = np.zeros(stop - start, bool)
        return self.runner.advance(self.states[start], self.grid[start:stop], unwanted)[0]


@dataclass(frozen=True)
class Part:
    """The distribution at the wanted origins of the chunk that starts at grid row ``start``."""

    marginals: Marginals
    start: int
    wanted: Mask
    checkpoints: Checkpoints

    @property
    def distribution(self) -> ByHorizon:
        return self.marginals.whole

    @property
    def own(self) -> Distribution:
        """That of the longest horizon as the method gave it, which may hold more, such as paths."""
        return self.distribution.own[self.distribution.shown][-1]

    @property
    def rows(self) -> Array:
        """The grid row of each origin."""
        return self.start + np.flatnonzero(self.wanted)

    def at(self, place: int) -> "Part":
        """Return that of one of its horizons."""
        first = self.distribution.shown.start + place
        return replace(self, marginals=self.marginals.showing(slice(first, first + 1)))

    def only(self, row: int) -> "Part":
        """Return that of one of its origins."""
        if len(self.rows) == 1:
            return self
        state = self.checkpoints.before_recent(row)
        rows = self.checkpoints.recent(row)
        states = self.checkpoints.states | {row + 1 - len(rows): state}
        checkpoints = replace(self.checkpoints, states=states)
        return Part(self.again(state, rows), row, np.ones(1, bool), checkpoints)

    def again(self, state: State, rows: Grid) -> Marginals:
        """Return what the distribution would be at the last of these rows."""
        last = np.arange(len(rows)) == len(rows) - 1
        _, marginals = self.checkpoints.runner.advance(state, rows, last)
        return marginals.showing(self.distribution.shown)


def run(runner: Runner, grid: Grid, wanted: Mask) -> tuple[State, list[Part]]:
    """Advance through a whole grid, answering at the wanted rows whose target is observed."""
    wanted = wanted & ~np.isnan(grid.target)
    edges = {*range(0, len(grid), CHUNK), len(grid)}
    if wanted[_SHORT:].any():  # keep the state that an explanation of the last answer starts from
        edges.add(len(grid) - int(wanted[::-1].argmax()) - RECENT)
    kept = Checkpoints(runner, grid, {})
    state = runner.start()
    parts = []
    with progress("Forecasting", len(edges) - 1) as tick:
        for start, stop in pairwise(sorted(edges)):
            kept.states[start] = state
            state, marginals = runner.advance(state, grid[start:stop], wanted[start:stop])
            if wanted[start:stop].any():
                parts.append(Part(marginals, start, wanted[start:stop], kept))
            tick()
    return state, parts
