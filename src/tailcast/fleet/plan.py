"""What is asked of a fleet, checked once; and each series' own share of that."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from tailcast._support import checks
from tailcast.core.level import Levels
from tailcast.errors import Message, TailcastError
from tailcast.fleet.dispatch import Row
from tailcast.fleet.members import (
    EACH_COLUMN,
    FILE_OPTIONS,
    READING,
    Files,
    Fleet,
    archives_of,
    columns_of,
    members_of,
    one_table,
)
from tailcast.fleet.parcel import Parcel
from tailcast.fleet.tiers import Tiers
from tailcast.model.fitted import Model, last_observed
from tailcast.model.fitting import FitOptions
from tailcast.model.models import Models, first_of, name_text
from tailcast.model.outlook import Outlook

_INPUTS = ("covariates", "known_ahead")  # the options that may differ by series
_TIMING = ("time", "tz", "missing")  # that reading, a fit and a saved model all take


@dataclass(frozen=True)
class Member:
    """All that a worker needs for one series. A ``fault`` is why nothing can be done with it."""

    data: Any
    reading: Mapping[str, Any]  # the options of ``tc.read``
    forecasts: Any = None
    options: FitOptions | None = None  # unless the plan has models
    levels: Levels = field(default_factory=Levels)
    tiers: Mapping[str, float] = field(default_factory=dict)
    model: Parcel | None = None
    fault: str | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        """The options of its fit; or for a fitted model, those of reading its data."""
        if self.model:
            return {name: self.reading[name] for name in _TIMING} | {"forecasts": self.forecasts}
        return dict(vars(self.options))

    def table(self) -> Any:
        if self.fault:
            raise TailcastError(self.fault)
        return self.data.read(self.reading) if isinstance(self.data, Files) else self.data

    def fit(self) -> Row:
        """Return a row with the series' model."""
        table = self.table()
        assert self.options
        return {"model": Parcel(self.options.task(table).fit())}

    def outlook(self, quantile: float | None = None) -> Outlook:
        """Fit the series, unless it has a model, and answer for its last origin."""
        table = self.table()
        if self.model:
            model = self.model.model
            record = model.record_of(table, **self.arguments)
        else:
            assert self.options
            task = self.options.task(table)
            model, record = task.fit(), task.record
        return Outlook.of(model.forecast_at(record, last_observed(record)), self.levels, quantile)


@dataclass(frozen=True)
class Plan:
    """How the data divide and are read, the levels, and a ``model`` or else a fit's ``options``.

    ``inputs`` holds the covariates or known-ahead columns that were given for each series apart.
    """

    by: Any
    tiers: Tiers
    reading: Mapping[str, Any]
    forecasts: Any
    model: Model | Models | None = None
    options: FitOptions | None = None
    inputs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        *,
        by: Any = None,
        above: Any = None,
        below: Any = None,
        model: Any = None,
        forecasts: Any = None,
        **given: Any,
    ) -> Self:
        """Return a user's plan. The mistakes that would fail every series are refused."""
        check_names(given)
        tiers = Tiers.of(above, below, by)
        reading = {name: given.get(name) for name in READING}
        given = {name: value for name, value in given.items() if name not in FILE_OPTIONS}
        if model is None:
            inputs = {
                option: {name_text(name): own for name, own in given.pop(option).items()}
                for option in _INPUTS
                if isinstance(given.get(option), Mapping)
            }
            options = FitOptions.of(**given)
            question = options.one_step()
            if tiers.side is None and question.level:
                tiers = Tiers(question.level.side, Levels([question.level]))
            plan = cls(by, tiers, reading, forecasts, options=options, inputs=inputs)
        elif isinstance(model, Model | Models):
            unused = sorted(given.keys() - _TIMING)
            if unused:
                raise TailcastError(
                    f"A fitted model has its own {', '.join(unused)}. Leave them out."
                )
            schema, question = first_of(model).schema, first_of(model).question
            reading |= {"tz": reading["tz"] or schema.tz, "time": reading["time"] or schema.time}
            plan = cls(by, tiers, reading, forecasts, model)
        else:
            raise TailcastError(f"model is {model!r:.80}, but must come from a fit or tc.load.")
        if tiers.side:
            question.check_side(tiers.side)
        return plan

    @property
    def has_level(self) -> bool:
        """Whether a level was given, or else fitted with."""
        return bool(self.tiers.side or (self.model and first_of(self.model).question.level))

    def members(self, data: Any) -> tuple[pd.Index, Iterator[Member]]:
        """Return the series' names, and each one's share, made only when its turn comes."""
        is_wide = self.by == EACH_COLUMN and EACH_COLUMN not in getattr(data, "columns", ())
        if is_wide:
            fleet = self._columns(data)
        else:
            target = self.options.target if self.options else None
            fleet = members_of(data, self.by, self.reading, target)
        shares = zip(fleet.names, fleet.data, archives_of(self.forecasts, fleet.names), strict=True)
        return fleet.names, (self._member(*share, is_wide=is_wide) for share in shares)

    def _member(self, name: Any, data: Any, runs: Any, *, is_wide: bool) -> Member:
        reading = self.reading
        own: dict[str, Any]
        own = {option: by_name.get(name_text(name)) for option, by_name in self.inputs.items()}
        if is_wide:  # the times are the index by now
            reading = {**reading, "time": None}
            own |= {"time": None, "target": name}
        member = Member(data, reading, runs)
        try:
            levels, tiers = self.tiers.of_series(name)
            member = replace(member, levels=levels, tiers=tiers)
            if self.options:
                options = replace(self.options, forecasts=runs, **own, **levels.first)
                return replace(member, options=options)
            model = self._model_of(name)
        except TailcastError as error:
            return replace(member, fault=error.message)
        if is_wide:
            data = data.set_axis([model.schema.target, *data.columns[1:]], axis=1)
        levels = levels or Levels.of(None, None, model.question.level)
        return replace(member, data=data, levels=levels, model=Parcel(model))

    def _model_of(self, name: Hashable) -> Model:
        if isinstance(self.model, Model):
            return self.model
        if self.model and name in self.model:
            return self.model[name]
        error = self._fit_errors.get(name_text(name))
        if error:
            raise TailcastError(Message(error).after("It has no model, since its fit failed: "))
        raise TailcastError("It has no model, since it was not in the fleet. Fit that again.")

    def _columns(self, data: Any) -> Fleet:
        shared: list[Any] = []
        own: dict[str, list[Any]] = {}
        if self.options:
            for option in ("target", "limits"):
                if getattr(self.options, option) is not None:
                    raise TailcastError(
                        f"In a wide table each column is a target. Leave out {option}."
                    )
            if self.options.covariates == "all":
                raise TailcastError('In a wide table, name the covariates: "all" leaves no series.')
            shared = _names(self.options.covariates) + _names(self.options.known_ahead)
            for by_name in self.inputs.values():
                own |= {name: own.get(name, []) + _names(given) for name, given in by_name.items()}
        elif isinstance(self.model, Model):
            shared = list(self.model.schema.columns[1:])
        elif self.model:
            own = {name_text(name): [*one.schema.columns[1:]] for name, one in self.model.items()}
        return columns_of(one_table(data, self.reading), self.reading["time"], shared, own)

    @cached_property
    def _fit_errors(self) -> dict[str, str]:
        errors = self.model.errors if isinstance(self.model, Models) else {}
        return {name_text(name): error for name, error in errors.items()}


def check_names(options: Mapping[str, Any], *others: str) -> None:
    """Refuse an option that neither a fit nor reading takes, nor is among the ``others``."""
    known = dict.fromkeys([*(option.name for option in fields(FitOptions)), *READING, *others])
    for name in options:
        checks.one_of("An option", name, known)


def _names(given: Any) -> list[Any]:
    """Return the names in an option that is None, a name or a list."""
    if given is None:
        return []
    return [given] if isinstance(given, str | int) else list(given)
