"""An index as plain numbers: seconds for times, and its own values otherwise."""

from contextlib import suppress
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.series.times.durations import DAY
from tailcast.series.times.zones import wall_clock

IndexKind: TypeAlias = Literal["dates", "seconds", "count"]

MONDAY = 4 * DAY  # the first of 1970
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def index_kind(index: pd.Index) -> IndexKind:
    """Return what an index holds. Floats are seconds; integers only count."""
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        return "dates"
    return "count" if index.dtype.kind in "iu" else "seconds"


def since(index: pd.Index, anchor: int) -> Array:
    """Return how far each stamp lies after ``anchor``, as floats. Dates count from 1970."""
    ticks, per_second = _ticks(index)
    zero = anchor * per_second
    # Whole numbers subtract exactly, unless they overflow: nanoseconds do, over 292 years.
    if ticks.dtype.kind == "i" and max(abs(zero), abs(int(ticks[0])), abs(int(ticks[-1]))) < 2**62:
        return (ticks - zero) / per_second
    return ticks / per_second - anchor


def local_days(index: pd.Index, zone: str) -> Array:
    """Return dates as days since 1970 on the zone's clocks."""
    return since(wall_clock(index, zone), 0) / DAY


def even_spacing(index: pd.Index) -> float | None:
    """Return the spacing of an ascending index, if it is exactly the same throughout."""
    if isinstance(index, pd.RangeIndex):
        return float(index.step)
    ticks, per_second = _ticks(index)
    if len(ticks) < 2 or int(ticks[-1]) - int(ticks[0]) >= 2**63:
        return None
    gap = ticks[1] - ticks[0]
    even = ticks[-1] - ticks[0] == gap * (len(ticks) - 1) and (np.diff(ticks) == gap).all()
    return float(gap / per_second) if even else None


def exact_step(index: pd.Index, least_share: float) -> float | None:
    """Return the shortest gap, if it is this common and every other is an exact multiple of it."""
    ticks, per_second = _ticks(index)
    gaps = np.diff(ticks)
    shortest = gaps.min()
    longer = gaps[gaps != shortest]
    if shortest <= 0 or len(longer) > (1 - least_share) * len(gaps) or (longer % shortest).any():
        return None
    return float(shortest / per_second)


def usual_gap(index: pd.Index) -> float:
    """Return a gap from the middle of the shortest quarter, which a few odd stamps do not reach."""
    ticks, per_second = _ticks(index)
    stride = 101 if len(ticks) > 100_001 else 1  # a prime misses no pattern
    gaps = np.sort(ticks[1::stride] - ticks[:-1:stride])
    return float(gaps[len(gaps) // 8] / per_second)


def dates_at(seconds: Array, anchor: int = 0, unit: str = "us") -> pd.DatetimeIndex:
    """Return the bare dates that lie so many seconds after ``anchor``."""
    ticks = np.rint(seconds * PER_SECOND[unit]).astype(np.int64) + anchor * PER_SECOND[unit]
    return pd.DatetimeIndex(ticks.view(f"M8[{unit}]"))


def like_index(times: pd.Index, index: pd.Index) -> pd.Index:
    """Return times with the name, zone and type of a user's index, where they fit in that type."""
    if isinstance(index, pd.PeriodIndex):
        times = times.to_period(index.freq)
    elif isinstance(index, pd.TimedeltaIndex):
        times = pd.to_timedelta(times, unit="s")
    elif isinstance(index, pd.DatetimeIndex):
        times = times if index.tz is None else times.tz_convert(index.tz)
        with suppress(ValueError):  # finer than the unit, or beyond its range
            times = pd.DatetimeIndex(times.array.as_unit(index.unit, round_ok=False))
    elif index_kind(index) == "count" and (times % 1 == 0).all():
        times = times.astype(np.int64)
    return times.rename(index.name)


def _ticks(index: pd.Index) -> tuple[Array, int]:
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        return index.asi8, PER_SECOND[index.unit]
    return index.to_numpy(np.int64 if index_kind(index) == "count" else np.float64), 1
