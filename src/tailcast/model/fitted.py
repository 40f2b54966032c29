"""A fitted model."""

import os
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, Self

import numpy as np

from tailcast._support.types import Array
from tailcast._support.words import printable
from tailcast.core.answers.asking import refuse_if_one_level, warn_if_unseen
from tailcast.core.forecast import Forecast
from tailcast.core.level import Level, Levels, Numbers
from tailcast.core.running import parts
from tailcast.core.running.horizons import also_within, place_of, spans_in
from tailcast.errors import TailcastError
from tailcast.model.archive import write_archive
from tailcast.model.contents import ModelContents
from tailcast.model.saving import arrays_of
from tailcast.model.stream import Stream
from tailcast.series.columns.limits import are_same, limits_of
from tailcast.series.columns.names import meant_columns
from tailcast.series.record import Record


@dataclass(frozen=True, eq=False, repr=False)
class Model(ModelContents):
    """What ``tc.fit`` learnt. It never changes, so threads may share it."""

    def forecast(self, data: Any, *, origins: Any = None, forecasts: Any = None) -> Forecast:
        """Return the outcome's distribution at each origin, from the rows up to that origin.

        ``data`` is any stretch with the model's columns, the training part included.
        ``origins`` limits the work to a time, a list of times, or ``"last"``: the last origin
        whose target is observed. It warns of the last answer's ``Forecast.caveats``.
        ``forecasts`` holds the runs, for a model that was fitted with some.
        """
        record = self.informed(self.schema.record(data), forecasts)
        positions: slice | Array = slice(None)
        if isinstance(origins, str) and origins == "last":
            positions = last_observed(record)
        elif origins is not None:
            positions = np.unique(record.locate(origins))
        forecast = self.forecast_at(record, positions)
        for caveat in forecast.caveats():
            caveat.warn()
        return forecast

    def forecast_at(self, record: Record, positions: slice | Array) -> Forecast:
        """Return the forecast at these ascending positions of a record's index."""
        rows = record.rows[positions]
        grid = record.grid.reaching(self.reach)[: rows[-1] + 1]
        wanted = np.zeros(len(grid), bool)
        wanted[rows] = True
        _, answers = parts.run(self.runner, grid, wanted)
        return Forecast(
            record=record,
            question=self.question,
            traits=self.traits,
            positions=positions,
            parts=answers,
            seen=self.seen,
            habits=self.habits,
            horizons=self.horizons,
        )

    def at(self, horizon: int | str) -> Self:
        """Return the model of one horizon. It still runs them all, so its chances are the same."""
        place = place_of(horizon, self.horizons, self.question, self.schema.axis)
        if not self.horizons:
            return self
        chosen = self.horizons[place]
        return replace(self, question=chosen.of(self.question), seen=chosen.seen, chosen=place)

    def stream(
        self,
        history: Any = None,
        *,
        above: Numbers = None,
        below: Numbers = None,
        forecasts: Any = None,
    ) -> Stream:
        """Return a stream whose ``update`` gives, row by row, the chances that ``forecast`` would.

        ``history`` is the data so far, which the first update follows on from. With a list of
        levels or of horizons, an answer is a Series, like a row of ``Forecast.above``.
        ``forecasts`` holds the runs so far; ``Stream.expect`` takes later ones.
        """
        return Stream(self, history, self.levels(above, below), forecasts=forecasts)

    def levels(self, above: Numbers, below: Numbers) -> Levels:
        """Return one or more levels, each as ``level`` does."""
        levels = Levels.of(above, below)
        for each in levels.each:
            self.level(**each.asked)
        return levels if levels.each else Levels((self.level(),))

    def level(self, above: float | None = None, below: float | None = None) -> Level:
        """Return a level that this model can answer: the one given, or else the one fitted with."""
        own = self.question.level
        level = own if own and above is None and below is None else Level.of(above, below)
        self.question.check_side(level.side)
        if level != own:
            refuse_if_one_level(self.traits, self.question, f"the chance {level}")
        warn_if_unseen(level, self.seen)
        return level

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, whole or not at all. ``tc.load`` reads it back."""
        write_archive(path, *arrays_of(self))

    def describe(self) -> str:
        """Return what it forecasts, and by which method."""
        asked = self.question.describe(self.schema) + also_within(self.horizons)
        return f"{asked}, by {self.traits.name}"

    def to_dict(self) -> dict[str, Any]:
        """Return the method, the columns, and the window in steps."""
        schema = self.schema
        columns = {name: getattr(schema, name) for name in ("target", "covariates", "known_ahead")}
        columns |= {"forecasts": schema.forecasts.columns} if schema.forecasts else {}
        window = {name: getattr(self.question, name) for name in ("outcome", "horizon", "lead")}
        if self.horizons:
            window["horizon"] = [each.steps for each in self.horizons]
        step = schema.axis.describe(1)
        rule = self.question.rule(schema)
        return {"method": self.traits.name, **columns, **window, **rule, "step": step}

    def was_fitted_with(self, option: str, value: Any) -> bool:
        """Return whether an option of ``tc.fit``, as typed, agrees with the model's own.

        Names are separated by commas. An option that no model keeps, such as ``seed``, agrees.
        """
        kept = vars(self.schema) | vars(self.question) | {"method": self.traits.name, "step": 1}
        if option not in kept:
            return True
        own = kept[option]
        if option == "horizon":
            steps = sorted(map(self.schema.axis.steps, spans_in(value) or [value]))
            return steps == ([each.steps for each in self.horizons] or [self.question.horizon])
        if option == "limits":
            return are_same(limits_of(value), self.schema.limits)
        if type(own) is float:
            return bool(value == own)
        if type(own) is int:
            return self.schema.axis.steps(value, option) == own
        saved = ",".join(own) if isinstance(own, tuple) else str(own)
        pairs = zip_longest(str(value).split(","), saved.split(","), fillvalue="")
        each = all(meant_columns(typed, [name]) for typed, name in pairs)
        return each or bool(meant_columns(str(value), [saved]))

    def __repr__(self) -> str:
        return printable(f"<Model of {self.describe()}>")


def last_observed(record: Record) -> Array:
    """Return the position of the last origin whose target is observed."""
    observed = np.flatnonzero(~np.isnan(record.grid.target[record.rows]))
    if not len(observed):
        raise TailcastError(f"{record.schema.target} has no observed value to forecast from.")
    return observed[-1:]
