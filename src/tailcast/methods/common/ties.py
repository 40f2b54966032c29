"""Repeated values are not a density: each stands for an interval, and a floor for a half-line."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.signal.limits import floor_and_ceiling, is_count
from tailcast.signal.robust import thinned

_MOST_KNOTS = 2_000
_FAR = 1e9  # cells, to which the lattice runs on past the values seen
_SLACK = 1e-4  # of a cell: a level this near a lattice value is on it


@dataclass(frozen=True)
class Ties:
    """The lattice that a series' values lie on, and the floor and ceiling where they pile up.

    ``values[k]`` is the middle of the cell numbered ``cells[k]``; cells between are evenly spaced.
    Both are empty for a continuous series. A missing floor or ceiling is infinite.
    """

    values: Array
    cells: Array
    floor: float
    ceiling: float

    @classmethod
    def of(cls, series: Array) -> Self:
        observed = series[~np.isnan(series)]
        floor, ceiling = floor_and_ceiling(observed)
        if is_count(observed):
            floor = max(floor, 0.0)
        elif is_count(-observed):  # a question about lows negates the series
            ceiling = min(ceiling, 0.0)
        values, counts = np.unique(thinned(observed, 200_000), return_counts=True)
        inside = (values != floor) & (values != ceiling)
        if 2 * counts[inside & (counts > 1)].sum() < counts[inside].sum():
            return cls(np.empty(0), np.empty(0), floor, ceiling)
        return cls(*_lattice(values[counts > 1], counts[counts > 1]), floor, ceiling)

    def unbounded(self) -> Self:
        """Return the lattice alone, for a series that has passed its floor or ceiling."""
        return replace(self, floor=-np.inf, ceiling=np.inf)

    def edge(self, levels: Array, side: int) -> Array:
        """Return where a continuous variable must pass for the value to be beyond each level.

        ``side`` is 1 for strictly above and -1 for strictly below. An infinite edge makes the
        event certain or impossible.
        """
        edges = levels
        if len(self.values):
            cell = np.interp(levels, self.values, self.cells)
            between = np.floor(cell + side * _SLACK) + 0.5
            edges = np.interp(between, self.cells, self.values)
        if self.floor > -np.inf:
            under = levels < self.floor if side > 0 else levels <= self.floor
            edges = np.where(under, -np.inf, edges)
        if self.ceiling < np.inf:
            over = levels >= self.ceiling if side > 0 else levels > self.ceiling
            edges = np.where(over, np.inf, edges)
        return edges

    def snapped(self, values: Array) -> Array:
        """Return the values, with those that ``edge`` takes to be on the lattice put on it."""
        if not len(self.values):
            return values
        cell = np.interp(values, self.values, self.cells)
        on_it = np.abs(cell - np.rint(cell)) < 2 * _SLACK
        return np.where(on_it, np.interp(np.rint(cell), self.cells, self.values), values)

    def nearest(self, continuous: Array) -> Array:
        """Return the value that the series shows when the continuous variable is at these."""
        if len(self.values):
            cell = np.rint(np.interp(continuous, self.values, self.cells))
            continuous = np.interp(cell, self.cells, self.values)
        return np.clip(continuous, self.floor, self.ceiling)


NO_TIES = Ties(np.empty(0), np.empty(0), -np.inf, np.inf)


def _lattice(repeated: Array, counts: Array) -> tuple[Array, Array]:
    """Return knots and their cells. The resolution is the usual gap between common values."""
    if len(repeated) < 2:
        return np.empty(0), np.empty(0)
    gaps = np.diff(repeated)
    order = np.argsort(gaps)
    weight = np.cumsum(np.minimum(counts[1:], counts[:-1])[order])
    resolution = gaps[order[np.searchsorted(weight, weight[-1] / 2)]]
    if resolution < 1e-6 * np.ptp(repeated):
        return np.empty(0), np.empty(0)
    knots = repeated[np.sort(np.argsort(-counts, kind="stable")[:_MOST_KNOTS])]
    cells = np.cumsum(np.maximum(np.rint(np.diff(knots, prepend=knots[0]) / resolution + 0.01), 1))
    return (
        np.concatenate([[knots[0] - _FAR * resolution], knots, [knots[-1] + _FAR * resolution]]),
        np.concatenate([[cells[0] - _FAR], cells, [cells[-1] + _FAR]]),
    )
