"""A series beside its parts."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tailcast._support.words import percent
from tailcast.plots import style
from tailcast.plots.traces import expect, panels, positions, trace
from tailcast.signal.kalman_filter import Filtered
from tailcast.signal.spectral.singular_spectrum import Decomposition

_MOST_WAVES = 6


def decomposition(result: Decomposition) -> Figure:
    """Draw the series with its trend, then the six strongest oscillations, then the rest.

    Of a complex series, the real part is drawn.
    """
    expect(result, Decomposition, "tc.signal.ssa")
    series, groups, summary = result.sampled, result.groups, result.summary
    shown = [*groups.columns[1:-1][:_MOST_WAVES], "rest"]
    figure, (top, *lower) = panels(1 + len(shown))
    trace(top, series.series(series.values), color=style.GREY, label=style.literal(series.name))
    trend = f"trend: {percent(summary['share']['trend'])} of the variance"
    trace(top, groups["trend"], color=style.BLUE, lw=1.5, label=trend)
    for ax, name in zip(lower, shown, strict=True):
        period, share = summary.loc[name, ["period", "share"]]
        called = name if name == "rest" else f"period {series.in_words(period)}"
        colour = style.GREY if name == "rest" else style.BLUE
        trace(ax, groups[name], color=colour, label=f"{called}: {percent(share)}")
    for ax in (top, *lower):
        style.legend(ax)
    return figure


def singular_values(result: Decomposition, *, ax: Axes | None = None) -> Axes:
    """Draw the singular values. A pair of equal ones is an oscillation; a flat floor is noise."""
    expect(result, Decomposition, "tc.signal.ssa")
    ax, values = style.axes(ax, size=style.SQUARE), result.singular_values
    ax.plot(np.where(values > 0, values, np.nan), "o-", color=style.BLUE, lw=0.8, ms=4)
    ax.set(yscale="log" if values[0] else "linear", xlabel="component", ylabel="singular value")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def filtered(
    result: Filtered | pd.Series, observed: pd.Series | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw a filter's output over what was ``observed``.

    ``result`` is a Series, as from ``panteleev``; or what ``kalman`` returns, which brings its own
    observations and a band of two standard deviations.
    """
    expect(result, Filtered | pd.Series, "tc.signal.kalman or tc.signal.panteleev")
    ax = style.axes(ax)
    if isinstance(result, Filtered):
        low, high = result.estimate - 2 * result.sd, result.estimate + 2 * result.sd
        times = positions(low.index)
        style.band(ax, times, low, high, label="±2 sd")
        result, observed = result.estimate, result.observed if observed is None else observed
    if observed is not None:
        expect(observed, pd.Series, "selecting one column of the data")
        trace(ax, observed, color=style.GREY, label="observed")
        ax.set_ylabel(style.literal(observed.name or ""))
    trace(ax, result, color=style.BLUE, lw=1.4, label="filtered")
    style.legend(ax)
    return ax
