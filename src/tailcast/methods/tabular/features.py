"""What each origin knows, as a row of numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.types import Array, Mask
from tailcast.core.labels import covered
from tailcast.core.question import Question
from tailcast.methods.common.character import calendar_periods
from tailcast.methods.tabular.warp import GRAIN, WILDEST, RoundedWarp
from tailcast.series.grid import Grid

WIDTHS = (4, 12, 48, 168)  # steps, of the windows behind the origin; longer for a long horizon
COVARIATE_LAGS, COVARIATE_WIDTH = (1, 3, 6), 24
_PER_WINDOW = 4


class _Plan(NamedTuple):
    """How to describe one column. An origin's row plus ``offset`` is the place to describe."""

    grains: Array
    offset: int
    lags: Sequence[int]
    widths: Sequence[int]


@dataclass(frozen=True)
class LagFeatures:
    """Describes the target, each covariate and each known-ahead column alike.

    A column, once warped, gives its value, its changes over several lags, and for each of some
    windows its mean, maximum, minimum and roughness. A known-ahead column is described from the
    end of the forecast window. The state is the latest rows of the other columns, warped. A row
    starts with a constant.
    """

    question: Question
    lags: int
    warps: tuple[RoundedWarp, ...]  # of the target, then the covariates
    ahead_warps: tuple[RoundedWarp, ...]
    patience: int  # steps after which a silent covariate is taken to be at its mean
    periods: tuple[float, ...]

    @classmethod
    def of(cls, past: Grid, question: Question, lags: int) -> Self:
        target = RoundedWarp.of(past.target, question.direction, question.reach)
        others = [RoundedWarp.of(column, 1, question.reach) for column in past.covariates.T]
        ahead = [RoundedWarp.of(column, 1, question.reach) for column in past.ahead[: len(past)].T]
        paces = [_usual_gap(column) for column in past.covariates.T]
        patience = max([3, min(question.reach, 1_000), *(2 * pace for pace in paces)])
        periods = calendar_periods(past)
        return cls(question, lags, (target, *others), tuple(ahead), patience, tuple(periods))

    def start(self) -> Array:
        memory = max(self.lags, self._stretch * WIDTHS[-1]) + self.patience + 1
        return np.full((len(self.warps), memory), np.nan)

    def advance(self, state: Array, rows: Grid, wanted: Mask) -> tuple[Array, Array, Mask]:
        """Return the new state, a row for each wanted origin, and which of them are covered."""
        columns = zip(self.warps, (rows.target, *rows.covariates.T), strict=True)
        recent = np.hstack([state, np.array([warp.apply(column) for warp, column in columns])])
        origins = np.flatnonzero(wanted)
        memory = state.shape[1]
        widths = [self._stretch * width for width in WIDTHS]
        plans = [_Plan(_filled(recent[0], 0), memory, range(1, self.lags), widths)]
        for column in recent[1:]:
            grains = _filled(column, self.patience)
            plans.append(_Plan(grains, memory, COVARIATE_LAGS, [COVARIATE_WIDTH]))
        horizon, reach = self.question.horizon, self.question.reach
        for warp, column in zip(self.ahead_warps, rows.ahead.T, strict=True):
            lags = sorted({horizon - 1, reach} - {0})
            plans.append(_Plan(_filled(warp.apply(column), 0), reach, lags, [horizon]))
        answered = np.ones(len(origins), bool)
        if self.ahead_warps:
            answered = covered(rows.ahead, self.question)[origins]
        return recent[:, -memory:].copy(), self._table(plans, origins, rows.days), answered

    def _table(self, plans: list[_Plan], origins: Array, days: Array) -> Array:
        sizes = [1 + len(plan.lags) + _PER_WINDOW * len(plan.widths) for plan in plans]
        table = np.empty((len(origins), 1 + sum(sizes) + 2 * len(self.periods)), np.float32)
        table[:, 0] = 1
        first = 1
        for plan, size in zip(plans, sizes, strict=True):
            lags, widths = np.array(plan.lags, np.int64), np.array(plan.widths, np.int64)
            _describe(plan.grains, origins + plan.offset, lags, widths, table, first)
            first += size
        for k, period in enumerate(self.periods):
            angle = (2 * np.pi * (days[origins] / period % 1)).astype(np.float32)
            table[:, first + 2 * k], table[:, first + 2 * k + 1] = np.sin(angle), np.cos(angle)
        return table

    @property
    def _stretch(self) -> int:
        return min(max(self.question.reach // 24, 1), 50)


def _usual_gap(column: Array) -> int:
    gaps = np.diff(np.flatnonzero(~np.isnan(column)))
    return min(int(np.median(gaps)), 10_000) if len(gaps) else 1


@jit
def _filled(column: Array, patience: int) -> Array:
    """Return whole grains with no gaps. A value is held for ``patience`` steps, and then is 0.

    With no patience a gap takes the value after it. That is known, if the last row is observed.
    """
    grains = np.empty(len(column), np.int32)
    held = 0.0
    age = 0
    for k in range(len(column)):
        i = k if patience else len(column) - 1 - k
        age += 1
        if column[i] == column[i]:
            held = min(max(column[i], -WILDEST), WILDEST) / GRAIN
            age = 0
        grains[i] = held if age <= patience or not patience else 0.0
    return grains


@jit
def _describe(
    grains: Array, ends: Array, lags: Array, widths: Array, table: Array, first: int
) -> None:
    """Fill the table's columns from ``first`` on. Sums of integers are alike in any chunking."""
    totals, travels = np.zeros(len(grains), np.int64), np.zeros(len(grains), np.int64)
    for i in range(1, len(grains)):
        totals[i] = totals[i - 1] + grains[i]
        travels[i] = travels[i - 1] + abs(grains[i] - grains[i - 1])
    for row in range(len(ends)):
        end = ends[row]
        at = first + 1 + len(lags)
        value = grains[end]
        table[row, first] = value * GRAIN
        for k in range(len(lags)):
            table[row, first + 1 + k] = (value - grains[end - lags[k]]) * GRAIN
        highest = value
        lowest = value
        done = 0
        for width in widths:
            for i in range(np.uint64(end - width + 1), np.uint64(end - done + 1)):
                highest, lowest = max(highest, grains[i]), min(lowest, grains[i])
            table[row, at] = ((totals[end] - totals[end - width]) / width - value) * GRAIN
            table[row, at + 1] = (highest - value) * GRAIN
            table[row, at + 2] = (lowest - value) * GRAIN
            table[row, at + 3] = np.sqrt((travels[end] - travels[end - width]) / width * GRAIN)
            at += _PER_WINDOW
            done = width
