"""A model fed one observation at a time."""

import math
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import printable
from tailcast.core import parts
from tailcast.core.level import Level
from tailcast.core.protocols import State
from tailcast.errors import TailcastError, notify
from tailcast.series.ahead import Future
from tailcast.series.clock import Clock
from tailcast.series.durations import MONTH
from tailcast.series.grid import Grid
from tailcast.series.observations import Observations
from tailcast.series.open_step import OpenStep
from tailcast.series.placing import MOST_SPARSE_STEPS, place
from tailcast.series.table import as_frame
from tailcast.series.zones import zone_named

if TYPE_CHECKING:
    from tailcast.model.fitted import Model

LEAP_STEPS, LEAP_DAYS = 100_000, 20 * 365  # a stamp so far ahead is more likely mistyped than true


class Stream:
    """The chance of one level, kept up to date in constant time and memory. See ``Model.stream``.

    Attributes
    ----------
    probability
        The latest answer; NaN before the first.
    value
        The target in the latest update.
    slot
        The answer's origin as a count of steps, for measuring how far apart two answers are.
    """

    def __init__(self, model: "Model", history: Any, level: Level) -> None:
        schema = model.schema
        self.model, self.level, self.probability = model, level, math.nan
        self.value = math.nan
        self.slot: int | None = None
        self._observations, self._future = Observations(schema), Future(schema)
        self._clock, self._levels = Clock(schema, schema.axis), np.array([level.value])
        self._tolerance, self._step_days = schema.axis.tolerance, schema.axis.step_days
        self._leap = np.fmin(LEAP_STEPS, max(LEAP_DAYS / self._step_days, 100)).item()
        self._no_ahead = np.empty((1 + model.question.reach, 0))
        # The open step may yet get rows, so the state from before it is kept too.
        self._step: OpenStep | None = None
        self._before: State = model.predictor.start()
        self._after: list[State] = []  # the state after the open step, if that is up to date
        self._position, self._doubted = -math.inf, math.nan
        self._stamp = self._origin = None
        if history is not None and len(past := as_frame(history, schema.target)):
            self._warm_up(past)

    @property
    def origin(self) -> Any:
        """The time of the latest answer; None before the first."""
        if self._origin is None and self.slot is not None:
            return self._clock.time(self.slot)
        return self._origin

    @property
    def window(self) -> tuple[Any, Any]:
        """The latest answer's window: after the first time, up to and including the second."""
        if self.slot is None:
            return None, None
        question, time = self.model.question, self._clock.time
        return time(self.slot + question.lead), time(self.slot + question.reach)

    @property
    def time(self) -> Any:
        """The time of the latest observation; None before the first."""
        if self._stamp is None and self._step:
            return self._clock.time(self._step.slot)
        return self._stamp

    def update(self, value: Any, time: Any = None) -> float:
        """Take in the next observation, and return the chance of crossing the level.

        ``value`` is the target's, or a mapping from columns to values; NaN or None is missing.
        Without ``time``, it comes one step after the last; with it, the steps skipped are a gap.

        The answer is NaN if the target is missing, or if a coarser step is not yet finished.
        A late, repeated or unreadable observation is refused, and leaves the stream as it was.
        """
        row, own_time = self._observations.read(value)
        observed = row[0] == row[0]
        stamp, position = self._locate(own_time if time is None else time, observed)
        step, axis = self._step, self._clock.axis
        slot = math.ceil(position - self._tolerance)
        on_grid = slot - position <= self._tolerance
        if observed and not axis.binning and (not on_grid or (step and step.holds(slot))):
            raise self._off_grid(stamp, on_grid)
        if step and not observed:
            slot = max(slot, step.slot + step.closed)
        chance = math.nan
        if step is None or slot > step.slot:
            chance, step = self._open(slot, stamp if on_grid else None)
        step.add(row, on_grid)
        self.value, self._position, self._stamp, self._after = row[0], position, stamp, []
        if step.observed and (step.closed or slot - position <= axis.last_call):
            chance = self._answer(step, None if axis.binning else stamp)
        return chance

    def expect(self, table: Any) -> None:
        """Take in future rows of the ``known_ahead`` columns; they replace those given before."""
        if not self.model.schema.known_ahead:
            raise TailcastError("This model has no known_ahead columns, so it expects nothing.")
        self._future.add(table)
        if self._step:
            self._future.settle(self._clock, self._step.slot)

    def has_passed(self, time: Any) -> bool:
        """Return whether an observation at this time would be late or repeated."""
        return self._clock.read(time, self._position, True)[1] <= self._position

    def __repr__(self) -> str:
        asked = self.model.question.describe(self.model.schema)
        latest = (
            "no answer yet" if self.slot is None else f"{self.probability:.3g} at {self.origin}"
        )
        return printable(f"<Stream of {asked} {self.level}: {latest}>")

    def _locate(self, time: Any, observed: bool) -> tuple[Any, float]:
        if time is None and self._step and not self._clock.axis.binning:
            return None, math.floor(self._position + self._tolerance) + 1
        time = self._next_time() if time is None else time
        stamp, position = self._clock.read(time, self._position, observed)
        if position <= self._position:
            raise TailcastError(
                f"{stamp} is late or repeated: the stream has reached {self.time}. "
                "Give observations in time order, once each."
            )
        leaps = self._step and position - self._position > self._leap
        if leaps and not 0 < position - self._doubted < 100:
            self._doubted = position
            raise TailcastError(
                f"{stamp} is {position - self._position:,.0f} steps after {self.time}, so it may "
                "be mistyped. If the next stamp follows on from it, the stream resumes there."
            )
        if observed and self.slot is None and not self._clock.axis.binning:
            return stamp, self._phased(stamp, position)
        return stamp, position

    def _phased(self, stamp: Any, position: float) -> float:
        """Let the first value set the grid's phase, as a table's stamps would."""
        if abs(position - round(position)) <= self._tolerance:
            return position
        self._clock, self._step = self._clock.shifted_onto(stamp), None
        return self._clock.read(stamp, -math.inf, True)[1]

    def _next_time(self) -> Any:
        """Return the time of an observation that has none, if it is the first or goes in a bin."""
        axis, calendar = self._clock.axis, self._clock.axis.calendar
        dated = calendar.kind == "dates"
        if self._step is None and dated:
            notify("The first observation has no time and no history, so it is taken as now.")
            return pd.Timestamp.now(zone_named(calendar.zone) if calendar.zone else None).floor("s")
        if self._step is None:
            return self._clock.time(0)
        if not axis.grain or (dated and axis.grain >= MONTH):
            raise TailcastError(
                f"This model gathers rows into steps of {axis.describe(1)} by their times, so "
                "each observation needs its time."
            )
        return self._stamp + (timedelta(seconds=axis.grain) if dated else axis.grain)

    def _open(self, slot: int, stamp: Any) -> tuple[float, OpenStep]:
        """Finish the open step and the gap after it. Return any answer that was waiting on that."""
        chance, last = math.nan, self._step
        if last:
            if last.observed and not self._after:
                chance = self._answer(last, None)
            state = self._after[0] if self._after else self._advance(last, wanted=False)[0]
            self._before = (
                state if slot == last.slot + 1 else self._skip(state, last.slot + 1, slot)
            )
        self._clock.passed(slot, stamp)
        if not last:
            self._future.settle(self._clock, slot)
        self._step = OpenStep(self.model.schema, self._clock.axis, slot)
        return chance, self._step

    def _answer(self, step: OpenStep, stamp: Any) -> float:
        state, chance = self._advance(step, wanted=True)
        self._after = [state]
        if chance == chance or not self._clock.axis.binning:
            self.probability, self.slot, self._origin = chance, step.slot, stamp
        return chance

    def _advance(self, step: OpenStep, *, wanted: bool) -> tuple[State, float]:
        target, covariates, present = step.values()
        ahead = self._no_ahead
        if present:
            ahead = self._future.between(step.slot, len(ahead))
            ahead[0] = np.where(np.isnan(ahead[0]), present, ahead[0])
        days, wanted = self._clock.days(step.slot, 1), wanted and target == target
        row = Grid(np.array([target]), np.array([covariates]), ahead, days, self._step_days)
        state, distribution = self.model.predictor.advance(self._before, row, np.array([wanted]))
        if not wanted:
            return state, math.nan
        return state, float(getattr(distribution, self.level.side)(self._levels)[0])

    def _skip(self, state: State, first: int, stop: int) -> State:
        """Advance through a gap. After a very long one, nothing of the past is worth keeping."""
        if stop - first > MOST_SPARSE_STEPS:
            return self.model.predictor.start()
        for start in range(first, stop, parts.CHUNK):
            count = min(parts.CHUNK, stop - start)
            target = np.full(count, np.nan)
            covariates = np.full((count, len(self.model.schema.covariates)), np.nan)
            ahead = self._future.between(start, count + self.model.question.reach)
            gap = Grid(target, covariates, ahead, self._clock.days(start, count), self._step_days)
            state, _ = self.model.predictor.advance(state, gap, np.zeros(count, bool))
        return state

    def _warm_up(self, history: Any) -> None:
        """Run the history as a batch, up to its last step, which is left open."""
        schema = self.model.schema
        index, columns = schema.rows_of(history)
        placement = place(schema.axis, index, columns[0], schema.target)
        record = schema.on_axis(index, columns, placement)
        self._clock, last = Clock(schema, placement.axis), schema.rows_past(columns) - 1
        if schema.known_ahead:
            self._future.keep(index, columns[-len(schema.known_ahead) :])
        if last < 0:
            return
        row = int(placement.rows[last])
        past = record.grid.reaching(self.model.question.reach)[:row]
        wanted = np.zeros(row, bool)
        wanted[np.flatnonzero(~np.isnan(past.target))[-1:]] = True
        self._before, answers = parts.run(self.model.predictor, past, wanted)
        for part in answers:
            chance = getattr(part.distribution, self.level.side)(self._levels)[0]
            self.probability, self.slot = float(chance), placement.first + int(part.rows[0])
            self._origin = record.index[np.searchsorted(record.rows, part.rows[0])]
        self._clock.passed(placement.first + row, record.times(np.array([row]))[0])
        self._step = OpenStep(schema, placement.axis, placement.first + row)
        self._future.settle(self._clock, self._step.slot)
        columns[0] = np.where(placement.kept, columns[0], np.nan)
        self._reopen(self._step, index, columns, np.flatnonzero(placement.rows[: last + 1] == row))

    def _reopen(self, step: OpenStep, index: pd.Index, columns: list[Array], rows: Array) -> None:
        """Put the history's last rows in the open step, and answer if they finish it."""
        axis = self._clock.axis
        for k in rows:
            values = [float(column[k]) for column in columns]
            self._stamp, self._position = self._clock.read(
                index[k], -math.inf, values[0] == values[0]
            )
            step.add(values, step.slot - self._position <= self._tolerance)
        if step.observed and (step.closed or step.slot - self._position <= axis.last_call):
            self._answer(step, None if axis.binning else self._stamp)

    def _off_grid(self, stamp: Any, repeated: bool) -> TailcastError:
        fault = "is in the same step as the last value" if repeated else "lies between two steps"
        return TailcastError(
            f"{stamp} {fault}: the model takes one value every {self._clock.axis.describe(1)}, and "
            f"the stream has reached {self.time}. To gather finer rows, fit with step=."
        )
