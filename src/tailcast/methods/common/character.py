"""What kind of series a record shows: whether it wanders, and which cycles it can teach."""

import numpy as np

from tailcast._support.types import Array
from tailcast.methods.common.warp import Warp
from tailcast.series.grid import DAYS_PER_YEAR, Grid
from tailcast.signal.robust import observed_sample, winsorise

# The variance of a stationary series' change over a long lag is twice its own variance.
_STATIONARY_RATIO, _WALKING_RATIO = 0.7, 1.6
_WALKING_PACE = 0.35  # 1 for a random walk

# A period in days, and how many of them the record must span.
_CYCLES = {0.5: 200, 1.0: 20, 7.0: 20, DAYS_PER_YEAR / 2: 30, DAYS_PER_YEAR: 2}


def wanders(values: Array) -> bool:
    """Return whether the series moves little, for its spread, over a twentieth of the record.

    By chance one random walk in five moves more. It is known by its changes, whose variance still
    grows in step with the lag.
    """
    values = winsorise(values)
    lag = max(len(values) // 20, 10)
    short = max(lag // 30, 1)
    spread = observed_sample(values).var()
    quick = _variance_of_changes(values, short)
    # Several lags, since one may be a whole number of cycles.
    slow = max(_variance_of_changes(values, round(lag * share)) for share in (1, 0.87, 0.71))
    walks = slow / lag > _WALKING_PACE * quick / short
    return bool(slow < (_WALKING_RATIO if walks else _STATIONARY_RATIO) * spread)


def compounds(values: Array) -> bool:
    """Return whether a series wanders by steps in proportion to its value, as a price does."""
    if np.nanmin(values) <= 0 <= np.nanmax(values) or not wanders(values):
        return False
    return bool(Warp.of_steps(values).anchor == 0)  # the logarithm


def is_direction(values: Array) -> bool:
    """Return whether the values are degrees of a compass: they fill 0 to 360, and wrap around.

    A step across north is then far commoner than one of about half a turn.

    >>> is_direction(np.cumsum(np.random.default_rng(0).normal(0, 30, 500)) % 360)
    True
    """
    observed = values[~np.isnan(values)][-20_000:]
    if len(observed) < 20 or observed.min() < 0 or not 300 < observed.max() <= 360:
        return False
    steps = np.abs(np.diff(observed))
    across = np.count_nonzero(steps > 270)
    return bool(across > 2 + np.count_nonzero((steps > 180) & (steps <= 270)))


def calendar_periods(past: Grid) -> list[float]:
    """Return the periods, in days, that the step resolves and the record repeats often enough."""
    span = len(past) * past.step_days
    return [
        period
        for period, needed in _CYCLES.items()
        if 2.5 * past.step_days < period <= span / needed
    ]


def _variance_of_changes(values: Array, lag: int) -> float:
    changes = observed_sample(values[lag:] - values[:-lag])
    return changes.var() if len(changes) > 1 else np.inf
