"""Sorting the vectors of a singular spectrum into a trend and oscillations."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from tailcast._support.types import Array
from tailcast.signal.spectra import amplitudes, frequencies, hann

# Frequencies and bands below are in cycles per window.
_SLOW = 0.9  # a trend turns less than this
_BAND = 1.0  # frequencies closer than this are one oscillation, since the window cannot part them
_PURE = 0.6  # the share of a vector's power that must lie within a band of its peak
_AROUND = 20.0  # the reach of the background that an oscillation must stand out from
_ALIKE = 0.8  # singular values in this ratio or closer may have mixed their vectors
_ROUNDING = 1e-6  # of the first singular value


class Group(NamedTuple):
    """Orthonormal rows, and the frequency of the strongest in cycles a step."""

    frequency: float
    vectors: Array


def find_groups(values: Array, singular_values: Array, vectors: Array) -> list[Group]:
    """Return the trend, which may have no vectors, then the oscillations, strongest first."""
    window = vectors.shape[1]
    spread = np.std(values) * np.sqrt(window * (len(values) - window + 1))
    kept = singular_values > _ROUNDING * min(singular_values[0], 10 * spread or np.inf)
    powers, vectors = _unmixed(singular_values[kept], vectors[kept])
    background = _Background(values, window)
    members: dict[float, list[int]] = {0.0: []}
    for row, vector in enumerate(vectors):
        peak, purity = _peak(vector)
        near = [other for other in members if abs(peak - other) < (_BAND if other else _SLOW)]
        if near and (purity > _PURE or not near[0]):
            members[near[0]].append(row)
        elif purity > _PURE and background.is_cleared(peak, powers[row]):
            members[peak] = [row]
    return [Group(peak / window, vectors[rows]) for peak, rows in members.items()]


def mean_frequency(wave: Array) -> float:
    """Return the mean frequency of a narrow band, in cycles a step, weighted by power."""
    power = amplitudes(wave[None] / np.abs(wave).max(), hann(len(wave)))[0] ** 2
    return float(np.average(frequencies(wave), weights=power * (power > 1e-4 * power.max())))


def _power(rows: Array) -> tuple[Array, Array]:
    """Return frequencies in cycles per window, and the unitary transform of rows there."""
    size = fft.next_fast_len(4 * rows.shape[-1])
    cycles = fft.fftfreq(size, 1 / rows.shape[-1])
    return cycles if np.iscomplexobj(rows) else abs(cycles), fft.fft(rows, size, norm="ortho")


def _peak(vector: Array) -> tuple[float, float]:
    """Return a unit vector's main frequency, and the share of its power near that."""
    cycles, transform = _power(vector)
    power = np.abs(transform) ** 2
    peak = cycles[power.argmax()]
    return float(peak), float(power[abs(cycles - peak) <= _BAND].sum())


def _unmixed(singular_values: Array, vectors: Array) -> tuple[Array, Array]:
    """Return squared singular values and vectors, with those of like strength sorted by frequency.

    Two waves of one amplitude give equal singular values, and the SVD then returns any mixture of
    them. Among the rotations of such a set, the one that diagonalises frequency parts them again.
    """
    squares, vectors = singular_values**2, vectors.copy()
    breaks = np.flatnonzero(singular_values[1:] < _ALIKE * singular_values[:-1]) + 1
    for rows in np.split(np.arange(len(vectors)), breaks):
        if len(rows) > 1:
            cycles, transforms = _power(vectors[rows])
            moment = (transforms.conj() * cycles) @ transforms.T
            rotation = np.linalg.eigh(moment if np.iscomplexobj(vectors) else moment.real)[1].T
            squares[rows] = np.abs(rotation) ** 2 @ squares[rows]
            vectors[rows] = rotation @ vectors[rows]
    order = np.argsort(-squares, kind="stable")
    return squares[order], vectors[order]


class _Background:
    """The power that noise with the series' own broad spectrum would give a vector."""

    def __init__(self, values: Array, window: int) -> None:
        taper, columns = hann(len(values)), len(values) - window + 1
        amplitude = amplitudes(values[None], taper)[0] / (1 if np.iscomplexobj(values) else 2)
        self.cycles = frequencies(values) * window
        self.power = columns * amplitude**2 * taper.sum() ** 2 / (taper @ taper)
        # A vector's power is a mean of about N / window periodogram values. This bounds the
        # greatest of ``window`` such means, and allows for the median's own error.
        rarity = (np.log(window) + 4) * min(window, columns) / len(values)
        self.margin = 1.5 * (1 + np.sqrt(2 * rarity) + rarity)

    def is_cleared(self, peak: float, power: float) -> bool:
        reach = min(_AROUND, max(abs(peak) * 0.75, 3 * _BAND))
        around = self.power[abs(self.cycles - peak) <= reach]
        return bool(power > self.margin * np.median(around) / np.log(2))
