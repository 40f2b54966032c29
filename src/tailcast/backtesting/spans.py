"""The spans of time that false alarms are counted per."""

import math

from tailcast._support import checks
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError
from tailcast.series.axis.axis import Axis
from tailcast.series.grid import DAYS_PER_YEAR
from tailcast.series.times.durations import DAY

_DAYS = {
    "year": DAYS_PER_YEAR,
    "month": DAYS_PER_YEAR / 12,
    "week": 7,
    "day": 1,
    "hour": 1 / 24,
    "minute": 1 / 1440,
}
_STEPS = 1000  # the span of a record whose index is not times


def days_per_step(axis: Axis) -> float:
    """Return a step's length in days. An index of seconds has one; an index of integers, NaN."""
    return math.nan if axis.calendar.kind == "count" else axis.calendar.step / DAY


def span(per: str | int, step_days: float) -> tuple[str, float]:
    """Return the name of a span, such as "year" or a count of steps, and its length in steps."""
    if not isinstance(per, str):
        return counted(checks.count("per", per), "step"), per
    name = checks.one_of("per", per, _DAYS)
    if math.isnan(step_days):
        raise TailcastError(
            f"False alarms cannot be counted per {name}, since the index is not times.",
            Remedy("Give a count of steps, such as {per}.", per=_STEPS),
        )
    return name, _DAYS[name] / step_days


def fitting_span(steps: int, step_days: float) -> str | int:
    """Return the longest span that so many steps fill."""
    if math.isnan(step_days):
        return _STEPS
    return next((name for name, days in _DAYS.items() if steps * step_days >= days), "minute")
