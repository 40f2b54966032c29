"""``tc.verify``: anyone's forecasts, as a backtest."""

from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.backtesting.result import Backtest
from tailcast.backtesting.run import HINDSIGHT
from tailcast.backtesting.stamping import warn_of_stamps
from tailcast.backtesting.walk import BLOCKS, at_origins, block_starts, decided_at, period_in
from tailcast.core.distributions.empirical import Members, Quantiles
from tailcast.core.forecast import Forecast
from tailcast.core.level import ONE_LEVEL
from tailcast.core.protocols import Distribution, Traits
from tailcast.core.question import Question
from tailcast.core.running import parts
from tailcast.core.running.horizons import Horizons
from tailcast.core.running.runner import Runner
from tailcast.errors import Remedy, TailcastError, collect_notices, notify
from tailcast.model.fitting import FitOptions, Task
from tailcast.scores.pairs import as_numbers, as_probability, quantile_table
from tailcast.series.columns.names import listed
from tailcast.series.grid import Grid
from tailcast.series.record import Record
from tailcast.series.table import as_frame, by_time
from tailcast.series.times.durations import DAY

_OF_A_METHOD = ("method", "covariates", "known_ahead", "forecasts")
_LEAST_SKIPS = 0.25  # of the origins, that are not followed by the next value: fewer are outages
_LEAST_PAST = 0.25  # of the origins that are scored, before them, to learn the usual chance from


def verify(
    data: Any,
    *,
    chances: Any = None,
    quantiles: Any = None,
    members: Any = None,
    blocks: int = BLOCKS,
    decide_at: Any = None,
    start: Any = None,
    end: Any = None,
    **options: Any,
) -> Backtest:
    """Score forecasts from anywhere as a backtest does: with its verdicts, alarms and report.

    Give one of the three kinds. Each row is stamped with its origin: the time of the last value
    that it could know. Rows at no time of the data are left out, with a notice.

    Parameters
    ----------
    data, **options
        What was observed, and the question, as for ``tc.fit``: ``horizon``, ``outcome``...
    chances
        A Series of the chances, from 0 to 1, of the level in ``above`` or ``below``.
    quantiles
        A table of the outcome's quantiles, whose headings are probabilities: 0.9, "q90" or "90%".
        A level's chance is interpolated in log odds, and extrapolated past the outer quantiles.
    members
        A table with one column for each member's outcome. A level's chance is their share.
    blocks
        How many times the baselines, the usual chance and any learnt threshold are brought up to
        date. They learn from the data before each block, so give the earlier years too.
    decide_at, start, end
        As for ``tc.backtest``.

    Examples
    --------
    >>> import tailcast as tc
    >>> waves = tc.datasets.waves()
    >>> guess = (waves.hs["2000":] / 5).clip(upper=1) ** 4
    >>> tc.verify(waves, horizon="12h", chances=guess, above=4).alarm(threshold=0.2).caught > 0
    True
    """
    checks.keywords(options, FitOptions, verify)
    offered = {"chances": chances, "quantiles": quantiles, "members": members}
    kinds = [kind for kind, table in offered.items() if table is not None]
    if len(kinds) != 1:
        raise TailcastError(
            f"There are {len(kinds) or 'no'} kinds of forecast to verify.",
            Remedy("Give one: {chances}, {quantiles} or {members}.", **dict.fromkeys(offered, ...)),
        )
    if unused := [name for name in _OF_A_METHOD if options.get(name) is not None]:
        raise TailcastError(f"verify fits nothing, so it takes no {unused[0]}. Leave it out.")
    (kind,) = kinds
    with collect_notices() as notices:
        task = FitOptions.of(**options).task(data)
        if task.horizons.is_list:
            raise TailcastError(f"verify takes one horizon, not {task.horizons.names}.")
        if kind == "chances" and not task.question.level:
            raise TailcastError("Chances are of a level, and there is none.", ONE_LEVEL)
        table = by_time(as_frame(offered[kind]), tz=options.get("tz"))
        given = Given.of(kind, table, task)
        task = decided_at(task, decide_at) if decide_at else _at_their_pace(task, given.rows)
        warn_of_stamps(given.values, given.rows, task, is_chance=kind == "chances")
        period = period_in(task.record.index, start, end)
        answered = np.isin(task.record.rows[period], given.rows)
        if not answered.any():
            raise TailcastError(f"None of the {kind} is for an origin in that period, or time.")
        first, last = period.start + np.flatnonzero(answered)[[0, -1]]
        check = given.backtest(task, slice(first, last + 1), blocks)
    options |= {"decide_at": decide_at, "start": start, "end": end}
    if blocks != BLOCKS:
        options["blocks"] = blocks
    return replace(check, options=options, notices=tuple(notices))


@dataclass(frozen=True)
class _Chances:
    """The chances of one level, which is all that is ever asked of them."""

    chances: Array

    def above(self, levels: Array) -> Array:
        return self.chances

    below = above


class _GivenForecast(Forecast):
    def explain(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TailcastError("These forecasts were given, so there is no model to ask why.")


@dataclass(frozen=True)
class Given:
    """A ``Predictor`` that looks up ``values``: a row for each of the ascending grid ``rows``."""

    kind: str
    question: Question
    rows: Array
    values: Array
    probabilities: Array | None = None

    @classmethod
    def of(cls, kind: str, table: pd.DataFrame, task: Task) -> "Given":
        """Check a table that is indexed by its origins, and put it on the task's grid."""
        probabilities = None
        if kind == "quantiles":
            probabilities, table = quantile_table(table)
        elif kind == "chances" and "probability" in table:  # as tailcast writes them
            table = table[["probability"]]
        if (table.shape[1] == 1) != (kind == "chances"):
            needed = "one column" if kind == "chances" else "two columns or more"
            raise TailcastError(f"The {kind} need {needed} of numbers, but have: {listed(table)}.")
        values = as_numbers(kind, table).astype(float, copy=False)
        if np.isinf(values).any():
            raise TailcastError(f"The {kind} hold an infinity. Leave an unknown one empty.")
        empty = np.isnan(values)
        filled = np.flatnonzero(~(empty.all(axis=1) if kind == "members" else empty.any(axis=1)))
        if not len(filled):
            raise TailcastError(f"The {kind} are empty: no row has all its numbers.")
        if kind == "chances":
            as_probability("chances", values[filled])
        rows = _rows_of(table.index[filled], task.record, kind)
        order = np.argsort(rows, kind="stable")[np.count_nonzero(rows < 0) :]
        repeated = np.flatnonzero(np.diff(rows[order]) == 0)
        if len(repeated):
            raise TailcastError(
                f"The {kind} have several rows for {table.index[filled[order[repeated[0]]]]}. Give "
                "one row an origin, of one series and one horizon."
            )
        return cls(kind, task.question, rows[order], values[filled[order]], probabilities)

    def backtest(self, task: Task, origins: slice, blocks: int) -> Backtest:
        """Return the backtest at these positions of the task's record."""
        task = at_origins(task, slice(origins.stop))
        record, question = task.record, task.question
        starts = block_starts(record, blocks, None, origins.start)
        past = starts[0] - question.reach / record.stride  # origins whose windows had closed
        hindsight = bool(past < _LEAST_PAST * len(record.rows[origins]))
        if hindsight:
            notify(HINDSIGHT)
        seen = np.nanmin(record.grid.target), np.nanmax(record.grid.target)
        horizons = Horizons([replace(task.horizons[0], seen=seen)])
        traits = Traits(f"the given {self.kind}", one_level=self.kind == "chances")
        # Chances at a bound are already those of reaching it.
        asked = replace(question, floor=None, ceiling=None) if traits.one_level else question
        runner = Runner(record.schema, [asked], horizons, (((self, None),),), None)
        positions = slice(starts[0], None)
        wanted = np.zeros(len(record.grid), bool)
        wanted[record.rows[positions]] = True
        _, answers = parts.run(runner, record.grid, wanted)
        forecast = _GivenForecast(record, question, horizons, traits, positions, answers, None)
        return Backtest(task, forecast, starts, {}, (), None, hindsight, self.kind)

    def start(self) -> int:
        return 0

    def advance(self, state: int, rows: Grid, wanted: Mask) -> tuple[int, Distribution]:
        """The state is the count of rows so far."""
        origins = state + np.flatnonzero(wanted)
        places = np.searchsorted(self.rows, origins).clip(max=len(self.rows) - 1)
        values = self.values[places]
        values[self.rows[places] != origins] = np.nan
        question = self.question
        distribution: Distribution = Members(values)
        if self.probabilities is not None:
            distribution = Quantiles(values, self.probabilities, question.floor, question.ceiling)
        elif self.kind == "chances":
            distribution = _Chances(values[:, 0])
        return state + len(rows), distribution


def _rows_of(origins: pd.Index, record: Record, kind: str) -> Array:
    """Return each origin's grid row, or -1 if the data have none at that time."""
    index = record.index
    zoned, own = (getattr(times, "tz", None) is not None for times in (origins, index))
    if zoned != own and origins.dtype.kind == index.dtype.kind:
        raise TailcastError(
            f"The {kind if zoned else 'data'} have a zone but the {'data' if zoned else kind} have "
            "none, and none is assumed.",
            Remedy("Name it with {tz}.", tz=...),
        )
    places = record.find(origins)
    lost = places < 0
    if lost.all():
        raise TailcastError(
            f"No origin of the {kind} matches a row of the data. They run from {origins.min()} to "
            f"{origins.max()}, and the data from {index[0]} to {index[-1]}, in steps of "
            f"{record.axis.describe(1)}. Stamp each with the time of the last value that it knew."
        )
    if lost.any():
        notify(
            f"Left out {counted(int(lost.sum()), 'origin')} of the {kind}, of {len(lost):,}, at "
            f"which the data have no row. The first is {origins[lost][0]}."
        )
    return np.where(lost, -1, record.rows[places])


def _at_their_pace(task: Task, rows: Array) -> Task:
    """Return the task of forecasts that come every few steps, as ``decided_at`` does.

    The usual chance is then learnt at their times of day.
    """
    record = task.record
    observed = np.zeros(len(record.grid), bool)
    observed[record.rows] = ~np.isnan(record.grid.target[record.rows])
    skips = np.diff((np.cumsum(observed) - observed)[rows]) > 1
    if not len(skips) or skips.mean() < _LEAST_SKIPS:
        return task
    gaps = np.diff(rows)
    longest = int(np.quantile(gaps, 0.9, method="lower"))
    clock = np.rint(np.nan_to_num(record.grid.days) * DAY) % DAY
    earlier = (record.rows < rows[0]) & np.isin(clock[record.rows], clock[rows])
    kept = earlier | np.isin(record.rows, rows)
    return at_origins(
        task, kept, stride=float(gaps[gaps <= longest].mean()), longest_stride=longest
    )
