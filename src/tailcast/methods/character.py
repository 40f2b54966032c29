"""What kind of series a record shows: whether it wanders, and which cycles it can teach."""

from tailcast._support.types import Array
from tailcast.methods.robust import observed_sample, tamed
from tailcast.series.grid import DAYS_PER_YEAR, Grid

# The variance of a stationary series' change over a long lag is twice its own variance.
_STATIONARY_RATIO = 0.7

# A period in days, and how many of them the record must span.
_CYCLES = {0.5: 200, 1.0: 20, 7.0: 20, DAYS_PER_YEAR / 2: 30, DAYS_PER_YEAR: 2}


def wanders(values: Array) -> bool:
    """Return whether the series moves little, for its spread, over a twentieth of the record."""
    values, lag = tamed(values), max(len(values) // 20, 10)
    changes = observed_sample(values[lag:] - values[:-lag])
    return len(changes) > 1 and changes.var() < _STATIONARY_RATIO * observed_sample(values).var()


def calendar_periods(past: Grid) -> list[float]:
    """Return the periods, in days, that the step resolves and the record repeats often enough."""
    span = len(past) * past.step_days
    return [
        period
        for period, needed in _CYCLES.items()
        if 2.5 * past.step_days < period <= span / needed
    ]
