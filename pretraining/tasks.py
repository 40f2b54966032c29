"""Forecasting tasks cut from simulated series, as the network's inputs and targets.

A task is a record, a window, and some origins *after* the record. So the network learns how far
to trust what was estimated from a record of that length.
"""

import math
from collections.abc import Iterator

import numpy as np

from pretraining.simulators import kinds, sensors
from pretraining.simulators.incidents import with_incident
from pretraining.simulators.world import World
from tailcast.methods.pretrained import context, features
from tailcast.methods.pretrained.features import FINEST
from tailcast.methods.pretrained.profile import MOST_ROWS, profile_of
from tailcast.methods.pretrained.window import Window
from tailcast.model.sufficiency import LEAST_VALUES

_CANDIDATES, _ORIGINS = 30, 12  # of a task
_TASKS_A_SERIES = 3
_SPIN_UP = 300  # rows, in which a simulator forgets how it started
_OPEN = 40.0  # the far end of a censored interval


def examples(count: int, seed: np.random.SeedSequence) -> tuple[np.ndarray, np.ndarray]:
    """Return so many rows of inputs, and for each the interval that held the outcome."""
    inputs, targets = (
        np.empty((count, features.WIDTH), np.float16),
        np.empty((count, 2), np.float32),
    )
    done = 0
    for table, intervals in _tasks(np.random.default_rng(seed)):
        taken = min(len(table), count - done)
        inputs[done : done + taken], targets[done : done + taken] = table[:taken], intervals[:taken]
        if (done := done + taken) == count:
            break
    return inputs, targets


def simulate(world: World) -> np.ndarray:
    """Return a series of any kind, as it would be recorded."""
    kind = world.pick(kinds.MEASURED | kinds.EXACT)
    x = kind(world)
    if kind in kinds.MEASURED:
        if world.chance(0.25):  # two causes add up
            other = world.pick(kinds.MEASURED)(world)
            x = x + world.log_uniform(0.1, 1) * x.std() / (other.std() + 1e-9) * (
                other - other.min()
            )
        for effect, chance in ((sensors.bent, 0.3), (sensors.averaged, 0.15), (sensors.noisy, 0.6)):
            x = effect(world, x) if world.chance(chance) else x
    if kind is not kinds.counts and world.chance(0.45):
        x = sensors.rounded(world, x)
    if world.chance(0.08):
        x = with_incident(world, x, world.rng.integers(_SPIN_UP, len(x)))
    return x[_SPIN_UP:]


def _tasks(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    while True:
        world = World.draw(rng)
        series = simulate(world)
        for _ in range(_TASKS_A_SERIES):
            if task := _task(world, series):
                yield task


def _task(world: World, series: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    longest = min(MOST_ROWS, 0.65 * len(series))
    rows = round(
        world.log_uniform(*((LEAST_VALUES, 120) if world.chance(0.13) else (120, longest)))
    )
    window = _window(world, rows, len(series) - rows - 300)
    room = len(series) - rows - window.reach
    later = round(min(world.log_uniform(50, 400 if world.chance(0.75) else 6_000), room))
    start = world.rng.integers(room - later + 1)
    x = series[start : start + rows + later + window.reach]
    origins = rows - 1 + world.rng.integers(later, size=_CANDIDATES)

    if world.chance(0.14):  # origins only after it: choosing by the past adds no bias
        onset = rows + world.rng.integers(later // 2)
        if world.chance(0.5):  # the record already holds its start
            onset = rows - round(world.log_uniform(1, rows / 2))
        x = with_incident(world, x, onset)
        first = max(onset, rows - 1)
        origins = first - 1 + ((rows + later - first) ** world.rng.random(_CANDIDATES)).astype(int)
    x = world.sign(0.8) * x  # a question about lows is one about the highs of the negated series
    return _examples(world, x, rows, window, origins)


def _window(world: World, rows: int, room: int) -> Window:
    most = min(rows / 2.5 if world.chance(0.93) else 2 * rows, room)
    shortest, longest = world.pick({(0.8, 40): 52, (4, 150): 38, (30, 2_000): 10})
    reach = round(world.log_uniform(min(shortest, most / 2), min(longest, most)))
    if world.chance(0.12):  # the value at the window's end
        return Window(reach - 1, 1, False)
    lead = world.rng.integers(reach) if world.chance(0.15) else 0
    return Window(int(lead), int(reach - lead), world.chance(0.2))


def _examples(
    world: World, x: np.ndarray, rows: int, window: Window, origins: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    seen = sensors.with_gaps(world, x) if world.chance(0.25) else x
    wanted = np.zeros(len(x), bool)
    wanted[origins] = True
    wanted &= ~np.isnan(seen)
    if np.count_nonzero(~np.isnan(seen[:rows])) < LEAST_VALUES or not wanted.any():
        return None
    step = world.step if world.chance(0.85) else math.nan
    profile, ties = profile_of(seen[:rows], window, step)

    given = slice(0, origins.max() + 1)
    if world.chance(0.06):  # a saved model is given only the latest rows
        given = slice(max(origins.min() + 1 - round(world.log_uniform(1, rows)), 0), given.stop)
    rates, memory = context.rates_of(window.reach), context.start(profile)
    _, known = context.follow(profile, rates, memory, seen[given], wanted[given])
    table, units = np.empty((wanted.sum(), features.WIDTH), np.float32), np.empty(wanted.sum())
    features.describe(profile, *known, table, units)

    inside = x[np.flatnonzero(wanted)[:, None] + np.arange(window.lead + 1, window.reach + 1)]
    outcomes = inside.mean(axis=1) if window.is_mean else inside.max(axis=1)
    ends = []
    holds = known.filters[:, context.BREACH] == 0
    holds &= (ties.floor <= outcomes) & (outcomes <= ties.ceiling)
    for side in (-1, 1):
        edges = np.where(holds, ties.edge(outcomes, side), ties.unbounded().edge(outcomes, side))
        distances = (edges - x[wanted]) / (units * profile.span) + side * FINEST
        ends.append(np.clip(np.arcsinh(distances), -_OPEN, _OPEN))
    lower, upper = ends
    usable = (known.filters[:, context.SCALE] > 0) & (upper > -12) & (lower < 12)
    kept = _most_telling(world, table)
    kept = kept[usable[kept]]
    return table[kept], np.column_stack([lower, np.maximum(upper, lower + 1e-3)])[kept]


def _most_telling(world: World, table: np.ndarray) -> np.ndarray:
    """Draw some origins, favouring those that are high, or at which a large rise seems due.

    The choice is by the inputs alone, so it adds no bias.
    """
    due = np.maximum(table[:, features.EXPECTED_RISES].max(axis=1), 0)
    weights = 1 + np.maximum(table[:, features.RANK], 0) + np.minimum(due**3 / 2, 30)
    return np.argsort(world.rng.exponential(size=len(table)) / weights)[:_ORIGINS]
