"""Figures of ``tc.signal``: a series beside its parts, and its spectra."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from tailcast._support.types import Array
from tailcast._support.words import percent
from tailcast.plots import style
from tailcast.plots.traces import expect, panels, positions, trace
from tailcast.signal.kalman_filter import Filtered
from tailcast.signal.spectral.singular_spectrum import Decomposition
from tailcast.signal.spectral.spectra import Spectrogram, Spectrum
from tailcast.signal.spectral.wavelets import Scalogram

_MOST_WAVES = 6

_MOST_CELLS = 800  # along each side of a map: about its size in pixels
_PLAIN = FuncFormatter(lambda value, _: f"{value:g}")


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
        called, colour = name, style.GREY
        if name != "rest":
            called, colour = f"period {series.in_words(period)}", style.BLUE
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
        if observed is None:
            observed = result.observed
        result = result.estimate
    if observed is not None:
        expect(observed, pd.Series, "selecting one column of the data")
        trace(ax, observed, color=style.GREY, label="observed")
        ax.set_ylabel(style.literal(observed.name or ""))
    trace(ax, result, color=style.BLUE, lw=1.4, label="filtered")
    style.legend(ax)
    return ax


def spectrum(result: Spectrum, *, peaks: int = 3, ax: Axes | None = None) -> Axes:
    """Draw amplitude against period, and write the periods of the highest ``peaks``."""
    expect(result, Spectrum, "tc.signal.spectrum")
    ax = style.axes(ax)
    amplitude = result.amplitude
    forward, backward = amplitude[amplitude.index > 0], amplitude[amplitude.index < 0]
    if len(backward):
        ax.plot(-1 / backward.index, backward, color=style.GREY, lw=0.8, label="retrograde")
    ax.plot(1 / forward.index, forward, color=style.BLUE, lw=0.9, label="prograde")
    if len(backward):
        style.legend(ax)
    marked = result.peaks(peaks).sort_values("period", key=abs) if peaks else pd.DataFrame()
    for place, (period, height) in enumerate(marked.to_numpy()):
        ax.annotate(
            f"{period:.4g}" if abs(period) < 1000 else f"{period:,.0f}",
            (abs(period), height),
            xytext=(3 if place else -3, 3),
            textcoords="offset points",
            ha="left" if place else "right",
            color=style.INK,
            fontsize=9,
        )
    if amplitude.max() > 0:
        ax.set(yscale="log", ylim=(max(amplitude.quantile(0.2), 1e-6 * amplitude.max()) / 2, None))
        ax.set_ylim(top=3 * amplitude.max())
    ax.set(xscale="log", xlabel=f"period ({result.unit})")
    ax.set_ylabel(f"amplitude of {style.literal(amplitude.name)}")
    ax.xaxis.set_major_formatter(_PLAIN)
    return ax


def spectrogram(result: Spectrogram, *, ax: Axes | None = None) -> Axes:
    """Draw amplitude by time and frequency."""
    expect(result, Spectrogram, "tc.signal.spectrogram")
    ax = _map(result.amplitude, f"amplitude of {result.name}", 1e-3, ax)
    per = "index unit" if result.unit == "index units" else result.unit.removesuffix("s")
    ax.set_ylabel(f"cycles per {per}")
    return ax


def scalogram(result: Scalogram, *, ax: Axes | None = None) -> Axes:
    """Draw wavelet power by time and period. Blank areas are too near an end or a gap."""
    expect(result, Scalogram, "tc.signal.scalogram")
    periods = result.power.columns.to_numpy()
    ax = _map(result.power, f"power of {result.name}", 1e-4, ax)
    if periods[0] < 0:
        ax.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(abs(periods).min())), linscale=0.3)
    else:
        ax.set_yscale("log")
    ax.set(ylabel=f"period ({result.unit})", ylim=periods[[0, -1]] if len(periods) > 1 else None)
    ax.yaxis.set_major_formatter(_PLAIN)
    return ax


def _map(table: pd.DataFrame, label: str, depth: float, ax: Axes | None) -> Axes:
    """Colour a table on a log scale that reaches down to ``depth`` times its greatest value."""
    ax = style.axes(ax)
    values, times = _thinned(table.to_numpy(), positions(table.index))
    values, heights = _thinned(values.T, table.columns.to_numpy())
    top = np.nanmax(values, initial=0) or 1.0
    mesh = ax.pcolormesh(
        times, heights, values.clip(depth * top), norm=LogNorm(depth * top, top), rasterized=True
    )
    style.colour_bar(ax, mesh, label)
    style.date_ticks(ax, times)
    return ax


def _thinned(values: Array, places: Array) -> tuple[Array, Array]:
    """Keep the greatest of each run of rows, so that no brief burst or narrow line is lost."""
    starts = np.arange(0, len(values), len(values) // _MOST_CELLS + 1)
    middles = (starts + np.append(starts[1:], len(values)) - 1) // 2
    return np.fmax.reduceat(values, starts), places[middles]
