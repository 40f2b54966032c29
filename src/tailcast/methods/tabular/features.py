"""The table of inputs: lags and rolling statistics of transformed columns, for each origin.

The lags, windows and constants of the transform are our choices.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.types import Array, Mask
from tailcast.core.labels import covered, outcomes
from tailcast.core.level import Level
from tailcast.core.question import Question
from tailcast.errors import TailcastError
from tailcast.methods.common.character import calendar_periods, compounds
from tailcast.methods.common.ridge import Fold
from tailcast.methods.common.scaling import Standardiser, rounded
from tailcast.methods.tabular.linear import Linear, PriorLogit, quarters
from tailcast.series.grid import Grid
from tailcast.signal.robust import winsorise

GRAIN = 2.0**-16  # of a warped value: sums of these are exact, and float32 holds them whole
_BENDS = (1.0, 3.0)  # standard deviations. Sharper bends fit the bulk at the cost of the tail
CLIP = 40.0  # a warped value is learnt from as if it were no larger
_STRAIGHT = 100.0
_BEND_PENALTY = 0.01  # nats a step that a bend must gain, since a needless one extrapolates badly
_MOST_PAIRS = 5_000

WIDTHS = (4, 12, 48, 168)  # steps, of the windows behind the origin; longer for a long horizon
COVARIATE_LAGS, COVARIATE_WIDTH = (1, 3, 6), 24
_PER_WINDOW = 4

LEAST_ROWS = 20
_LEAST_ERROR = 1e-3  # of a warped outcome


@dataclass(frozen=True)
class RoundedWarp:
    """A variance-stabilising ``asinh((x - anchor) / bend)``, standardised before and after.

    The bends of ``Warp.likeliest`` are too sharp for these methods, whose errors have one spread.
    """

    before: Standardiser
    anchor: float = 0.0
    bend: float = _STRAIGHT
    after: Standardiser = Standardiser(0.0, 1 / _STRAIGHT)  # noqa: RUF009 (it is frozen)

    @classmethod
    def of(cls, values: Array, sign: int, lag: int) -> Self:
        """Return the warp of ``sign * values`` that makes changes over ``lag`` steps likeliest."""
        straight = cls(Standardiser.of_bulk(values, sign))
        scaled = straight.before.apply(values)
        pairs = np.flatnonzero(~np.isnan(scaled[lag:] - scaled[:-lag]))
        pairs = pairs[:: len(pairs) // _MOST_PAIRS + 1]
        earlier, later = scaled[pairs], scaled[pairs + lag]
        if len(pairs) < 10 or np.ptp(later - earlier) == 0 or len(np.unique(later)) < 3:
            return straight

        def cost(shape: tuple[float, float]) -> float:
            """Minus the profile log likelihood of normal changes, with the Jacobian's term."""
            anchor, bend = shape
            changes = np.arcsinh((later - anchor) / bend) - np.arcsinh((earlier - anchor) / bend)
            return np.log(changes.std() + 1e-12) + np.log(np.hypot(later - anchor, bend)).mean()

        ends = np.quantile(later, [0.001, 0.999]).tolist()
        shapes = [(0.0, _STRAIGHT), *((end, bend) for end in ends for bend in _BENDS)]
        zero = float(straight.before.apply(0.0))
        if compounds(scaled - zero):
            shapes.append((zero, np.abs(later - zero).min() / 100))  # a logarithm, as for a price
        anchor, bend = min(
            shapes, key=lambda shape: cost(shape) + _BEND_PENALTY * (shape != shapes[0])
        )
        after = Standardiser.of_bulk(np.arcsinh((later - anchor) / bend))
        return replace(straight, anchor=anchor, bend=bend, after=after)

    @property
    def sign(self) -> int:
        """-1 if the warp reverses the order of values, and otherwise 1."""
        return 1 if self.before.unit > 0 else -1

    def apply(self, values: Array) -> Array:
        bent = np.arcsinh((self.before.apply(values) - self.anchor) / self.bend)
        return rounded((bent - self.after.centre) / self.after.unit, GRAIN)

    def undo(self, warped: Array) -> Array:
        return self.before.undo(self.anchor + self.bend * np.sinh(self.after.undo(warped)))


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
    windows its mean, maximum, minimum and volatility (the root of its mean absolute change). A
    known-ahead column is described from the end of the forecast window. The state is the latest
    rows of the other columns, warped. A row starts with a constant.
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
            held = min(max(column[i], -CLIP), CLIP) / GRAIN
            age = 0
        grains[i] = held if age <= patience or not patience else 0.0
    return grains


@jit
def _describe(
    grains: Array, ends: Array, lags: Array, widths: Array, table: Array, first: int
) -> None:
    """Fill the table's columns from ``first`` on. Sums of integers are alike in any chunking."""
    totals, variation = np.zeros(len(grains), np.int64), np.zeros(len(grains), np.int64)
    for i in range(1, len(grains)):
        totals[i] = totals[i - 1] + grains[i]
        variation[i] = variation[i - 1] + abs(grains[i] - grains[i - 1])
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
            table[row, at + 3] = np.sqrt((variation[end] - variation[end - width]) / width * GRAIN)
            at += _PER_WINDOW
            done = width


@dataclass(frozen=True)
class Inputs:
    """Standardised features, with a ridge's forecast of the warped outcome for their constant.

    That guide is a stacked feature. It learns from every outcome, which helps where events are few.
    """

    features: LagFeatures
    centres: Array
    spreads: Array
    guide: Linear

    def start(self) -> Array:
        return self.features.start()

    def advance(self, state: Array, rows: Grid, wanted: Mask) -> tuple[Array, Array, Mask]:
        """Return the new state, a row for each wanted origin, and which of them are covered."""
        state, table, covered = self.features.advance(state, rows, wanted)
        features = table[:, 1:]
        features -= self.centres
        features /= self.spreads
        table[:, 0] = self.guide.predict(features)
        return state, table, covered


@dataclass(frozen=True)
class TrainingTable:
    """The training origins: their inputs, and their outcomes as measured and as warped."""

    inputs: Inputs
    rows: Array
    outcomes: Array
    warp: RoundedWarp
    warped: Array
    origins: Array
    folds: list[Fold]

    @classmethod
    def of(cls, past: Grid, question: Question, lags: int) -> Self:
        features = LagFeatures.of(past, question, lags)
        labels = outcomes(past.target, question)
        # The regressions learn from an outlier as if it were merely far out.
        clipped = replace(past, target=winsorise(past.target))
        clipped_labels = outcomes(clipped.target, question)
        known = ~np.isnan(labels) & ~np.isnan(clipped_labels)
        _, table, covered = features.advance(features.start(), clipped, known)
        if covered.sum() < LEAST_ROWS:
            raise TailcastError(
                f"The known_ahead columns cover only {covered.sum()} of the {len(covered):,} "
                f"training windows, and {LEAST_ROWS} are needed. They need a value at every step."
            )
        if question.is_value:
            warp = features.warps[0]
        else:
            warp = RoundedWarp.of(clipped_labels, 1, question.reach)
        origins = np.flatnonzero(known)[covered]
        if not covered.all():
            table = table[covered]
        rows = table[:, 1:]
        centres = rows.mean(axis=0, dtype=float).astype(np.float32)
        rows -= centres
        spreads = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
        spreads[spreads < 1e-5] = np.inf  # a constant teaches nothing, whatever it becomes later
        rows /= spreads
        warped = np.clip(warp.apply(clipped_labels[origins]), -CLIP, CLIP)
        folds = quarters(origins, question.reach)
        guide, table[:, 0] = Linear.ridge(table, warped, folds, question.horizon)
        inputs = Inputs(features, centres, spreads, guide)
        return cls(inputs, table, labels[origins], warp, warped, origins, folds)

    def prior_logit(self, level: Level) -> PriorLogit:
        """Return the logit of crossing a level, if the guide's errors were logistic."""
        scale = max(np.std(self.warped - self.rows[:, 0]) * 3**0.5 / np.pi, _LEAST_ERROR)
        warped = np.clip(self.warp.apply(np.array(level.value)), -CLIP, CLIP)
        return PriorLogit(float(warped), level.sign * self.warp.sign / float(scale))
