"""Recurrent forecasts by singular spectrum analysis."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import TailcastError
from tailcast.extrapolation.models.base import Extrapolator
from tailcast.extrapolation.models.harmonic_ar import Recurrence
from tailcast.extrapolation.models.residual import Residual
from tailcast.signal.autoregression import Autoregression

# The ranks and windows that are tried, and the penalty, are our choices.
_RANKS = (0, 1, 2, 3, 4, 5, 6, 8, 12, 16, 24)
_MOST_DENSE = 1000  # the longest window whose reconstruction is kept as a matrix
_ORIGINS, _LEADS = 128, 400  # on which a window and a rank are tried
_RANK_PENALTY = 0.002  # the share by which each component must lower the error
_ROUNDING = 1e-7  # a singular value under this share of the first is no signal


@dataclass(frozen=True)
class SsaRecurrence:
    """The linear recurrence relation of ``vectors``, one a row, run from the reconstructed series.

    With π the vectors' last entries and U′ the rest, the next value is ``π U′ / (1 - π·π)`` times
    the last ``window - 1`` reconstructed values. Those depend on twice as many observed ones.
    """

    vectors: Array

    @property
    def memory(self) -> int:
        return 2 * self.vectors.shape[1] - 2

    @cached_property
    def _recurrence(self) -> Recurrence:
        last = self.vectors[:, -1]
        weights = last @ self.vectors[:, :-1] / max(1 - last @ last, 1e-12)
        return Recurrence(Autoregression(weights[::-1], 0.0))

    @cached_property
    def _reconstruction(self) -> Array:
        """The matrix from ``memory`` values to the rebuilt last half of them."""
        half = self.memory // 2
        sums = np.zeros((half, self.memory))
        sums[:, half - 1 :] = self.vectors[:, 1:].T @ self.vectors
        for row in range(half - 2, -1, -1):
            sums[row, :-1] += sums[row + 1, 1:]
        sums /= np.arange(half, 0, -1)[:, None]
        return sums.T

    def run(self, windows: Array, steps: int) -> Array:
        half = self.memory // 2
        if half >= _MOST_DENSE:
            from tailcast.signal.spectral.trajectory import reconstruct

            rebuilt = [reconstruct(window, self.vectors)[half:] for window in windows]
            return self._recurrence.run(np.array(rebuilt), steps)
        if len(windows) > max(steps, 16):
            return windows @ (self._reconstruction @ self._recurrence.model.forecast_weights(steps))
        return self._recurrence.run(windows @ self._reconstruction, steps)

    def describe(self) -> str:
        rank, window = self.vectors.shape
        return f"SSA with a window of {window:,} and {counted(rank, 'component')}"


@dataclass(frozen=True, kw_only=True)
class SsaModel(Extrapolator):
    """A trend, and the linear recurrence that the leading SSA components of the rest obey.

    Parameters
    ----------
    degree, periods
        As for ``HarmonicAR``, but by default no harmonics are taken out.
    window, components
        By default, those that best forecast the last quarter of the series from the rest.

    References
    ----------
    Golyandina, Nekrutkin and Zhigljavsky (2001), Analysis of Time Series Structure.
    """

    window: int | None = None
    components: int | None = None

    name: ClassVar = "ssa"
    ranges: ClassVar = {"window": (2, 20_000), "components": (1, 200)}

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.window and self.components and self.components >= self.window:
            raise TailcastError(
                f"components is {self.components}, but a recurrence needs fewer than the window of "
                f"{self.window}. Keep fewer components, or lengthen the window."
            )

    def learn(self, residual: Residual, horizon: int, seed: int) -> SsaRecurrence:
        values, least = residual.filled, (self.components or 1) + 1
        if self.window and self.window + least > len(values):
            raise TailcastError(
                f"The window of {self.window:,} steps is too long for a series of {len(values):,}. "
                f"Use at most half its length, {len(values) // 2:,}."
            )
        residual.require(max(16, 3 * least), "this SSA")
        if self.window and self.components:
            return SsaRecurrence(_leading(values, self.window, self.components))
        longest = min(len(values) // 3, int(np.clip(6 * horizon, 200, _MOST_DENSE)))
        windows = {self.window or max(longest // share, least, 4) for share in (1, 3, 9)}
        trials = [trial for window in windows for trial in self._trials(values, window, horizon)]
        _, rank, window = min(trials)
        return SsaRecurrence(_leading(values, window, rank))

    def _trials(self, values: Array, window: int, horizon: int) -> list[tuple[float, int, int]]:
        """Return the held-out error of each rank, with the rank and the window."""
        known = min(max(3 * len(values) // 4, window + _RANKS[-1]), len(values) - 1)
        steps = max(min(horizon, _LEADS, (len(values) - known) // 2), 1)
        origins = np.unique(np.linspace(known, len(values) - steps, _ORIGINS).astype(int))
        pasts = sliding_window_view(np.pad(values, (2 * window - 2, 0)), 2 * window - 2)[origins]
        futures = sliding_window_view(values, steps)[origins]
        vectors = _leading(values[:known], window, self.components or _RANKS[-1])
        ranks = [self.components] if self.components else _RANKS
        trials = []
        for rank in {min(rank, len(vectors)) for rank in ranks}:
            with np.errstate(over="ignore", invalid="ignore"):
                error = np.mean((SsaRecurrence(vectors[:rank]).run(pasts, steps) - futures) ** 2)
            error *= 1 + _RANK_PENALTY * rank
            # Among fits that are exact but for rounding, the smallest wins.
            error = np.fmin(error, np.inf) + 1e-16 * (rank + 1 / window) * np.mean(values**2)
            trials.append((float(error), rank, window))
        return trials


def _leading(values: Array, window: int, count: int) -> Array:
    from tailcast.signal.spectral.trajectory import leading_vectors

    if not count:
        return np.empty((0, window))
    sizes, vectors = leading_vectors(values, window, min(count, window - 1))
    return np.ascontiguousarray(vectors[sizes > _ROUNDING * sizes[0]])
