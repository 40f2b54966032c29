"""A finished backtest."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.core.forecast import Forecast
from tailcast.core.labels import outcomes
from tailcast.model.task import Task


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """Forecasts made without seeing what followed, and what then happened."""

    task: Task
    forecast: Forecast
    starts: Array
    options: Mapping[str, Any]
    notices: tuple[str, ...]

    @cached_property
    def labels(self) -> Array:
        return outcomes(self.task.record.grid.target, self.task.question)

    @property
    def outcomes(self) -> pd.Series:
        return pd.Series(self.labels[self.forecast.rows], self.forecast.index, name="outcome")

    @property
    def blocks(self) -> pd.DataFrame:
        index = self.task.record.index
        lasts = np.append(self.starts[1:], len(index)) - 1
        return pd.DataFrame({"first": index[self.starts], "last": index[lasts]})
