"""The time axis that a model is fitted on."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal, TypeAlias

import numpy as np

from tailcast._support import checks
from tailcast._support.words import counted
from tailcast.errors import TailcastError
from tailcast.series.calendars import TOLERANCE, Calendar, Months, Trading
from tailcast.series.durations import DAY, MONTH, Duration, duration

Binning: TypeAlias = Literal["max", "min", "sum", "last", "mean"]

EXACT = 1e-7  # of a step: the noise of arithmetic
_DRIFT = 1e-4  # a logger's clock may run this much fast or slow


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
    """

    calendar: Calendar
    binning: Binning | None = None
    grain: float = 0.0
    pace: float = 0.0

    @property
    def step_days(self) -> float:
        """The mean length of a step in days; NaN if the index is not times."""
        return self.calendar.step / DAY if self.calendar.kind == "dates" else math.nan

    @property
    def tolerance(self) -> float:
        """How far from the grid, in steps, a stamp is still on it."""
        if self.binning is None:
            return self.calendar.tolerance
        return _jitter(self.grain) / self.calendar.step or EXACT

    @property
    def last_call(self) -> float:
        """How far before a bin's end, in steps, its last row may come."""
        return (self.pace - _jitter(self.pace)) / self.calendar.step or EXACT

    def steps(self, span: object, name: str = "horizon") -> int:
        """Return a count or a duration as a whole number of steps. Only a horizon cannot be 0."""
        count = as_count(span)
        if count is None:
            count = self._whole_steps(duration(span, name), f'{name} "{span}"')
        elif not float(count).is_integer():
            raise TailcastError(
                f"{name} is {span}, but a number counts steps, here of {self.describe(1)}, and "
                'must be whole. A duration needs its unit, as in "1.5h".'
            )
        return checks.count(name, int(count), least=1 if name == "horizon" else 0)

    def describe(self, steps: int) -> str:
        """Return a number of steps in words, such as "12 hours"."""
        if isinstance(self.calendar, Trading):
            return counted(steps, "trading day")
        if self.calendar.kind == "count":
            return counted(steps, "step")
        return self._length(steps).words()

    def _length(self, steps: int) -> Duration:
        months = self.calendar.months if isinstance(self.calendar, Months) else 0
        return Duration(steps * self.calendar.step, steps * months)

    def _whole_steps(self, length: Duration, asked: str) -> int:
        if not length.seconds:
            return 0
        steps = length.seconds / self.calendar.step
        nearest = max(round(steps), 1)
        if isinstance(self.calendar, Trading):
            raise TailcastError(
                f"{asked} is a duration, but the data have no weekends, so a step is one trading "
                "day, however long. Give a count of trading days, such as 5."
            )
        if self.calendar.kind == "count":
            raise TailcastError(
                f"{asked} is a duration, but the data's index holds integers, not times. Give a "
                "count of steps, such as 12, or an index of times or of float seconds."
            )
        if bool(length.months) != isinstance(self.calendar, Months):
            raise TailcastError(
                f"{asked} is no fixed number of steps of {self.describe(1)}, since months differ "
                f'in length. Give a count, such as {nearest}, or "{self._length(nearest)}".'
            )
        if abs(steps - nearest) > min(_DRIFT * steps, 0.1):
            near = sorted({max(math.floor(steps), 1), math.ceil(steps)})
            choices = " or ".join(f'"{self._length(each)}"' for each in near)
            raise TailcastError(
                f"{asked} is {steps:.4g} steps, since there is one value every "
                f"{self._length(1)}. It must be a whole number of steps: use {choices}."
            )
        return nearest


def _jitter(spacing: float) -> float:
    return (2 if spacing >= MONTH else 1) * TOLERANCE * spacing


def as_count(span: object) -> float | None:
    """Return a span that is a bare number, typed or as text, and None for any other."""
    if isinstance(span, str) and span.strip().isdecimal():
        return float(span)
    if isinstance(span, Real) and not isinstance(span, bool | np.timedelta64):
        return float(span) if span < 10**18 or span != span else 1e18  # no float holds every int
    return None
