"""The backtest of a model that is already fitted: on what came after its training."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tailcast.core.level import Level
from tailcast.core.protocols import Predictor, Traits
from tailcast.core.question import Question
from tailcast.errors import Remedy, TailcastError
from tailcast.model.fitted import Model
from tailcast.model.fitting import Task
from tailcast.series.grid import Grid
from tailcast.series.record import Record
from tailcast.series.times.zones import zone_named

HINDSIGHT = (
    "The data hold little from before the test, so the usual chance and the baselines were learnt "
    "from the test itself. That favours them."
)
_READING = ("time", "tz", "missing")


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
