"""The step that a stream is filling: ``binning``'s rules, one row at a time."""

import math

import numpy as np

from tailcast.series.axis import Axis
from tailcast.series.binning import tidy_total, values_due
from tailcast.series.record import Schema


class OpenStep:
    """Running totals of one slot's rows.

    It is ``observed`` once it has a value of the target, and ``closed`` once that came on the
    step's own time.
    """

    __slots__ = ("_axis", "_counts", "_split", "_target", "_totals", "closed", "observed", "slot")

    def __init__(self, schema: Schema, axis: Axis, slot: int) -> None:
        self.slot, self.observed, self.closed = slot, 0, False
        self._axis, self._split, self._target = axis, len(schema.covariates), math.nan
        others = self._split + len(schema.known_ahead)
        self._totals, self._counts = [0.0] * others, [0] * others

    def add(self, row: list[float], on_grid: bool) -> None:
        """Take in the values of the schema's columns."""
        value, how = row[0], self._axis.binning
        if value == value:
            if self.observed and how != "last":
                combine = max if how == "max" else min if how == "min" else float.__add__
                value = combine(self._target, value)
            self._target, self.observed, self.closed = value, self.observed + 1, on_grid
        for k, value in enumerate(row[1:]):
            if value == value:
                self._totals[k] += value
                self._counts[k] += 1

    def values(self) -> tuple[float, list[float], list[float]]:
        """Return the step's target, its covariates, and its columns known ahead."""
        target = self._target
        if self._axis.binning == "sum":
            whole = self.observed >= values_due(self._axis, np.array([self.slot]))[0]
            target = float(tidy_total(np.array(target))) if whole else math.nan
        means = [t / n if n else math.nan for t, n in zip(self._totals, self._counts, strict=True)]
        return target, means[: self._split], means[self._split :]
