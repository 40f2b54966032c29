"""The step that a stream is filling: ``binning``'s rules, one row at a time."""

import math
from collections.abc import Callable
from operator import add

import numpy as np

from tailcast.series.axis.axis import Axis
from tailcast.series.axis.binning import tidy_total, values_due
from tailcast.series.record import Schema

_COMBINE: dict[str | None, Callable[[float, float], float]] = {
    "max": max,
    "min": min,
    "sum": add,
    "mean": add,
}


class OpenStep:
    """Running totals of one slot's rows.

    It is ``observed`` once it has a value of the target, and ``closed`` once that came on the
    step's own time.
    """

    __slots__ = ("_counts", "_merge", "_split", "_targets", "_totals", "closed", "observed", "slot")

    def __init__(self, schema: Schema, axis: Axis, slot: int) -> None:
        self.slot = slot
        self.observed = 0
        self.closed = False
        self._merge = _COMBINE.get(axis.binning)
        self._split = len(schema.covariates)
        self._targets = [math.nan] * (1 + len(schema.limits))  # and each limit's approach
        self._totals = [0.0] * (self._split + len(schema.known_ahead))
        self._counts = [0] * len(self._totals)

    def add(self, row: list[float], on_grid: bool) -> None:
        """Take in the values of the schema's columns."""
        targets = row[: len(self._targets)]
        if not math.isnan(row[0]):
            combine = self._merge if self.observed else None
            self._targets = list(map(combine, self._targets, targets)) if combine else targets
            self.observed += 1
            self.closed = on_grid
        for k, value in enumerate(row[len(targets) :]):
            if not math.isnan(value):
                self._totals[k] += value
                self._counts[k] += 1

    def values(self, axis: Axis) -> tuple[float, list[float], list[float]]:
        """Return the step's target, its covariates, and its columns known ahead."""
        target, *approaches = self._targets
        if axis.binning == "mean" and self.observed:
            target /= self.observed
        if axis.binning in ("sum", "mean"):
            whole = self.observed >= values_due(axis, np.array([self.slot]))[0]
            target = float(tidy_total(np.array(target))) if whole else math.nan
        means = [t / n if n else math.nan for t, n in zip(self._totals, self._counts, strict=True)]
        return target, approaches + means[: self._split], means[self._split :]
