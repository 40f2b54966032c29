"""Spectra, spectrograms and scalograms."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import FuncFormatter

from tailcast._support.types import Array
from tailcast.plots import style
from tailcast.plots.traces import expect, positions
from tailcast.signal.spectral.spectra import Spectrogram, Spectrum
from tailcast.signal.spectral.wavelets import Scalogram

_MOST_CELLS = 800  # along each side of a map: about its size in pixels
_PLAIN = FuncFormatter(lambda value, _: f"{value:g}")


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
