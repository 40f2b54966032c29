"""The past states of a series, searched for analogues."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from tailcast._support.types import Array
from tailcast.signal.autoregression import autocovariance
from tailcast.signal.embedding import embed
from tailcast.signal.neighbours import NO_TIME, NeighbourTree

_MOST_STATES = 50_000  # the latest
_SAME = 1e-9  # a distance, in standard deviations
_DELAYS = (2, 3, 4, 6, 8)
_TRIAL_STATES, _TRIAL_QUERIES, _TRIAL_NEIGHBOURS = 5000, 500, 4


@dataclass(frozen=True)
class StateLibrary:
    """Every state whose next value was observed. Those within ``span`` steps overlap in time."""

    values: Array
    delays: int
    spacing: int
    times: Array
    tree: NeighbourTree

    @classmethod
    def of(
        cls, values: Array, filled: Array, delays: int, spacing: int, most: int = _MOST_STATES
    ) -> Self:
        back = (delays - 1) * spacing
        times = back + np.flatnonzero(~np.isnan(values[back + 1 :]))[-most:]
        kept, times = filled[times[0] - back :].copy(), times - times[0] + back
        tree = NeighbourTree.of(embed(kept, delays, spacing)[times], times)
        return cls(kept, delays, spacing, times, tree)

    @property
    def span(self) -> int:
        return (self.delays - 1) * self.spacing + 1

    def states(self, times: Array) -> Array:
        return self.values[times[:, None] - self.spacing * np.arange(self.delays)]

    def rank_of(self, values: Array) -> Array:
        """Return the share of the library's values below each of these, counting half of ties."""
        below, reached = (self._ascending.searchsorted(values, side) for side in ("left", "right"))
        return (below + reached) / (2 * len(self.times))

    @cached_property
    def _ascending(self) -> Array:
        return np.sort(self.values[self.times])

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return rng.choice(self.times, min(count, len(self.times)), replace=False)

    def locate(self, states: Array) -> Array:
        """Return the time of each state that is in the library, lest it replay its own future."""
        found = self.tree.nearest(states)
        return np.where(found.distances[:, 0] < _SAME, found.times[:, 0].astype(int), NO_TIME)

    def nearest(self, states: Array, times: Array, count: int = 1) -> Array:
        """Return the times of the nearest states outside the Theiler window of each query."""
        return self.tree.nearest(states, count, times=times, theiler=self.span).times


def choose_embedding(
    values: Array, filled: Array, horizon: int, delays: int | None, spacing: int | None
) -> tuple[int, int]:
    """Choose what is None, by the error of four neighbours one step ahead and further ahead."""
    if delays and spacing:
        return delays, spacing
    count = int(np.count_nonzero(~np.isnan(values)))
    covariance = autocovariance(values, min(count // 20, 200))
    decorrelation = int(np.append(covariance < covariance[0] / 2, True).argmax())
    spacings = [spacing] if spacing else sorted({1, max(decorrelation // 2, 1)})
    leads = np.array([1, max(min(horizon, 2 * decorrelation), 1)])

    def error(embedding: tuple[int, int]) -> float:
        library = StateLibrary.of(values, filled, *embedding, _TRIAL_STATES)
        times = library.times[::-1][:: -(-len(library.times) // _TRIAL_QUERIES)]
        nearest = library.nearest(library.states(times), times, _TRIAL_NEIGHBOURS)
        forecasts = library.values.take(nearest[..., None] + leads, mode="clip").mean(axis=1)
        misses = forecasts - library.values.take(times[:, None] + leads, mode="clip")
        return float(np.prod(np.mean(misses**2, axis=0)))

    embeddings = list(product([delays] if delays else _DELAYS, spacings))
    return min([e for e in embeddings if 10 * e[0] * e[1] < count] or embeddings[:1], key=error)
