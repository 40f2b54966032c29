"""``tc.backtest``."""

from typing import Any

from tailcast._support import checks
from tailcast.backtesting.result import Backtest
from tailcast.backtesting.walk import block_starts, walk
from tailcast.errors import collect_notices
from tailcast.model.fitting import build_task

BLOCKS = 5
SHARE = 0.6


def backtest(
    data: Any, *, horizon: int | str, blocks: int = BLOCKS, share: float = SHARE, **options: Any
) -> Backtest:
    """Replay the past: train on what was known, forecast the next block, and repeat.

    No training window reaches past a block's first origin. The blocks run on all cores, and the
    same ``seed`` gives the same result however many there are.

    Parameters
    ----------
    data, horizon, **options
        All that ``tc.fit`` takes: ``target``, ``outcome``, ``covariates``, ``method``...
    blocks
        How many times the model is trained.
    share
        The part of the observed values, at the record's end, that is forecast.

    Examples
    --------
    >>> import tailcast as tc
    >>> check = tc.backtest(tc.datasets.waves(), horizon="12h", method="persistence")
    >>> len(check.blocks), len(check.forecast) == len(check.outcomes)
    (5, True)
    """
    checks.keywords(options, build_task, backtest)
    with collect_notices() as notices:
        task = build_task(data, horizon=horizon, **options)
        forecast, starts = walk(task, block_starts(task.record, blocks, share))
    if (blocks, share) != (BLOCKS, SHARE):
        options |= {"blocks": blocks, "share": share}
    return Backtest(task, forecast, starts, {"horizon": horizon, **options}, tuple(notices))
