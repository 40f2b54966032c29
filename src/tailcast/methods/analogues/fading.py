"""The shift that moves a look-alike's future to the present value, and fades as memory does.

A look-alike that stood ``d`` under the present value gives the path ``z[k + j] + ρ[j] d``, where ρ
is the autocorrelation. That is exact for an autoregression of order 1. With a constant shift, a
storm greater than any look-alike would never die down. ``z`` is the series on a scale that evens
out its steps, so that a greater storm also varies more.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tailcast._support.jit import jit
from tailcast._support.types import Array
from tailcast.core.question import Question
from tailcast.methods.common.warp import Warp
from tailcast.signal.autoregression import autocovariance
from tailcast.signal.robust import latest, winsorise

_MOST_VALUES = 50_000
_STRAIGHT = 10  # deviations: a warp that bends only so far out is not worth its cost


@dataclass(frozen=True)
class Fading:
    """The share of a shift that is left after each step, and the scale on which it is made."""

    shares: Array
    warp: Warp | None
    mean: float  # on that scale

    @classmethod
    def of(cls, series: Array, question: Question) -> Self:
        """Take each share as the greatest autocorrelation at its lag, or a later one.

        The troughs that a cycle makes are no loss of memory.
        """
        steps = question.reach
        values = winsorise(latest(series, _MOST_VALUES, steps))
        likeliest = Warp.likeliest(values[1:], values[:-1])
        warp = None
        # A warp keeps the place of a path's extreme, but a total would need every value unwarped.
        if question.measure.fold is not np.add and likeliest.bend < _STRAIGHT * np.nanstd(values):
            warp = Warp(likeliest.anchor, likeliest.bend)
            values = warp.apply(values)
        mean = float(np.nanmean(values))
        envelope = np.maximum.accumulate(autocovariance(values - mean, 2 * steps)[::-1])[::-1]
        return cls(np.maximum(envelope[1 : steps + 1], 0) / (envelope[0] or 1), warp, mean)

    def apply(self, values: Array) -> Array:
        return values if self.warp is None else self.warp.apply(values)

    def undo(self, warped: Array) -> Array:
        return warped if self.warp is None else self.warp.undo(warped)

    def outcomes(self, warped: Array, found: Array, present: Array, question: Question) -> Array:
        """Return the outcomes of the paths from the rows ``found``, without building the paths."""
        fold = question.measure.fold
        skipped = question.reach - question.measure.last_steps(question.horizon)
        paths = (warped, found, self.apply(present), self.shares, skipped)
        if fold is np.add:
            return question.gain * _means(*paths)
        values = self.undo(_extremes(*paths, -1.0 if fold is np.fmin else 1.0))
        return question.direction * (values - present[:, None]) if question.is_change else values


@jit
def _extremes(
    series: Array, found: Array, present: Array, shares: Array, skipped: int, sign: float
) -> Array:
    extremes = np.full(found.shape, np.nan)
    shares = shares[skipped:]
    for origin in range(len(found)):
        for member, row in enumerate(found[origin]):
            if row >= 0:
                future = series[row + 1 + skipped :]
                shift = present[origin] - series[row]
                best = -np.inf
                for step in range(len(shares)):
                    value = sign * (future[step] + shares[step] * shift)
                    best = value if value > best else best
                extremes[origin, member] = sign * best
    return extremes


@jit
def _means(series: Array, found: Array, present: Array, shares: Array, skipped: int) -> Array:
    means = np.full(found.shape, np.nan)
    for origin in range(len(found)):
        for member, row in enumerate(found[origin]):
            if row >= 0:
                shift = present[origin] - series[row]
                total = 0.0
                count = 0
                for step in range(skipped, len(shares)):
                    value = series[row + 1 + step]
                    if not np.isnan(value):
                        total += value + shares[step] * shift
                        count += 1
                means[origin, member] = total / count
    return means
