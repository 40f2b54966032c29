"""A series with its continuation, and the errors of continuations by lead."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.extrapolation.comparison import BASELINE, Comparison
from tailcast.extrapolation.extrapolate import Extrapolation
from tailcast.plots import style
from tailcast.plots.traces import expect, positions

_LEAST_HISTORY = 60


def extrapolation(
    result: Extrapolation,
    *,
    coverage: float = 0.9,
    history: int | None = None,
    paths: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the last ``history`` steps (by default three horizons), the mean and its interval.

    ``paths`` adds that many simulated futures.
    """
    expect(result, Extrapolation, "tc.extrapolate")
    table, record = result.table(coverage), result.record
    shown = max(3 * len(table), _LEAST_HISTORY)
    if history is not None:
        shown = checks.count("history", history)
    rows = np.arange(max(result.origin_row + 1 - shown, 0), result.origin_row + 1)
    past, values = positions(record.times(rows)), record.grid.target[rows]
    x = np.append(past[-1:], positions(table.index))

    def joined(future: ArrayLike) -> Array:
        return np.append(values[-1], np.asarray(future))

    ax = style.axes(ax)
    alone = np.isnan(np.append(values[1:], np.nan)) & np.isnan(np.append(np.nan, values[:-1]))
    ax.plot(past, values, ".-", color=style.INK, lw=1.1, markevery=alone, ms=3, label="observed")
    if checks.count("paths", paths, least=0):
        for _, path in result.simulate(paths).items():
            ax.plot(x, joined(path), color=style.BLUE, lw=0.5, alpha=0.4)
    ax.plot(x, joined(table["mean"]), color=style.BLUE, lw=1.6, label=result.method)
    style.band(
        ax, x, joined(table["lower"]), joined(table["upper"]), label=f"{100 * coverage:g}% interval"
    )
    ax.set(xlim=(past[0], x[-1]), ylabel=style.literal(record.schema.target))
    style.date_ticks(ax, x)
    style.legend(ax)
    return ax


def error_by_lead(comparison: Comparison, *, ax: Axes | None = None) -> Axes:
    """Draw each method's root mean squared error against the lead."""
    expect(comparison, Comparison, "tc.extrapolation.compare")
    ax = style.axes(ax)
    ax.set_prop_cycle(color=[*style.CYCLE[:-1], style.INK, "#56b4e9"])
    for name, errors in comparison.rmse.items():
        look: dict[str, Any] = {"color": style.GREY, "ls": "--"} if name == BASELINE else {}
        marker = "o" if len(errors) == 1 else ""
        ax.plot(errors.index, errors, lw=1.4, marker=marker, label=style.literal(name), **look)
    ax.set(xlabel="lead (steps)", ylabel="root mean squared error", ylim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    style.legend(ax, columns=8)
    return ax
