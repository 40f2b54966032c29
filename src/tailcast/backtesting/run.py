"""``tc.backtest``."""

from collections.abc import Sequence
from typing import Any

from tailcast._support import checks
from tailcast.backtesting import deployed
from tailcast.backtesting.decisions import clock_times, decided_at
from tailcast.backtesting.result import Backtest
from tailcast.backtesting.walk import block_starts, walk
from tailcast.errors import collect_notices, notify
from tailcast.model.fitted import Model
from tailcast.model.fitting import FitOptions

BLOCKS = 5
SHARE = 0.6


def backtest(
    data: Any,
    *,
    horizon: int | str | Sequence[int | str] | None = None,
    model: Model | None = None,
    blocks: int | None = None,
    share: float | None = None,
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
    model
        Test this fitted model on the rows after its training, and train nothing. Ask the result
        whether it is ``still_right``.
    blocks
        How many times the model is trained; by default 5.
    share
        The part of the observed values, at the record's end, that is forecast; by default 0.6, or
        all that a ``model`` has not seen.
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
    checks.keywords(options, FitOptions, backtest)
    if horizon is not None:
        options = {"horizon": horizon, **options}
    hindsight = False
    with collect_notices() as notices:
        if model is None:
            task = decided_at(FitOptions.of(**options).task(data), decide_at)
            division = BLOCKS if blocks is None else blocks, SHARE if share is None else share
            forecast, starts = walk(task, block_starts(task.record, *division))
        else:
            task = decided_at(deployed.task_of(model, data, **options), decide_at)
            is_known = model.trained or share is None
            first = deployed.first_untrained(model, task.record) if is_known else 0
            starts = block_starts(task.record, 1 if blocks is None else blocks, share, first)
            forecast = model.forecast_at(task.record, slice(starts[0], None))
            hindsight = deployed.lacks_past(model, task.record, starts[0])
            if hindsight:
                notify(deployed.HINDSIGHT)
    if decide_at is not None:
        decide_at = [str(each) for each in clock_times(decide_at)]
    given = {"blocks": blocks, "share": share, "decide_at": decide_at}
    options |= {name: value for name, value in given.items() if value is not None}
    return Backtest(task, forecast, starts, options, tuple(notices), model, hindsight)
