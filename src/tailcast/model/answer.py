"""The answer at one origin, which batches and streams both make; and when it is stale.

Text, JSON, a fleet's rows, the board, pages and metrics only format it.
"""

import math
import statistics
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from tailcast._support.words import stamp
from tailcast.core.answers.caveats import AHEAD, SENTENCES, STOPPED, Caveat
from tailcast.core.level import Level, Levels
from tailcast.core.question import Question
from tailcast.core.running.horizons import Horizons
from tailcast.errors import Remedy, TailcastError
from tailcast.series.axis.axis import Axis
from tailcast.series.calendars.base import TOLERANCE
from tailcast.series.calendars.timetable import Timetable
from tailcast.series.record import Schema
from tailcast.series.times.durations import DAY, as_count, duration, roughly

Name = TypeVar("Name")

STALE_STEPS = 3  # the fewest that a value is waited for, unless the user says otherwise
_MOST_STALE_STEPS = 24


@dataclass(frozen=True, eq=False)
class Answer:
    """What is said from one origin. Lists run over the horizons, shortest first.

    Attributes
    ----------
    origin, slot
        Its time, and its place on the time axis in steps; None in a stream that has no answer yet.
    value
        The target at the origin.
    breaches
        The chance that each of the schema's ``limits`` is broken, at the first level.
    quantile, at_most
        A chance that was asked about, and the outcome's quantiles at it.
    """

    schema: Schema
    question: Question  # of the longest horizon
    horizons: Horizons
    levels: Levels
    origin: Any
    slot: int | None
    value: float
    window_start: Any
    window_ends: Sequence[Any]
    chances: Mapping[Level, Sequence[float]]
    caveats: tuple[Caveat, ...]
    breaches: Sequence[float] = ()
    quantile: float | None = None
    at_most: Sequence[float] = ()

    @property
    def is_table(self) -> bool:
        """Whether it was asked of a list of levels or of horizons."""
        return self.levels.is_list or self.horizons.is_list

    @property
    def highest_chance(self) -> float:
        """The greatest of its chances; NaN if it has no level."""
        return max(map(max, self.chances.values()), default=math.nan)

    @property
    def likeliest_limit(self) -> str | None:
        """The column whose limit is likeliest to be broken, if there are limits."""
        if np.isnan(self.breaches).all():
            return None
        return self.schema.limits[int(np.nanargmax(self.breaches))].column

    def row(self, level: Level | None, place: int) -> dict[str, Any]:
        """Return the answer at one level and horizon, as a row of ``Forecast.table``."""
        row: dict[str, Any] = {}
        if level and self.levels.is_list:
            row["level"] = level.value
        if self.horizons.is_list:
            row["horizon"] = self.horizons[place].label
        row["window_start"] = self.window_start
        row["window_end"] = self.window_ends[place]
        if level:
            row["probability"] = self.chances[level][place]
        if self.quantile:
            row["limit"] = self.at_most[place]
        return row

    def rows(self) -> list[dict[str, Any]]:
        """Return every ``row``, by level and then by horizon."""
        places = range(len(self.horizons))
        return [self.row(level, place) for level in self.levels or [None] for place in places]

    def to_dict(self, *, stale: bool = False) -> dict[str, Any]:
        """Return the origin, its value and the one row; or else the rows, under ``chances``.

        Stale data get no chance, quantile or likeliest limit.
        """
        rows = self.rows()
        if stale:
            blank = {name: math.nan for name in ("probability", "limit") if name in rows[0]}
            rows = [row | blank for row in rows]
        told: dict[str, Any] = {"chances": rows} if self.is_table else rows[0]
        if self.schema.limits:
            told["likeliest_limit"] = math.nan if stale else self.likeliest_limit
        return told | {"origin": self.origin, "value": self.value}

    def describe(self, level: Level, *, capital: bool = False) -> str:
        """Return a level in words, such as "above 4 m"."""
        words = self.question.describe_level(level, self.schema)
        return words[0].upper() + words[1:] if capital else words

    def stamp(self, time: Any) -> str:
        """Return a time as a person would type it."""
        return stamp(time, daily=self.schema.axis.step_days >= 1)

    @cached_property
    def timestamp(self) -> float:
        """The origin in Unix seconds; NaN if it is no date. With no zone, it is on this clock."""
        origin = _as_instant(self.origin)
        if not hasattr(origin, "tzinfo"):
            return math.nan
        offset = 0 if origin.tzinfo else time.localtime().tm_gmtoff
        return float(pd.Timestamp(origin).timestamp()) - offset

    def age(self) -> float:
        """Return the seconds since the origin; NaN if it is no date."""
        return round(time.time() - self.timestamp, 3)

    def is_stale(self, age: float, max_age: object = None, grace: float = 0.0) -> bool:
        """Return whether it is too old at this ``age``, by the rule of ``is_overdue``.

        Without a ``max_age``, the timeout is the shortest window's reach, within 3 to 24 steps,
        and a ``grace`` in seconds; an origin that is no date is then never stale.
        """
        axis = self.schema.axis
        if max_age is None:
            steps = self.question.lead + self.horizons[0].steps
            timeout = stale_steps(steps) * axis.calendar.spacing
            return is_overdue(axis, self.origin, age, timeout, grace)
        if math.isnan(age):
            raise TailcastError(
                f"The data's age is unknown, since their last stamp, {self.origin}, is no date.",
                Remedy("Name the column of dates with {time}.", time=...),
                Remedy("Or leave out {max_age}.", max_age=...),
            )
        return is_overdue(axis, self.origin, age, timeout_of(max_age, axis))


def stale_steps(reach: int) -> int:
    """Return the steps for which the answer of a window stays fresh, by default."""
    return min(max(reach, STALE_STEPS), _MOST_STALE_STEPS)


def is_overdue(axis: Axis, last: Any, age: float, timeout: float, grace: float = 0.0) -> bool:
    """The one rule of staleness: the ``last`` value is over a timeout old, or as far in the future.

    All are in seconds. A timetable's closed times put off the values that are due, so they do not
    count towards the age.
    """
    if not age > timeout + grace:
        return age < -timeout - grace
    rows = axis.timetable or axis.calendar
    if not isinstance(rows, Timetable) or last is None:
        return True
    last = _as_instant(last)
    due = math.ceil(timeout / rows.spacing)
    closed = (rows.after(last, due) - last).total_seconds() - due * rows.spacing
    return bool(age > timeout + grace + closed)


def timeout_of(max_age: object, axis: Axis) -> float:
    """Return the seconds in a duration, or in a count of an axis's steps."""
    count = as_count(max_age)
    if count is not None and axis.calendar.kind == "count":
        raise TailcastError(
            f"The greatest age is {max_age}, but needs a unit here.",
            Remedy("Give one such as {max_age}.", max_age="10min"),
        )
    if count is None:
        seconds = duration(max_age, "The greatest age").seconds
    else:
        seconds = count * axis.calendar.spacing
    if not seconds > 0:
        raise TailcastError(
            f"The greatest age is {max_age}, but must be above 0.",
            Remedy("Give one such as {max_age}.", max_age="3h"),
        )
    return seconds


def with_stopped(answers: Mapping[Name, Answer]) -> dict[Name, Answer]:
    """Return a fleet's answers, with a caveat on each that is stale beside the latest of them.

    A stamp that is ahead of both the clock and most series sets no pace, and has its own caveat.
    """
    times = [answer.timestamp for answer in answers.values() if not math.isnan(answer.timestamp)]
    if not times:
        return dict(answers)
    present = min(max(time.time(), statistics.median_low(times)), time.time() + DAY)
    ahead = {
        name
        for name, answer in answers.items()
        if answer.timestamp - present > STALE_STEPS * answer.schema.axis.calendar.spacing
    }
    paces = (answer.timestamp for name, answer in answers.items() if name not in ahead)
    latest = min(max((at for at in paces if not math.isnan(at)), default=-math.inf), present)
    marked = dict(answers)
    for name, answer in answers.items():
        behind = latest - answer.timestamp
        jitter = TOLERANCE * answer.schema.axis.calendar.spacing  # months differ in length too
        if name in ahead:
            code, seconds = AHEAD, answer.timestamp - time.time()
        elif behind > 0 and answer.is_stale(behind, grace=jitter):
            code, seconds = STOPPED, behind
        else:
            continue
        column, last = answer.schema.target, answer.stamp(answer.origin)
        sentence = SENTENCES[code].format(column=column, value=last, span=roughly(seconds))
        marked[name] = replace(answer, caveats=(Caveat(code, column, sentence), *answer.caveats))
    return marked


def _as_instant(when: Any) -> Any:
    return when.to_timestamp() if isinstance(when, pd.Period) else when
