"""Singular spectrum analysis (SSA), and the grouping of its terms into a trend and oscillations.

The linear algebra is in ``trajectory``. The rules of grouping are our own, and their constants are
choices, not significance levels.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd
from scipy import fft

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.signal.sampled import ReadOptions, Sampled, check_size, gap_filled, sample
from tailcast.signal.spectral.spectra import amplitudes, frequencies, hann
from tailcast.signal.spectral.trajectory import (
    elementary_series,
    fourier,
    leading_vectors,
    reconstruct,
)

MOST_COMPONENTS = 2000
_USUAL_COMPONENTS = 10
_GREATEST_MEAN = 1e4  # standard deviations; the eigenproblem would lose the signal beside more
_SHORT_GAP = 2  # steps that linear interpolation fills well
_MOST_PASSES, _SETTLED = 20, 2e-3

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


@dataclass(frozen=True)
class Decomposition:
    """The leading terms of a series' singular spectrum.

    Attributes
    ----------
    components
        One column per term, numbered from 0, strongest first; in gaps too.
    singular_values, vectors
        Of the trajectory matrix; the left vectors are rows of ``window`` values.
    """

    components: pd.DataFrame = field(repr=False)
    singular_values: Array
    vectors: Array = field(repr=False)
    sampled: Sampled = field(repr=False)
    _filled: Array = field(repr=False)  # the series with no gaps, less the offset
    _offset: complex = field(repr=False)

    @property
    def window(self) -> int:
        """In steps."""
        return self.vectors.shape[1]

    @property
    def unit(self) -> str:
        """Of the periods."""
        return self.sampled.unit

    @cached_property
    def groups(self) -> pd.DataFrame:
        """The series as a sum: ``trend``, ``oscillation 1`` (the strongest) and so on, ``rest``.

        The trend takes the mean and whatever turns less than once a window. An oscillation is a
        narrow band that stands clear of the spectrum around it. The rest is NaN in gaps.
        """
        return self.sampled.frame(self._groups[0].copy(), self._names)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row per group: its period, amplitude, share of the variance and number of terms.

        The amplitude is that of a steady wave with the same power.
        """
        observed = ~np.isnan(self.sampled.values)
        parts, terms = self._groups
        variances = parts.var(axis=1, where=observed)
        summary = pd.DataFrame(np.nan, self._names, ["period", "amplitude"])
        waves = parts[1:-1]
        summary.iloc[1:-1, 0] = [self.sampled.spacing / mean_frequency(wave) for wave in waves]
        summary.iloc[1:-1, 1] = np.sqrt(variances[1:-1] * (1 if np.iscomplexobj(waves) else 2))
        return summary.assign(share=variances / (variances.sum() or 1), terms=terms)

    def to_dict(self) -> dict[str, Any]:
        """Return the window, the ``summary`` of the groups, and the singular values."""
        return {
            "target": self.sampled.name,
            "window": self.window,
            "period_unit": self.unit,
            "groups": self.summary,
            "singular_values": self.singular_values,
        }

    def band(self, frequency: float, reach: float) -> Array:
        """Return, step by step, the terms within ``reach`` of a frequency in cycles per unit."""
        span = self.window * self.sampled.spacing
        near = [term for term in self._terms if abs(term.cycles / span - frequency) < reach]
        return self._sum_of(near, with_mean=abs(frequency) < reach)

    def _sum_of(self, terms: list[Term], *, with_mean: bool) -> Array:
        mean = self._filled.mean()
        vectors = np.reshape([term.vector for term in terms], (-1, self.window))
        part = reconstruct(self._filled - mean, vectors)
        return part + (mean + self._offset) if with_mean else part

    @cached_property
    def _terms(self) -> list[Term]:
        return described(self._filled, self.singular_values, self.vectors)

    @cached_property
    def _groups(self) -> tuple[Array, list[int]]:
        """Each group's values as a row, and its number of terms."""
        trend, *waves = find_groups(self._terms)
        groups = [(self._sum_of(terms, with_mean=False), len(terms)) for terms in waves]
        groups.sort(key=lambda group: -group[0].var())
        parts, sizes = zip((self._sum_of(trend, with_mean=True), len(trend)), *groups, strict=True)
        rest = self.sampled.values - sum(parts)
        return np.array([*parts, rest]), [*sizes, len(self.vectors) - sum(sizes)]

    @property
    def _names(self) -> pd.Index:
        waves = [f"oscillation {number}" for number in range(1, len(self._groups[1]) - 1)]
        return pd.Index(["trend", *waves, "rest"], name="group")


def ssa(
    data: Any,
    *,
    window: float | str | None = None,
    components: int | None = None,
    **reading: Unpack[ReadOptions],
) -> Decomposition:
    """Split a series, real or complex, by the SVD of its trajectory matrix ``X[i, j] = x[i + j]``.

    The series is not centred, and all ``min(window, N − window + 1)`` components sum to it. Each
    uses the whole series, later values included. Gaps, up to two thirds of the steps, are filled
    from the components, repeatedly. Singular values under 1e-7 of the first are rounding error.

    Parameters
    ----------
    window
        In steps, or a duration; by default a quarter of the series. Two periods separate only if
        it exceeds their beat period, ``1 / |f₁ − f₂|``.
    components
        How many to compute; by default 10, and at most 2,000. A real oscillation takes two.

    References
    ----------
    Golyandina, Nekrutkin and Zhigljavsky (2001), Analysis of Time Series Structure. Kondrashov and
    Ghil (2006), Nonlin. Processes Geophys. 13, 151-159, for gaps.

    Examples
    --------
    >>> t = np.arange(239)
    >>> parts = ssa(np.sin(2 * np.pi * t / 12) + 0.5 * np.sin(2 * np.pi * t / 30), window=120)
    >>> parts.singular_values[:4].round(6)
    array([60., 60., 30., 30.])
    >>> parts.summary["period"].dropna().round(2).tolist()
    [12.0, 30.0]
    """
    series = sample(data, reading)
    usual = max(len(series.values) // 4, 2)
    return decomposed(
        series, series.steps(usual if window is None else window, "window"), components
    )


def decomposed(series: Sampled, window: int, components: int | None) -> Decomposition:
    """Return the decomposition with a window of this many steps."""
    length = len(series.values)
    count = _count(components, window, length)
    mean, spread = np.nanmean(series.values), np.nanstd(series.values)
    excess = abs(mean) - _GREATEST_MEAN * spread
    offset = 0.0
    if excess > 0 and spread > 0:
        offset = np.sign(mean) * excess
    filled = _fill_gaps(series.values - offset, window, count, series.name)
    singular_values, vectors = leading_vectors(filled, window, count)
    terms = elementary_series(filled, vectors)
    terms[0] += offset
    singular_values[0] += abs(offset) * np.sqrt(window * (length - window + 1))
    table = series.frame(terms, pd.RangeIndex(count, name="component"))
    series = replace(series, values=series.values.copy())  # the groups are computed later
    return Decomposition(table, singular_values, vectors, series, filled, offset)


def _count(components: int | None, window: int, length: int) -> int:
    rank = min(window, length - window + 1)
    if components is None:
        return min(_USUAL_COMPONENTS, rank)
    count = checks.count("components", components)
    if count > min(rank, MOST_COMPONENTS):
        raise TailcastError(
            f"components is {count:,}, but must be at most {min(rank, MOST_COMPONENTS):,} with a "
            f"window of {window:,} on {length:,} steps. Ask for fewer."
        )
    check_size(length, count, "Ask for fewer components.")
    return count


def _fill_gaps(values: Array, window: int, count: int, name: str) -> Array:
    gaps = np.isnan(values)
    missed = int(gaps.sum())
    if not missed:
        return values
    if missed > 2 * len(values) / 3:
        raise TailcastError(
            f"{name} is missing at {missed:,} of its {len(values):,} steps: too many to fill. "
            "Give a stretch with fewer gaps.",
            Remedy("Or use a coarser {step}.", step=...),
        )
    notify(f"{counted(missed, 'missing step')} of {name} filled from the leading components.")
    filled, settled = _first_guess(values, window), _SETTLED * np.nanstd(values)
    for _ in range(_MOST_PASSES):
        guess = reconstruct(filled, leading_vectors(filled, window, count)[1])[gaps]
        change, filled[gaps] = guess - filled[gaps], guess
        if np.sqrt(np.mean(np.abs(change) ** 2)) <= settled:
            break
    return filled


def _first_guess(values: Array, window: int) -> Array:
    """Interpolate short gaps. In long ones a line would fake a slow wave: use the local mean."""
    known = pd.Series(np.arange(len(values))).mask(np.isnan(values))
    long = (known.bfill() - known.ffill()).to_numpy() > _SHORT_GAP + 1
    parts = pd.DataFrame({"real": values.real, "imaginary": values.imag}).mask(known.isna(), axis=0)
    means = parts.rolling(window, center=True, min_periods=1).mean().to_numpy()
    local = means @ [1, 1j] if np.iscomplexobj(values) else means[:, 0]
    return np.where(long, gap_filled(local), gap_filled(values))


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
        self.forward, _, frequencies_of = fourier(values)
        self.size = fft.next_fast_len(len(values), True)
        self.bin = window / len(values)
        self.cycles = window * frequencies_of(self.size)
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

        A periodogram of noise is exponential, so its mean is the median over ln 2, and a bin
        passes r times that with the chance exp(−r). Noise has more chances to fake a fast wave
        than a slow one, so r is 4 plus the log of the number of bins up to the peak.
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
        return np.abs(self.forward(values, self.size)) ** 2
