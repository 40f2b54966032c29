"""Forecasting tasks cut from simulated series, as the network's inputs and targets.

A task is a record, a window, and some origins *after* the record. So the network learns how far
to trust what was estimated from a record of that length.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pretraining.simulators import kinds, sensors
from pretraining.simulators.drivers import drivers
from pretraining.simulators.incidents import surge, with_incident
from pretraining.simulators.world import World
from tailcast.core.question import Question
from tailcast.methods.blend.inputs import choose_columns
from tailcast.methods.blend.method import LEAST_WINDOWS
from tailcast.methods.blend.timetable import might_keep_a_timetable
from tailcast.methods.common.rules import NO_VALUES, KnownTerms, labels_of
from tailcast.methods.mixture.examples import Examples
from tailcast.methods.pretrained import context, features
from tailcast.methods.pretrained.features import FINEST, GuideInputs
from tailcast.methods.pretrained.profile import MOST_ROWS, profile_of
from tailcast.methods.pretrained.window import Window
from tailcast.model.sufficiency import LEAST_VALUES
from tailcast.series.grid import Grid

_CANDIDATES, _ORIGINS = 34, 16  # of a task
_GUIDED = 0.25  # the share of tasks that have other columns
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
    is_guided = world.chance(_GUIDED)
    is_brief = not is_guided and world.chance(0.15)
    rows = round(world.log_uniform(*((LEAST_VALUES, 120) if is_brief else (120, longest))))
    question = _question(world, rows, len(series) - rows - 300)
    room = len(series) - rows - question.reach
    later = round(min(world.log_uniform(50, 400 if world.chance(0.75) else 6_000), room))
    start = world.rng.integers(room - later + 1)
    sign = world.sign(0.8)  # a question about lows is one about the highs of the negated series
    x = known = series[start : start + rows + later + question.reach]
    origins = rows - 1 + world.rng.integers(later, size=_CANDIDATES)

    onset = None
    if world.chance(0.14):  # origins only after it: choosing by the past adds no bias
        onset = rows + world.rng.integers(later // 2)
        if world.chance(0.5):  # the record already holds its start
            onset = rows - round(world.log_uniform(1, rows / 2))
        x = with_incident(world, x, onset)
        known = x if world.chance(0.6) else known
        first = max(onset, rows - 1)
        origins = first - 1 + ((rows + later - first) ** world.rng.random(_CANDIDATES)).astype(int)
    if not is_guided:
        return _examples(world, sign * x, np.empty((len(x), 0)), rows, question, origins)

    if onset is None and world.chance(0.5):  # a storm that the columns see coming
        onset = rows + world.rng.integers(later)
        x = known = np.append(x[:onset], surge(world, x[onset:], x[max(onset - 500, 0) : onset]))
        origins = origins[origins < onset - question.reach]
    columns = drivers(world, sign * known, Window.of(question), rows)
    for column in columns.T:
        if world.chance(0.15):
            column[:] = sensors.with_gaps(world, column)
    return _examples(world, sign * x, columns, rows, question, origins)


def _question(world: World, rows: int, room: int) -> Question:
    most = min(rows / 2.5 if world.chance(0.93) else 2 * rows, room)
    shortest, longest = world.pick({(0.8, 40): 52, (4, 150): 38, (30, 2_000): 10})
    reach = round(world.log_uniform(min(shortest, most / 2), min(longest, most)))
    if world.chance(0.1):
        return Question(reach, outcome="end")
    lead = int(world.rng.integers(reach)) if world.chance(0.15) else 0
    horizon = reach - lead
    rule = world.pick({"max": 66, "mean": 16, "rolling": 9, "lasting": 8, "both": 1})
    if rule in ("max", "mean"):
        return Question(horizon, lead, rule)
    width = round(np.clip(world.log_uniform(0.1, 10) * reach, 2, max(rows / 3, 2)))
    run = min(round(world.log_uniform(1.5, horizon + 1)), horizon)
    return Question(
        horizon,
        lead,
        rolling=1 if rule == "lasting" else width,
        lasting=1 if rule == "rolling" else run,
    )


def _examples(
    world: World,
    x: np.ndarray,
    columns: np.ndarray,
    rows: int,
    question: Question,
    origins: np.ndarray,
) -> tuple[np.ndarray, np.ndarray] | None:
    seen = sensors.with_gaps(world, x) if world.chance(0.25) else x
    if np.count_nonzero(~np.isnan(seen[:rows])) < LEAST_VALUES:
        return None
    step = world.step if world.chance(0.85) else math.nan
    grid = Grid(seen, columns, np.empty((len(x), 0)), step * np.arange(len(x)), step, slot=0)
    wanted = np.zeros(len(x), bool)
    wanted[origins] = True
    guide = _guide(world, grid, rows, question, wanted)
    wanted &= ~np.isnan(seen)
    if not wanted.any():
        return None
    origins = np.flatnonzero(wanted)
    profile, ties = profile_of(seen[:rows], Window.of(question), step)

    given = slice(0, origins[-1] + 1)
    if world.chance(0.06):  # a saved model is given only the latest rows
        given = slice(max(origins[0] + 1 - round(world.log_uniform(1, rows)), 0), given.stop)
    rates, memory = context.rates_of(question.reach), context.start(profile)
    _, known = context.follow(profile, rates, memory, seen[given], wanted[given])
    terms = None
    if question.rolling > 1:
        terms = KnownTerms.of(question, NO_VALUES, seen[given], wanted[given])
    table, units = features.table_of(profile, known, terms, guide)

    outcomes = _outcomes(x, origins, question)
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


def _guide(
    world: World, grid: Grid, rows: int, question: Question, wanted: np.ndarray
) -> GuideInputs | None:
    """Fit the guide as ``blend`` does, and return it at the ``wanted`` rows.

    Some rows at which it says more than it ever has are added to those. A storm that was put in
    to be foretold counts only there, so that other origins meet no more surprises than usual.
    """
    if not (grid.has_columns or might_keep_a_timetable(grid[:rows])):
        return None
    examples = Examples.of(grid[:rows], question)
    if examples.windows < LEAST_WINDOWS or not examples.vary:
        return None
    ((columns, _),) = choose_columns(grid[:rows], [examples])
    regression = columns and columns.regression
    if not regression:
        return None
    later = ~np.isnan(grid.target)
    later[: rows - 1] = later[len(grid) - question.reach :] = False
    _, expected = regression.advance(regression.start(), columns.candidates(grid), later)
    excess = np.abs(regression.excess(expected))
    beyond = np.flatnonzero(later)[excess > 0]
    if len(beyond) and world.chance(0.7):  # early on, when a warning is worth most
        far = np.flatnonzero(later)[excess > world.log_uniform(0.03, 3)]
        beyond = far[: max(question.reach // 2, 1)] if len(far) else beyond
    wanted[world.rng.permutation(beyond)[: _CANDIDATES // 4]] = True
    return regression.inputs(expected).at(wanted[later])


def _outcomes(x: np.ndarray, origins: np.ndarray, question: Question) -> np.ndarray:
    """Return the outcomes of a series with no gaps; of a rolling mean, the equivalent levels."""
    if question.memory:
        first = max(origins[0] - question.memory, 0)
        part = x[first : origins[-1] + question.reach + 1]
        return labels_of(part, replace(question, coverage=1e-9))[0][origins - first]
    window = Window.of(question)
    inside = x[origins[:, None] + np.arange(window.lead + 1, window.reach + 1)]
    return inside.mean(axis=1) if window.is_mean else inside.max(axis=1)


def _most_telling(world: World, table: np.ndarray) -> np.ndarray:
    """Draw some origins, favouring those that are high, or at which a large rise seems due.

    The choice is by the inputs alone, so it adds no bias.
    """
    due = np.maximum(table[:, features.EXPECTED_RISES].max(axis=1), 0)
    weights = 1 + np.maximum(table[:, features.RANK], 0) + np.minimum(due**3 / 2, 30)
    return np.argsort(world.rng.exponential(size=len(table)) / weights)[:_ORIGINS]
