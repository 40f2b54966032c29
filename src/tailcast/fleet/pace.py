"""When a series' next value is overdue: against the clock, or against the other series."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast.core.answers.caveats import SENTENCES, STOPPED, Caveat
from tailcast.model.outlook import Outlook
from tailcast.series.times.durations import DAY, roughly

_PATIENCE = (3, 24)  # steps: the shortest window is waited for, within these bounds


@dataclass(frozen=True)
class Pace:
    """A series' last value: when it was, in Unix seconds, and how long the next is waited for."""

    column: str
    stamp: str
    at: float
    patience: float

    @classmethod
    def of(cls, now: Outlook) -> Self | None:
        """Return the pace of a series whose index is dates. Closed hours add to the patience."""
        if np.isnan(now.age_seconds):
            return None
        forecast = now.forecast
        shortest = forecast.horizons[0].steps
        steps = min(max(forecast.question.lead + shortest, _PATIENCE[0]), _PATIENCE[1])
        at = _seconds(now.origin)
        due = _seconds(forecast.record.times(forecast.rows + steps)[0])
        return cls(forecast.record.schema.target, now.stamp(now.origin), at, due - at)


def stopped(paces: Sequence[Pace | None]) -> list[Caveat | None]:
    """Return a caveat for each series that ended long before the latest of them."""
    tomorrow = time.time() + DAY  # a stamp after that is a wrong one, and sets no pace
    latest = max((pace.at for pace in paces if pace and pace.at < tomorrow), default=-np.inf)

    def caveat(pace: Pace | None) -> Caveat | None:
        if pace is None or latest - pace.at <= pace.patience:
            return None
        words = {"column": pace.column, "value": pace.stamp, "span": roughly(latest - pace.at)}
        return Caveat(STOPPED, pace.column, SENTENCES[STOPPED].format(**words))

    return list(map(caveat, paces))


def _seconds(when: Any) -> float:
    """Return Unix seconds. A time with no zone is on this machine's clock."""
    when = when.to_timestamp() if isinstance(when, pd.Period) else when
    return float(when.timestamp()) - (0 if when.tzinfo else time.localtime().tm_gmtoff)
