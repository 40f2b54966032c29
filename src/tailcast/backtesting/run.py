"""``tc.backtest``: of a method that is trained anew, or of a model after its training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast.backtesting.result import Backtest
from tailcast.backtesting.walk import (
    at_origins,
    block_starts,
    clock_times,
    decided_at,
    divided,
    period_in,
    walk,
)
from tailcast.core.level import Level
from tailcast.core.protocols import Predictor, Traits
from tailcast.core.question import Question
from tailcast.errors import Remedy, TailcastError, collect_notices, notify
from tailcast.model.fitted import Model
from tailcast.model.fitting import FitOptions, Task
from tailcast.series.grid import Grid
from tailcast.series.record import Record
from tailcast.series.times.zones import zone_named

HINDSIGHT = (
    "The data hold little from before the test, so the usual chance and the baselines were learnt "
    "from the test itself. That favours them."
)
_READING = ("time", "tz", "missing")


def backtest(
    data: Any,
    *,
    horizon: int | str | Sequence[int | str] | None = None,
    model: Model | None = None,
    blocks: int | None = None,
    share: float | None = None,
    decide_at: Any = None,
    start: Any = None,
    end: Any = None,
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
    start, end
        Test only the origins in this period; ``"2014-02"`` stands for the whole month. Training
        uses all that came before it.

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
            task, starts = divided(task, blocks, share, start, end)
            forecast, starts = walk(task, starts)
        else:
            task = decided_at(task_of(model, data, **options), decide_at)
            period = period_in(task.record.index, start, end)
            task = at_origins(task, slice(period.stop))
            is_known = model.trained or (share, start) == (None, None)
            first = max(first_untrained(model, task.record) if is_known else 0, period.start)
            starts = block_starts(task.record, 1 if blocks is None else blocks, share, first)
            forecast = model.forecast_at(task.record, slice(starts[0], None))
            hindsight = lacks_past(model, task.record, starts[0])
            if hindsight:
                notify(HINDSIGHT)
    if decide_at is not None:
        decide_at = list(map(str, clock_times(decide_at)))
    given = {"blocks": blocks, "share": share, "decide_at": decide_at, "start": start, "end": end}
    options |= {name: value for name, value in given.items() if value is not None}
    return Backtest(task, forecast, starts, options, tuple(notices), model, hindsight)


@dataclass(frozen=True)
class _Fitted:
    """Stands in a task for the method of a model, which learns nothing more."""

    traits: Traits
    predictor: Predictor

    def fit(self, past: Grid, question: Question, seed: int) -> Predictor:
        return self.predictor


def task_of(
    model: Model,
    data: Any,
    above: Any = None,
    below: Any = None,
    seed: int = 0,
    forecasts: Any = None,
    **options: Any,
) -> Task:
    """Return the task of testing a model on these data."""
    if not isinstance(model, Model):
        raise TailcastError(
            f"model is {model!r:.80}, but must be one model, from tc.fit or tc.load. "
            "For a fleet's models, use tc.fleet.backtest."
        )
    unused = sorted(set(options) - set(_READING))
    if unused:
        raise TailcastError(f"A fitted model has its own {', '.join(unused)}. Leave them out.")
    question = model.question
    if (above, below) != (None, None):
        question = replace(question, level=question.as_meant(Level.of(above, below)))
        model.levels(above, below)
    record = model.record_of(data, **options)
    guide = None if forecasts is None else model.runner.guide(forecasts)
    record = guide.informed(record) if guide else record
    return Task(
        record, question, model.horizons, _Fitted(model.traits, model.predictor), seed, guide
    )


def first_untrained(model: Model, record: Record) -> int:
    """Return the position of the first origin after the model's training."""
    if not model.trained:
        raise TailcastError(
            "This model's file is too old to record when its training ended.",
            Remedy(
                "Give {share}, the part of the data, at its end, that it has not seen.", share=...
            ),
        )
    first = _rows_until(record, model.trained[1])
    if np.isnan(record.grid.target[record.rows[first:]]).all():
        raise TailcastError(
            f"There is nothing to test: the model was trained up to {model.trained[1]}, and the "
            f"data end at {record.index[-1]}. Give data that go on after its training."
        )
    return first


def lacks_past(model: Model, record: Record, first: int) -> bool:
    """Tell whether the rows before the test are too few to give the usual chance of an event.

    They suffice if they hold all the training, or are as many as those tested.
    """
    holds_training = bool(model.trained) and _rows_until(record, model.trained[0]) > 0
    return not holds_training and first < len(record.rows) - first


def _rows_until(record: Record, stamp: str) -> int:
    """Return the count of origins up to the last that is no later than a stamp of training."""
    index = record.index
    if getattr(index, "tz", None):  # the stamp is on the training's own clock
        index = index.tz_convert(zone_named(record.axis.calendar.zone)).tz_localize(None)
    kind = float if index.dtype.kind in "iu" else index.dtype
    earlier = np.flatnonzero(index <= pd.Index([stamp]).astype(kind)[0])
    return int(earlier[-1]) + 1 if len(earlier) else 0
