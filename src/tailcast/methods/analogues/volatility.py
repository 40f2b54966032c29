"""A forecast of how much a series will move, by which a look-alike's path is stretched.

That is filtered historical simulation. The forecast is a regression on volatilities of several
time scales, with rises and falls apart.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.signal.robust import latest, winsorise

_SPANS = (10, 30, 100, 500)
_MOST_VALUES = 10_000
_LEAST_EVIDENCE = 15  # R² times the number of separate windows; noise gives about 2
_FLOOR = 0.1  # of the usual change


@dataclass(frozen=True)
class VolatilityModel:
    """The mean size of the coming one-step changes, as a multiple of the ``usual`` size."""

    relative: bool  # changes are fractions of the value
    usual: float
    weights: Array  # of the columns of ``_columns``

    @classmethod
    def of(cls, series: Array, steps: int, *, relative: bool) -> Self | None:
        """Fit the model; or return None, if past changes tell nothing of the next ``steps``."""
        changes = winsorise(_changes(latest(series, _MOST_VALUES, steps), relative))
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
        return cls(relative, usual, weights) if explained * windows > _LEAST_EVIDENCE else None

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
