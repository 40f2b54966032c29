"""A model fed one observation at a time."""

import copy
import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import printable
from tailcast.core.answers.caveats import Caveat, Monitor, TrainingStatistics
from tailcast.core.distributions.monotone import ByHorizon
from tailcast.core.guidance.summaries import RunStore
from tailcast.core.level import Level, Levels
from tailcast.core.protocols import State
from tailcast.core.running import parts
from tailcast.core.running.horizons import Horizons
from tailcast.core.running.runner import Marginals, Runner
from tailcast.errors import TailcastError, collect_notices, notify
from tailcast.model.answer import Answer
from tailcast.series.axis.placing import MOST_SPARSE_STEPS, place
from tailcast.series.runs.archive import holds_runs
from tailcast.series.streaming.cursor import LEAST_JUMP, Cursor
from tailcast.series.streaming.future import Future
from tailcast.series.streaming.observations import ValueChecker
from tailcast.series.streaming.open_step import OpenStep
from tailcast.series.table import as_frame

# Made once, since an update takes microseconds.
_WANTED = (np.array([False]), np.array([True]))
_NO_COVARIATES = np.empty((1, 0))


class Stream:
    """The chance of a level, kept up to date in constant time and memory. See ``Model.stream``.

    Attributes
    ----------
    chances
        The latest answer, as a list by level and then by horizon; NaN before the first.
    value
        The target in the latest update.
    slot
        The answer's origin as a count of steps, for measuring how far apart two answers are.
    recent
        The slot and ``chances`` of the history's last answers: ``recall`` of them, and the latest.
    """

    def __init__(
        self,
        runner: Runner,
        training: TrainingStatistics | None,
        levels: Levels,
        history: Any = None,
        recall: int = 0,
        forecasts: Any = None,
    ) -> None:
        schema = runner.schema
        self.runner = runner
        self._training = training
        self.levels = levels
        self.level = levels[0]
        self._values = [np.array([level.value]) for level in levels]
        self._labels = _labels(levels, runner.horizons)
        self._blank = [math.nan] * (len(levels) * len(runner.horizons))
        self.chances = self._blank
        self.value = math.nan
        self.slot: int | None = None
        self.recent: list[tuple[int, list[float]]] = []
        self._origin: Any = None
        self._latest: Marginals | None = None
        self._checker = ValueChecker(schema)
        self._future = Future(schema)
        has_runs = schema.forecasts or forecasts is not None
        self._runs = RunStore(runner.guide(forecasts)) if has_runs else None
        seen = runner.horizons[-1].seen
        self._monitor = Monitor(schema, runner.question, seen, training, levels)
        self._cursor = Cursor(schema, schema.axis)
        self._binned = bool(schema.axis.binning)
        self._is_fixed = schema.axis.calendar.is_fixed
        self._no_ahead = np.empty((1 + runner.reach, 0))
        # The open step may yet get rows, so the state from before it is kept too.
        self._step: OpenStep | None = None
        self._before: State = runner.start()
        self._after: list[State] = []  # the state after the open step, if that is up to date
        self._jump: tuple[int, Stream] | None = None  # where it landed, and the stream before it
        self._unstarted: Stream | None = None  # the stream before a first stamp with no history
        if history is not None:
            past = as_frame(history, schema.target)
            if len(past):
                self._warm_up(*schema.rows_of(past), recall)

    @property
    def probability(self) -> Any:
        """The latest answer, as ``update`` gives it; NaN before the first."""
        return self._labelled(self.chances)

    @property
    def origin(self) -> Any:
        """The time of the latest answer; None before the first."""
        if self._origin is None and self.slot is not None:
            return self._cursor.time_of(self.slot)
        return self._origin

    @property
    def window(self) -> tuple[Any, Any]:
        """The latest answer's window: after the first time, up to and including the second."""
        answer = self.answer(self.chances)
        return answer.window_start, answer.window_ends[-1]

    @property
    def caveats(self) -> tuple[Caveat, ...]:
        """What the latest answer rests on, as in ``Forecast.caveats``."""
        return self._monitor.caveats

    @property
    def likeliest_limit(self) -> str | None:
        """The column whose limit the latest answer finds likeliest to be broken, if it has any."""
        return self.answer(self.chances).likeliest_limit

    @property
    def time(self) -> Any:
        """The time of the latest observation; None before the first."""
        return self._cursor.time

    def update(self, value: Any, time: Any = None) -> Any:
        """Take in the next observation, and return the chance of crossing the level.

        ``value`` is the target's, or a mapping from columns to values; NaN or None is missing.
        Without ``time``, it comes one step after the last; with it, the steps skipped are a gap.

        The answer is NaN if the target is missing, or if a coarser step is not yet finished.
        A late, repeated or unreadable observation is refused, and leaves the stream as it was.
        With a list of levels or of horizons, it is a Series of chances.
        """
        return self._labelled(self.take(value, time))

    def take(self, value: Any, time: Any = None) -> list[float]:
        """Do as ``update`` does, but return plain ``chances``."""
        row, own_time = self._checker.read(value)
        cursor = self._cursor
        axis = cursor.axis
        step = self._step
        chances = self._blank
        observed = not math.isnan(row[0])
        time = own_time if time is None else time
        if not observed and time is not None and axis.skips_empty_rows and np.isnan(row).all():
            cursor.pass_over(time)
            self.value = math.nan
            return chances
        if step is None:
            self._unstarted = None  # or the copies would form a chain
            self._unstarted = self._copy(copy.copy(cursor))
        try:
            slot, on_grid = cursor.admit(time, observed, step)
        except TailcastError:
            earlier = self._before_wrong_jump(time)
            if earlier:
                wrong = f"{time} follows on from {earlier.time}: the jump to {self.time}"
            elif self._unstarted and cursor.began_wrongly(time):
                earlier = self._unstarted
                wrong = f"The stream starts anew at {time}: its first stamp"
            else:
                raise
            notify(f"{wrong} is taken back.")
            vars(self).update(vars(earlier))
            return self.take(value, time)
        if cursor.axis is not axis:  # the first value keeps another phase: start there
            step = None
        if step and slot > step.slot:
            chances = self._leave(step, slot)
        if not self._is_fixed:
            cursor.learn(observed)
        if step is None or slot > step.slot:
            step = self._open(slot, first=step is None)
        step.add(row, on_grid)
        self.value = row[0]
        self._after = []
        return self._finish(step) if cursor.has_finished(step) else chances

    def answer(self, chances: list[float]) -> Answer:
        """Return the ``chances`` that ``take`` gave, with all else about the latest origin."""
        runner, slot = self.runner, self.slot
        times = [None] * (1 + len(runner.horizons))
        if slot is not None:
            opens = slot + runner.question.lead
            times = [self._cursor.time_of(opens + steps) for steps in (0, *runner.horizons.steps)]
        breaches = []
        if runner.schema.limits and self._latest and not math.isnan(chances[-1]):
            breaches = self._latest.breaches(self.level)[-1].tolist()
        return Answer(
            schema=runner.schema,
            question=runner.question,
            horizons=runner.horizons,
            levels=self.levels,
            origin=self.origin,
            slot=slot,
            value=self._monitor.value,
            window_start=times[0],
            window_ends=times[1:],
            chances=self.by_level(chances),
            caveats=self.caveats,
            breaches=breaches,
        )

    def by_level(self, chances: list[float]) -> dict[Level, list[float]]:
        """Return plain ``chances`` as an ``Answer`` holds them."""
        width = len(self.runner.horizons)
        return {level: chances[k * width : (k + 1) * width] for k, level in enumerate(self.levels)}

    def expect(self, table: Any) -> None:
        """Take in runs of the ``forecasts``, or future rows of the ``known_ahead`` columns.

        Either replaces what was given before for the same time of issue, or the same time. A run
        is used from the next update on, but never before it is issued.
        """
        known_ahead = self.runner.schema.known_ahead
        if self._runs and (not known_ahead or holds_runs(table)):
            self._runs.add(self.runner.guide(table).archive, self._cursor.axis, self.slot)
            return
        if not known_ahead:
            raise TailcastError(
                "This model has no forecasts and no known_ahead columns, so it expects nothing."
            )
        self._future.add(table)
        if self._step:
            self._future.settle(self._cursor, self._step.slot)

    def has_passed(self, time: Any) -> bool:
        """Return whether an observation at this time would be late or repeated."""
        return self._cursor.has_passed(time) and not self._before_wrong_jump(time)

    def __repr__(self) -> str:
        asked = self.runner.question.describe(self.runner.schema)
        asked += self.runner.horizons.aside
        chances = ", ".join(f"{chance:.3g}" for chance in self.chances)
        latest = "no answer" if self.slot is None else f"{chances} at {self.origin}"
        return printable(f"<Stream of {asked} {', '.join(map(str, self.levels))}: {latest}>")

    def _labelled(self, chances: list[float]) -> float | pd.Series:
        return chances[0] if self._labels is None else pd.Series(chances, self._labels)

    def _leave(self, step: OpenStep, slot: int) -> list[float]:
        """Finish a step and the gap up to ``slot``. Return any answer that was waiting on that."""
        if slot - step.slot >= LEAST_JUMP:
            self._remember_jump(step, slot)
        chances = self._finish(step) if step.observed and not self._after else self._blank
        state = self._after[0] if self._after else self._advance(step, wanted=False)[0]
        self._before = state if slot == step.slot + 1 else self._skip(state, step.slot + 1, slot)
        return chances

    def _remember_jump(self, step: OpenStep, slot: int) -> None:
        """Keep the stream as it was. Jumps in a row count as one."""
        if self._jump and self._jump[0] == step.slot:
            self._jump = slot, self._jump[1]
            return
        self._jump = None
        self._jump = slot, self._copy(self._cursor.before_jump or self._cursor)

    def _copy(self, cursor: Cursor) -> "Stream":
        earlier = copy.copy(self)
        earlier._monitor = self._monitor.copy()
        earlier._future = copy.copy(self._future)
        earlier._cursor = cursor
        return earlier

    def _before_wrong_jump(self, time: Any) -> "Stream | None":
        """Return the stream as it was before its last jump, if this time follows on from there."""
        if not (self._jump and self._step) or time is None:
            return None
        slot, earlier = self._jump
        follows = earlier._cursor.is_followed_by(time, slot, at_once=self._step.slot == slot)
        return earlier if follows else None

    def _open(self, slot: int, *, first: bool) -> OpenStep:
        if first:
            self._future.settle(self._cursor, slot)
        self._step = OpenStep(self.runner.schema, self._cursor.axis, slot)
        return self._step

    def _finish(self, step: OpenStep) -> list[float]:
        state, chances = self._advance(step, wanted=True)
        self._after = [state]
        if step.closed and not self._binned:  # no row can revise it, so one state is enough to keep
            self._before = None
        if not (self._binned and math.isnan(chances[0])):
            self.chances = chances
            self.slot = step.slot
            self._origin = None if self._binned else self._cursor.stamp
        return chances

    def _advance(self, step: OpenStep, *, wanted: bool) -> tuple[State, list[float]]:
        target, covariates, present = step.values(self._cursor.axis)
        guidance = self._runs.at(self._cursor.axis, step.slot) if self._runs else None
        self._monitor.take(step.slot, target, covariates, guidance)
        ahead = self._no_ahead
        if present:
            ahead = self._future.between(step.slot, len(ahead))
            ahead[0] = np.where(np.isnan(ahead[0]), present, ahead[0])
        wanted = wanted and not math.isnan(target)
        others = np.array([covariates]) if covariates else _NO_COVARIATES
        row = self._cursor.grid(step.slot, np.array([target]), others, ahead)
        if guidance is not None:
            row = replace(row, guidance=guidance)
        state, marginals = self.runner.advance(self._before, row, _WANTED[wanted])
        if not wanted:
            return state, self._blank
        self._latest = marginals
        return state, self._chances_in(marginals.whole)

    def _chances_in(self, distribution: ByHorizon) -> list[float]:
        ask, side = distribution.crossing, self.level.side
        return [chance for value in self._values for chance in ask(side, value).tolist()[0]]

    def _skip(self, state: State, first: int, stop: int) -> State:
        """Advance through a gap. After a very long one, nothing of the past is worth keeping."""
        if stop - first > MOST_SPARSE_STEPS:
            return self.runner.start()
        for start in range(first, stop, parts.CHUNK):
            count = min(parts.CHUNK, stop - start)
            target = np.full(count, np.nan)
            covariates = np.full((count, self.runner.schema.width), np.nan)
            ahead = self._future.between(start, count + self.runner.reach)
            gap = self._cursor.grid(start, target, covariates, ahead)
            state, _ = self.runner.advance(state, gap, np.zeros(count, bool))
        return state

    def _warm_up(self, index: pd.Index, columns: list[Array], recall: int) -> None:
        """Run the history as a batch, up to its last step, which is left open."""
        schema = self.runner.schema
        placement = place(schema.axis, index, columns[0], schema.target)
        record = schema.on_axis(index, columns, placement)
        record = self._runs.guide.informed(record) if self._runs else record
        last = schema.rows_past(columns) - 1
        self._cursor = Cursor(schema, placement.axis, phase_is_set=bool(placement.kept.any()))
        if schema.known_ahead:
            self._future.keep(index, columns[-len(schema.known_ahead) :])
        if last < 0:
            return
        row = int(placement.rows[last])
        jumps = np.diff(placement.rows[-3:]) >= LEAST_JUMP
        if jumps.tolist() == [False, True] and not schema.known_ahead:  # it may be mistyped
            earlier = Stream(self.runner, self._training, self.levels)
            earlier._runs = self._runs
            with collect_notices(silent=True):
                earlier._warm_up(index[:last], [column[:last] for column in columns], recall)
            self._jump = placement.first + row, earlier
        past = record.grid.reaching(self.runner.reach)[:row]
        self._monitor.catch_up(past, placement.first)
        wanted = np.zeros(row, bool)
        wanted[np.flatnonzero(~np.isnan(past.target))[-1 - recall :]] = True
        self._before, answers = parts.run(self.runner, past, wanted)
        for part in answers:
            self._latest = part.marginals
            ask = partial(part.distribution.crossing, self.level.side)
            chances = np.column_stack([ask(value.repeat(len(part.rows))) for value in self._values])
            slots = placement.first + part.rows
            self.recent += zip(slots.tolist(), chances.tolist(), strict=True)
            self.slot, self.chances = self.recent[-1]
            self._origin = record.index[np.searchsorted(record.rows, part.rows[-1])]
        self._cursor.resume(placement, index[: last + 1])
        step = self._open(placement.first + row, first=True)
        columns[0] = np.where(placement.kept, columns[0], np.nan)
        for k in np.flatnonzero(placement.rows[: last + 1] == row):
            is_on_time = placement.kept[k] and placement.early[k] <= placement.axis.tolerance
            step.add([float(column[k]) for column in columns], is_on_time)
        if self._cursor.has_finished(step):
            self.recent.append((step.slot, self._finish(step)))


def _labels(levels: Levels, horizons: Horizons) -> pd.Index | None:
    """Return the index of an answer; None if that is one number."""
    values = pd.Index([level.value for level in levels], name="level")
    if not horizons.is_list:
        return values if levels.is_list else None
    if not levels.is_list:
        return horizons.labels
    return pd.MultiIndex.from_product([values, horizons.labels])
