"""The outcomes: what can be measured over a window. A new one is a class and a line of OUTCOMES."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.series.axis.axis import Binning
from tailcast.signal.rolling import rolling

LEAST_COVERAGE = 0.8
_DIGITS = 12  # of a sum or difference that are kept: the rest is float64's rounding


@dataclass(frozen=True)
class Outcome(ABC):
    """A statistic of the window, and what other code may assume of it.

    Attributes
    ----------
    phrase
        The words before "the next 12 hours".
    binning
        What a coarser step keeps of the target.
    direction
        -1 if it is about the series' lows, and otherwise 1.
    fold
        ``np.fmax``, ``np.fmin`` or ``np.add``, if that alone gives the statistic from the
        ``last_steps`` of an unbroken window. Compiled code can then do without whole paths.
        A sum is then scaled to the outcome's ``gain``.
    coverage
        The share of the window that must be observed, if the statistic ``allows_gaps``.
    """

    phrase: str
    binning: Binning
    direction: int = 1
    fold: np.ufunc | None = None
    coverage: float = LEAST_COVERAGE

    allows_gaps: ClassVar[bool] = False  # it is taken from the values that were observed
    is_value: ClassVar[bool] = False  # it is one of the series' own values
    is_extreme: ClassVar[bool] = False  # one step can settle it, and only one tail is of interest
    is_change: ClassVar[bool] = False  # it is the statistic's distance from the origin's value

    @abstractmethod
    def statistic(self, values: Array, width: int) -> Array:
        """Return it for each run of ``width`` values on the last axis; NaN if gaps hide it."""

    def gain(self, width: int) -> int:
        """Return the outcome of a series that stays at 1."""
        return 0 if self.is_change else 1

    def last_steps(self, width: int) -> int:
        """Return how many steps, at the window's end, the statistic reads."""
        return width

    def running(self, paths: Array) -> Array:
        """Return what a first crossing follows through windows that lie along the last axis."""
        return paths


class Extreme(Outcome):
    """The window's maximum or minimum, if enough of it was observed."""

    allows_gaps = True
    is_value: ClassVar[bool] = True
    is_extreme = True

    def statistic(self, values: Array, width: int) -> Array:
        extremes = rolling(np.fmax if self.direction > 0 else np.fmin, values, width)
        if not np.isnan(values).any():
            return extremes
        return np.where(well_observed(values, width, self.coverage), extremes, np.nan)


class Excursion(Extreme):
    """How far the window's maximum or minimum lies from the value at the origin."""

    is_value = False
    is_change = True


class Last(Outcome):
    """The window's last value."""

    is_value = True

    def statistic(self, values: Array, width: int) -> Array:
        return values[..., width - 1 :]

    def last_steps(self, width: int) -> int:
        return 1


class Total(Outcome):
    """The window's sum, if all of it was observed."""

    def statistic(self, values: Array, width: int) -> Array:
        return tidy(rolling(np.add, values, width), rolling(np.fmax, np.abs(values), width))

    def gain(self, width: int) -> int:
        return width

    def running(self, paths: Array) -> Array:
        return np.cumsum(paths, axis=-1)


class Mean(Outcome):
    """The mean of the window's observed values, if they are enough."""

    allows_gaps = True

    def statistic(self, values: Array, width: int) -> Array:
        total = rolling(np.add, np.where(np.isnan(values), 0.0, values), width)
        count = _observed(values, width)
        mean = total / np.where(count >= _needed(width, self.coverage), count, np.nan)
        return tidy(mean, rolling(np.fmax, np.abs(values), width))

    def running(self, paths: Array) -> Array:
        settled = np.full(paths.shape, np.nan)  # any step can still undo a mean
        settled[..., -1] = paths.mean(axis=-1)
        return settled


OUTCOMES: dict[str, Outcome] = {
    "max": Extreme("the highest {target} in", "max", fold=np.fmax),
    "min": Extreme("the lowest {target} in", "min", direction=-1, fold=np.fmin),
    "end": Last("{target} at the end of", "last", fold=np.fmax),
    "sum": Total("the total {target} over", "sum", fold=np.add),
    "mean": Mean("the mean {target} over", "mean", fold=np.add),
    "rise": Excursion("the {relative}rise of {target} in", "max", fold=np.fmax),
    "fall": Excursion("the {relative}fall of {target} in", "min", direction=-1, fold=np.fmin),
}


def well_observed(values: Array, width: int, coverage: float) -> Mask:
    """Return the runs of ``width`` values of which at least this share was observed."""
    return _observed(values, width) >= _needed(width, coverage)


def _observed(values: Array, width: int) -> Array:
    return rolling(np.add, (~np.isnan(values)).astype(np.int32), width)


def _needed(width: int, coverage: float) -> int:
    return max(math.ceil(round(coverage * width, 9)), 1)


def tidy(values: Array, magnitude: Array) -> Array:
    """Round away the noise of arithmetic, so that 0.1 + 0.2 is not above 0.3."""
    scale = 10.0 ** (_DIGITS - np.ceil(np.log10(np.fmax(magnitude, 1e-280))))
    return np.rint(values * scale) / scale
