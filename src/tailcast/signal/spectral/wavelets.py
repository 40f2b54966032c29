"""The Morlet wavelet transform."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy import fft

from tailcast._support import checks
from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.signal.sampled import (
    CACHED_VALUES,
    ReadOptions,
    Sampled,
    check_size,
    gap_filled,
    sample,
)

_USUAL_OMEGA = 6.0  # Torrence and Compo's
_LEAST_OMEGA, _MOST_OMEGA = 5, 200  # under 5, the wavelet's mean is not near 0
_CONE = np.sqrt(2)  # their cone of influence: scales over which an edge's power falls by e²
_REACH = 6.0  # the wavelet's Gaussian is under 2e-8 past this many of its widths
_PER_OCTAVE = 8  # at the usual omega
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
    data: Any,
    *,
    periods: Sequence[float | str] | None = None,
    omega: float = _USUAL_OMEGA,
    **reading: Unpack[ReadOptions],
) -> Scalogram:
    """Return the power ``|W|²`` of the Morlet wavelet transform of a series less its mean.

    ``W(s) = IFFT[FFT(x) √(2πs) π^(−1/4) exp(−(sω − ω₀)² / 2)]`` over ω > 0, with the scale ``s``
    in steps and ``period = 4πs / (ω₀ + √(2 + ω₀²))``.

    Parameters
    ----------
    periods
        By default eight an octave, from two steps to a third of the series; for a complex series,
        of both signs. A wider wavelet has more to the octave, and stops sooner, in proportion.
    omega
        ω₀, from 5 to 200: about how many cycles the wavelet spans. It parts two periods that
        differ by ``4 / omega`` of their size, and blurs time in return.

    References
    ----------
    Torrence and Compo (1998), Bull. Amer. Meteor. Soc. 79, 61-78.

    Examples
    --------
    >>> float(scalogram(np.sin(2 * np.pi * np.arange(2000) / 64)).power.mean().idxmax())
    64.0
    """
    if not _LEAST_OMEGA <= checks.number("omega", omega) <= _MOST_OMEGA:
        raise TailcastError(
            f"omega is {omega:g}, but must be from {_LEAST_OMEGA} to {_MOST_OMEGA}."
        )
    series = sample(data, reading)
    length, steps = len(series.values), _periods_in_steps(series, periods, omega)
    check_size(length, len(steps), "Name fewer periods, or use a coarser step.")
    gaps = np.isnan(series.values)
    missed = np.append(0, np.cumsum(gaps)) if gaps.any() else None
    values = gap_filled(series.values) - series.values[~gaps].mean()
    scales = steps * (omega + np.sqrt(2 + omega**2)) / (4 * np.pi)
    edges = np.ceil(_CONE * np.abs(scales)).astype(int)
    batches = list(_batches(scales, length))
    transforms = {size: fft.fft(values, size) for size in {size for size, _ in batches}}
    power = np.empty((len(steps), length))

    def fill(batch: tuple[int, slice]) -> None:
        size, rows = batch
        waves = _waves(transforms[size], scales[rows], omega)[:, :length]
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


def _periods_in_steps(
    series: Sampled, periods: Sequence[float | str] | None, omega: float
) -> Array:
    if periods is None:
        width = omega / _USUAL_OMEGA
        octaves = max(np.log2(len(series.values) / (3 * width)), 1)
        voices = round(_PER_OCTAVE * width)
        steps = 2 ** (np.arange(voices, int(voices * octaves) + 1) / voices)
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


def _waves(transform: Array, scales: Array, omega: float) -> Array:
    """Return W at scales of one sign. The wavelets are computed only where they are not 0."""
    size, widths = len(transform), np.abs(scales)[:, None]
    per_bin = 2 * np.pi * widths / size
    bins = np.arange(1, min(int((omega + _REACH) / per_bin.min()), (size - 1) // 2) + 1)
    offsets = np.clip(per_bin * bins - omega, -2 * _REACH, 2 * _REACH)  # subnormal numbers are slow
    wavelets = np.exp(-0.5 * offsets**2) * (np.sqrt(2 * np.pi * widths) / np.pi**0.25)
    band = slice(1, len(bins) + 1) if scales[0] > 0 else slice(-1, -len(bins) - 1, -1)
    product = np.zeros((len(scales), size), complex)
    np.multiply(transform[band], wavelets, out=product[:, band])
    return fft.ifft(product, overwrite_x=True)
