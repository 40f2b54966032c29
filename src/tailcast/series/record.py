"""A user's table on a regular time axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.series.grid import Grid


@dataclass(frozen=True)
class Axis:
    """A regular time axis, fixed at fit."""

    step: Any

    def steps(self, span: int | str, name: str = "horizon") -> int:
        """Return a count or a duration as a whole number of steps."""
        return span if isinstance(span, int) else int(pd.Timedelta(span) / self.step)

    def describe(self, steps: int) -> str:
        """Return a number of steps in words, such as "12 hours"."""
        return str(steps * self.step)


@dataclass(frozen=True)
class Schema:
    """The columns and the axis that a model was fitted on."""

    target: str
    covariates: tuple[str, ...]
    known_ahead: tuple[str, ...]
    axis: Axis

    def record(self, data: Any) -> "Record":
        """Put any stretch of data on this axis."""
        frame = pd.DataFrame(data).rename(columns=str)
        rows = np.asarray((frame.index - frame.index[0]) / self.axis.step).round().astype(int)
        names = [self.target, *self.covariates, *self.known_ahead]
        values = np.full((rows[-1] + 1, len(names)), np.nan)
        values[rows] = frame[names]
        days, step_days = np.full(len(values), np.nan), np.nan
        if isinstance(frame.index, pd.DatetimeIndex):
            step_days = self.axis.step / pd.Timedelta("1D")
            first = (frame.index[0].tz_localize(None) - pd.Timestamp(0)) / pd.Timedelta("1D")
            days = first + step_days * np.arange(len(values))
        split = 1 + len(self.covariates)
        parts = (values[:, 0], values[:, 1:split], values[:, split:])
        target, covariates, ahead = map(np.ascontiguousarray, parts)
        return Record(self, Grid(target, covariates, ahead, days, step_days), frame.index, rows)


@dataclass(frozen=True)
class Record:
    """A grid, with the labels that results carry and the grid row of each label."""

    schema: Schema
    grid: Grid
    index: pd.Index
    rows: Array

    def times(self, rows: Array) -> pd.Index:
        """Return the times of grid rows, those past the end included."""
        return self.index[0] + pd.Index(rows) * self.schema.axis.step

    def locate(self, labels: Any) -> Array:
        """Return the positions in ``index`` of a time or times, as users type them."""
        return self.index.get_indexer(np.atleast_1d(labels))


def prepare(
    data: Any,
    *,
    target: str | None = None,
    covariates: Sequence[str] | str | None = None,
    known_ahead: Sequence[str] | str | None = None,
    step: int | float | str | None = None,
    binning: Literal["max", "min", "sum", "last", "mean"] = "mean",
    time: str | None = None,
    tz: str | None = None,
    missing: Any = None,
) -> Record:
    """Work out a table's schema, and put the table on its axis."""
    frame = pd.DataFrame(data).rename(columns=str)
    axis = Axis(pd.Series(frame.index[1:] - frame.index[:-1]).mode()[0])
    names = tuple(covariates or ()), tuple(known_ahead or ())
    return Schema(target or frame.columns[0], *names, axis).record(frame)
