"""Sorting the terms of a singular spectrum into a trend and oscillations."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from tailcast._support.types import Array
from tailcast.signal.spectral.spectra import amplitudes, frequencies, hann

# Frequencies and bands below are in cycles per window.
_SLOW = 0.9  # a trend turns less than this
_BAND = 0.9  # frequencies closer than this are one oscillation, since the window cannot part them
_PURE = 0.6  # the share of a term's power that must lie within a band of its peak
_AROUND = 20.0  # the greatest reach of the background that an oscillation must stand out from
_FEWEST_BINS = 8  # of the periodogram, on each side, for that background
_ALIKE = 0.8  # singular values in this ratio or closer may have mixed their vectors
_ROUNDING = 1e-6  # of the first singular value


class Term(NamedTuple):
    """A unit vector, and what is known of the part of the series that it passes."""

    vector: Array
    cycles: float  # its main frequency
    is_narrow: bool
    stands_out: bool  # from the spectrum around it


def described(values: Array, singular_values: Array, vectors: Array) -> list[Term]:
    """Return the terms that are more than rounding error, strongest first."""
    window = vectors.shape[1]
    spread = np.std(values) * np.sqrt(window * (len(values) - window + 1))
    kept = singular_values > _ROUNDING * min(singular_values[0], 10 * spread or np.inf)
    periodogram = _Periodogram(values, window)
    return [periodogram.term(vector) for vector in _unmixed(singular_values[kept], vectors[kept])]


def find_groups(terms: list[Term]) -> list[list[Term]]:
    """Return the terms of the trend, which may be none, then those of each oscillation."""
    trend = [term for term in terms if abs(term.cycles) < _SLOW]
    waves: list[list[Term]] = []
    for term in terms:
        if abs(term.cycles) >= _SLOW and term.is_narrow:
            near = [wave for wave in waves if abs(term.cycles - wave[0].cycles) < _BAND]
            if near:
                near[0].append(term)
            elif term.stands_out:
                waves.append([term])
    return [trend, *waves]


def mean_frequency(wave: Array) -> float:
    """Return the mean frequency of a narrow band, in cycles a step, weighted by power.

    Only the band's upper 20 dB count, so that noise on its flanks does not pull it.
    """
    power = amplitudes(wave[None] / np.abs(wave).max(), hann(len(wave)))[0] ** 2
    return float(np.average(frequencies(wave), weights=(power - 0.01 * power.max()).clip(0)))


def _unmixed(singular_values: Array, vectors: Array) -> Array:
    """Return the vectors, with those of like strength rotated to one frequency each.

    Two waves of one amplitude give equal singular values, and the SVD then returns any mixture of
    them. Among the rotations of such a set, the one that diagonalises frequency parts them again.
    """
    squares, vectors = singular_values**2, vectors.copy()
    breaks = np.flatnonzero(singular_values[1:] < _ALIKE * singular_values[:-1]) + 1
    size, real = fft.next_fast_len(4 * vectors.shape[1]), not np.iscomplexobj(vectors)
    frequency = np.abs(fft.fftfreq(size)) if real else fft.fftfreq(size)
    for rows in np.split(np.arange(len(vectors)), breaks):
        if len(rows) > 1:
            transforms = fft.fft(vectors[rows], size)
            moment = (transforms.conj() * frequency) @ transforms.T
            rotation = np.linalg.eigh(moment.real if real else moment)[1].T
            squares[rows] = np.abs(rotation) ** 2 @ squares[rows]
            vectors[rows] = rotation @ vectors[rows]
    return vectors[np.argsort(-squares, kind="stable")]


class _Periodogram:
    """The series' power by frequency, which resolves far more finely than a vector can."""

    def __init__(self, values: Array, window: int) -> None:
        self.real, self.size = not np.iscomplexobj(values), fft.next_fast_len(len(values), True)
        self.bin = window / len(values)
        self.cycles = window * (fft.rfftfreq if self.real else fft.fftfreq)(self.size)
        scaled = values / (np.abs(values).max() or 1)
        self.power = self._power_of(hann(len(values)) * (scaled - scaled.mean()))
        self.power[0] += abs(scaled.mean()) ** 2 * len(values) * self.size / 3

    def term(self, vector: Array) -> Term:
        passed = self.power * self._power_of(vector) ** 2  # projecting and rebuilding filter twice
        peak = self.cycles[passed.argmax()]
        is_narrow = passed[np.abs(self.cycles - peak) <= _BAND].sum() > _PURE * passed.sum()
        reach = max(min(_AROUND, 0.75 * abs(peak)), _FEWEST_BINS * self.bin)
        near = (np.abs(self.cycles - peak) <= reach) & (self.cycles != 0)
        power, cycles = self.power[near], self.cycles[near]
        # Both for flat noise and for a random walk's, whose power falls as the frequency squared.
        stands_out = all(self._stands_out(peak, cycles, power * cycles**k) for k in (0, 2))
        return Term(vector, float(peak), bool(is_narrow), stands_out)

    def _stands_out(self, peak: float, cycles: Array, power: Array) -> bool:
        """Test for a sharp line, then for a whole band, above the median power on either side.

        Noise has more chances to fake a fast wave than a slow one, so the bar rises with frequency.
        """
        distance = np.abs(cycles - peak)
        around = power[distance > 2 * self.bin]
        if not (peak and len(around)):
            return False
        error = 4 / np.sqrt(len(around))
        background = np.median(around) / np.log(2) * (1 + error)
        rarity = np.log(1 + abs(peak) / self.bin) + 4
        line = power[distance.argmin()] > background * rarity
        rarity *= 2 * self.bin  # a band is the mean of many bins, half of them independent
        band = power[distance <= 0.5].mean() > background * (2 + np.sqrt(rarity) + rarity)
        return bool(line or band)

    def _power_of(self, values: Array) -> Array:
        return np.abs((fft.rfft if self.real else fft.fft)(values, self.size)) ** 2
