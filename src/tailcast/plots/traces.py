"""Curves along a time axis, alone or in stacked panels."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.plots import style

_MOST_POINTS = 6000  # a longer series is drawn as its envelope
_COLUMNS = 1200


def panels(rows: int, *, columns: int = 1, height: float = 1.4) -> tuple[Figure, list[Axes]]:
    """Return a new pyplot figure, and its axes row by row. They share the time axis."""
    import matplotlib.pyplot as plt

    figure = plt.figure(figsize=(style.WIDE[0], 0.6 + rows * height), layout="constrained")
    grid = figure.subplots(rows, columns, sharex=True, squeeze=False)
    return figure, [style.axes(ax) for ax in grid.flat]


def trace(ax: Axes, series: pd.Series, *, lw: float = 0.7, **look: Any) -> None:
    """Draw a series, or the real part of a complex one. The line breaks at gaps."""
    times, values = positions(series.index), np.real(series.to_numpy())
    if len(values) > _MOST_POINTS:
        starts = np.arange(0, len(values), len(values) // _COLUMNS)
        ends = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        times, values = np.repeat(times[starts], 2), np.column_stack(ends).ravel()
    steps = np.diff(times)
    if len(steps):
        breaks = 1 + np.flatnonzero(steps > 10 * np.quantile(steps, 0.75))
        times, values = np.insert(times, breaks, times[breaks]), np.insert(values, breaks, np.nan)
    ax.plot(times, values, lw=lw, **look)
    ax.margins(x=0)
    style.date_ticks(ax, times)


def positions(times: pd.Index) -> Array:
    """Return what Matplotlib can place: times on the local clock, or numbers."""
    if isinstance(times, pd.PeriodIndex):
        times = times.to_timestamp()
    if isinstance(times, pd.TimedeltaIndex):
        times = times.total_seconds()
    if isinstance(times, pd.DatetimeIndex):
        times = times.tz_localize(None)
    return np.asarray(times)


def expect(result: object, kind: Any, source: str) -> None:
    """Refuse to draw anything but the result of ``source``."""
    if not isinstance(result, kind):
        raise TailcastError(f"Cannot draw a {type(result).__name__}: pass the result of {source}.")
