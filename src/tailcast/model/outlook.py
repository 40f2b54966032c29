"""The forecast that matters now: from the last observation."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import after_number, percent, stamp
from tailcast.core.answers.caveats import Caveat
from tailcast.core.answers.explanation import reasons
from tailcast.core.forecast import Forecast
from tailcast.core.level import Level, Levels, Numbers
from tailcast.core.running.runner import likeliest
from tailcast.errors import TailcastError, collect_notices, notify
from tailcast.model.fitted import Model, last_observed
from tailcast.model.fitting import build_task
from tailcast.series.axis.axis import Axis
from tailcast.series.columns.names import listed
from tailcast.series.record import Record
from tailcast.series.times.durations import as_count, duration, roughly

_FAN = (0.05, 0.25, 0.5, 0.75, 0.95)
_ANSWERS = ("probability", "limit", "likeliest_limit")  # what stale data do not get


@dataclass(frozen=True)
class Outlook:
    """The forecast from the last origin whose target is observed, at each level and horizon.

    ``age_seconds`` is how long ago that was, and NaN if the index is not dates.
    Stamps with no zone are compared with this machine's clock.
    """

    forecast: Forecast  # of that one origin
    levels: Levels
    quantile: float | None
    chances: dict[Level, list[float]]  # at each horizon, shortest first
    age_seconds: float
    notices: tuple[str, ...]
    model: Model | None = None

    @classmethod
    def of(
        cls, model: Model, record: Record, levels: Levels, quantile: float | None = None
    ) -> Self:
        """Return a model's outlook on a record."""
        forecast = model.forecast_at(record, last_observed(record))
        return replace(cls.from_forecast(forecast, levels, quantile), model=model)

    @classmethod
    def from_forecast(
        cls, forecast: Forecast, levels: Levels, quantile: float | None = None, origin: Any = None
    ) -> Self:
        """Return the outlook at one of a forecast's origins, by default the last with a value."""
        forecast = forecast.only(origin)
        _check_is_defined(forecast)
        with collect_notices() as notices:
            chances = {
                level: forecast.chances(level.side, level.value)[-1].tolist() for level in levels
            }
            limits = [forecast.quantile(quantile).to_numpy().ravel()] if quantile else []
            _tell_of_pending(forecast, levels)
        if np.isnan([*chances.values(), *limits]).any():
            raise _unanswered(forecast)
        return cls(
            forecast=forecast,
            levels=levels,
            quantile=quantile,
            chances=chances,
            age_seconds=_age_of(forecast.index[0]),
            notices=tuple(notices),
        )

    @property
    def origin(self) -> Any:
        return self.forecast.index[0]

    @property
    def value(self) -> float:
        """The target at the origin."""
        return float(self.forecast.record.grid.target[self.forecast.rows[0]])

    @cached_property
    def caveats(self) -> tuple[Caveat, ...]:
        return self.forecast.caveats(**self.levels.asked)

    @property
    def is_several(self) -> bool:
        """Whether it was asked of a list of levels or of horizons."""
        return self.levels.is_list or self.forecast.horizons.is_list

    @property
    def highest_chance(self) -> float:
        """The greatest of its chances; NaN if it has no level."""
        return max(map(max, self.chances.values()), default=math.nan)

    @cached_property
    def by_horizon(self) -> list[Forecast]:
        """The forecast of each horizon, shortest first."""
        return [self.forecast.at(steps) for steps in self.forecast.horizons.steps]

    @cached_property
    def table(self) -> pd.DataFrame:
        """The origin's ``Forecast.table``."""
        with collect_notices(silent=True):  # the chances themselves gave them
            return self.forecast.table(**self.levels.asked, quantile=self.quantile or ())

    @cached_property
    def fan(self) -> Array:
        """The outcome's 5, 25, 50, 75 and 95% quantiles: a row each, and a column a horizon."""
        return np.array([self.forecast.quantile(each).to_numpy().ravel() for each in _FAN])

    @cached_property
    def explanations(self) -> dict[Level, pd.DataFrame]:
        """Each level's ``Forecast.explain``, at the longest horizon."""
        forecast = self.by_horizon[-1]
        with collect_notices(silent=True):  # the chance itself gave them
            return {level: forecast.explain(**level.asked) for level in self.levels}

    def why(self, level: Level) -> str:
        """Return such as "99%; it would be 3% without the last day's 33 mm of rain"."""
        told = reasons(self.explanations[level]) or ["no one input moves it far from the ordinary"]
        return "; ".join([percent(self.chances[level][-1]), *told])

    def by_limit(self, level: Level) -> pd.Series:
        """Return the chance that each of the model's ``limits`` is broken; empty without any."""
        if not self.forecast.record.schema.limits:
            return pd.Series(dtype=float)
        with collect_notices(silent=True):
            return self.by_horizon[-1].by_limit(**level.asked).iloc[-1]

    def every_origin(self) -> pd.DataFrame:
        """Return the ``table`` for each origin of the record, if it was made ``of`` a model."""
        assert self.model is not None
        forecast = self.model.forecast_at(self.forecast.record, slice(None))
        return forecast.table(**self.levels.asked, quantile=self.quantile or ())

    def is_stale(self, max_age: object) -> bool:
        """Return whether the origin is further from now than a duration, or a count of steps."""
        if math.isnan(self.age_seconds):
            raise TailcastError(
                f"The data's age is unknown, since their last stamp, {self.origin}, is no date. "
                "Name the column of dates with --time, or leave out --max-age."
            )
        return abs(self.age_seconds) > seconds_in(max_age, self.forecast.record.axis)

    @property
    def limit_sentence(self) -> str:
        """Which of several ``limits`` is likeliest to be broken, at the first level."""
        if len(self.forecast.record.schema.limits) < 2 or not self.likeliest_limit:
            return ""
        chances = self.by_limit(self.levels[0]).dropna()
        each = ", ".join(f"{name} {percent(chance)}" for name, chance in chances.items())
        return f"The limit likeliest to be broken is that of {self.likeliest_limit} ({each})."

    @property
    def likeliest_limit(self) -> str | None:
        """The column whose limit is likeliest to be broken, at the first level."""
        if not self.levels:
            return None
        chances = self.by_limit(self.levels[0])
        return likeliest(chances.to_numpy(), self.forecast.record.schema)

    @property
    def freshness(self) -> str:
        """The last observation, and its age."""
        schema = self.forecast.record.schema
        what = schema.target if schema.limits else "value"
        unit = after_number(schema.unit)
        last = f"The last {what} is {self.value:.6g}{unit}, at {self.stamp(self.origin)}"
        if math.isnan(age := self.age_seconds):
            return f"{last}."
        return f"{last} ({roughly(abs(age))} {'old' if age >= 0 else 'from now'})."

    @property
    def asked(self) -> dict[str, Any]:
        """The question, and the method that answered it."""
        forecast = self.forecast
        level = self.levels.asked | ({} if self.quantile is None else {"quantile": self.quantile})
        about = {"target": forecast.record.schema.target, "outcome": forecast.question.outcome}
        about |= forecast.question.rule(forecast.record.schema)
        unit = forecast.record.schema.unit or None
        return about | level | {"unit": unit, "method": forecast.traits.name}

    def to_dict(self, max_age: object = None, *, why: bool = False) -> dict[str, Any]:
        """Return the answer, its times, the last value and any caveats. It is NaN if stale.

        With several levels or horizons, the rows of the ``table`` are under ``chances``.
        """
        stale = max_age is not None and self.is_stale(max_age)
        answer: dict[str, Any] = {}
        window: dict[str, Any] = {}
        if self.is_several:
            blank = {name: math.nan for name in _ANSWERS if stale and name in self.table}
            answer["chances"] = [row | blank for row in self.table.to_dict("records")]
        else:  # without a table, which would take a fleet as long as the fit
            if self.chances:
                answer["probability"] = self.highest_chance
            if self.quantile:
                answer["limit"] = float(self.table["limit"].iloc[0])
            question, row = self.forecast.question, self.forecast.rows[0]
            ends = self.forecast.record.times(row + np.array([question.lead, question.reach]))
            window["window_start"], window["window_end"] = ends
        if self.forecast.record.schema.limits:
            answer["likeliest_limit"] = self.likeliest_limit
        if stale:
            answer |= {name: math.nan for name in _ANSWERS if name in answer}
        answer |= {"origin": self.origin, **window}
        answer |= {"value": self.value, "age_seconds": self.age_seconds}
        if self.caveats:
            answer["caveats"] = [caveat.to_dict() for caveat in self.caveats]
        if why:
            answer["why"] = [] if stale else [self._why_row(level) for level in self.levels]
        return answer if max_age is None else answer | {"stale": stale}

    def describe(self, level: Level, *, capital: bool = False) -> str:
        """Return a level in words, such as "above 4 m"."""
        words = self.forecast.question.describe_level(level, self.forecast.record.schema)
        return words[0].upper() + words[1:] if capital else words

    def stamp(self, time: Any) -> str:
        """Return a time as a person would type it."""
        return stamp(time, daily=self.forecast.record.grid.step_days >= 1)

    def _why_row(self, level: Level) -> dict[str, Any]:
        inputs = self.explanations[level]
        return {"level": level.value, "sentence": self.why(level), "inputs": inputs}


def outlook(
    data: Any,
    *,
    model: Model | None = None,
    above: Numbers = None,
    below: Numbers = None,
    quantile: float | None = None,
    **options: Any,
) -> Outlook:
    """Return the outlook of a ``model``, or of a fit to the data with the options of ``tc.fit``.

    With a model, the only ``options`` are ``forecasts``, ``time``, ``tz`` and ``missing``.
    """
    if model is None:
        task = build_task(data, **Levels.of(above, below).first, **options)
        model = task.fit()
        record = task.record
    else:
        record = model.record_of(data, **options)
    return Outlook.of(model, record, Levels.of(above, below, model.question.level), quantile)


def _check_is_defined(forecast: Forecast) -> None:
    record, question = forecast.record, forecast.question
    if question.relative and record.grid.target[forecast.rows[0]] == 0:
        raise TailcastError(
            f"There is no forecast from {forecast.index[0]}: {record.schema.target} is 0, so its "
            f"{question.outcome} is no fraction of it. Ask for one in its own units."
        )


def _tell_of_pending(forecast: Forecast, levels: Levels) -> None:
    record, question = forecast.record, forecast.question
    counts = question.one_value_decides and not question.lead
    is_last = np.isnan(record.grid.target[forecast.rows[0] + 1 :]).all()
    if counts and is_last and any(each.crossed(np.array(record.pending)) for each in levels):
        notify(
            f"{record.schema.target} has since been {record.pending:.6g}, in a step that is "
            f"not yet finished. The chance is from {forecast.index[0]}, before that."
        )


def _unanswered(forecast: Forecast) -> TailcastError:
    origin = forecast.index[0]
    if ahead := forecast.record.schema.known_ahead:
        return TailcastError(
            f"There is no forecast from {origin}: {listed(ahead)} must be known up to "
            f"{forecast.windows.end.iloc[0]}. Add later rows with an empty target (--ahead FILE)."
        )
    return TailcastError(
        f"{forecast.traits.name} has no forecast from {origin}: it needs more unbroken "
        'rows before that. Give a longer history, or use method="blend".'
    )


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
