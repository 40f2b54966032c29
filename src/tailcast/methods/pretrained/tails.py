"""The far tails, held between what a record of this length and these peaks can justify.

Let a level lie ``e`` beyond everything *in sight*: the record, every row given since, and what the
guide and the network expect. With ``R`` the range of all that, its chance ``p`` is kept within

    ε / sqrt(1 + e / 4R)  ≤  p  ≤  p₀ / (1 + e / s)³,        ε = min(0.04 h / n, 0.0009).

The lower bound is a share for the unprecedented: ``n`` rows hold ``n / h`` windows, and say nothing
of what happens once in many more. It holds inside the range too, with ``e = 0``, and only a floor
or ceiling lifts it.

The upper bound stops runaway quantiles. Both methods have logistic tails in an ``asinh``: power
laws that nothing in the record holds back. ``p₀`` is their own chance of passing all that is in
sight. From there on, the tail is no heavier than a generalised Pareto law of shape 1/3, which is
what three exponential excesses predict of a fourth. Its scale ``s`` is the distance down to the
record's fourth separate peak, and about ``R max(20 h / n, 0.05)`` more: so a series that has long
stopped at one height is held tightly, and a short one, or one that has leapt, is not. What is only
expected counts half in it.

Where the bounds cross, the lower one wins. The constants were chosen on replays of real floods and
outages (``benchmarks/suites/replay.py``).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tailcast._support.types import Array, Mask
from tailcast.core.question import Question
from tailcast.methods.common.pooling import Invertible
from tailcast.methods.common.ties import Ties
from tailcast.methods.common.values import as_outcomes, as_values, levels_as_values
from tailcast.methods.pretrained.profile import separate_peaks

_UNPRECEDENTED = 0.04  # of one window in the record
_MOST_SHARE = 9e-4  # so that quantiles up to 99.9% stay the forecast's own
_FADING = 4.0  # ranges
_EXCESSES = 3
_LEAST_SCALE = 0.05  # ranges; up to twice that if skewed, since peaks may lie close by chance
_FEW_WINDOWS = 20  # a record of so few shows about half of the range that is to come


@dataclass(frozen=True)
class Tails:
    """Of the oriented series in training. Each pair is of its low side, and then its high side."""

    extremes: Array
    thresholds: Array  # the fourth separate peak, less two cells of any lattice
    share: float  # ε
    least_scale: float  # in ranges

    @classmethod
    def of(cls, series: Array, ties: Ties, reach: int) -> Self:
        observed = series[~np.isnan(series)]
        lows, highs = -separate_peaks(-observed), separate_peaks(observed)
        cell = np.ptp([ties.unbounded().edge(highs[:1], side) for side in (-1, 1)])
        thresholds = np.array([lows[_EXCESSES] + 2 * cell, highs[_EXCESSES] - 2 * cell])
        share = min(_UNPRECEDENTED * reach / len(observed), _MOST_SHARE)
        over_median = (highs[0] - np.median(observed)) / (highs[0] - lows[0])
        skewed = max(2 * over_median, 1)
        least_scale = max(skewed * _LEAST_SCALE, _FEW_WINDOWS * reach / len(observed))
        return cls(np.array([lows[0], highs[0]]), thresholds, share, least_scale)

    def widened(self, values: Array) -> Array:
        """Return rows of the record's lowest and highest value, widened to hold rows of values."""
        low = np.fmin.reduce(values, initial=self.extremes[0])
        return np.array([low, np.fmax.reduce(values, initial=self.extremes[1])])


@dataclass(frozen=True)
class Hedged:
    """A distribution whose tails keep within the bounds.

    Inside, it works on values of the oriented series, and a ``side`` is 1 or -1 there.
    """

    own: Invertible
    question: Question
    ties: Ties
    tails: Tails
    present: Array
    seen: Array  # rows: the lowest and the highest value so far
    in_sight: Array  # the same, with what is expected

    def above(self, levels: Array) -> Array:
        return self._held(self.own.above(levels), levels, self.question.tail)

    def below(self, levels: Array) -> Array:
        return self._held(self.own.below(levels), levels, -self.question.tail)

    def quantile(self, chance: float) -> Array:
        levels = self.own.quantile(chance)
        own = as_values(self.question, levels, self.present)
        values = own.copy()
        for side in (-1, 1):
            beyond = 1 - chance if side == self.question.tail else chance
            outside = (side * (own - self._extremes(side)) > 0).nonzero()[0]
            if len(outside):
                edges, scales, passing = self.at(outside)._pareto(side)
                excesses = scales * np.maximum((passing / beyond) ** (1 / _EXCESSES) - 1, 0)
                farthest = self.ties.unbounded().nearest(edges + side * excesses)
                values[outside] = side * np.minimum(side * own[outside], side * farthest)
            if beyond < self.tails.share:
                excesses = _FADING * self._ranges * ((self.tails.share / beyond) ** 2 - 1)
                ends = self._extremes(side) + side * excesses
                free = self.ties.unbounded().nearest(ends)
                nearest = np.where(self._is_breached(), free, self.ties.nearest(ends))
                values = side * np.maximum(side * values, side * nearest)
        return np.where(values == own, levels, as_outcomes(self.question, values, self.present))

    def at(self, origins: Array) -> Self:
        return replace(
            self,
            own=self.own.at(origins),
            present=self.present[origins],
            seen=self.seen[:, origins],
            in_sight=self.in_sight[:, origins],
        )

    @property
    def _ranges(self) -> Array:
        return self.in_sight[1] - self.in_sight[0]

    def _is_breached(self) -> Mask:
        """Return where a floor or ceiling has been passed, and so proves nothing any more."""
        slack = 1e-9 * self._ranges
        low, high = self.in_sight
        return (low < self.ties.floor - slack) | (high > self.ties.ceiling + slack)

    def _extremes(self, side: int) -> Array:
        return self.in_sight[int(side > 0)]

    def _pareto(self, side: int) -> tuple[Array, Array, Array]:
        """Return where the upper bound starts, its scale ``s``, and ``p₀``."""
        extremes = self._extremes(side)
        ask = self.own.above if side == self.question.tail else self.own.below
        passing = ask(as_outcomes(self.question, extremes, self.present))
        end = int(side > 0)
        spacings = side * ((extremes + self.seen[end]) / 2 - self.tails.thresholds[end])
        scales = spacings + self.tails.least_scale * self._ranges
        return self.ties.unbounded().edge(extremes, side), scales, passing

    def _held(self, chances: Array, levels: Array, side: int) -> Array:
        """Return the chances of passing these levels on one side, within the bounds."""
        share, (low, high) = self.tails.share, self.in_sight
        values = levels_as_values(self.question, levels, self.present, side)
        is_sure = np.abs(chances - 0.5) > 0.5 - share
        rare = (is_sure | (values < low) | (values > high)).nonzero()[0]
        if not len(rare):
            return chances
        values, low, high, held = values[rare], low[rare], high[rare], chances[rare]
        edges = self.ties.edge(values, side)  # infinite past a floor or ceiling
        is_breached = self._is_breached()[rare]
        edges[is_breached] = self.ties.unbounded().edge(values[is_breached], side)
        excesses = side * (edges - edges.clip(low, high)) / (_FADING * (high - low))
        least = share / np.sqrt(1 + np.maximum(excesses, 0))
        most = 1 - share / np.sqrt(1 - np.minimum(excesses, 0))
        onward = ((excesses > 0) & (held > least)).nonzero()[0]
        if len(onward):
            bound = self.at(rare[onward])._upper_bound(values[onward], side, side)
            held[onward] = np.minimum(held[onward], bound)
        backward = ((excesses < 0) & (held < most)).nonzero()[0]
        if len(backward):
            bound = self.at(rare[backward])._upper_bound(values[backward], side, -side)
            held[backward] = np.maximum(held[backward], 1 - bound)
        chances[rare] = held.clip(least, most)
        return chances

    def _upper_bound(self, values: Array, asked: int, side: int) -> Array:
        """Return that of the tail on one side, at values that were ``asked`` about on either."""
        starts, scales, passing = self._pareto(side)
        excesses = side * (self.ties.unbounded().edge(values, asked) - starts)
        return np.where(excesses < 0, 1, passing / (1 + np.abs(excesses) / scales) ** _EXCESSES)
