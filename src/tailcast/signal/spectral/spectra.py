"""Amplitude spectra: of a whole series, and of windows that slide along it."""

from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from tailcast._support import checks
from tailcast._support.threads import spans, thread_map
from tailcast._support.types import Array
from tailcast.signal.sampled import CACHED_VALUES, ReadOptions, check_size, sample


@dataclass(frozen=True)
class Spectrum:
    """``amplitude``, in the series' own units, by frequency in cycles per ``unit``."""

    amplitude: pd.Series
    unit: str

    def peaks(self, count: int = 10) -> pd.DataFrame:
        """Return the period and amplitude of the highest peaks, highest first.

        Both are interpolated between frequencies by the shape of the Hann window's own peak,
        which is exact for a lone sinusoid, unless it lies within two frequencies of either end
        (Grandke 1983, IEEE Trans. Instrum. Meas. 32, 350-355).
        """
        frequency = self.amplitude.index.to_numpy()
        padded = np.pad(self.amplitude.to_numpy(), 1, mode="reflect")
        left, middle, right = padded[:-2], padded[1:-1], padded[2:]
        at = np.flatnonzero((middle > left) & (middle >= right) & (frequency != 0))
        shift = (2 * (right - left)[at] / (left + 2 * middle + right)[at]).clip(-0.5, 0.5)
        period = 1 / (frequency[at] + shift * (frequency[1] - frequency[0]))
        amplitude = middle[at] * (1 - shift**2) / np.sinc(shift)
        peaks = pd.DataFrame({"period": period, "amplitude": amplitude})
        return peaks.nlargest(checks.count("count", count), "amplitude").reset_index(drop=True)


@dataclass(frozen=True)
class Spectrogram:
    """``amplitude``, by the middle of each window (rows) and by cycles per ``unit`` (columns)."""

    amplitude: pd.DataFrame
    name: str
    unit: str


def spectrum(data: Any, **reading: Unpack[ReadOptions]) -> Spectrum:
    """Return the amplitude spectrum ``2 |FFT(w x)| / Σ w`` of a series less its mean.

    ``w`` is a Hann window, and 0 in gaps, so a sinusoid of amplitude A reads A with or without
    them. A complex series has no factor 2 and both signs of frequency: positive turns
    anticlockwise, which for polar motion ``x − iy`` is prograde.

    Examples
    --------
    >>> spectrum(3 * np.sin(2 * np.pi * np.arange(1000) / 17.3)).peaks(1).round(3)
       period  amplitude
    0    17.3        3.0
    """
    series = sample(data, reading)
    index = pd.Index(frequencies(series.values) / series.spacing, name="frequency")
    amplitude = amplitudes(series.values[None], hann(len(series.values)))[0]
    return Spectrum(pd.Series(amplitude, index, name=series.name, copy=False), series.unit)


def spectrogram(
    data: Any,
    *,
    window: int | str | None = None,
    hop: int | str | None = None,
    **reading: Unpack[ReadOptions],
) -> Spectrogram:
    """Return the amplitude spectrum of each of a run of overlapping windows.

    Parameters
    ----------
    window
        In steps, or a duration. By default about ``2 √N`` steps, which resolves time and
        frequency alike. A window with under half its weight observed gives NaN.
    hop
        From one window to the next; by default half a window.
    """
    series = sample(data, reading)
    usual = min(1 << round(np.log2(4 * len(series.values)) / 2), len(series.values))
    width = series.steps(usual if window is None else window, "window", least=4)
    stride = series.steps(width // 2 if hop is None else hop, "hop", least=1)
    windows, taper = sliding_window_view(series.values, width)[::stride], hann(width)
    columns = pd.Index(frequencies(windows[0]) / series.spacing, name="frequency")
    check_size(len(windows), len(columns), "Use a longer hop.")
    amplitude = np.empty((len(windows), len(columns)))

    def fill(rows: slice) -> None:
        amplitude[rows] = amplitudes(windows[rows], taper, least_share=0.5)

    block = 2 * CACHED_VALUES // width + 1  # windows share their values, as a rule
    thread_map(fill, spans(len(windows), least=block, most=block))
    middles = series.times(width // 2 + stride * np.arange(len(windows)))
    table = pd.DataFrame(amplitude, middles, columns, copy=False)
    return Spectrogram(table, series.name, series.unit)


def hann(length: int) -> Array:
    """Return the periodic Hann window, by the sum of two angles: 2√length cosines, not length."""
    width = int(length**0.5) + 1
    coarse, fine = (2 * np.pi / length * np.arange(width) * stride for stride in (width, 1))
    left = np.column_stack([np.ones(width), -np.cos(coarse), np.sin(coarse)]) / 2
    return (left @ np.array([np.ones(width), np.cos(fine), np.sin(fine)])).ravel()[:length]


def frequencies(values: Array) -> Array:
    """Return the frequencies of ``amplitudes``, ascending, in cycles a step."""
    if np.iscomplexobj(values):
        return np.fft.fftshift(np.fft.fftfreq(len(values)))
    return np.fft.rfftfreq(len(values))


def amplitudes(rows: Array, taper: Array, *, least_share: float = 0.0) -> Array:
    """Return the amplitude spectrum of each row; NaN if too little of the taper is observed."""
    total, sums = taper.sum(), np.vecdot(taper, rows)
    if np.isnan(sums).any():
        gaps = np.isnan(rows)
        rows, taper = np.where(gaps, 0, rows), np.where(gaps, 0, taper)
        seen = taper.sum(axis=1, keepdims=True)
        total, sums = np.where(seen > least_share * total, seen, np.nan), np.vecdot(taper, rows)
    tapered = rows - sums[:, None] * (1 / total)
    if np.iscomplexobj(rows):
        tapered *= taper / total
        return np.fft.fftshift(np.abs(np.fft.fft(tapered)), axes=1)
    tapered *= taper * (2 / total)
    amplitude = np.abs(np.fft.rfft(tapered))
    if rows.shape[1] % 2 == 0:
        amplitude[:, -1] /= 2  # a wave of two steps has no twin of negative frequency
    return amplitude
