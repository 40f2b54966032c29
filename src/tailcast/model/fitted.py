"""A fitted model, and the arrays that it is saved as."""

import os
from dataclasses import astuple, dataclass, field, fields, make_dataclass, replace
from functools import cache, cached_property
from itertools import zip_longest
from types import GenericAlias
from typing import Any, Self, get_type_hints

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import printable
from tailcast.core.answers.caveats import TrainingStatistics
from tailcast.core.arrays import UnknownField, from_arrays, to_arrays
from tailcast.core.forecast import Forecast, check_level
from tailcast.core.level import Level, Levels, Numbers
from tailcast.core.protocols import Predictor, Traits, traits_of
from tailcast.core.question import Question
from tailcast.core.running import parts
from tailcast.core.running.derived import Derivation
from tailcast.core.running.horizons import Horizon, Horizons, spans_in
from tailcast.core.running.runner import Predictors, Runner
from tailcast.errors import TailcastError
from tailcast.methods import registry
from tailcast.model.archive import Archive, damaged, write_archive
from tailcast.model.inputs import Candidate
from tailcast.model.migrations import migrated
from tailcast.model.stream import Stream
from tailcast.series.columns.limits import are_same, limits_of
from tailcast.series.columns.names import meant_columns
from tailcast.series.record import Record, Schema
from tailcast.series.times.zones import zone_named


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What ``tc.fit`` learnt. It never changes, so threads may share it."""

    schema: Schema
    question: Question  # of the longest horizon that it answers for
    traits: Traits
    predictors: Predictors
    fitted_horizons: tuple[Horizon, ...]
    lists_horizons: bool  # whether it answers for all of those, by name, or only for the question's
    training: TrainingStatistics | None = None  # files of format version 1 have none
    derivation: Derivation | None = None  # of the series that the predictors were fitted on
    trained: tuple[str, ...] = ()  # the times of the first and last value; unknown in version 1
    candidates: tuple[Candidate, ...] | None = None  # if its covariates were chosen

    @cached_property
    def horizons(self) -> Horizons:
        """The horizons that it answers for."""
        if self.lists_horizons:
            return Horizons(self.fitted_horizons, is_list=True)
        return Horizons(own for own in self.fitted_horizons if own.steps == self.question.horizon)

    @cached_property
    def runner(self) -> Runner:
        questions = Horizons(self.fitted_horizons).questions(self.question)
        if self.traits.one_level:  # what it learnt is already the event as it is meant
            questions = [replace(question, floor=None, ceiling=None) for question in questions]
        return Runner(self.schema, questions, self.horizons, self.predictors, self.derivation)

    @property
    def predictor(self) -> Predictor:
        """What the method learnt of the target, at the longest horizon and without any runs."""
        return self.predictors[0][-1][0]

    @property
    def inputs(self) -> pd.DataFrame:
        """One row a candidate, best first: whether it is ``used``, and its held-out ``gain``.

        That is the share of a linear forecast's squared error that it saved beside those before it,
        or would have. It is NaN for a covariate that was named, or that was screened out.
        """
        named = [Candidate(name, True, np.nan) for name in self.schema.covariates]
        table = pd.DataFrame(
            map(astuple, self.candidates or named), columns=["input", "used", "gain"]
        )
        return table.astype({"used": bool, "gain": float}).set_index("input")

    def forecast(self, data: Any, *, origins: Any = None, forecasts: Any = None) -> Forecast:
        """Return the outcome's distribution at each origin, from the rows up to that origin.

        ``data`` is any stretch with the model's columns, the training part included.
        ``origins`` limits the work to a time, a list of times, or ``"last"``: the last origin
        whose target is observed. It warns of the last answer's ``Forecast.caveats``.
        ``forecasts`` holds the runs, for a model that was fitted with some.
        """
        record = self.record_of(data, forecasts)
        positions: slice | Array = slice(None)
        if isinstance(origins, str) and origins == "last":
            positions = last_observed(record)
        elif origins is not None:
            positions = np.unique(record.locate(origins))
        forecast = self.forecast_at(record, positions)
        for caveat in forecast.caveats():
            caveat.warn()
        return forecast

    def record_of(self, data: Any, forecasts: Any = None, **reading: Any) -> Record:
        """Return data on the model's axis, with what any ``forecasts`` say at their rows.

        ``reading`` may give another ``time``, ``tz`` or ``missing`` than the model's own.
        """
        schema = self.schema
        if reading:
            schema = schema.reading(*map(reading.get, ("time", "tz", "missing")))
        record = schema.record(data)
        return record if forecasts is None else self.runner.guide(forecasts).informed(record)

    def forecast_at(self, record: Record, positions: slice | Array) -> Forecast:
        """Return the forecast at these ascending positions of a record's index."""
        record = record.with_covariates(self.schema.covariates)
        rows = record.rows[positions]
        grid = record.grid.reaching(self.runner.reach)[: rows[-1] + 1]
        wanted = np.zeros(len(grid), bool)
        wanted[rows] = True
        _, answers = parts.run(self.runner, grid, wanted)
        return Forecast(
            record, self.question, self.horizons, self.traits, positions, answers, self.training
        )

    def at(self, horizon: int | str) -> Self:
        """Return the model of one horizon. It still runs them all, so its chances are the same."""
        chosen = self.horizons[self.horizons.place_of(horizon, self.schema.axis)]
        question = replace(self.question, horizon=chosen.steps)
        return replace(self, question=question, lists_horizons=False)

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
        levels = self.levels(above, below)
        return Stream(self.runner, self.training, levels, history, forecasts=forecasts)

    def levels(self, above: Numbers, below: Numbers) -> Levels:
        """Return levels that this model can answer: those given, or else the one fitted with."""
        levels = Levels.of(above, below) or Levels([Level.of(None, None, self.question.level)])
        for level in levels:
            check_level(level, self.traits, self.question, self.horizons[-1].seen)
        return levels

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to one file, whole or not at all. ``tc.load`` reads it back."""
        write_archive(path, *arrays_of(self))

    def describe(self) -> str:
        """Return what it forecasts, and by which method."""
        asked = self.question.describe(self.schema) + self.horizons.aside
        return f"{asked}, by {self.traits.name}"

    def to_dict(self) -> dict[str, Any]:
        """Return the method, the columns, and the window in steps."""
        schema = self.schema
        columns = {name: getattr(schema, name) for name in ("target", "covariates", "known_ahead")}
        columns |= {"forecasts": schema.forecasts.columns} if schema.forecasts else {}
        window = {name: getattr(self.question, name) for name in ("outcome", "horizon", "lead")}
        if self.horizons.is_list:
            window["horizon"] = self.horizons.steps
        step = schema.axis.describe(1)
        rule = self.question.rule(schema)
        return {"method": self.traits.name, **columns, **window, **rule, "step": step}

    def was_fitted_with(self, option: str, value: Any) -> bool:
        """Return whether an option of ``tc.fit``, as typed, agrees with the model's own.

        Names are separated by commas. Any level agrees; an option that no model keeps does not.
        """
        kept = vars(self.schema) | vars(self.question) | {"method": self.traits.name, "step": 1}
        kept["record"] = "peaks" if self.schema.axis.absent_is_zero else "series"
        if option == "covariates" and value == "auto":
            return self.candidates is not None
        if option not in kept:
            return option in ("above", "below")
        own = kept[option]
        if option == "horizon":
            steps = sorted(map(self.schema.axis.steps, spans_in(value)))
            return steps == self.horizons.steps
        if option == "limits":
            return are_same(limits_of(value), self.schema.limits)
        if type(own) is float:
            return bool(value == own)
        if type(own) is int:
            return self.schema.axis.steps(value, option) == own
        saved = ",".join(own) if isinstance(own, tuple) else str(own)
        pairs = zip_longest(str(value).split(","), saved.split(","), fillvalue="")
        are_meant = all(meant_columns(typed, [name]) for typed, name in pairs)
        return are_meant or bool(meant_columns(str(value), [saved]))

    def __repr__(self) -> str:
        return printable(f"<Model of {self.describe()}>")


def last_observed(record: Record) -> Array:
    """Return the position of the last origin whose target is observed."""
    observed = np.flatnonzero(~np.isnan(record.grid.target[record.rows]))
    if not len(observed):
        raise TailcastError(f"{record.schema.target} has no observed value to forecast from.")
    return observed[-1:]


def arrays_of(model: Model) -> tuple[str, dict[str, Array]]:
    """Return the name of a model's built-in method, and its arrays."""
    # The method of the model's own name comes first, which spares importing the others.
    for name in sorted(registry.CLASSES, key=lambda name: name != model.traits.name):
        if isinstance(model.predictor, _predictor_class(name)):
            layout = _layout(name)
            saved = {own.name: getattr(model, own.name) for own in fields(layout)}
            return name, to_arrays(layout(**saved))
    raise TailcastError(
        f"{model.traits.name} is not a built-in method, so its model cannot be saved: a file holds "
        "plain arrays and a method's name, never code or a pickle. Use a built-in method."
    )


def model_of(archive: Archive, path: object) -> Model:
    """Return the model in a file of this or any earlier format version."""
    method, arrays, version = archive
    if method not in registry.CLASSES:
        raise _too_new(path, f"is of the method {method!r:.60}")
    try:
        saved = from_arrays(_layout(method), migrated(arrays, version))
        model = Model(traits=traits_of(registry.resolve(method)), **vars(saved))
        calendar = model.schema.axis.calendar
        if not calendar.step > 0 or (calendar.zone and not zone_named(calendar.zone)):
            raise ValueError(f"its step is {calendar.step}")
        if not model.horizons or len(model.predictors[0]) != len(model.fitted_horizons):
            raise ValueError("its predictors are not those of its horizons")
    except UnknownField as error:
        raise _too_new(path, f"holds the field {error.args[0]!r:.120}") from error
    except (LookupError, ValueError, TypeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise damaged(path, cause) from error
    return model


@cache
def _predictor_class(method: str) -> Any:
    return get_type_hints(registry.resolve(method).fit)["return"]


@cache
def _layout(method: str) -> Any:
    """Return the saved fields as a class. The code decides the predictors', and not the file.

    Traits belong to the method, so a loaded model takes today's from the registry.
    """
    kind = _predictor_class(method)
    by_horizon = GenericAlias(tuple, (GenericAlias(tuple, (kind, kind | None)), ...))
    hints = get_type_hints(Model) | {"predictors": GenericAlias(tuple, (by_horizon, ...))}
    saved = [own for own in fields(Model) if own.name != "traits"]
    return make_dataclass(
        "Saved", [(f.name, hints[f.name], field(default=f.default)) for f in saved]
    )


def _too_new(path: object, what: str) -> TailcastError:
    return TailcastError(
        f"The model file {path} {what}, which this tailcast lacks. "
        "Upgrade tailcast, or fit the model anew."
    )
