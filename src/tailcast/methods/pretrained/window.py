"""The questions that the network answers: a window's mean, or its highest value, mean or run."""

from typing import NamedTuple, Self

import numpy as np

from tailcast._support.types import Array
from tailcast.core.question import Question
from tailcast.signal.rolling import rolling


class Window(NamedTuple):
    """The steps ``(lead, lead + horizon]`` after an origin, and which statistic is taken.

    With a rule, the statistic reads only values after the origin: its ``rolling`` means are cut
    to fit there. That stands in for the equivalent level (``common/rules.py``) in earlier windows.
    """

    lead: int
    horizon: int
    is_mean: bool
    rolling: int = 1
    lasting: int = 1

    @classmethod
    def of(cls, question: Question) -> Self:
        """Return the steps that an outcome reads. A last value is the maximum of one step."""
        steps = question.measure.last_steps(question.horizon)
        is_mean = question.measure.fold is np.add
        width = min(question.rolling, question.reach - question.lasting + 1)
        return cls(question.reach - steps, steps, is_mean, width, question.lasting)

    @property
    def reach(self) -> int:
        return self.lead + self.horizon

    def within(self, steps: int) -> "Window":
        """Return the window shrunk, if need be, to reach no more than so many steps ahead."""
        share = min(steps / self.reach, 1)
        lead, horizon = int(share * self.lead), max(int(share * self.horizon), 1)
        lasting = max(int(share * self.lasting), 1)
        width = min(self.rolling, lead + horizon - lasting + 1)
        return Window(lead, horizon, self.is_mean, width, lasting)

    def trailing(self, series: Array) -> Array:
        """Return the mean, or the level held, that ends at each step; NaN at the first few."""
        if self.rolling == self.lasting == 1:
            return series
        padded = np.append(np.full(self.rolling + self.lasting - 2, np.nan), series)
        means = rolling(np.add, padded, self.rolling) / self.rolling
        return rolling(np.minimum, means, self.lasting)

    def statistics(self, series: Array) -> Array:
        """Return the statistic at each origin whose window ends inside a series with no gaps."""
        first = max(self.lead + 1, self.rolling) + self.lasting - 1
        later = self.trailing(series)[first:]
        if self.is_mean:
            return rolling(np.add, later, self.horizon) / self.horizon
        return rolling(np.maximum, later, self.reach + 1 - first)
