"""Which trend and which periods a series really has, when its noise has memory."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tailcast._support.types import Array
from tailcast.extrapolation.harmonics.waves import Waves
from tailcast.signal.autoregression import burg
from tailcast.signal.robust import winsorise

_LEAST_CYCLES = 2.5  # in the record: a slower wave cannot be told from a trend
_SIDE = 24  # the bins on each side of a peak that show its background
_CANDIDATES = 600
_SPIKES = 50  # one value in so many may be a spike, which would lift the whole spectrum
_SIDELOBE = 4e-3  # of a peak's power: five times what the Hann window leaks
_LEAST_SEASONS = 1.5
_OVERTONES = 12
_SURPRISE = 7.0  # minus the log of the chance that noise passes for a season's overtone
_BLOCKS = 20
_EVIDENCE = (4.0, 25.0)  # the t statistics that a slope and a curvature must reach


def trend_degree(x: Array) -> int:
    """Return 0, 1 or 2: the degree of the polynomial that is safe to continue.

    The test is on the means of 20 blocks, and discounts their serial correlation, so that a
    random walk seldom passes. A parabola must be unmistakable, since it runs away fastest.
    """
    rows = np.flatnonzero(~np.isnan(x))
    starts = np.linspace(0, len(rows), min(_BLOCKS, len(rows)), endpoint=False).astype(int)
    counts = np.diff(starts, append=len(rows))
    means = np.add.reduceat(x[rows] - x[rows[0]], starts) / counts
    basis = np.linalg.qr(np.vander(np.add.reduceat(rows, starts) / counts, 3, increasing=True))[0]
    terms, rounding = basis.T @ means, 1e-20 * np.vdot(means, means).real
    for degree in (2, 1):
        rest = means - basis[:, : degree + 1] @ terms[: degree + 1]
        power = np.vdot(rest, rest).real + rounding
        if power == 0 or len(means) < degree + 4:
            continue
        memory = np.clip(np.vdot(rest[1:], rest[:-1]).real / power + 3 / len(means), 0, 0.95)
        variance = power / (len(means) - degree - 1) * (1 + memory) / (1 - memory)
        if abs(terms[degree]) > _EVIDENCE[degree - 1] * math.sqrt(variance):
            return degree
    return 0


def spectral_lines(x: Array, known: Array) -> Array:
    """Return the frequencies, in radians a step, of the clear lines in ``x``, strongest first.

    A line is a peak of the Hann periodogram that stands far above the median on both sides of it,
    once the slope of red noise is divided out, and that the record can separate from the ``known``
    ones. Lines that a stronger one's leakage could mimic are left for a call on the residual.
    """
    rows = len(x)
    is_complex = np.iscomplexobj(x)
    gaps = np.isnan(x)
    taper = np.hanning(rows + 2)[1:-1]
    clipped = winsorise(x.real, _SPIKES)
    red = burg(clipped, 1)
    filled = red.fill(clipped)
    if is_complex:
        filled = filled + 1j * red.fill(winsorise(np.where(gaps, np.nan, x.imag), _SPIKES))
    size = 2 << (rows - 1).bit_length()
    power = np.abs(_transform(filled * taper, size)) ** 2 + 1e-300
    frequency, resolution = 2 * np.pi * np.fft.fftfreq(size), 2 * np.pi / rows
    memory = red.coefficients.sum()
    white = power * (1 + memory**2 - 2 * memory * np.cos(frequency))

    peaked = (power > np.roll(power, 1)) & (power >= np.roll(power, -1))
    peaked &= np.abs(frequency) >= _LEAST_CYCLES * resolution
    peaks = np.flatnonzero(peaked if is_complex else peaked[: size // 2 + 1])
    peaks = peaks[np.argsort(-white[peaks])[:_CANDIDATES]]
    peaks = peaks[white[peaks] > _threshold(rows) * _background(white, peaks, size / rows)]

    before, at, after = (np.log(power[(peaks + shift) % size]) for shift in (-1, 0, 1))
    lines = frequency[peaks] + np.pi / size * (before - after) / (before - 2 * at + after)
    lines = np.where(np.pi - np.abs(lines) < resolution, np.pi, lines)
    new = (np.abs(lines[:, None] - known) >= resolution).all(axis=1)
    new &= at >= at[new].max(initial=-np.inf) + math.log(_SIDELOBE)
    if gaps.any():
        new[new] = ~_echoes(peaks[new], power, _transform(taper * ~gaps, size))
    return lines[new][np.argsort(-at[new])]


def _echoes(peaks: Array, power: Array, window: Array) -> Array:
    """Return the peaks that could be a stronger one's echo, cast by the pattern of the gaps."""
    leaks = np.abs(window[(peaks[:, None] + np.stack([peaks, -peaks])[:, None]) % len(window)])
    sizes = np.sqrt(power[peaks])
    stronger = np.where(sizes > sizes[:, None], sizes, 0)
    echo = (leaks.max(axis=0) / abs(window[0]) * stronger).max(axis=1, initial=0)
    return sizes < 2 * echo


class Flanks(NamedTuple):
    power: float  # the sum of the squared amplitudes
    is_clear: bool  # of the noise further out


def flanks(x: Array, frequency: float) -> Flanks:
    """Measure the waves in ``x`` that are one and two cycles per record from a frequency."""
    cycles = np.outer(np.arange(1, _SIDE // 2 + 1), [-1, 1]).ravel()
    waves = Waves(frequency + cycles * 2 * np.pi / len(x), 0, len(x))
    share = (1 if np.iscomplexobj(x) else 2) / np.count_nonzero(~np.isnan(x))
    near, far = np.split(np.abs(share * waves.projections(np.nan_to_num(x))) ** 2, [4])
    return Flanks(near.sum(), near.sum() > _threshold(len(x)) * np.median(far))


def overtones(seasons: Sequence[float], rows: int) -> Array:
    """Return the frequencies of the seasons that the record repeats, and of their overtones."""
    lines: list[float] = []
    for season in sorted(season for season in seasons if 2 <= season <= rows / _LEAST_SEASONS):
        for multiple in range(1, min(_OVERTONES, int(season / 2 + 1e-9)) + 1):
            line = np.pi if math.isclose(2 * multiple, season) else 2 * np.pi * multiple / season
            if all(abs(line - other) >= 2 * np.pi / rows for other in lines):
                lines.append(line)
    return np.array(lines)


def seasonal_lines(
    x: Array, suspects: Array, known: Array, amplitudes: Array
) -> tuple[Array, Array]:
    """Weigh suspected frequencies against the noise in ``x``, the residual of the ``known`` lines.

    Returns the suspect within three standard errors of each known line (NaN if there is none),
    and the other suspects that pass an F test. The noise is taken to be a short autoregression.
    """
    count = int(np.count_nonzero(~np.isnan(x)))
    resolution = 2 * np.pi / len(x)
    apart = np.abs(known[:, None] - suspects)
    new = suspects[(apart >= 0.9 * resolution).all(axis=0)]
    waves = Waves(new, 0, len(x))
    phasors = waves.projections(np.nan_to_num(x)) * np.where(new == np.pi, 1, 2) / count
    freedom = max(count - 2 * len(new) - 3 * len(known) - 2, 1)
    noise = burg(x - waves.combined(phasors).real, min(count // 12, 8), criterion="bic")

    def blur(frequencies: Array) -> Array:
        """The mean square of the amplitude that noise alone gives a wave."""
        return 4 * noise.spectrum(frequencies) / freedom

    nearest = apart.argmin(axis=1)
    error = np.minimum(3 * np.sqrt(6 * blur(known)) / len(x), amplitudes * resolution / 2)
    held = np.where(apart.min(axis=1) * amplitudes < error, suspects[nearest], np.nan)
    passing = np.abs(phasors) ** 2 > blur(new) * freedom / 2 * math.expm1(2 * _SURPRISE / freedom)
    return held, new[passing]


def _transform(x: Array, size: int) -> Array:
    if np.iscomplexobj(x):
        return np.fft.fft(x, size)
    half = np.fft.rfft(x, size)
    return np.concatenate([half, half[-2:0:-1]])


def _background(power: Array, peaks: Array, per_bin: float) -> Array:
    """Return the greater of the median powers on the two sides of each peak."""
    size = len(power)
    signed = np.where(peaks > size // 2, peaks - size, peaks)
    reach = min(_SIDE, max(int(size / per_bin) // 4, 3))
    outwards = np.full(len(peaks), (reach + 1) * per_bin)
    inwards = np.minimum(outwards, np.abs(signed) - per_bin)  # stop short of frequency 0
    sides = np.linspace(2 * per_bin, [inwards, outwards], reach) * [[-1], [1]] * np.sign(signed)
    around = power[np.rint(signed + sides).astype(int) % size]
    return np.sort(around, axis=0)[reach // 2].max(axis=0)


def _threshold(rows: int) -> float:
    """Set by simulation: white or red noise passes in a few records of a hundred."""
    return 2.2 * (math.log(rows) + 2)
