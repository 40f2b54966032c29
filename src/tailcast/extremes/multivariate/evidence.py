"""Whether a maximum of the cumulant function is a pattern or an accident of the sample."""

import math

import numpy as np

from tailcast._support.threads import thread_map
from tailcast._support.types import Array
from tailcast.extremes.multivariate.cumulant import batches, likely_starts, step, tilt, unit
from tailcast.extremes.multivariate.modulus import lag_one

NEAR = 25  # degrees: a resample's maximum this close is the same pattern
_SURROGATE_STEPS = 12  # G settles long before the direction does
_BOOTSTRAP_STEPS = 300


def stability(
    rows: Array, maxima: Array, modulus: float, samples: int, rng: np.random.Generator
) -> Array:
    """Return the share of resamples in which a climb from each maximum ends within 25° of it.

    Rows are drawn in circular blocks, twice as long as the first component's memory.
    """
    count, correlation = len(rows), lag_one(rows[:, 0])
    length = max(1, min(round(4 * correlation / (1 - correlation)), count // 10))
    single, near = rows.astype(np.float32), math.cos(math.radians(NEAR))

    def survivors(job: tuple[slice, np.random.Generator]) -> Array:
        counts = _resamples(count, length, job[0].stop - job[0].start, job[1])
        means, stayed = counts @ single / count, np.zeros(len(maxima))
        for k, maximum in enumerate(maxima.astype(np.float32)):
            directions, held, centres = np.tile(maximum, (len(counts), 1)), counts, means
            for _ in range(_BOOTSTRAP_STEPS):
                turned = unit(step(single, directions, modulus, held) - centres)
                close = turned @ maximum > near
                moving = close & (np.linalg.norm(turned - directions, axis=1) > 2e-4)
                stayed[k] += np.count_nonzero(close & ~moving)
                directions = turned[moving]
                if not moving.any():
                    break
                if not moving.all():
                    held, centres = held[moving], centres[moving]
            stayed[k] += len(directions)
        return stayed

    parts = batches(samples, 4 * count)
    stayed = thread_map(survivors, zip(parts, rng.spawn(len(parts)), strict=True))
    return np.sum(stayed, axis=0) / samples


def gaussian_chance(
    rows: Array, cumulants: Array, modulus: float, samples: int, rng: np.random.Generator
) -> Array:
    """Return the chance that Gaussian data of the same spectrum have a maximum as high as each."""
    variances = np.cumsum(rows.var(axis=0))
    kept = np.searchsorted(variances, 0.995 * variances[-1]) + 1
    spectrum = np.fft.rfft(rows[:, :kept].T.astype(np.float32))

    def highest(own: np.random.Generator) -> float:
        surrogate = np.fft.irfft(spectrum * _phases(len(rows), 1, own), len(rows)).T
        directions = likely_starts(surrogate, 1, 4)
        for _ in range(_SURROGATE_STEPS):
            directions = unit(step(surrogate, directions, modulus))
        return float(tilt(surrogate, directions, modulus)[0].max())

    null = np.array(thread_map(highest, rng.spawn(samples)))
    return (1 + np.count_nonzero(null[:, None] >= cumulants, axis=0)) / (1 + samples)


def gaussian_series(series: Array, samples: int, rng: np.random.Generator) -> Array:
    """Return series with this one's spectrum and random phases (Theiler et al. 1992)."""
    spectrum = np.fft.rfft(series.astype(np.float32))
    return np.fft.irfft(spectrum * _phases(len(series), samples, rng), len(series))


def is_round(rows: Array, columns: int) -> bool:
    """Return whether the first component is no stronger than isotropic noise would make it.

    In noise, its variance seldom passes ``(1 + √(D/N))²`` times the mean of all D (Johnstone
    2001). Here N counts independent rows, and the margin leaves about one record in a hundred.
    """
    memory, variances = lag_one(rows) ** 2, rows.var(axis=0)
    independent = len(rows) * (1 - memory) / (1 + memory)
    edge = (1 + (math.sqrt(columns) + 0.5) / math.sqrt(independent)) ** 2
    return columns > 1 and bool(variances[0] < edge * variances.sum() / columns)


def _phases(count: int, samples: int, rng: np.random.Generator) -> Array:
    angles = 2 * np.pi * rng.random((samples, count // 2 + 1), np.float32)
    if count % 2 == 0:
        angles[:, -1] = 0  # the highest frequency has no phase
    return np.cos(angles) + 1j * np.sin(angles)


def _resamples(count: int, length: int, samples: int, rng: np.random.Generator) -> Array:
    """Return how often each resample holds each row."""
    starts = rng.integers(count, size=(samples, -(-count // length), 1))
    drawn = (starts + np.arange(length)).reshape(samples, -1)[:, :count] % count
    return np.array([np.bincount(each, minlength=count) for each in drawn], np.float32)
