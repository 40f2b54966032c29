"""Train on the past, forecast the next block, and repeat."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from tailcast._support import checks
from tailcast._support.progress import progress
from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.core.forecast import Forecast
from tailcast.core.protocols import Method, traits_of
from tailcast.errors import TailcastError, collect_notices, notify
from tailcast.model.fitting import Task
from tailcast.series.record import Record

MOST_BLOCKS = 1000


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
            f"{record.schema.target} is too short to backtest: the last {share:.0%} of it holds "
            f"{counted(len(tested), 'value')}, for {counted(blocks, 'block')}. Give more data."
        )
    return tested[np.arange(blocks) * len(tested) // blocks]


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
