"""Adjusting an analogue's future to the present: a shift that fades, and a stretch by volatility.

The shift is our own addition to the method, and the constants are our choices.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tailcast._support.jit import jit
from tailcast._support.types import Array
from tailcast.core.question import Question
from tailcast.methods.common.warp import Warp
from tailcast.signal.autoregression import autocovariance
from tailcast.signal.robust import latest, winsorise

_FADING_VALUES = 50_000
_STRAIGHT = 10  # deviations: a warp that bends only so far out is not worth its cost

_SPANS = (10, 30, 100, 500)  # steps, of the exponential means
_VOLATILITY_VALUES = 10_000
_LEAST_EVIDENCE = 15  # R² times the number of separate windows; noise gives about 2
_FLOOR = 0.1  # of the usual change


@dataclass(frozen=True)
class Fading:
    """The share ρ of a shift that is left after each step, and the scale on which it is made.

    An analogue that stood ``d`` under the present value gives the path ``z[k + j] + ρ[j] d``: exact
    for an AR(1). With a constant shift, a storm greater than any analogue would never die down.
    ``z`` is the series on a variance-stabilising scale, so that a greater storm also varies more.
    """

    shares: Array
    warp: Warp | None
    mean: float  # on that scale

    @classmethod
    def of(cls, series: Array, question: Question) -> Self:
        """Take each share as the greatest autocorrelation at its lag, or a later one.

        The troughs that a cycle makes are no loss of memory.
        """
        steps = question.reach
        values = winsorise(latest(series, _FADING_VALUES, steps))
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
        if question.is_change:
            return question.direction * (values - present[:, None])
        return values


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


@dataclass(frozen=True)
class VolatilityModel:
    """The mean size of the coming one-step changes, as a multiple of the ``usual`` size.

    It is a non-negative regression on exponential means of past rises and falls, at four time
    scales. Stretching a past path by the ratio of two forecasts is filtered historical simulation.
    """

    relative: bool  # changes are fractions of the value
    usual: float
    weights: Array  # of the columns of ``_columns``

    @classmethod
    def of(cls, series: Array, steps: int, *, relative: bool) -> Self | None:
        """Fit the model; or return None, if past changes tell nothing of the next ``steps``."""
        changes = winsorise(_changes(latest(series, _VOLATILITY_VALUES, steps), relative))
        if not np.nansum(np.abs(changes)):
            return None
        usual = float(np.nanmean(np.abs(changes)))
        sizes = pd.Series(np.abs(changes) / usual)
        coming = sizes.rolling(steps, min_periods=(steps + 1) // 2).mean().shift(-steps).to_numpy()
        known = ~np.isnan(coming + changes)
        windows = np.count_nonzero(known) / steps
        if windows <= _LEAST_EVIDENCE:
            return None
        columns, coming = _columns(changes / usual)[known], coming[known]
        weights = _positive_fit(columns, coming)
        explained = np.var(columns @ weights) / (np.var(coming) + 1e-12)
        if explained * windows > _LEAST_EVIDENCE:
            return cls(relative, usual, weights)
        return None

    def forecast(self, series: Array) -> Array:
        """Return the forecast made at each row, from that row and earlier ones."""
        columns = _columns(_changes(series, self.relative) / self.usual)
        return np.maximum(columns @ self.weights, _FLOOR)


def _changes(series: Array, relative: bool) -> Array:
    size = np.where(series[:-1], np.abs(series[:-1]), np.nan) if relative else 1
    return np.append(np.nan, np.diff(series) / size)


def _columns(changes: Array) -> Array:
    """Return 1, and exponential means of the rises and of the falls, which start as usual."""
    moves = pd.DataFrame(np.vstack([[0.5, 0.5], np.maximum(np.outer(changes, [1, -1]), 0)]))
    means = [moves.ewm(span=span, adjust=False, ignore_na=True).mean()[1:] for span in _SPANS]
    return np.column_stack([np.ones(len(changes)), *means])


def _positive_fit(columns: Array, target: Array) -> Array:
    """Least squares, leaving out the column with the most negative weight until none is."""
    gram, moments = columns.T @ columns, columns.T @ target
    kept = np.ones(len(gram), bool)
    while (weights := np.linalg.lstsq(gram * np.outer(kept, kept), moments)[0] * kept).min() < 0:
        kept[weights.argmin()] = False
    return weights
