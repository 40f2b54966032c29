"""What is asked of a fleet, checked once; and each series' own share of that."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, Self

import pandas as pd

from tailcast._support import checks
from tailcast.core.level import Levels
from tailcast.errors import Message, Remedy, TailcastError, collect_notices, notify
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
from tailcast.fleet.network import Peers
from tailcast.fleet.parcel import Parcel
from tailcast.fleet.screening import Screen
from tailcast.fleet.tiers import Tiers
from tailcast.model.fitted import Model, last_observed
from tailcast.model.fitting import FitOptions, Task
from tailcast.model.inputs import Auto
from tailcast.model.models import ByName, Models, first_of, name_text
from tailcast.model.outlook import Outlook
from tailcast.series.columns.names import listed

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
    network: Peers | None = None  # in which it finds the inputs that are other series
    screen: Callable[[], Auto] | None = None  # of those, for ``covariates="auto"``; it is slow

    def __reduce__(self) -> tuple[Any, ...]:
        """Send a worker only the other series that this one needs."""
        network = self.network and self.network.part(self.inputs(*_INPUTS))
        sent = {"network": network, "options": self._screened, "screen": None}
        return Member, tuple((vars(self) | sent).values())

    @property
    def _screened(self) -> FitOptions | None:
        if self.options and self.options.auto and self.screen and not self.model:
            return replace(self.options, covariates=self.screen())
        return self.options

    def inputs(self, *options: str) -> list[Any]:
        """Return the columns or series that its model, or else its fit, has in these options."""
        named = self.model.model.schema if self.model else self._screened
        return [name for option in options for name in _names(getattr(named, option, None))]

    @property
    def arguments(self) -> dict[str, Any]:
        """The options of its fit; or for a fitted model, those of reading its data."""
        if self.model:
            return {name: self.reading[name] for name in _TIMING} | {"forecasts": self.forecasts}
        return dict(vars(self._screened))

    def table(self) -> Any:
        """Return its data, with a column for each input that is another series."""
        if self.fault:
            raise TailcastError(self.fault)
        data = self.data.read(self.reading) if isinstance(self.data, Files) else self.data
        if not self.network:
            return data
        names, ahead = self.inputs(*_INPUTS), self.inputs("known_ahead")
        fitted = self.model.model.schema.measured[0] if self.model else None
        table = self.network.joined(data, names, ahead, fitted)
        options = None if self.model or table is data else self.options
        if options and options.record == "peaks":
            raise TailcastError("A list of peaks takes no other series. Write out its zeros.")
        if options and not options.record and len(table) > len(data):
            with collect_notices(silent=True):  # the inputs' rows would hide that it may be one
                replace(options, covariates=None, known_ahead=None, forecasts=None).task(data)
        return table

    def fit(self) -> Row:
        """Return a row with the series' model."""
        return {"model": Parcel(self._task().fit())}

    def _task(self) -> Task:
        table, options = self.table(), self._screened
        assert options
        return options.task(table)

    def outlook(self, quantile: float | None = None) -> Outlook:
        """Fit the series, unless it has a model, and answer for its last origin."""
        if self.model:
            model = self.model.model
            record = model.record_of(self.table(), **self.arguments)
        else:
            task = self._task()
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
    inputs: Mapping[str, ByName[Any]] = field(default_factory=dict)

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
                option: ByName(given.pop(option).items())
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
        reading = self.reading
        if is_wide:
            self._check_wide()
            fleet, places = columns_of(one_table(data, reading), reading["time"])
            reading = {**reading, "time": None}  # the times are the index by now
        else:
            fleet = members_of(data, self.by, reading, getattr(self.options, "target", None))
            places = list(range(len(fleet.names)))
        network = self._network(fleet, reading)
        if network:
            places = self._to_forecast(fleet.names, places, network)
        names = fleet.names[places]
        screen = Screen(network, self.options) if network and self.options else None

        def member(name: Hashable, place: int, runs: Any) -> Member:
            own_screen = partial(screen.auto, name_text(name)) if screen else None
            own = Member(fleet.data_of(place), reading, runs, network=network, screen=own_screen)
            return self._share(name, own, is_wide)

        return names, map(member, names, places, archives_of(self.forecasts, names))

    def _share(self, name: Any, member: Member, is_wide: bool) -> Member:
        """Return the member with the series' own levels, and its model or options."""
        own: dict[str, Any] = {option: given.get(name) for option, given in self.inputs.items()}
        if is_wide:
            own |= {"time": None, "target": name}
        try:
            levels, tiers = self.tiers.of_series(name)
            member = replace(member, levels=levels, tiers=tiers)
            if self.options:
                options = replace(self.options, forecasts=member.forecasts, **own, **levels.first)
                return replace(member, options=_without_itself(options, name, member.network))
            model = self._model_of(name)
        except TailcastError as error:
            return replace(member, fault=error.message)
        data = member.data.set_axis([model.schema.target], axis=1) if is_wide else member.data
        levels = levels or Levels.of(None, None, model.question.level)
        return replace(member, data=data, levels=levels, model=Parcel(model))

    @cached_property
    def _models(self) -> list[Model]:
        if isinstance(self.model, Models):
            return list(self.model.values())
        return [self.model] if self.model else []

    def _named(self, option: str) -> set[Any]:
        """Return the names that any series has among its ``covariates``, or ``known_ahead``."""
        given = [getattr(model.schema, option) for model in self._models]
        given += [getattr(self.options, option, None), *self.inputs.get(option, {}).values()]
        return {name for names in given for name in _names(names)}

    def _network(self, fleet: Fleet, reading: Mapping[str, Any]) -> Peers | None:
        """Return the series as one another's inputs; None if none has any input."""
        if not any(map(self._named, _INPUTS)):
            return None
        present = ByName((name, name) for name in fleet.names)
        for by_name in self.inputs.values():
            if unknown := [name_text(name) for name in by_name if name not in present]:
                notify(f"Inputs are named for series that are not in the data: {listed(unknown)}.")
        texts = list(map(name_text, fleet.names))
        counts = Counter(texts)
        sources = {
            text: partial(fleet.data_of, k) for k, text in enumerate(texts) if counts[text] == 1
        }
        if self.options:  # a series with a level may be away for now
            away = {name_text(name): None for name in self.tiers.own or () if name not in present}
            return Peers(away | sources, reading, self.options.target)
        schemas = [model.schema for model in self._models]
        codes = {n: own for one in schemas for n, own in zip(one.columns, one.codes, strict=True)}
        return Peers(sources, reading, schemas[0].target, codes)

    def _to_forecast(self, names: pd.Index, places: list[int], network: Peers) -> list[int]:
        """Return the places, less those of inputs that have no level or model to answer with."""
        covariates, ahead = ({*map(network.find, self._named(option))} for option in _INPUTS)

        def is_forecast(name: Hashable) -> bool:
            if name_text(name) not in covariates and name_text(name) not in ahead:
                return True
            if self.tiers.own is not None:
                return self.tiers.has_own(name)
            if self.model:
                is_fitted = isinstance(self.model, Models) and name in self.model
                return is_fitted or name in self._fit_errors
            return name_text(name) not in ahead or any(name in n for n in self.inputs.values())

        is_auto = "auto" in self._named("covariates")
        is_auto |= any(model.candidates is not None for model in self._models)
        if is_auto and self.tiers.own is not None:
            others = [name_text(name) for name in names[places] if not self.tiers.has_own(name)]
            covariates.update(others)
            if others:
                notify(f"These series have no level, so they are only inputs: {listed(others)}.")
        return [place for place in places if is_forecast(names[place])] or places

    def _model_of(self, name: Hashable) -> Model:
        if isinstance(self.model, Model):
            return self.model
        if self.model and name in self.model:
            return self.model[name]
        error = self._fit_errors.get(name)
        if error:
            raise TailcastError(Message(error).after("It has no model, since its fit failed: "))
        raise TailcastError("It has no model, since it was not in the fleet. Fit that again.")

    def _check_wide(self) -> None:
        for option in ("target", "limits"):
            if getattr(self.options, option, None) is not None:
                raise TailcastError(f"In a wide table each column is a target. Leave out {option}.")
        if "all" in _names(getattr(self.options, "covariates", None)):
            raise TailcastError(
                'In a wide table, "all" would give each series every other as a covariate.',
                Remedy("Name them, or have them chosen with {covariates}.", covariates="auto"),
            )

    @cached_property
    def _fit_errors(self) -> ByName[str]:
        return ByName(self.model.errors.items() if isinstance(self.model, Models) else ())


def check_names(options: Mapping[str, Any], *others: str) -> None:
    """Refuse an option that neither a fit nor reading takes, nor is among the ``others``."""
    known = dict.fromkeys([*(option.name for option in fields(FitOptions)), *READING, *others])
    for name in options:
        checks.one_of("An option", name, known)


def _without_itself(options: FitOptions, name: Hashable, network: Peers | None) -> FitOptions:
    """Return the options of a series that may be among the covariates of all."""
    given = _names(options.covariates)
    others = [own for own in given if not network or network.find(own) != name_text(name)]
    return options if others == given else replace(options, covariates=others)


def _names(given: Any) -> list[Any]:
    """Return the names in an option that is None, a name or a list."""
    if given is None:
        return []
    if isinstance(given, Auto):
        return list(given.known_from)
    return [given] if isinstance(given, str | int) else list(given)
