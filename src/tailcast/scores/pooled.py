"""The cases of many series as one body of evidence, in which a shared storm counts once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.scores.bootstrap import LEAST_MERGED, SAMPLES, WINDOWS_PER_BLOCK, Bootstrap
from tailcast.scores.cases import Cases


@dataclass(frozen=True, kw_only=True)
class PooledCases(Cases):
    """Cases in the order of time, whose ``rows`` count the steps of the slowest series.

    ``order`` gives each one's place among the series' cases laid end to end, and ``series`` says
    whose it is. ``onsets`` are the cases at which a series' own episode begins.
    """

    order: Array
    series: Array
    onsets: Array

    @classmethod
    def of(cls, series: Sequence[tuple[Cases, Array, float]]) -> Self:
        """Pool each series' cases, given with their times and its step, all in one unit."""
        parts, times, steps = zip(*series, strict=True)
        pairs = list(zip(parts, steps, strict=True))
        tick = max(part.stride * step for part, step in pairs)
        reach = max((part.lead + part.horizon) * step for part, step in pairs)
        when = np.concatenate(times)
        order = np.argsort(when, kind="stable")
        begins = [np.bincount(part.episodes[0], minlength=len(part)) for part in parts]
        return cls(
            probability=np.concatenate([part.probability for part in parts])[order],
            event=np.concatenate([part.event for part in parts])[order],
            rows=np.rint((when[order] - when.min()) / tick).astype(np.int64),
            horizon=math.ceil(round(reach / tick, 9)),
            order=order,
            series=np.repeat(np.arange(len(parts)), list(map(len, parts)))[order],
            onsets=np.flatnonzero(np.concatenate(begins)[order]),
        )

    def arranged(self, values: Sequence[Array]) -> Array:
        """Return values that are given series by series, one for each case, in the cases' order."""
        return np.concatenate(values)[self.order]

    @cached_property
    def episodes(self) -> tuple[Array, Array]:
        """The first and last event of each run of events anywhere in the network.

        Among many unrelated series some level is always crossed. So a new crossing also starts an
        episode once the present one has lasted as long as the bootstrap's longest block.
        """
        places = np.flatnonzero(self.event)
        moments = np.searchsorted(self._moments, self.onsets, "right")
        longest = max(WINDOWS_PER_BLOCK * self.horizon, len(self._moments) / LEAST_MERGED)
        gaps = np.diff(self.rows[places], prepend=-np.inf)
        onsets = np.searchsorted(places, self.onsets)
        firsts, began = [], -math.inf
        for onset, moment in zip(onsets.tolist(), moments.tolist(), strict=True):
            if gaps[onset] > self.near or moment - began >= longest:
                firsts.append(onset)
                began = moment
        starts = np.array(firsts, np.intp)
        return places[starts], places[np.roll(starts, -1) - 1]

    @cached_property
    def orders(self) -> list[Array]:
        by_series = np.argsort(self.series, kind="stable")
        own = np.split(by_series, np.cumsum(np.bincount(self.series))[:-1])
        return [cases[np.argsort(self.probability[cases])] for cases in own]

    def bootstrap(self, *losses: Array, samples: int = SAMPLES, seed: int = 0) -> Bootstrap:
        """Return stretches of time, each of which holds every series' cases."""
        series = self.event, *losses
        return Bootstrap.of(
            *series, reach=self.horizon, samples=samples, seed=seed, moments=self._moments
        )

    @cached_property
    def _moments(self) -> Array:
        return np.concatenate([[0], 1 + np.flatnonzero(self.gaps), [len(self)]])
