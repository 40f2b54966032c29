"""What makes two moments alike: the distance between their delay vectors (Takens 1981)."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from tailcast._support.types import Array
from tailcast.methods.common.scaling import GRAIN, Standardiser, rounded
from tailcast.signal.neighbours import Norm

Match: TypeAlias = Literal["level", "shifted", "shape"]
MATCHES: tuple[Match, ...] = get_args(Match)


@dataclass(frozen=True)
class DelayEmbedding:
    """A delay embedding, and the distance between its states."""

    delays: int
    spacing: int
    match: Match
    norm: Norm
    scale: Standardiser
    relative: bool  # shapes, and shifted futures, are in proportion to the present value

    @property
    def span(self) -> int:
        """The steps from a state's oldest value to its newest."""
        return (self.delays - 1) * self.spacing

    @property
    def in_fractions(self) -> bool:
        """Whether states are fractions of their newest value."""
        return self.match == "shape" and self.relative

    @property
    def unit(self) -> float:
        """A distance of 1 between states, in the units of ``radius``."""
        return 1.0 if self.in_fractions else abs(self.scale.unit)

    def complete(self, series: Array) -> Array:
        """Return the rows whose state has no missing value."""
        observed = ~np.isnan(series)
        whole = observed[self.span :].copy()
        for start in range(0, self.span, self.spacing):
            whole &= observed[start : start + len(whole)]
        return self.span + np.flatnonzero(whole)

    def scaled(self, series: Array) -> Array:
        """Return the series as ``states`` takes it."""
        return np.sign(self.scale.unit) * series if self.in_fractions else self.scale.apply(series)

    def states(self, scaled: Array, rows: Array) -> Array:
        """Return the states at observed rows. A missing value repeats the next newer one."""
        padded = np.concatenate([np.full(self.span, np.nan), scaled])
        windows = np.lib.stride_tricks.sliding_window_view(padded, self.span + 1)
        states = windows[:, :: -self.spacing][rows]
        if np.isnan(states).any():
            for j in range(1, self.delays):
                np.copyto(states[:, j], states[:, j - 1], where=np.isnan(states[:, j]))
        if self.match != "shape":
            return states
        present, shapes = states[:, :1], states[:, 1:] - states[:, :1]
        if self.in_fractions:
            return rounded(shapes / np.where(present, np.abs(present), np.inf))
        return shapes

    def reach(self, radius: float) -> float:
        """Return a radius as a distance between states, with room for their rounding."""
        return radius / self.unit + 2 * GRAIN * self.delays
