"""Other columns of every worth: a model's runs, a gauge upstream, rain, and idle ones.

The worse a column, the more of it is its own affair, and the likelier it is to have a storm of its
own. So the network learns to follow a guide out of its range only as far as its record earns.
"""

import numpy as np

from pretraining.simulators.incidents import surge, with_incident
from pretraining.simulators.signals import red, smoothed
from pretraining.simulators.world import World
from tailcast.methods.pretrained.window import Window


def drivers(world: World, x: np.ndarray, window: Window, rows: int) -> np.ndarray:
    """Return one to six columns for a series, of which the first ``rows`` are the record."""
    world = World(world.rng, len(x), world.step)
    kinds = {_run: 4, _upstream: 4, _inflow: 1.5, _idle: 2}
    columns = []
    for _ in range(world.pick({1: 5, 2: 3, 3: 1.5, 6: 1})):
        kind = world.pick(kinds | {_idle: 12} if columns else kinds)
        error = world.log_uniform(0.02, 0.5) if world.chance(0.35) else world.log_uniform(0.4, 4)
        if kind is _idle:
            error = 4
        column = kind(world, x, window, error)
        if world.chance(np.clip(0.05 * error**2, 0.005, 0.8)):
            column = _with_own_storm(world, column, world.rng.integers(rows, len(x)))
        columns.append(column)
    return np.column_stack(columns)


def _with_own_storm(world: World, column: np.ndarray, onset: int) -> np.ndarray:
    if world.chance(0.3):
        return with_incident(world, column, onset)
    before = column[max(onset - 500, 0) : onset]
    return np.append(column[:onset], surge(world, column[onset:], before))


def _run(world: World, x: np.ndarray, window: Window, error: float) -> np.ndarray:
    """What a model says of the window. It may be smooth, and be issued only now and then."""
    path = smoothed(x, world.log_uniform(0.1, 1 + window.horizon / 4))
    said = window.statistics(path)
    said = np.append(said, np.full(len(x) - len(said), said[-1]))
    interval = round(world.log_uniform(0.6, window.reach)) if world.chance(0.7) else 1
    return _distorted(world, said, window, error, interval)


def _upstream(world: World, x: np.ndarray, window: Window, error: float) -> np.ndarray:
    return _distorted(world, _earlier(world, x, window), window, error)


def _inflow(world: World, x: np.ndarray, window: Window, error: float) -> np.ndarray:
    """What fills the series, as rain does a river."""
    earlier = _earlier(world, x, window)
    rises = np.maximum(earlier - smoothed(earlier, world.log_uniform(0.5, 10)), 0)
    return _distorted(world, rises, window, error)


def _idle(world: World, x: np.ndarray, window: Window, error: float) -> np.ndarray:
    return red(world, world.log_uniform(0.5, 200))


def _earlier(world: World, x: np.ndarray, window: Window) -> np.ndarray:
    delay = min(max(round(world.log_uniform(0.15, 1.3) * window.reach), 1), window.reach)
    return np.append(x[delay:], np.full(delay, x[-1]))


def _distorted(
    world: World, x: np.ndarray, window: Window, error: float, interval: int = 1
) -> np.ndarray:
    """Add errors, which change every ``interval``; bend the relation, or let its strength drift.

    Their size is ``error`` times the usual change over the window.
    """
    height = x - x.min()
    spread = np.abs(x[window.reach :] - x[: -window.reach]).mean() + 1e-9
    issues = np.arange(len(x)) // interval * interval
    errors = error * spread * red(world, world.log_uniform(0.1, 3) * window.reach)[issues]
    if world.chance(0.55):  # in proportion to the value
        height *= np.exp(np.clip(errors / (height.mean() + spread), -2, 2))
    else:
        height = np.maximum(height + errors + 4 * error * spread, 0)
    if world.chance(0.15):
        height *= np.exp(world.uniform(0, 0.3) * red(world, world.log_uniform(50, 2_000)))
    return height ** (world.log_uniform(0.6, 1.6) if world.chance(0.4) else 1)
