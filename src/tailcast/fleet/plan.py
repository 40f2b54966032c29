"""What is asked of a fleet, checked once; and each series' own share of that."""

import inspect
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from tailcast._support import checks
from tailcast.core.level import Levels
from tailcast.core.question import Question
from tailcast.core.running.horizons import spans_in
from tailcast.errors import TailcastError
from tailcast.fleet.archives import archives_of
from tailcast.fleet.members import FILE_OPTIONS, READING, Files, Fleet, members_of, one_table
from tailcast.fleet.parcel import Parcel
from tailcast.fleet.tiers import Tiers
from tailcast.fleet.wide import EACH_COLUMN, columns_of
from tailcast.methods import registry
from tailcast.model.fitted import Model
from tailcast.model.fitting import build_task, level_of_limits
from tailcast.model.models import Models, first_of, name_text
from tailcast.series.columns.limits import limits_of
from tailcast.series.times.durations import check_span

_INPUTS = ("covariates", "known_ahead")  # the options that may differ by series


@dataclass(frozen=True)
class Member:
    """All that a worker needs for one series. A ``fault`` is why nothing can be done with it."""

    data: Any
    options: Mapping[str, Any]
    levels: Levels = field(default_factory=Levels)
    tiers: Mapping[str, float] = field(default_factory=dict)
    model: Parcel | None = None
    fault: str | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        """The options, less those that only reading takes."""
        return {name: given for name, given in self.options.items() if name not in FILE_OPTIONS}

    def table(self) -> Any:
        if self.fault:
            raise TailcastError(self.fault)
        return self.data.read(self.options) if isinstance(self.data, Files) else self.data


@dataclass(frozen=True)
class Plan:
    """How the data divide, the levels, and either a fitted ``model`` or the options of a fit."""

    by: Any
    tiers: Tiers
    model: Model | Models | None
    options: Mapping[str, Any]

    @classmethod
    def of(
        cls,
        *others: str,
        by: Any = None,
        above: Any = None,
        below: Any = None,
        model: Any = None,
        **options: Any,
    ) -> Self:
        """Refuse the mistakes that would fail every series. ``others`` name the job's options."""
        tiers = Tiers.of(above, below, by)
        if model is None:
            _check_options(options, others)
            if tiers.side is None and limits_of(options.get("limits")):
                level = level_of_limits(options.get("outcome", "max"))
                tiers = Tiers(level.side, Levels((level,)))
            question = Question(1, 0, options.get("outcome", "max"), options.get("relative", False))
        elif isinstance(model, Model | Models):
            if unused := sorted(set(options) - {*READING, "forecasts", *others}):
                raise TailcastError(
                    f"A fitted model has its own {', '.join(unused)}. Leave them out."
                )
            sample = first_of(model)
            question = sample.question
            options = {**options, "tz": options.get("tz") or sample.schema.tz}
            options["time"] = options.get("time") or sample.schema.time
        else:
            raise TailcastError(f"model is {model!r:.80}, but must come from a fit or tc.load.")
        if tiers.side:
            question.check_side(tiers.side)
        return cls(by, tiers, model, options)

    @property
    def has_level(self) -> bool:
        """Whether a level was given, or else fitted with."""
        return bool(self.tiers.side or (self.model and first_of(self.model).question.level))

    def members(self, data: Any) -> tuple[pd.Index, Iterator[Member]]:
        """Return the series' names, and each one's share, made only when its turn comes."""
        is_wide = self.by == EACH_COLUMN and EACH_COLUMN not in getattr(data, "columns", ())
        fleet = self._columns(data) if is_wide else members_of(data, self.by, self.options)
        runs = archives_of(self.options.get("forecasts"), fleet.names)
        each = zip(fleet.names, fleet.data, runs, strict=True)
        return fleet.names, (self._member(*own, is_wide=is_wide) for own in each)

    def _member(self, name: Hashable, data: Any, runs: Any, *, is_wide: bool) -> Member:
        options = {**self.options, "forecasts": runs}
        options |= {option: own.get(name_text(name)) for option, own in self._own_inputs.items()}
        member = Member(data, options)
        try:
            levels, tiers = self.tiers.of_series(name)
            member = replace(member, levels=levels, tiers=tiers)
            model = self._model_of(name)
        except TailcastError as error:
            return replace(member, fault=str(error))
        if is_wide:
            options["time"] = None  # it is the index by now
            if model:
                data = data.set_axis([model.schema.target, *data.columns[1:]], axis=1)
            else:
                options["target"] = name
        if model and not levels:
            levels = Levels.of(None, None, model.question.level)
        return replace(member, data=data, levels=levels, model=Parcel(model) if model else None)

    def _model_of(self, name: Hashable) -> Model | None:
        if not isinstance(self.model, Models):
            return self.model
        if name in self.model:
            return self.model[name]
        if error := self._fit_errors.get(name_text(name)):
            raise TailcastError(f"It has no model, since its fit failed: {error}")
        raise TailcastError("It has no model, since it was not in the fleet. Fit that again.")

    def _columns(self, data: Any) -> Fleet:
        if self.options.get("covariates") == "all":
            raise TailcastError('In a wide table, name the covariates: "all" leaves no series.')
        given = [self.options.get(option) for option in _INPUTS if option not in self._own_inputs]
        shared = _flat(given)
        own: dict[str, list[Any]] = {}
        for by_name in self._own_inputs.values():
            own |= {name: own.get(name, []) + _flat([each]) for name, each in by_name.items()}
        if isinstance(self.model, Model):
            shared = list(self.model.schema.columns[1:])
        elif self.model:
            own = {name_text(name): [*each.schema.columns[1:]] for name, each in self.model.items()}
        return columns_of(one_table(data, self.options), self.options, shared, own)

    @cached_property
    def _own_inputs(self) -> dict[str, dict[str, Any]]:
        return {
            option: {name_text(name): columns for name, columns in given.items()}
            for option in _INPUTS
            if isinstance(given := self.options.get(option), Mapping)
        }

    @cached_property
    def _fit_errors(self) -> dict[str, str]:
        errors = self.model.errors if isinstance(self.model, Models) else {}
        return {name_text(name): error for name, error in errors.items()}


def _flat(given: list[Any]) -> list[Any]:
    """Return the names in options that are each None, a name or a list."""
    lists = ([each] if isinstance(each, str | int) else each for each in given if each is not None)
    return [name for names in lists for name in names]


def _check_options(options: Mapping[str, Any], others: tuple[str, ...]) -> None:
    known = [*inspect.signature(build_task).parameters, *READING, *others]
    for name in options:
        checks.one_of("An option", name, known)
    if "horizon" not in options:
        raise TailcastError('Give the window\'s length, such as horizon="12h".')
    for span in spans_in(options["horizon"]):
        check_span(span, "horizon")
    for name in ("lead", "step", "hold", "rolling", "lasting"):
        check_span(options.get(name), name)
    registry.resolve(options.get("method", registry.DEFAULT))
