"""From any outcome to the one variable that the networks learn, and back."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.core.question import Question
from tailcast.methods.common.bounds import Bound, bounds_of
from tailcast.methods.common.character import wanders
from tailcast.methods.common.ties import Ties
from tailcast.methods.common.values import as_outcomes, as_values, levels_as_values
from tailcast.methods.common.warp import Warp


@dataclass(frozen=True)
class OutcomeScale:
    """The networks learn the outcome as a warped *value*: on the series' own scale, with the
    dangerous side up (``common/values.py``).

    Attributes
    ----------
    ties
        The rounding of the values, and any floor or ceiling on which they pile up.
    bounds
        Limits at which values stop short without piling up, such as 360 degrees.
    wanders
        Whether the series has a unit root or a trend. The warped present is then subtracted.
    """

    question: Question
    warp: Warp
    ties: Ties
    bounds: tuple[Bound, ...]
    wanders: bool

    @classmethod
    def of(cls, target: Array, clipped: Array, labels: Array, question: Question) -> Self:
        """``clipped`` is the winsorised target, and ``labels`` are its outcomes.

        The ties are those of the series, until ``over`` gives it an outcome's.
        """
        whole = question.direction * target
        series = question.direction * clipped
        values = as_values(question, labels, series)
        ties = Ties.of(whole)
        if wanders(series):
            return cls(question, Warp.of_steps(series, question.relative), ties, (), wanders=True)
        previous = np.append(series[: question.reach], values[: -question.reach])
        previous = np.where(np.isnan(previous), series, previous)
        warp = Warp.likeliest(values, series, previous, overlap=question.horizon)
        if np.isinf(warp.unit):  # every window peaks alike, though the rises to there differ
            warp = Warp.likeliest(whole)
        return cls(question, warp, ties, bounds_of(whole), wanders=False)

    def over(self, question: Question, clipped: Array, labels: Array) -> Self:
        """Return the series' scale for the outcomes of one horizon. A mean has a finer lattice."""
        ties = self.ties
        is_sum = not (question.is_value or question.is_extreme) and question.horizon > 1
        if is_sum or question.rolling > 1:
            means = Ties.of(as_values(question, labels, question.direction * clipped))
            ties = Ties(means.values, means.cells, ties.floor, ties.ceiling)
        return replace(self, question=question, ties=ties)

    @property
    def order(self) -> int:
        """-1 if the learnt variable falls as the outcome rises, and otherwise 1."""
        return self.question.tail

    def learnt(self, outcomes: Array, present: Array) -> Array:
        """Return the learnt variable. Here and below, ``present`` is of the oriented series."""
        return self._warped(as_values(self.question, outcomes, present), present)

    def edge(self, levels: Array, present: Array, side: int) -> Array:
        """Return what the learnt variable must be beyond, on its ``side``, to cross each level."""
        values = levels_as_values(self.question, levels, present, side)
        return self._warped(self.ties.edge(values, side), present)

    def outcomes(self, learnt: Array, present: Array) -> Array:
        """Return the outcomes at these values of the learnt variable."""
        warped = learnt + self.warp.apply(present) if self.wanders else learnt
        values = self.warp.undo(warped)
        for bound in self.bounds:
            values = bound.undo(values)
        return as_outcomes(self.question, self.ties.nearest(values), present)

    def _warped(self, values: Array, present: Array) -> Array:
        for bound in self.bounds:
            values = bound.stretch(values)
        warped = self.warp.apply(values)
        return warped - self.warp.apply(present) if self.wanders else warped
