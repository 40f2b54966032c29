"""The Morlet wavelet transform."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy import fft

from tailcast._support.threads import spans, thread_map
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.signal.sampled import Reading, Sampled, bridged, check_size, sample

_OMEGA = 6.0  # the wavelet's radians per unit of scale
_PERIOD_PER_SCALE = 4 * np.pi / (_OMEGA + np.sqrt(2 + _OMEGA**2))
_CONE = np.sqrt(2)  # scales over which an edge's power falls by e²
_REACH = 6.0  # the wavelet's Gaussian is under 2e-8 past this many of its widths
_PER_OCTAVE = 8
_THREADED_CELLS = 100_000


@dataclass(frozen=True)
class Scalogram:
    """``power``, by time (rows) and by period in ``unit`` (columns).

    White noise has its variance as its mean power, at every period. Power is NaN within √2 scales
    of either end, and where over a quarter of the steps within √2 scales are gaps.
    """

    power: pd.DataFrame
    name: str
    unit: str


def scalogram(
    data: Any, *, periods: Sequence[float | str] | None = None, **reading: Unpack[Reading]
) -> Scalogram:
    """Return the power ``|W|²`` of the Morlet wavelet transform of a series less its mean.

    ``W(s) = IFFT[FFT(x) √(2πs) π^(−1/4) exp(−(sω − 6)² / 2)]`` over ω > 0, with the scale ``s``
    in steps and ``period = 1.033 s``. By default there are eight ``periods`` an octave, from two
    steps to a third of the series; for a complex series, of both signs.

    References
    ----------
    Torrence and Compo (1998), Bull. Amer. Meteor. Soc. 79, 61-78.

    Examples
    --------
    >>> float(scalogram(np.sin(2 * np.pi * np.arange(2000) / 64)).power.mean().idxmax())
    64.0
    """
    series = sample(data, reading)
    length, steps = len(series.values), _periods_in_steps(series, periods)
    check_size(length, len(steps), "Name fewer periods, or use a coarser step.")
    gaps = np.isnan(series.values)
    missed = np.append(0, np.cumsum(gaps)) if gaps.any() else None
    values = bridged(series.values) - series.values[~gaps].mean()
    transform = cache(lambda size: fft.fft(values, size))
    power = np.full((len(steps), length), np.nan)

    def fill(rows: slice) -> None:
        for row, scale in zip(power[rows], steps[rows] / _PERIOD_PER_SCALE, strict=True):
            edge = int(np.ceil(_CONE * abs(scale)))
            if 2 * edge >= length:
                continue
            eighths = np.ceil(8 * (_REACH - _CONE) * abs(scale) / length)  # few sizes serve all
            size = fft.next_fast_len(int(length * (1 + eighths / 8)), real=True)
            wave, inside = _wave(transform(size), scale)[edge : length - edge], row[edge:-edge]
            np.square(np.abs(wave, out=inside), out=inside)
            if missed is not None:
                inside[missed[2 * edge + 1 :] - missed[: -2 * edge - 1] > edge / 2] = np.nan

    thread_map(fill, spans(len(steps), most=_THREADED_CELLS // length + 1, least=len(steps)))
    columns = pd.Index(steps * series.spacing, name="period")
    table = pd.DataFrame(power.T, series.every_time(), columns, copy=False)
    return Scalogram(table, series.name, series.unit)


def _periods_in_steps(series: Sampled, periods: Sequence[float | str] | None) -> Array:
    if periods is None:
        octaves = max(np.log2(len(series.values) / 3), 1)
        steps = 2 ** (np.arange(_PER_OCTAVE, int(_PER_OCTAVE * octaves) + 1) / _PER_OCTAVE)
        return np.append(-steps[::-1], steps) if np.iscomplexobj(series.values) else steps
    if np.ndim(periods) != 1 or not len(periods):
        raise TailcastError(f'periods is {periods!r}, but must be a list, such as ["12h", "1D"].')
    return np.unique([2 * np.pi / series.radians(period, "A period") for period in periods])


def _wave(transform: Array, scale: float) -> Array:
    """Return W at one scale. The wavelet is computed only in the band where it is not 0."""
    size = len(transform)
    per_bin = 2 * np.pi * abs(scale) / size
    bins = np.arange(1, min(int((_OMEGA + _REACH) / per_bin), (size - 1) // 2) + 1)
    wavelet = np.exp(-0.5 * (per_bin * bins - _OMEGA) ** 2)
    wavelet *= np.sqrt(2 * np.pi * abs(scale)) / np.pi**0.25
    band = slice(1, len(bins) + 1) if scale > 0 else slice(-1, -len(bins) - 1, -1)
    product = np.zeros(size, complex)
    np.multiply(transform[band], wavelet, out=product[band])
    return fft.ifft(product, overwrite_x=True)
