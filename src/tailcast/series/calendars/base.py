"""What every calendar does: it turns stamps into positions, and slots back into times.

A position counts steps since the calendar's anchor. A stamp on the grid has a whole position,
called its slot.
"""

import math
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import TailcastError
from tailcast.series.times.durations import Duration
from tailcast.series.times.stamps import IndexKind, local_days

TOLERANCE = 0.1 + 1e-9  # of a step: a stamp this close to the grid is on it
EXACT = 1e-7  # of a step: the noise of arithmetic
LEAST_NEIGHBOURS = 0.25  # of consecutive stamps, that are one step apart
_LONGEST_RUN = 3  # of consecutive stamps off the grid
_DRIFT = 1e-4  # a logger's clock may run this much fast or slow


class Calendar(ABC):
    """A frozen dataclass, whose name and fields are saved with a model.

    Attributes
    ----------
    step
        The mean length of a step: in seconds, or in the index's own units.
    zone
        Empty where the stamps have none.
    has_closures
        Whether some times, such as weekends, take no step.
    is_fixed
        Whether a slot alone gives its time. If not, slots count from the first row given, and
        ``through`` tells the calendar their times.
    """

    if TYPE_CHECKING:  # a field in one calendar, and a property in another

        @property
        def step(self) -> float: ...
        @property
        def kind(self) -> IndexKind: ...

    zone: str
    has_closures: ClassVar = False
    is_fixed: ClassVar = True

    @classmethod
    @abstractmethod
    def find(cls, stamps: pd.Index, zone: str) -> Self | None:
        """Return the calendar of this kind that two or more ascending stamps follow, if any."""

    @abstractmethod
    def positions(self, index: pd.Index, observed: Mask | None = None) -> Array:
        """Return each stamp's position. ``observed`` marks the rows that have the target."""

    @abstractmethod
    def times(self, slots: Array) -> pd.Index:
        """Return each slot's time."""

    def position(self, stamp: Any, observed: bool, reached: int | None) -> float:
        """Return the position of a stream's next stamp. ``reached`` is its latest slot."""
        return float(self.positions(pd.Index([stamp]))[0])

    def days(self, slots: Array) -> Array:
        """Return each slot's ``Grid.days``."""
        return local_days(self.times(slots), self.zone)

    def aligned(self, stamps: pd.Index) -> Self:
        """Return the calendar with the same step, shifted to lie on these stamps."""
        return self

    def through(self, stamps: pd.Index, slots: Array) -> Self:
        """Return the calendar that knows the times of these ascending slots."""
        return self

    def coarsened(self, length: Duration) -> Self | None:
        """Return bins of this length, if they are not the clock's hours, days and months."""
        return None

    def is_open(self, stamps: pd.Index) -> Mask:
        """Return which stamps lie outside the regular closures."""
        return np.ones(len(stamps), bool)

    def steps_from_slot(self, stamps: pd.Index, rows: pd.Index) -> Array:
        """Return how far each stamp lies from the slot of the row beside it."""
        return self.positions(stamps) - np.rint(self.positions(rows))

    @property
    def tolerance(self) -> float:
        """How far from the grid, in steps, a stamp is still on it."""
        return TOLERANCE

    @property
    def spacing(self) -> float:
        """The time between two steps with no closure between them."""
        return self.step

    @property
    def is_uniform(self) -> bool:
        """Whether every step lasts exactly ``step``."""
        return False

    def length(self, steps: int) -> Duration:
        """Return how long so many steps last."""
        return Duration(steps * self.spacing)

    def describe(self, steps: int) -> str:
        """Return a number of steps in words, such as "12 hours"."""
        return counted(steps, "step") if self.kind == "count" else self.length(steps).words()

    def describe_spacing(self) -> str:
        """Return what follows "one value every"."""
        return f"{self.step:g}" if self.kind == "count" else self.describe(1)

    def steps_in(self, length: Duration, asked: str) -> int:
        """Return a duration as a whole number of steps. ``asked`` names it in a refusal."""
        steps = length.seconds / self.spacing
        nearest = max(round(steps), 1)
        if self.kind == "count":
            raise TailcastError(
                f"{asked} is a duration, but the data's index holds integers, not times. Give a "
                "count of steps, such as 12, or an index of times or of float seconds."
            )
        if bool(length.months) != bool(self.length(1).months):
            raise TailcastError(
                f"{asked} is no fixed number of steps of {self.describe(1)}, since months differ "
                f'in length. Give a count, such as {nearest}, or "{self.length(nearest)}".'
            )
        if abs(steps - nearest) > min(_DRIFT * steps, 0.1):
            near = sorted({max(math.floor(steps), 1), math.ceil(steps)})
            choices = " or ".join(f'"{self.length(count)}"' for count in near)
            raise TailcastError(
                f"{asked} is {steps:.4g} steps, since there is one value every "
                f"{self.length(1)}. It must be a whole number of steps: use {choices}."
            )
        return nearest

    def fits(self, stamps: pd.Index) -> bool:
        """Return whether the stamps lie on the grid, one to a slot, bar a few."""
        positions = self.positions(stamps)
        repeats = int(np.count_nonzero(np.diff(np.rint(positions)) == 0))
        return on_grid(positions, self.tolerance) and repeats <= _most_misplaced(len(stamps))

    def misfit(self, stamps: pd.Index) -> float:
        """Return the stamps' mean distance from the grid, in steps; infinity if they are off it."""
        positions = self.positions(stamps)
        slots = np.rint(positions)
        neighbours = np.mean(np.diff(slots) == 1)
        if neighbours < LEAST_NEIGHBOURS or not on_grid(positions, self.tolerance):
            return np.inf
        return round(float(np.abs(positions - slots).mean()), 8)


def on_grid(positions: Array, tolerance: float) -> bool:
    """Return whether positions are whole, bar a few that stand alone.

    A run off the grid is a logger that changed its phase or its pace, and is too much to drop.
    """
    off_grid = np.flatnonzero(np.abs(positions - np.rint(positions)) > tolerance)
    in_a_run = off_grid[_LONGEST_RUN:] - off_grid[:-_LONGEST_RUN] == _LONGEST_RUN
    return len(off_grid) <= _most_misplaced(len(positions)) and not in_a_run.any()


def _most_misplaced(stamps: int) -> int:
    """Return how many stamps may lie off the grid: 1%, and two in a short record."""
    return max(stamps // 100, min(2, stamps // 10))
