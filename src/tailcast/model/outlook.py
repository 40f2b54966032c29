"""The forecast that matters now: from the last observation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import percent
from tailcast.core.answers.explanation import reasons
from tailcast.core.forecast import Forecast
from tailcast.core.level import Level, Levels, Numbers
from tailcast.errors import Refit, Remedy, TailcastError, collect_notices, notify
from tailcast.model.answer import Answer
from tailcast.model.fitted import Model, last_observed
from tailcast.model.fitting import FitOptions
from tailcast.series.columns.limits import AT_LIMIT
from tailcast.series.columns.names import listed

_FAN = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True)
class Outlook:
    """An ``Answer``, with the forecast behind it, which can also tell why and draw a fan.

    ``age_seconds`` is the answer's age when it was made; NaN if the index is not dates. ``tiers``
    may give levels their names, such as "red".
    """

    answer: Answer
    forecast: Forecast  # of that one origin
    age_seconds: float
    notices: tuple[str, ...]
    tiers: Mapping[Level, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, forecast: Forecast, levels: Levels, quantile: float | None = None, origin: Any = None
    ) -> Self:
        """Return the outlook at one of a forecast's origins, by default the last with a value."""
        forecast = forecast.only(origin)
        with collect_notices() as notices:
            answer = _answer_of(forecast, levels, quantile)
            _warn_of_pending(forecast, levels)
        return cls(answer, forecast, answer.age(), tuple(notices))

    @cached_property
    def fan(self) -> Array:
        """The outcome's 5, 25, 50, 75 and 95% quantiles: a row each, and a column a horizon."""
        return np.array([self.forecast.quantile(share).to_numpy().ravel() for share in _FAN])

    @cached_property
    def explanations(self) -> dict[Level, pd.DataFrame]:
        """Each level's ``Forecast.explain``, at the longest horizon."""
        forecast = self.forecast.at(self.forecast.question.horizon)
        with collect_notices(silent=True):  # the chance itself gave them
            return {level: forecast.explain(**level.asked) for level in self.answer.levels}

    def name(self, level: Level) -> str:
        """Return such as "Above 4 m", or "Red: above 4 m"."""
        words = self.answer.describe(level)
        if self.answer.schema.limits and level.value == AT_LIMIT:
            words = "past a limit" if level.sign > 0 else "within the limits"
        words = f"{self.tiers[level]}: {words}" if level in self.tiers else words
        return words[0].upper() + words[1:]

    def why(self, level: Level) -> str:
        """Return such as "99%; it would be 3% without the last day's 33 mm of rain"."""
        told = reasons(self.explanations[level]) or ["no one input moves it far from the ordinary"]
        return "; ".join([percent(self.answer.chances[level][-1]), *told])

    def is_stale(self, max_age: object) -> bool:
        """Return whether it was older than a ``max_age``, if there is one."""
        return max_age is not None and self.answer.is_stale(self.age_seconds, max_age)

    def to_dict(self, max_age: object = None, *, why: bool = False) -> dict[str, Any]:
        """Return the question, the method, the answer and its age, and any caveats."""
        answer, stale = self.answer, self.is_stale(max_age)
        schema = answer.schema
        told: dict[str, Any] = {"target": schema.target, "outcome": answer.question.outcome}
        told |= answer.question.rule(schema) | answer.levels.asked
        if answer.quantile:
            told["quantile"] = answer.quantile
        told |= {"unit": schema.unit or None, "method": self.forecast.traits.name}
        told |= answer.to_dict(stale=stale) | {"age_seconds": self.age_seconds}
        if answer.caveats:
            told["caveats"] = [caveat.to_dict() for caveat in answer.caveats]
        if why:
            explained = {} if stale else self.explanations
            told["why"] = [
                {"level": level.value, "sentence": self.why(level), "inputs": inputs}
                for level, inputs in explained.items()
            ]
        if max_age is not None:
            told["stale"] = stale
        return told


def outlook(
    data: Any,
    *,
    model: Model | None = None,
    above: Numbers = None,
    below: Numbers = None,
    quantile: float | None = None,
    unit: str | None = None,
    **options: Any,
) -> tuple[Model, Outlook]:
    """Return a ``model``, or a fit with the options of ``tc.fit``; and its outlook on the data.

    With a model, the only ``options`` are ``forecasts``, ``time``, ``tz`` and ``missing``.
    """
    if model is None:
        task = FitOptions.of(**Levels.of(above, below).first, **options).task(data)
        model, record = task.fit(), task.record
    else:
        record = model.record_of(data, **options)
    forecast = model.forecast_at(record, last_observed(record)).in_unit(unit)
    return model, Outlook.of(forecast, Levels.of(above, below, model.question.level), quantile)


def _answer_of(forecast: Forecast, levels: Levels, quantile: float | None) -> Answer:
    """Return the answer of a forecast that has one origin."""
    record, question = forecast.record, forecast.question
    row = int(forecast.rows[0])
    value = float(record.grid.target[row])
    if question.relative and value == 0:
        raise TailcastError(
            f"There is no forecast from {forecast.index[0]}: {record.schema.target} is 0, so its "
            f"{question.outcome} is no fraction of it. Ask for one in its own units."
        )
    chances = {level: forecast.chances(level.side, level.value)[0].tolist() for level in levels}
    at_most = forecast.quantile(quantile).to_numpy().ravel().tolist() if quantile else []
    if any(np.isnan(numbers).any() for numbers in [*chances.values(), at_most]):
        raise _unanswered(forecast)
    breaches = []
    if record.schema.limits and levels:
        breaches = forecast.parts[0].marginals.breaches(levels[0])[0].tolist()
    start, *ends = record.times(row + question.lead + np.array([0, *forecast.horizons.steps]))
    return Answer(
        schema=record.schema,
        question=question,
        horizons=forecast.horizons,
        levels=levels,
        origin=forecast.index[0],
        slot=record.first + row,
        value=value,
        window_start=start,
        window_ends=ends,
        chances=chances,
        caveats=forecast.caveats(**levels.asked),
        breaches=breaches,
        quantile=quantile,
        at_most=at_most,
    )


def _warn_of_pending(forecast: Forecast, levels: Levels) -> None:
    record, question = forecast.record, forecast.question
    counts = question.one_value_decides and not question.lead
    is_last = np.isnan(record.grid.target[forecast.rows[0] + 1 :]).all()
    crossed = (question.as_meant(level).crossed(np.array(record.pending)) for level in levels)
    if counts and is_last and any(crossed):
        notify(
            f"{record.schema.target} has since been {record.pending:.6g}, in a step that is "
            f"not yet finished. The chance is from {forecast.index[0]}, before that."
        )


def _unanswered(forecast: Forecast) -> TailcastError:
    origin = forecast.index[0]
    ahead = forecast.record.schema.known_ahead
    if ahead:
        return TailcastError(
            f"There is no forecast from {origin}: {listed(ahead)} must be known up to "
            f"{forecast.windows.end.iloc[0]}. Add later rows with an empty target.",
            Remedy("Or give them in a file, with {ahead}.", ahead=...),
        )
    return TailcastError(
        f"{forecast.traits.name} has no forecast from {origin}: it needs more unbroken "
        "rows before that. Give a longer history.",
        Refit("Or use {method}.", method="blend"),
    )
