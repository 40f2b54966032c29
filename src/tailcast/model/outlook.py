"""The forecast that matters now: from the last observation."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support.words import after_number, percent, stamp
from tailcast.core.caveats import Caveat
from tailcast.core.derived import likeliest
from tailcast.core.events import claim
from tailcast.core.forecast import Forecast
from tailcast.core.level import Level
from tailcast.errors import TailcastError, collect_notices, notify
from tailcast.model.fitted import Model, last_observed
from tailcast.model.fitting import build_task
from tailcast.series.axis.axis import Axis
from tailcast.series.columns.names import listed
from tailcast.series.record import Record
from tailcast.series.times.durations import as_count, duration, roughly


@dataclass(frozen=True)
class Outlook:
    """The forecast for the window after the last origin whose target is observed.

    ``probability`` is the chance of ``level``, and ``limit`` is what the outcome stays at or under
    with the chance ``quantile``. Each is NaN if it was not asked for.
    ``age_seconds`` is how long ago that origin was, and NaN if the index is not dates. Stamps with
    no zone are compared with this machine's clock.
    """

    model: Model
    forecast: Forecast
    level: Level | None
    quantile: float | None
    origin: Any
    window_start: Any
    window_end: Any
    probability: float
    limit: float
    value: float
    age_seconds: float
    caveats: tuple[Caveat, ...]

    @classmethod
    def of(
        cls, model: Model, record: Record, level: Level | None, quantile: float | None = None
    ) -> Self:
        """Return a model's outlook on a record."""
        forecast = model.forecast_at(record, last_observed(record))
        question = model.question
        origin = forecast.index[-1]
        answers = _answers(forecast, level, quantile)
        last = {name: float(answer.iloc[-1]) for name, answer in answers.items()}
        unanswered = any(map(math.isnan, last.values()))
        start, end = record.times(forecast.rows[-1] + np.array([question.lead, question.reach]))
        if unanswered and record.schema.known_ahead:
            raise TailcastError(
                f"There is no forecast from {origin}: {listed(record.schema.known_ahead)} must be "
                f"known up to {end}. Add later rows with an empty target (--ahead FILE)."
            )
        if unanswered:
            raise TailcastError(
                f"{forecast.traits.name} has no forecast from {origin}: it needs more unbroken "
                'rows before that. Give a longer history, or use method="mixture".'
            )
        counts = question.one_value_decides and not question.lead
        if level and counts and level.crossed(record.pending):  # type: ignore[arg-type]
            notify(
                f"{record.schema.target} has since been {record.pending:.6g}, in a step that is "
                f"not yet finished. The chance is from {origin}, before that."
            )
        return cls(
            model=model,
            forecast=forecast,
            level=level,
            quantile=quantile,
            origin=origin,
            window_start=start,
            window_end=end,
            probability=last.get("probability", math.nan),
            limit=last.get("limit", math.nan),
            value=float(record.grid.target[forecast.rows[-1]]),
            age_seconds=_age_of(origin),
            caveats=forecast.caveats(**({level.side: level.value} if level else {})),
        )

    def every_origin(self) -> pd.DataFrame:
        """Return the window, the chance and the limit at each origin of the record."""
        forecast = self.model.forecast_at(self.forecast.record, slice(None))
        answers = _answers(forecast, self.level, self.quantile)
        return forecast.windows.add_prefix("window_").assign(**answers).rename_axis("origin")

    def is_stale(self, max_age: object) -> bool:
        """Return whether the origin is further from now than a duration, or a count of steps."""
        if math.isnan(self.age_seconds):
            raise TailcastError(
                f"The data's age is unknown, since their last stamp, {self.origin}, is no date. "
                "Name the column of dates with --time, or leave out --max-age."
            )
        return abs(self.age_seconds) > seconds_in(max_age, self.forecast.record.axis)

    @property
    def sentence(self) -> str:
        """A line for the level and one for the quantile, with the window's real times."""
        question = self.forecast.question
        schema = self.forecast.record.schema
        window = f"{self._stamp(self.window_start)} to {self._stamp(self.window_end)}"
        lines = []
        if self.level:
            event = claim(question, self.level, schema, window)
            lines.append(f"{percent(self.probability).capitalize()} chance that {event}.")
        if len(self.by_limit) > 1 and (name := self.likeliest_limit):
            each = ", ".join(f"{n} {percent(p)}" for n, p in self.by_limit.dropna().items())
            lines.append(f"The limit likeliest to be broken is that of {name} ({each}).")
        if self.quantile is not None:
            limit = f"{self.limit:.6g}{self._unit}"
            limit = f"{100 * self.limit:.3g}%" if question.relative else limit
            asked = f"{question.describe(schema)} ({window})"
            lines.append(f"{100 * self.quantile:.12g}% chance that {asked} is at most {limit}.")
        return "\n".join(lines)

    @cached_property
    def by_limit(self) -> pd.Series:
        """The chance that each of the model's ``limits`` is broken; empty if it has none."""
        if not (self.level and self.model.schema.limits):
            return pd.Series(dtype=float)
        with collect_notices(silent=True):  # the chance itself gave them
            return self.forecast.by_limit(**{self.level.side: self.level.value}).iloc[-1]

    @property
    def likeliest_limit(self) -> str | None:
        """The column whose limit is likeliest to be broken."""
        return likeliest(self.by_limit.to_numpy(), list(self.by_limit.index))

    @property
    def freshness(self) -> str:
        """The last observation, and its age."""
        schema = self.model.schema
        what = schema.target if schema.limits else "value"
        last = f"The last {what} is {self.value:.6g}{self._unit}, at {self._stamp(self.origin)}"
        if math.isnan(age := self.age_seconds):
            return f"{last}."
        return f"{last} ({roughly(abs(age))} {'old' if age >= 0 else 'from now'})."

    @property
    def asked(self) -> dict[str, Any]:
        """The question, and the method that answered it."""
        forecast = self.forecast
        level: dict[str, Any] = {self.level.side: self.level.value} if self.level else {}
        level |= {} if self.quantile is None else {"quantile": self.quantile}
        about = {"target": forecast.record.schema.target, "outcome": forecast.question.outcome}
        about |= forecast.question.rule(forecast.record.schema)
        unit = forecast.record.schema.unit or None
        return about | level | {"unit": unit, "method": forecast.traits.name}

    def to_dict(self, max_age: object = None) -> dict[str, Any]:
        """Return the answer, its times, the last value and any caveats. It is NaN if stale."""
        asked = {"probability": self.level, "limit": self.quantile}
        given = [name for name, question in asked.items() if question is not None]
        given += ["likeliest_limit"] if self.model.schema.limits else []
        names = (*given, "origin", "window_start", "window_end", "value", "age_seconds")
        answer = {name: getattr(self, name) for name in names}
        if self.caveats:
            answer["caveats"] = [caveat.to_dict() for caveat in self.caveats]
        if max_age is None:
            return answer
        stale = self.is_stale(max_age)
        return answer | dict.fromkeys(given if stale else (), math.nan) | {"stale": stale}

    @property
    def _unit(self) -> str:
        return after_number(self.forecast.record.schema.unit)

    def _stamp(self, time: Any) -> str:
        return stamp(time, daily=self.forecast.record.grid.step_days >= 1)


def outlook(
    data: Any,
    *,
    model: Model | None = None,
    above: float | None = None,
    below: float | None = None,
    quantile: float | None = None,
    **options: Any,
) -> Outlook:
    """Return the outlook of a ``model``, or of a fit to the data with the options of ``tc.fit``.

    With a model, the only ``options`` are ``time``, ``tz`` and ``missing``.
    """
    if model is None:
        task = build_task(data, above=above, below=below, **options)
        return Outlook.of(task.fit(), task.record, task.question.level, quantile)
    has_level = model.question.level or (above, below) != (None, None)
    level = model.level(above, below) if has_level else None
    schema = model.schema.reading(*map(options.get, ("time", "tz", "missing")))
    return Outlook.of(model, schema.record(data), level, quantile)


def _answers(forecast: Forecast, level: Level | None, quantile: float | None) -> dict[str, Any]:
    answers: dict[str, Any] = {"probability": forecast.chance(level)} if level else {}
    return answers if quantile is None else answers | {"limit": forecast.quantile(quantile)}


def seconds_in(max_age: object, axis: Axis) -> float:
    """Return the seconds in a duration, or in a count of an axis's steps."""
    count = as_count(max_age)
    if count is not None and axis.calendar.kind == "count":
        raise TailcastError(f'--max-age is {max_age}, but needs a unit here, as in "10min".')
    seconds = (
        duration(max_age, "--max-age").seconds if count is None else count * axis.calendar.step
    )
    if not seconds > 0:
        raise TailcastError(f'--max-age is {max_age}, but must be above 0, such as "3h".')
    return seconds


def _age_of(origin: Any) -> float:
    origin = origin.to_timestamp() if isinstance(origin, pd.Period) else origin
    if not isinstance(origin, pd.Timestamp):
        return math.nan
    return round(pd.Timestamp.now(origin.tz).timestamp() - origin.timestamp(), 3)
