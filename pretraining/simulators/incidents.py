"""What can suddenly happen to any series.

Each kind takes the values ``x`` that the incident replaces and those ``before`` it, and returns
the new ones. Sizes and durations span several powers of ten, so that none is the usual one.
"""

import numpy as np

from pretraining.simulators.world import World


def with_incident(world: World, series: np.ndarray, start: int) -> np.ndarray:
    """Return the series with an incident from this row on. It may end, at once or gradually."""
    kind = world.pick(_KINDS)
    x, before = series[start:], series[max(start - 500, 0) : start]
    if kind is surge:
        return np.concatenate([series[:start], surge(world, x, before)])
    if kind is _glitch:
        duration = world.pick({1: 6, 2: 1, 3: 0.5})
    else:
        duration = len(x) if world.chance(0.4) else world.log_uniform(3, 3_000)
    recovery = (
        1e-3 if kind is _glitch or world.chance(0.6) else world.log_uniform(0.03, 1) * duration
    )
    since_end = np.maximum(_age(x) - duration, 0)
    changed = kind(world, x, before)
    if since_end.any():  # what was added by the end is what fades
        added = (changed - x)[np.argmax(since_end > 0) - 1]
        changed = np.where(since_end > 0, x + added * np.exp(-since_end / recovery), changed)
    return np.concatenate([series[:start], changed])


def _age(x: np.ndarray) -> np.ndarray:
    return np.arange(1.0, len(x) + 1)


def _spread(before: np.ndarray) -> float:
    return float(before.std()) or 1.0


def _glitch(world: World, x: np.ndarray, before: np.ndarray) -> np.ndarray:
    return x + world.sign(0.65) * world.log_uniform(4, 1_000) * _spread(before)


def _shift(world: World, x: np.ndarray, before: np.ndarray) -> np.ndarray:
    """A new level, reached at once or over some rows."""
    onset = 1 if world.chance(0.65) else world.log_uniform(1, 60)
    size = world.sign(0.55) * world.log_uniform(2, 150) * _spread(before)
    return x + size * np.minimum(_age(x) / onset, 1)


def _gain(world: World, x: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Everything is multiplied: a surge of traffic, or another unit."""
    return x * world.log_uniform(1.5, 2_000) ** world.sign()


def _roughness(world: World, x: np.ndarray, before: np.ndarray) -> np.ndarray:
    """The swings grow or shrink, about the same level."""
    centre = before.mean()
    return centre + (x - centre) * world.log_uniform(1.5, 20) ** world.sign(0.7)


def _ramp(world: World, x: np.ndarray, before: np.ndarray) -> np.ndarray:
    """A leak: a steady drift, which may level off."""
    usual_step = np.abs(np.diff(before)).mean() or 1.0
    slope = world.sign(0.55) * world.log_uniform(0.05, 100) * usual_step
    return x + slope * np.minimum(_age(x), world.log_uniform(10, 10_000))


def _runaway(world: World, x: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Exponential growth, until something limits it."""
    doublings = np.minimum(_age(x) / world.log_uniform(0.7, 60), world.uniform(2, 13))
    noise = np.exp(world.log_uniform(0.005, 0.3) * world.rng.normal(size=len(x)))
    return x + world.sign(0.7) * _spread(before) * (2**doublings - 1) * noise


def surge(world: World, x: np.ndarray, before: np.ndarray) -> np.ndarray:
    """A storm or a flood: it builds up, peaks, and dies away, often more slowly."""
    age = _age(x) / world.log_uniform(1.5, 60)
    shape = (age * np.exp(1 - age)) ** world.log_uniform(0.7, 6)
    shape *= np.exp(world.log_uniform(0.005, 0.3) * world.rng.normal(size=len(x)))
    return x + world.sign(0.85) * world.log_uniform(3, 60) * _spread(before) * shape


def _stuck(world: World, x: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Pinned at the last value, at 0, or at a limit far away."""
    limit = before.mean() + world.sign(0.7) * world.log_uniform(2, 30) * _spread(before)
    return np.full(len(x), (before[-1], 0.0, limit)[world.rng.integers(3)])


_KINDS = {
    _shift: 28,
    _ramp: 20,
    surge: 20,
    _glitch: 16,
    _gain: 10,
    _roughness: 16,
    _runaway: 5,
    _stuck: 8,
}
