"""The Morlet wavelet transform."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy import fft

from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.signal.sampled import CACHED_VALUES, ReadOptions, Sampled, bridged, check_size, sample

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
    data: Any, *, periods: Sequence[float | str] | None = None, **reading: Unpack[ReadOptions]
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
    scales = steps / _PERIOD_PER_SCALE
    edges = np.ceil(_CONE * np.abs(scales)).astype(int)
    batches = list(_batches(scales, length))
    transforms = {size: fft.fft(values, size) for size in {size for size, _ in batches}}
    power = np.empty((len(steps), length))

    def fill(batch: tuple[int, slice]) -> None:
        size, rows = batch
        waves = _waves(transforms[size], scales[rows])[:, :length]
        np.square(np.abs(waves, out=power[rows]), out=power[rows])
        for row, edge in zip(power[rows], edges[rows].tolist(), strict=True):
            row[:edge] = row[-edge:] = np.nan
            if missed is not None and 2 * edge < length:
                nearby = missed[2 * edge + 1 :] - missed[: -2 * edge - 1]
                row[edge:-edge][nearby > edge / 2] = np.nan

    if power.size > _THREADED_CELLS:
        thread_map(fill, batches)
    else:
        for batch in batches:
            fill(batch)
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


def _batches(scales: Array, length: int) -> Iterator[tuple[int, slice]]:
    """Yield runs of scales of one sign, with a size of FFT at which no wavelet wraps round."""
    widths = np.minimum(np.abs(scales), length / (2 * _CONE))  # wider ones are all NaN
    padding = 2 ** np.ceil(np.log2(((_REACH - _CONE) * widths).clip(length / 16)))  # few sizes
    ends = np.flatnonzero(np.diff(padding * np.sign(scales), append=0)) + 1
    for start, stop in pairwise([0, *ends.tolist()]):
        size = fft.next_fast_len(length + int(padding[start]), real=True)
        most = CACHED_VALUES // size + 1
        for first in range(start, stop, most):
            yield size, slice(first, min(first + most, stop))


def _waves(transform: Array, scales: Array) -> Array:
    """Return W at scales of one sign. The wavelets are computed only where they are not 0."""
    size, widths = len(transform), np.abs(scales)[:, None]
    per_bin = 2 * np.pi * widths / size
    bins = np.arange(1, min(int((_OMEGA + _REACH) / per_bin.min()), (size - 1) // 2) + 1)
    offsets = np.minimum(per_bin * bins - _OMEGA, 2 * _REACH)  # subnormal numbers are slow
    wavelets = np.exp(-0.5 * offsets**2) * (np.sqrt(2 * np.pi * widths) / np.pi**0.25)
    band = slice(1, len(bins) + 1) if scales[0] > 0 else slice(-1, -len(bins) - 1, -1)
    product = np.zeros((len(scales), size), complex)
    np.multiply(transform[band], wavelets, out=product[:, band])
    return fft.ifft(product, overwrite_x=True)
