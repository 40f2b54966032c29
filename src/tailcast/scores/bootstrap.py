"""Intervals for scores of dependent origins, by a non-overlapping block bootstrap (Carlstein 1986).

Each score is a function of sums over origins. So the origins are summed once by block, and a
resample is only a row of weights: its cost does not grow with the record.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from tailcast._support import checks
from tailcast._support.jit import jit
from tailcast._support.types import Array, Mask
from tailcast.errors import TailcastError
from tailcast.scores.proper import ratio

SAMPLES = 1000
MOST_SAMPLES = 100_000
MOST_BLOCKS = 256  # more would not sharpen an interval, and longer blocks hold more dependence
LEAST_BLOCKS = 8
LEAST_MERGED = 16  # a trend keeps neighbours correlated at any length, so merging must stop
WINDOWS_PER_BLOCK = 4
_UNSEEN = 3  # from simulations: with 20 to 60 episodes, skill is then covered in about 95% of runs
_UPPER = 0.975  # the chance under a 95% interval's upper end


@dataclass(frozen=True)
class Bootstrap:
    """Blocks of consecutive origins, and how often each resample draws each block.

    The first row of ``weights`` is the record itself, so one formula gives a score and its
    resamples.

    References
    ----------
    Hesterberg (2014), arXiv:1411.5279, for the widened percentile interval.
    """

    edges: Array
    weights: Array

    @classmethod
    def of(
        cls,
        *series: Array,
        reach: int,
        samples: int = SAMPLES,
        seed: int = 0,
        moments: Array | None = None,
    ) -> Self:
        """Return blocks long enough that the sums of each of ``series`` are nearly independent.

        Blocks start at four times the window's ``reach``, since windows overlap. They double
        while neighbouring sums are still correlated, as they are in a persistent series.
        Where several origins share a time, ``moments`` holds the first of each, and then their
        count. No block parts them, and ``reach`` counts moments.
        """
        if checks.count("samples", samples, least=100) > MOST_SAMPLES:
            raise TailcastError(f"samples is {samples:,}; the limit is {MOST_SAMPLES:,}.")
        origins = len(series[0]) if moments is None else len(moments) - 1
        blocks = max(1, min(MOST_BLOCKS, origins // (WINDOWS_PER_BLOCK * reach)))
        while True:
            edges = np.arange(blocks + 1) * origins // blocks
            edges = edges if moments is None else moments[edges]
            if blocks <= LEAST_MERGED or not any(_persists(values, edges) for values in series):
                break
            blocks = max(blocks // 2, LEAST_MERGED)
        return cls(edges, _weights(blocks, samples, checks.count("seed", seed, least=0)))

    @property
    def blocks(self) -> int:
        return len(self.edges) - 1

    def origins(self) -> Array:
        """Return the number of origins in the record, then in each resample."""
        return self.weights @ np.diff(self.edges)

    def total(self, values: Array) -> Array:
        """Return the sum of ``values`` over the record, then over each resample."""
        return self.weights @ _sums(values, self.edges)

    def auc(self, probability: Array, event: Mask, among: Mask, orders: list[Array]) -> Array:
        """Return the AUC ``among`` some origins, likewise, of the pairs within each series.

        ``orders`` holds each series' origins, by rising probability. Across series, merely knowing
        which of them cross most often would look like a forecast.
        """
        block = np.repeat(np.arange(self.blocks, dtype=np.int16), np.diff(self.edges))
        wins = np.zeros((self.blocks, self.blocks))
        events, others = np.zeros((2, len(orders), self.blocks))
        for series, order in enumerate(orders):
            order = order[among[order]]
            happened, places = event[order], block[order]
            _count_wins(probability[order], happened, places, others[series], wins)
            events[series] = np.bincount(places[happened], minlength=self.blocks)
        pairs = ((self.weights @ events.T) * (self.weights @ others.T)).sum(axis=1)
        return ratio(((self.weights @ wins) * self.weights).sum(axis=1), pairs)

    def interval(self, scores: Array, *, storms_raise: bool = False) -> tuple[float, float]:
        """Return the 95% interval of a score from its resamples; NaN if the blocks are too few.

        It spans both the percentile interval, widened as Student's t widens the normal one, and
        the t interval. A score of rare events hangs on a few blocks, and is skewed. So the t
        interval has only the degrees of freedom that those blocks give (Satterthwaite 1946), and
        is moved by their skewness g (Johnson 1978), by ``g (2 z² + 1) / 6`` standard errors.

        A record that lacks a long storm understates both a score that ``storms_raise`` and its
        error. So that upper end also allows for more blocks like the most influential one, as Fay
        and Feuer's (1997) does for a weighted count.
        """
        from scipy.special import ndtr, ndtri, stdtrit

        known = np.flatnonzero(np.isfinite(scores[1:])) + 1
        if self.blocks < LEAST_BLOCKS or np.isnan(scores[0]) or 2 * len(known) < len(scores):
            return math.nan, math.nan
        resampled = scores[known]
        places = np.linspace(0, 1, len(known))
        widening = math.sqrt(self.blocks / (self.blocks - 1))
        tail = ndtr(-widening * stdtrit(self.blocks - 1, _UPPER))
        # The middle 68% gives a standard error that no stray ratio can sway.
        lower, low, middle, high, upper = np.interp(
            [tail, 0.1587, 0.5, 0.8413, 1 - tail], places, np.sort(resampled)
        )
        error = (high - low) / 2
        departures = np.zeros(len(scores))
        departures[known] = np.clip(resampled - middle, -4 * error, 4 * error)
        skewness, freedom, excess = _shape(departures @ self.weights)
        centre = scores[0] + widening * error * skewness * (2 * ndtri(_UPPER) ** 2 + 1) / 6
        margin = widening * error * stdtrit(freedom, _UPPER)
        unseen = _UNSEEN * error * max(excess, 0) if storms_raise else 0
        return float(min(lower, centre - margin)), float(max(upper, centre + margin) + unseen)


@lru_cache(maxsize=5)  # a curve of values asks for the same few, again and again
def _weights(blocks: int, samples: int, seed: int) -> Array:
    draws = np.random.default_rng(seed).integers(blocks, size=(samples, blocks))
    draws += blocks * np.arange(samples)[:, None]
    counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
    weights = np.vstack([np.ones(blocks), counts])
    weights.flags.writeable = False
    return weights


def _shape(influences: Array) -> tuple[float, float, float]:
    """Return the skewness of a sum of n influences, its degrees of freedom, and its excess.

    With u the centred influences at unit length, they are ``Σ u³``, ``2 / (Σ u⁴ - 1 / n)`` and
    ``max u + min u``.
    """
    most = len(influences) - 1
    influences = influences - influences.mean()
    size = np.linalg.norm(influences)
    if not size:
        return 0.0, most, 0.0
    shares = influences / size
    unevenness = np.sum(shares**4) - 1 / len(shares)
    return float(np.sum(shares**3)), 2 / max(unevenness, 2 / most), shares.max() + shares.min()


def _sums(values: Array, edges: Array) -> Array:
    return np.add.reduceat(values, edges[:-1], dtype=float)


def _persists(values: Array, edges: Array) -> bool:
    """Whether neighbouring blocks are correlated by over 1.3 standard errors (chance does 10%)."""
    means = _sums(values, edges) / np.diff(edges)
    means -= means.mean()
    return bool(means[1:] @ means[:-1] > 1.3 / math.sqrt(len(means)) * (means @ means))


@jit
def _count_wins(ranked: Array, event: Mask, block: Array, passed: Array, wins: Array) -> None:
    """Add to ``wins[a, b]`` the pairs in which an event of block a outranks a non-event of b.

    ``passed`` starts at 0, and ends as each block's count of non-events.
    """
    first = 0
    while first < len(ranked):
        last = first
        while last < len(ranked) and ranked[last] == ranked[first]:
            if not event[last]:
                passed[block[last]] += 0.5  # a tie is half a win
            last += 1
        for k in range(first, last):
            if event[k]:
                row = wins[block[k]]
                for other in range(len(passed)):
                    row[other] += passed[other]
        for k in range(first, last):
            if not event[k]:
                passed[block[k]] += 0.5
        first = last
