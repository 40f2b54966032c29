"""The two questions that the network answers: a window's maximum, and its mean."""

from typing import NamedTuple, Self

import numpy as np

from tailcast._support.types import Array
from tailcast.core.question import Question
from tailcast.signal.rolling import rolling


class Window(NamedTuple):
    """The steps ``(lead, lead + horizon]`` after an origin, and which statistic is taken."""

    lead: int
    horizon: int
    is_mean: bool

    @classmethod
    def of(cls, question: Question) -> Self:
        """Return the steps that an outcome reads. A last value is the maximum of one step."""
        steps = question.measure.last_steps(question.horizon)
        return cls(question.reach - steps, steps, question.measure.fold is np.add)

    @property
    def reach(self) -> int:
        return self.lead + self.horizon

    def within(self, steps: int) -> "Window":
        """Return the window shrunk, if need be, to reach no more than so many steps ahead."""
        share = min(steps / self.reach, 1)
        return Window(int(share * self.lead), max(int(share * self.horizon), 1), self.is_mean)

    def statistics(self, series: Array) -> Array:
        """Return the statistic at each origin whose window ends inside a series with no gaps."""
        later = series[self.lead + 1 :]
        if self.is_mean:
            return rolling(np.add, later, self.horizon) / self.horizon
        return rolling(np.maximum, later, self.horizon)
