"""The one-step series that drives the recursions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.core.labels import outcomes
from tailcast.core.question import Question
from tailcast.methods.common.one_level import level_of
from tailcast.methods.common.scaling import Standardiser

# Returns have a mean near 0, in standard deviations, and are nearly uncorrelated.
_RETURNS_MEAN, _RETURNS_CORRELATION = 0.25, 0.3


@dataclass(frozen=True)
class Driver:
    """The series itself; or, for ``rise`` and ``fall``, its changes. The event's tail points up.

    It is standardised, so its mean is 0. ``zero`` and ``threshold`` are on that scale.
    """

    step: Question  # whose outcome is the driver's next value
    scale: Standardiser
    is_returns: bool
    zero: float  # where a value has no size: 0 itself for returns, and otherwise the mean
    threshold: float  # past which one step counts as an event

    @classmethod
    def of(cls, series: Array, question: Question, base_rate: float) -> Self:
        level = level_of(question)
        step = Question(1, 0, question.outcome if question.is_change else "end", question.relative)
        raw = _raw(np.append(np.nan, series), step)
        scale = Standardiser.of(raw, level.sign)
        values = scale.apply(raw)
        zero = float(scale.apply(0.0))
        products = values[1:] * values[:-1]
        correlation = np.nansum(products) / max(np.count_nonzero(~np.isnan(products)), 1)
        is_returns = question.is_change or bool(
            abs(zero) < _RETURNS_MEAN
            and abs(correlation) < _RETURNS_CORRELATION
            and np.nanmin(values) < zero < np.nanmax(values)
        )
        if question.horizon == 1 or question.is_value:
            threshold = scale.apply(level.value)
        else:  # no one step is measured as the outcome is: take one that is as rare
            observed = np.append(values[~np.isnan(values)], 0)
            threshold = np.quantile(observed, 1 - base_rate, method="lower")
        return cls(step, scale, is_returns, zero if is_returns else 0.0, float(threshold))

    def values(self, previous: float, series: Array) -> Array:
        """Return the driver at each row, given the value just before the first."""
        return self.scale.apply(_raw(np.append(previous, series), self.step))


def _raw(series: Array, step: Question) -> Array:
    return outcomes(series, step)[:-1] if step.is_change else series[1:]
