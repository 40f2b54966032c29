"""The time axis that a model is fitted on."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import pandas as pd

from tailcast._support import checks
from tailcast.errors import TailcastError
from tailcast.series.calendars.base import EXACT, TOLERANCE
from tailcast.series.calendars.registry import AnyCalendar
from tailcast.series.calendars.timetable import Timetable
from tailcast.series.times.durations import DAY, MONTH, as_count, duration

Binning: TypeAlias = Literal["max", "min", "sum", "last", "mean"]


@dataclass(frozen=True)
class Axis:
    """A calendar of steps, and how finer rows are gathered into them.

    Attributes
    ----------
    binning
        What a step keeps of the target's values in ``(previous step, this step]``; None if there
        is one value a step.
    grain
        The spacing of those values, in the calendar's units; 0 if they come irregularly.
    pace
        The same for the rows, whose covariates may come more often.
    coverage
        The share of a step's values that its mean needs.
    timetable
        The open times of those values, if they have regular closures.
    grains
        Where their spacing changes: each stretch's start, as ``since`` counts, and its spacing.
    has_leap_days
        Whether a month's or a year's total needs 29 February.
    absent_is_zero
        Whether the rows are a list of peaks, so that a step with no row is 0 and no gap.
    """

    calendar: AnyCalendar
    binning: Binning | None = None
    grain: float = 0.0
    pace: float = 0.0
    coverage: float = 0.0
    timetable: Timetable | None = None
    grains: tuple[tuple[float, float], ...] = ()
    has_leap_days: bool = True
    absent_is_zero: bool = False

    @property
    def step_days(self) -> float:
        """The mean length of a step in days; NaN if the index is not times."""
        return self.calendar.step / DAY if self.calendar.kind == "dates" else math.nan

    @property
    def tolerance(self) -> float:
        """How far from the grid, in steps, a stamp is still on it."""
        if self.binning is None:
            return self.calendar.tolerance
        return _jitter(self.grain) / self.calendar.spacing or EXACT

    @property
    def closing_margin(self) -> float:
        """How far before a bin's end, in steps, its last row may come."""
        return (self.pace - _jitter(min(self.pace, self.grain))) / self.calendar.spacing or EXACT

    @property
    def skips_empty_rows(self) -> bool:
        """Whether a row with no value at all is no row, as on a timetable of hours."""
        rows = self.timetable or self.calendar
        return rows.has_closures and rows.spacing < DAY

    def is_closed_between(self, stamp: Any, end: Any) -> bool:
        """Return whether the timetable lets no row follow this stamp, up to a bin's end."""
        if not self.timetable or self.pace != self.grain:
            return False
        opened = [self.timetable.count_until(pd.Index([time])) for time in (stamp, end)]
        return bool(opened[0] == opened[1])

    def steps(self, span: object, name: str = "horizon") -> int:
        """Return a count or a duration as a whole number of steps. Only a horizon cannot be 0."""
        count = as_count(span)
        if count is None:
            length = duration(span, name)
            count = self.calendar.steps_in(length, f'{name} "{span}"') if length.seconds else 0
        elif not float(count).is_integer():
            raise TailcastError(
                f"{name} is {span}, but a number counts steps, here of {self.describe(1)}, and "
                'must be whole. A duration needs its unit, as in "1.5h".'
            )
        return checks.count(name, int(count), least=1 if name == "horizon" else 0)

    def describe(self, steps: int) -> str:
        """Return a number of steps in words, such as "12 hours"."""
        return self.calendar.describe(steps)


def _jitter(spacing: float) -> float:
    return (2 if spacing >= MONTH else 1) * TOLERANCE * spacing
