"""Walk-forward (rolling-origin) evaluation: which origins are tested, in which blocks, and how."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import time
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.progress import progress
from tailcast._support.threads import thread_map
from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.core.forecast import Forecast
from tailcast.core.protocols import Method, traits_of
from tailcast.errors import TailcastError, collect_notices, notify
from tailcast.model.fitting import Task
from tailcast.series.record import Record
from tailcast.series.times.durations import DAY

_CLOCK = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?")
_ROUNDING = 1e-9  # days: more than float64 loses of a date
MOST_BLOCKS = 1000
BLOCKS = 5
SHARE = 0.6


def block_starts(record: Record, blocks: int, share: float | None, first: int = 0) -> Array:
    """Return the position in the record's index of each block's first origin.

    The blocks divide the last ``share`` of the observed values evenly, so a gap empties none.
    None starts before the position ``first``.
    """
    blocks = checks.count("blocks", blocks)
    share = 1 if share is None else checks.fraction("share", share)
    if blocks > MOST_BLOCKS:
        raise TailcastError(f"blocks is {blocks:,}; the limit is {MOST_BLOCKS:,}. Each is one fit.")
    observed = np.flatnonzero(~np.isnan(record.grid.target[record.rows]))
    tested = observed[round((1 - share) * len(observed)) :]
    tested = tested[tested >= first]
    if len(tested) < blocks:
        raise TailcastError(
            f"{record.schema.target} is too short to backtest: the part to test holds "
            f"{counted(len(tested), 'value')}, for {counted(blocks, 'block')}. Give more data."
        )
    return tested[np.arange(blocks) * len(tested) // blocks]


def period_in(index: pd.Index, start: Any, end: Any) -> slice:
    """Return the positions from ``start`` to ``end``, as ``.loc`` takes them."""

    def label(at: Any) -> Any:
        if index.dtype.kind in "iuf":
            return float(at) if isinstance(at, str) else at
        return str(at) if isinstance(at, int) else at  # a year

    try:
        first = index.slice_locs(label(start), None)[0]
        stop = index.slice_locs(None, label(end))[1]
    except (KeyError, TypeError, ValueError, OverflowError):
        first = stop = 0
    if first >= stop:
        given = [f"{name} is {at!r}" for name, at in (("start", start), ("end", end)) if at]
        raise TailcastError(
            f"No origin lies in the period: {' and '.join(given)}, but they run from {index[0]} "
            f"to {index[-1]}."
        )
    return slice(first, stop)


def at_origins(task: Task, kept: slice | Mask, **pace: Any) -> Task:
    """Return the task with only some origins. The grid stays whole, and so do their windows."""
    record = task.record
    origins = replace(record, index=record.index[kept], rows=record.rows[kept], **pace)
    return replace(task, record=origins)


def divided(
    task: Task, blocks: int | None, share: float | None, start: Any, end: Any
) -> tuple[Task, Array]:
    """Return the task up to the period's end, and the starts of the blocks to train for."""
    period = period_in(task.record.index, start, end)
    task = at_origins(task, slice(period.stop))
    share = SHARE if share is None and start is None else share
    return task, block_starts(
        task.record, BLOCKS if blocks is None else blocks, share, period.start
    )


def walk(task: Task, starts: Array) -> tuple[Forecast, Array]:
    """Return the forecast of every block, and the starts of the blocks that it covers.

    Each block's model is fitted on the rows up to its first origin. Early blocks whose past is
    too short or too flat to learn from are left out, with a notice.
    """
    record = task.record
    blocks = [slice(*ends) for ends in pairwise([*starts.tolist(), len(record.rows)])]

    with progress(f"Backtesting {traits_of(task.method).name}", len(blocks)) as tick:

        def attempt(block: slice) -> tuple[Forecast | TailcastError, list[str]]:
            with collect_notices(silent=True) as notices:  # told below, in the blocks' order
                try:
                    model = task.fit(record.rows[block.start] + 1)
                    return model.forecast_at(record, block), notices
                except TailcastError as error:
                    return error, []
                finally:
                    tick()

        # The longest training goes first, so that the cores finish together.
        results, notices = zip(*thread_map(attempt, blocks[::-1])[::-1], strict=True)

    failed = [k for k, result in enumerate(results) if isinstance(result, TailcastError)]
    first = failed[-1] + 1 if failed else 0
    if first == len(blocks):
        raise results[-1]
    if first:
        notify(
            results[first - 1].message.after(
                f"The backtest leaves out its first {counted(first, 'block')} of {len(blocks)}, "
                f"up to {record.index[starts[first]]}. "
            )
        )
    for notice in dict.fromkeys(notice for told in notices[first:] for notice in told):
        notify(notice)
    parts = [part for forecast in results[first:] for part in forecast.parts]
    return replace(results[-1], positions=slice(starts[first], None), parts=parts), starts[first:]


def with_method(task: Task, method: Method) -> Task:
    """Return the task for another method, less the columns that the method cannot take."""
    traits, schema, grid = traits_of(method), task.record.schema, task.record.grid
    if not traits.covariates:
        schema = replace(schema, covariates=(), forecasts=None)
        task = replace(task, guide=None)
        grid = replace(grid, covariates=grid.covariates[:, : len(schema.limits)], guidance=None)
    if not traits.known_ahead:
        schema = replace(schema, known_ahead=())
        grid = replace(grid, ahead=grid.ahead[:, :0])
    return replace(task, record=replace(task.record, schema=schema, grid=grid), method=method)


def clock_times(given: Any) -> list[time]:
    """Return the times in ``decide_at=``, in order: one, a list, or text such as "6:00,18:00"."""
    if isinstance(given, str):
        given = given.split(",")
    typed = list(given) if isinstance(given, Iterable) else [given]
    found = [_CLOCK.fullmatch(str(one).strip()) for one in typed]
    if not (found and all(found)):
        raise TailcastError(
            f'decide_at is {typed!r:.80}, but must be times of day, such as "06:00" or '
            '["06:00", "18:00"].'
        )
    parts = (map(int, match.groups("0")) for match in found if match)
    return sorted({time(hour, minute, second) for hour, minute, second in parts})


def describe_times(given: Any) -> str:
    """Return such as "06:00 and 18:00"."""
    *others, last = (clock.isoformat().removesuffix(":00") for clock in clock_times(given))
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
    for clock in clock_times(given):
        seconds = 3600 * clock.hour + 60 * clock.minute + clock.second
        chosen |= np.diff(np.floor(edges - seconds / DAY)) > 0
    kept = chosen[record.rows]
    strides = np.diff(np.flatnonzero(chosen))
    if not (len(strides) and kept.any()):
        raise TailcastError(
            f"The data hold under two values at {describe_times(given)}. Choose other times for "
            "decide_at, or give more data."
        )
    return at_origins(task, kept, stride=float(strides.mean()), longest_stride=int(strides.max()))
