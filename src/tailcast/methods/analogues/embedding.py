"""What makes two moments alike."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from tailcast._support.types import Array
from tailcast.methods.common.character import wanders
from tailcast.methods.common.scaling import GRAIN, Standardiser, rounded
from tailcast.signal.neighbours import Norm

Match: TypeAlias = Literal["level", "shifted", "shape"]
MATCHES: tuple[Match, ...] = get_args(Match)
_CLEARLY = 0.99  # by how much proportional steps must be likelier than plain ones, each


def compounds(series: Array) -> bool:
    """Return whether a series wanders by steps in proportion to its value, as a price does."""
    if np.nanmin(series) <= 0 <= np.nanmax(series) or not wanders(series):
        return False
    changes = np.diff(series)
    paired = ~np.isnan(changes)
    steps, sizes = np.abs(changes[paired]), np.abs(series[:-1][paired])
    typical = np.exp(np.log(sizes).mean()) if paired.any() else 0
    return bool(np.sum(steps / sizes) * typical < _CLEARLY * steps.sum())


@dataclass(frozen=True)
class Likeness:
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
    def unit(self) -> float:
        """A distance of 1 between states, in the units of ``radius``."""
        return 1.0 if self.match == "shape" and self.relative else abs(self.scale.unit)

    def complete(self, series: Array) -> Array:
        """Return the rows whose state has no missing value."""
        observed = ~np.isnan(series)
        whole = observed[self.span :].copy()
        for start in range(0, self.span, self.spacing):
            whole &= observed[start : start + len(whole)]
        return self.span + np.flatnonzero(whole)

    def states(self, series: Array, rows: Array) -> Array:
        """Return the states at observed rows. A missing value repeats the next newer one."""
        fractions = self.match == "shape" and self.relative
        values = np.sign(self.scale.unit) * series if fractions else self.scale.apply(series)
        padded = np.concatenate([np.full(self.span, np.nan), values])
        windows = np.lib.stride_tricks.sliding_window_view(padded, self.span + 1)
        states = windows[:, :: -self.spacing][rows]
        if np.isnan(states).any():
            for j in range(1, self.delays):
                np.copyto(states[:, j], states[:, j - 1], where=np.isnan(states[:, j]))
        if self.match != "shape":
            return states
        present, shapes = states[:, :1], states[:, 1:] - states[:, :1]
        return rounded(shapes / np.where(present, np.abs(present), np.inf)) if fractions else shapes

    def reach(self, radius: float) -> float:
        """Return a radius as a distance between states, with room for their rounding."""
        return radius / self.unit + 2 * GRAIN * self.delays
