"""From any outcome to the one variable that the networks learn, and back."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.core.question import Question
from tailcast.methods.common.character import wanders
from tailcast.methods.common.warp import Warp
from tailcast.methods.mixture.bounds import Bound, bounds_of
from tailcast.methods.mixture.ties import Ties

_ROUNDING = 1e-13  # relative: what adding a change to the present value can lose


@dataclass(frozen=True)
class OutcomeScale:
    """Every outcome is first restated as a *value*, in the units of the series.

    A question about lows is one about the highs of the negated series. A rise is the window's
    maximum once the present is added, and a sum is the window's mean times its length. One warp,
    one lattice and one floor then serve all six outcomes. The networks learn the warped value,
    less the warped present if the series wanders.
    """

    question: Question
    warp: Warp
    ties: Ties
    bounds: tuple[Bound, ...]
    wanders: bool

    @classmethod
    def of(cls, target: Array, clipped: Array, labels: Array, question: Question) -> Self:
        """``clipped`` is the winsorised target, and ``labels`` are its outcomes."""
        whole = question.direction * target
        series = question.direction * clipped
        values = _values(question, labels, series)
        ties = Ties.of(whole)
        if not (question.is_value or question.is_extreme) and question.horizon > 1:
            means = Ties.of(values)
            ties = Ties(means.values, means.cells, ties.floor, ties.ceiling)
        if wanders(series):
            return cls(question, Warp.of_steps(series, question.relative), ties, (), wanders=True)
        previous = np.append(series[: question.reach], values[: -question.reach])
        previous = np.where(np.isnan(previous), series, previous)
        warp = Warp.likeliest(values, series, previous, overlap=question.horizon)
        return cls(question, warp, ties, bounds_of(whole), wanders=False)

    @property
    def order(self) -> int:
        """-1 if the learnt variable falls as the outcome rises, and otherwise 1."""
        return self.question.tail

    def learnt(self, outcomes: Array, present: Array) -> Array:
        """Return the learnt variable. Here and below, ``present`` is of the oriented series."""
        return self._warped(_values(self.question, outcomes, present), present)

    def edge(self, levels: Array, present: Array, side: int) -> Array:
        """Return what the learnt variable must be beyond, on its ``side``, to cross each level."""
        values = _values(self.question, levels, present)
        if not self.question.is_value:
            values = values + side * _ROUNDING * (np.abs(values) + np.abs(present))
        return self._warped(self.ties.edge(values, side), present)

    def outcomes(self, learnt: Array, present: Array) -> Array:
        """Return the outcomes at these values of the learnt variable."""
        warped = learnt + self.warp.apply(present) if self.wanders else learnt
        values = self.warp.undo(warped)
        for bound in self.bounds:
            values = bound.undo(values)
        offset, gain = _restatement(self.question, present)
        return (self.ties.nearest(values) - offset) / gain + 0.0  # never -0.0

    def _warped(self, values: Array, present: Array) -> Array:
        for bound in self.bounds:
            values = bound.stretch(values)
        warped = self.warp.apply(values)
        return warped - self.warp.apply(present) if self.wanders else warped


def _values(question: Question, outcomes: Array, present: Array) -> Array:
    offset, gain = _restatement(question, present)
    return offset + gain * outcomes


def _restatement(question: Question, present: Array) -> tuple[Array | float, Array | float]:
    """Return the offset and gain that turn an outcome into a value."""
    if question.relative:
        return present, np.where(present == 0, np.nan, np.abs(present))
    if question.is_change:
        return present, 1.0
    return 0.0, question.direction / question.gain
