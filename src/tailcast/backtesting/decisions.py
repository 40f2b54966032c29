"""The times of day at which decisions are made."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import time
from typing import Any

import numpy as np

from tailcast.errors import TailcastError
from tailcast.model.fitting import Task
from tailcast.series.times.durations import DAY

_CLOCK = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?")
_ROUNDING = 1e-9  # days: more than float64 loses of a date


def clock_times(given: Any) -> list[time]:
    """Return the times in ``decide_at=``, in order: one, a list, or text such as "6:00,18:00"."""
    if isinstance(given, str):
        given = given.split(",")
    each = list(given) if isinstance(given, Iterable) else [given]
    found = [_CLOCK.fullmatch(str(one).strip()) for one in each]
    if not (found and all(found)):
        raise TailcastError(
            f'decide_at is {each!r:.80}, but must be times of day, such as "06:00" or '
            '["06:00", "18:00"].'
        )
    parts = (map(int, match.groups("0")) for match in found if match)
    return sorted({time(hour, minute, second) for hour, minute, second in parts})


def describe(given: Any) -> str:
    """Return such as "06:00 and 18:00"."""
    *others, last = (each.isoformat().removesuffix(":00") for each in clock_times(given))
    return f"{', '.join(others)} and {last}" if others else last


def decided_at(task: Task, given: Any) -> Task:
    """Return the task whose origins are the last step up to each of these times, on each day.

    The grid stays whole, so a method still learns from every step and sees every value.
    """
    if given is None:
        return task
    record = task.record
    grid = record.grid
    if not grid.step_days < 1:
        raise TailcastError(
            "decide_at needs dates with several steps a day, but these data have one value every "
            f"{record.schema.axis.describe(1)}. Leave it out."
        )
    edges = np.append(grid.days, grid.days[-1] + grid.step_days) - _ROUNDING
    chosen = np.zeros(len(grid), bool)
    for each in clock_times(given):
        seconds = 3600 * each.hour + 60 * each.minute + each.second
        chosen |= np.diff(np.floor(edges - seconds / DAY)) > 0
    kept = chosen[record.rows]
    strides = np.diff(np.flatnonzero(chosen))
    if not (len(strides) and kept.any()):
        raise TailcastError(
            f"The data hold under two values at {describe(given)}. Choose other times for "
            "decide_at, or give more data."
        )
    origins = replace(
        record,
        index=record.index[kept],
        rows=record.rows[kept],
        stride=float(strides.mean()),
        longest_stride=int(strides.max()),
    )
    return replace(task, record=origins)
