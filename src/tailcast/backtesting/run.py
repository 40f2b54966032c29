"""``tc.backtest``."""

from collections.abc import Sequence
from typing import Any

from tailcast._support import checks
from tailcast.backtesting.decisions import clock_times, decided_at
from tailcast.backtesting.result import Backtest
from tailcast.backtesting.walk import block_starts, walk
from tailcast.errors import collect_notices
from tailcast.model.fitting import build_task

BLOCKS = 5
SHARE = 0.6


def backtest(
    data: Any,
    *,
    horizon: int | str | Sequence[int | str],
    blocks: int = BLOCKS,
    share: float = SHARE,
    decide_at: Any = None,
    **options: Any,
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
    decide_at
        Test only the forecasts made at these times of day, such as ``"06:00"`` or a list, on the
        data's own clock. Training still uses every step.

    Examples
    --------
    >>> import tailcast as tc
    >>> check = tc.backtest(tc.datasets.waves(), horizon="12h", method="persistence")
    >>> len(check.blocks), len(check.forecast) == len(check.outcomes)
    (5, True)
    """
    checks.keywords(options, build_task, backtest)
    with collect_notices() as notices:
        task = decided_at(build_task(data, horizon=horizon, **options), decide_at)
        forecast, starts = walk(task, block_starts(task.record, blocks, share))
    if (blocks, share) != (BLOCKS, SHARE):
        options |= {"blocks": blocks, "share": share}
    if decide_at is not None:
        options["decide_at"] = [str(each) for each in clock_times(decide_at)]
    return Backtest(task, forecast, starts, {"horizon": horizon, **options}, tuple(notices))
