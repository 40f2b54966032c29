"""Analogues for the slow dynamics, and a radial basis network for their errors.

It is reconstructed from a description of Small (2003), so every constant here is our choice.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import ClassVar, Literal, Self, TypeAlias, get_args

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tailcast._support import checks
from tailcast._support.threads import serial_blas
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.extrapolation.models.base import Extrapolator
from tailcast.extrapolation.models.description_length import select
from tailcast.extrapolation.models.residual import Residual
from tailcast.signal.autoregression import autocovariance
from tailcast.signal.embedding import embed
from tailcast.signal.neighbours import NO_TIME, NeighbourTree

_MOST_STATES = 50_000  # the latest
_SAME = 1e-9  # a distance, in standard deviations
_DELAYS = (2, 3, 4, 6, 8)
_TRIAL_STATES, _TRIAL_QUERIES, _TRIAL_NEIGHBOURS = 5000, 500, 4

Parts: TypeAlias = Literal["both", "local", "global"]

_GAUSSIANS = 300
_JITTER, _RADII = 0.1, (0.3, 3.0)  # in standard deviations
_OVERFLOW_GUARD = 1e6  # standard deviations: a run that diverges is held here, short of overflow
_MOST_CASES = 3000  # that the network is fitted to
_DRAWN_FROM = 8  # neighbours
_LIKE = 0.03  # the share of the values, on either side, whose errors stand for a value's own
_ORIGINS, _LEADS = 200, 50  # on which the parts are tried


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


@dataclass(frozen=True)
class LocalGlobalMap:
    """``next = analogue + columns · linear + Σ heights exp(−‖state − centres‖² / (2 radii²))``."""

    library: StateLibrary
    parts: Parts
    linear: Array  # the weights of the columns of ``_linear_columns``
    centres: Array
    radii: Array
    heights: Array
    errors: Array  # of one step, in training, from the lowest present value to the highest
    scale: float

    @property
    def memory(self) -> int:
        return self.library.span

    def run(
        self,
        windows: Array,
        steps: int,
        rng: np.random.Generator | None = None,
        *,
        confined: bool = False,
    ) -> Array:
        """Continue each window, with noise if there is a generator to draw it from.

        A ``confined`` run is held within the range of the record, so it cannot diverge.
        """
        recorded = self.library.values
        limits = (
            (recorded.min(), recorded.max()) if confined else (-_OVERFLOW_GUARD, _OVERFLOW_GUARD)
        )
        values = np.zeros((len(windows), self.memory + steps))
        values[:, : self.memory] = np.clip(windows / self.scale, -_OVERFLOW_GUARD, _OVERFLOW_GUARD)
        backwards = slice(None, None, -self.library.spacing)
        times = self.library.locate(values[:, : self.memory][:, backwards])
        for step in range(steps):
            states = values[:, step : step + self.memory][:, backwards]
            if rng is None:
                following = self._expected(states, times + step)
            else:
                following = self._drawn(states, times + step, rng)
            values[:, step + self.memory] = np.clip(following, *limits)
        return self.scale * values[:, self.memory :]

    def _expected(self, states: Array, times: Array) -> Array:
        analogue, columns = _linear_columns(self.library, self.parts, states, times)
        bumps = _gaussians(states, self.centres, self.radii) @ self.heights
        return analogue + columns @ self.linear + bumps

    def _drawn(self, states: Array, times: Array, rng: np.random.Generator) -> Array:
        """Add an error made at a like level, since a storm's errors are not a calm's.

        An analogue alone holds its noise already. It is drawn from the few nearest instead.
        """
        if self.parts == "local":
            nearest = self.library.nearest(states, times, _DRAWN_FROM)
            return self.library.values[rng.permuted(nearest, axis=1)[:, 0] + 1]
        last = len(self.errors) - 1
        ranks = self.library.rank_of(states[:, 0]) + rng.uniform(-_LIKE, _LIKE, len(states))
        mirrored = 1 - np.abs(1 - np.abs(ranks))
        return self._expected(states, times) + self.errors[np.rint(last * mirrored).astype(int)]

    def analogues_alone(self) -> Self:
        """Return the map without its network: it cannot leave the range of the record."""
        linear = np.zeros(2 * self.library.delays + 2)
        return replace(self, parts="local", linear=linear, heights=np.zeros_like(self.heights))

    def describe(self) -> str:
        terms = counted(int(np.count_nonzero(self.linear)) + len(self.heights), "term")
        network = f"a radial basis network of {terms}"
        what = {"both": f"analogues and {network}", "local": "analogues", "global": network}
        return f"{what[self.parts]}, on {self.library.delays} delays {self.library.spacing} apart"


@dataclass(frozen=True, kw_only=True)
class LocalGlobalModel(Extrapolator):
    """What followed the nearest past state, corrected by a radial basis network.

    The network's terms are chosen by minimum description length. Unlike the paper's, they may
    also read the analogue's forecast and its displacement from the present state.

    Parameters
    ----------
    degree, periods
        As for ``HarmonicAR``, but by default no harmonics are taken out.
    delays, spacing
        A state is ``delays`` values, ``spacing`` steps apart. By default, those whose neighbours
        forecast best.
    parts
        ``"both"``, ``"local"`` (the analogues alone) or ``"global"`` (the network alone). By
        default, whichever best forecasts the last fifth of the series from the rest.

    References
    ----------
    Small (2003), on combining local and global models to capture fast and slow dynamics.
    """

    delays: int | None = None
    spacing: int | None = None
    parts: Parts | None = None

    name: ClassVar = "local-global"
    ranges: ClassVar = {"delays": (1, 30), "spacing": (1, 200)}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.parts is not None:
            checks.one_of("parts", self.parts, get_args(Parts))

    def learn(self, residual: Residual, horizon: int, seed: int) -> LocalGlobalMap:
        residual.require(60 + 10 * (self.delays or 2) * (self.spacing or 1), "local-global")
        values, filled = residual.values / residual.scale, residual.filled / residual.scale
        with serial_blas:
            embedding = choose_embedding(values, filled, horizon, self.delays, self.spacing)
            parts = self.parts or _best_parts(values, filled, embedding, horizon, seed)
            return _fit(StateLibrary.of(values, filled, *embedding), parts, residual.scale, seed)


def _best_parts(
    values: Array, filled: Array, embedding: tuple[int, int], horizon: int, seed: int
) -> Parts:
    observed = np.flatnonzero(~np.isnan(values))
    known = observed[4 * len(observed) // 5]
    library = StateLibrary.of(values[:known], filled[:known], *embedding)
    steps = min(horizon, _LEADS, (len(values) - known) // 2)
    starts = np.unique(np.linspace(known, len(values) - steps, _ORIGINS).astype(int))
    pasts = sliding_window_view(filled, library.span)[starts - library.span]
    futures = sliding_window_view(values, steps)[starts]

    def error(parts: Parts) -> float:
        return np.nansum((_fit(library, parts, 1.0, seed).run(pasts, steps) - futures) ** 2)

    return min(get_args(Parts), key=error)


def _fit(library: StateLibrary, parts: Parts, scale: float, seed: int) -> LocalGlobalMap:
    rng = np.random.default_rng(seed)
    times = library.sample(_MOST_CASES, rng)
    states = library.states(times)
    analogue, columns = _linear_columns(library, parts, states, times)
    errors = library.values[times + 1] - analogue
    count = 0 if parts == "local" else _GAUSSIANS
    need = np.abs(errors) + 1e-12
    centres = states[rng.choice(len(times), count, p=need / need.sum())]
    centres += rng.normal(0, _JITTER, centres.shape)
    radii = rng.uniform(*_RADII, count)
    candidates = np.hstack([columns, _gaussians(states, centres, radii)])
    weights = np.zeros(candidates.shape[1])
    if count:
        chosen, fitted = select(candidates, errors)
        weights[chosen] = fitted
    linear, heights = np.split(weights, [columns.shape[1]])
    used = heights != 0
    errors = (errors - candidates @ weights)[np.argsort(states[:, 0], kind="stable")]
    centres, radii, heights = centres[used], radii[used], heights[used]
    return LocalGlobalMap(library, parts, linear, centres, radii, heights, errors, scale)


def _linear_columns(
    library: StateLibrary, parts: Parts, states: Array, times: Array
) -> tuple[Array, Array]:
    """Return the analogue forecast, and the columns: 1, the state, and what the analogue adds."""
    ones = np.ones((len(states), 1))
    if parts == "global":
        return np.zeros(len(states)), np.hstack([ones, states])
    nearest = library.nearest(states, times)[:, 0]
    analogue = library.values[nearest + 1]
    return analogue, np.hstack([ones, states, states - library.states(nearest), analogue[:, None]])


def _gaussians(states: Array, centres: Array, radii: Array) -> Array:
    squares = np.sum(states**2, 1)[:, None] - 2 * states @ centres.T + np.sum(centres**2, 1)
    return np.exp(np.maximum(squares / (-2 * radii**2), -200))  # smaller floats are slow
