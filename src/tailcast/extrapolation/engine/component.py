"""One fitted model, and a weighted sum of them, run from any origin of any stretch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias, cast

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import notify
from tailcast.extrapolation.harmonics import Harmonics
from tailcast.extrapolation.models.base import Dynamics, Extrapolator
from tailcast.extrapolation.models.collocation import Collocator
from tailcast.extrapolation.models.harmonic_ar import Recurrence
from tailcast.extrapolation.models.local_global import LocalGlobalMap
from tailcast.extrapolation.models.network import TimeDelay
from tailcast.extrapolation.models.residual import Recent, TrainingSeries, fill_gaps
from tailcast.extrapolation.models.ssa import SsaRecurrence

Storable: TypeAlias = Recurrence | Collocator | SsaRecurrence | TimeDelay | LocalGlobalMap

DIVERGED = 10  # standard deviations of the series, beyond a run's first value: a choice


@dataclass(frozen=True)
class Component:
    """``harmonics`` plus the run of ``dynamics``, or of ``stable`` where that diverges."""

    name: str
    harmonics: Harmonics
    dynamics: Storable
    stable: Recurrence
    spread: float  # the series' standard deviation, with room for rounding

    @classmethod
    def fit(cls, model: Extrapolator, sample: TrainingSeries, horizon: int, seed: int) -> Self:
        residual = model.residual(sample)
        dynamics = cast(Storable, model.learn(residual, horizon, seed))
        stable, values = Recurrence(residual.autoregression), sample.values
        spread = float(np.nanstd(values) + 1e-12 * np.nanmax(np.abs(values)))
        return cls(model.name, residual.harmonics, dynamics, stable, spread)

    def describe(self) -> str:
        degree, waves = len(self.harmonics.polynomial) - 1, len(self.harmonics.frequencies)
        trend = {0: "the mean", 1: "a linear trend"}.get(degree, f"a trend of degree {degree}")
        regular = f"{trend}, {counted(waves, 'harmonic')}" if waves else trend
        return f"{regular} and {self.dynamics.describe()}"

    def start(self) -> Recent:
        return Recent.none(max(self.dynamics.memory, self.stable.memory))

    def follow(
        self, recent: Recent, values: Array, first: int, steps: int
    ) -> "ConditionedComponent":
        """Take in ``values``, which start at row ``first`` of the fit, to run ``steps`` ahead."""
        regular = self.harmonics.values(first, first + len(values) + steps)
        after, residuals = fill_gaps(recent, values - regular[: len(values)], self.stable.model)
        return ConditionedComponent(self, after, residuals, regular[1:], steps)


@dataclass(frozen=True)
class ConditionedComponent:
    """A component that has taken in a stretch of rows, and can forecast from any of them."""

    component: Component
    recent: Recent
    residuals: Array  # those remembered from before the stretch, then its own
    regular: Array  # the trend and harmonics, from the second row on
    steps: int

    def windows(self, origins: Array, dynamics: Dynamics) -> Array:
        first = len(self.recent.values) + 1 - dynamics.memory
        return sliding_window_view(self.residuals, dynamics.memory)[first + origins]

    def forecast(self, origins: Array) -> Array:
        """Return the (origins, steps) values that follow these observed rows of the stretch."""
        model = self.component
        windows = self.windows(origins, model.dynamics)
        with np.errstate(over="ignore", invalid="ignore"):
            runs = model.dynamics.run(windows, self.steps)
        wild = self.diverged(windows, runs)
        if wild.any():
            notify(
                f"A run of {model.name} diverged beyond {DIVERGED} standard deviations, so it was "
                "replaced by that of a stable autoregression."
            )
            calm = self.windows(origins[wild], model.stable)
            limit = self.greatest_size(calm)[:, None]
            runs[wild] = np.clip(model.stable.run(calm, self.steps), -limit, limit)
        return runs + sliding_window_view(self.regular, self.steps)[origins]

    def diverged(self, windows: Array, runs: Array) -> Array:
        return ~(np.abs(runs).max(axis=1) <= self.greatest_size(windows))

    def greatest_size(self, windows: Array) -> Array:
        return DIVERGED * self.component.spread + np.abs(windows[:, -1:]).sum(axis=1)


@dataclass(frozen=True)
class WeightedSum:
    """The weighted sum of components, kept within ``bounds``."""

    components: tuple[Component, ...]
    weights: Array  # (components, leads)
    bounds: tuple[float, float]

    def start(self) -> tuple[Recent, ...]:
        return tuple(component.start() for component in self.components)

    def follow(
        self, state: tuple[Recent, ...], values: Array, first: int, steps: int
    ) -> "ConditionedSum":
        pairs = zip(self.components, state, strict=True)
        return ConditionedSum(
            self, [part.follow(recent, values, first, steps) for part, recent in pairs]
        )


@dataclass(frozen=True)
class ConditionedSum:
    """A weighted sum whose components have taken in a stretch of rows."""

    combination: WeightedSum
    tracks: Sequence[ConditionedComponent]

    @property
    def state(self) -> tuple[Recent, ...]:
        return tuple(track.recent for track in self.tracks)

    def forecast(self, origins: Array) -> Array:
        pairs = zip(self.combination.weights, self.tracks, strict=True)
        total = sum(weight * track.forecast(origins) for weight, track in pairs)
        return np.clip(total, *self.combination.bounds)
