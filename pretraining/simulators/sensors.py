"""What measuring does to a series: distortion, noise, rounding and gaps."""

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import uniform_filter1d

from pretraining.simulators.signals import shocks, smoothed
from pretraining.simulators.world import World


def bent(world: World, x: np.ndarray) -> np.ndarray:
    """Pass the values through a smooth rising curve, so that no law of theirs is a textbook's."""
    knots = np.unique(np.quantile(x[::7], [0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1]))
    if len(knots) < 3:
        return x
    slopes = np.exp(np.cumsum(world.rng.normal(0, world.uniform(0.05, 0.3), len(knots) - 1)))
    heights = knots[0] + np.append(0, np.cumsum(np.diff(knots) * slopes))
    inside = np.clip(x, knots[0], knots[-1])
    return PchipInterpolator(knots, heights)(inside) + x - inside


def averaged(world: World, x: np.ndarray) -> np.ndarray:
    """A sensor that lags, or a logger that keeps a moving mean."""
    if world.chance(0.7):
        return smoothed(x, world.log_uniform(0.3, 3))
    return uniform_filter1d(x, world.rng.integers(2, 9))


def noisy(world: World, x: np.ndarray) -> np.ndarray:
    """Add errors, in proportion to a positive value or of one size. An exact floor stays."""
    errors = world.log_uniform(0.005, 0.2) * np.clip(shocks(world), -8, 8)
    if x.min() >= 0 and x.mean() < 4 * x.std() and world.chance(0.8):
        return x * np.exp(errors)
    return x + x.std() * errors * (x != 0) * (x != x.max())


def rounded(world: World, x: np.ndarray) -> np.ndarray:
    resolution = x.std() * world.log_uniform(0.003, 0.3) + 1e-12
    return np.round(x / resolution) * resolution


def with_gaps(world: World, x: np.ndarray) -> np.ndarray:
    """Lose single values, and whole stretches."""
    lost = world.rng.random(len(x)) < world.log_uniform(0.001, 0.5) * world.chance(0.7)
    for start in world.rng.integers(len(x), size=world.rng.poisson(1)):
        lost[start : start + round(world.log_uniform(2, len(x) / 4 + 2))] = True
    return np.where(lost, np.nan, x)
