"""``tc.fit``: a user's arguments become a record, a question and a method, and then a model."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ParamSpec, Protocol, Self, TypeAlias

import numpy as np

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import stamps
from tailcast.core.answers.caveats import TrainingStatistics
from tailcast.core.guidance import learning
from tailcast.core.guidance.summaries import Guide
from tailcast.core.level import Level
from tailcast.core.outcomes import LEAST_COVERAGE, OUTCOMES
from tailcast.core.protocols import Method, traits_of
from tailcast.core.question import Question, binning_for
from tailcast.core.running.derived import Derivation
from tailcast.core.running.horizons import Horizons, spans_in
from tailcast.core.running.runner import fit_predictors
from tailcast.errors import Remedy, TailcastError
from tailcast.methods import registry
from tailcast.model.fitted import Model
from tailcast.model.inputs import Auto
from tailcast.model.sufficiency import range_of_outcomes, warn_of_gaps
from tailcast.series.columns.limits import AT_LIMIT, limits_of
from tailcast.series.record import Record, prepare
from tailcast.series.times.durations import check_span

P = ParamSpec("P")
Span: TypeAlias = int | float | str | None  # a count of steps, or a duration
OWN_COLUMN = "own_column"  # in the ``attrs`` of a fleet's series: its only one, before any inputs


@dataclass(frozen=True, kw_only=True, eq=False)
class FitOptions:
    """The options of ``tc.fit``, for the library, fleets, the server and the commands.

    ``of`` checks all that needs no data, by a field's type where that tells.
    """

    horizon: int | str | Sequence[int | str]
    target: str | None = None
    outcome: str = "max"
    relative: bool = False
    rolling: Span = None
    lasting: Span = None
    coverage: float = LEAST_COVERAGE
    limits: Mapping[str, Any] | None = None
    lead: Span = 0
    step: Span = None
    covariates: Sequence[str] | str | Auto | None = None
    known_ahead: Sequence[str] | str | None = None
    forecasts: Any = None
    method: str | Method = registry.DEFAULT
    above: float | None = None
    below: float | None = None
    time: str | None = None
    tz: str | None = None
    missing: Any = None
    record: str | None = None
    seed: int = 0

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Return a user's options, checked. A misspelt one is refused."""
        known = [option.name for option in fields(cls)]
        for name in options.keys() - known:
            checks.one_of("An option", name, known)
        if options.get("horizon") is None:
            raise TailcastError(
                "The window has no length.", Remedy("Give one, such as {horizon}.", horizon="12h")
            )
        made = cls(**options)
        made._check()
        return made

    def _check(self) -> None:
        for option in fields(self):
            if option.type in _CHECKS:
                _CHECKS[option.type](option.name, getattr(self, option.name))
        for span in spans_in(self.horizon):
            check_span(span, "horizon")
        traits = traits_of(registry.resolve(self.method))
        if self.auto and not traits.covariates:
            raise TailcastError(
                f"{traits.name} takes no covariates, so it can choose none.",
                Remedy("Use {method}.", method="blend"),
            )
        checks.one_of("outcome", self.outcome, OUTCOMES)
        if self.record is not None:
            checks.one_of("record", self.record, ("series", "peaks"))
        if self.limits is not None:
            self._check_limits()
        self.one_step()

    @property
    def level(self) -> Level | None:
        """The level given; or with ``limits``, that one is broken (for ``min``: all are kept)."""
        if self.above is not None or self.below is not None:
            return Level.of(self.above, self.below)
        if self.limits is None:
            return None
        return Level(AT_LIMIT, "above" if OUTCOMES[self.outcome].direction > 0 else "below")

    @property
    def auto(self) -> Auto | None:
        """What chooses the covariates, if they are not named."""
        if isinstance(self.covariates, Auto):
            return self.covariates
        return Auto() if isinstance(self.covariates, str) and self.covariates == "auto" else None

    @property
    def spans(self) -> dict[str, Any]:
        """The options that are counts of steps or durations, apart from the horizon."""
        return {own.name: getattr(self, own.name) for own in fields(self) if own.type == Span}

    def one_step(self) -> Question:
        """Return the question as far as it is known without the data's step."""
        coverage = float(self.coverage)
        return Question(1, 0, self.outcome, bool(self.relative), self.level, coverage=coverage)

    def task(self, data: Any) -> "Task":
        """Return the task of fitting to these data."""
        binning = binning_for(
            self.outcome, rolling=self.rolling is not None, lasting=self.lasting is not None
        )
        own_column = getattr(data, "attrs", {}).get(OWN_COLUMN)
        named: Any = "all" if self.auto else self.covariates
        record = prepare(
            data,
            target=own_column if self.target is None else self.target,
            covariates=named,
            known_ahead=self.known_ahead,
            step=self.step,
            binning=binning,
            coverage=float(self.coverage),
            limits=limits_of(self.limits),
            time=self.time,
            tz=self.tz,
            missing=self.missing,
            record=self.record,
        )
        axis = record.schema.axis
        horizons = Horizons.of(self.horizon, axis)
        question = replace(
            self.one_step(),
            horizon=horizons[-1].steps,
            lead=axis.steps(self.lead, "lead"),
            rolling=1 if self.rolling is None else axis.steps(self.rolling, "rolling"),
            lasting=1 if self.lasting is None else axis.steps(self.lasting, "lasting"),
        )
        if self.limits is None:
            question = question.bounded_as(record.grid.target)
        warn_of_gaps(record, question)
        guide = None
        if self.forecasts is not None:
            guide = Guide.of(self.forecasts, record, horizons.questions(question))
            record = guide.informed(record)
        method = registry.resolve(self.method)
        return Task(record, question, horizons, method, int(self.seed), guide, self.auto)

    def _check_limits(self) -> None:
        limits_of(self.limits)
        if self.target is not None:
            raise TailcastError(f"Give limits or target, not both; the target is {self.target!r}.")
        if self.rolling is not None:
            raise TailcastError(
                "rolling does not go with limits. Add each rolling mean as a column, and limit it."
            )
        if not OUTCOMES[self.outcome].is_value:
            raise TailcastError(
                f'limits need the outcome "max", "min" or "end"; it is "{self.outcome}".'
            )


_CHECKS: dict[object, Callable[[str, Any], object]] = {
    bool: checks.flag,
    float: checks.number,
    int: lambda name, value: checks.count(name, value, least=0),
    Span: lambda name, value: check_span(value, name),
}


@dataclass(frozen=True)
class Task:
    """Everything that a fit needs. A backtest fits one task on several stretches."""

    record: Record
    question: Question  # of the longest horizon
    horizons: Horizons
    method: Method
    seed: int
    guide: Guide | None = None  # of the ``forecasts``
    auto: Auto | None = None  # if the record's covariates are only candidates

    def __post_init__(self) -> None:
        traits = traits_of(self.method)
        for option in ("covariates", "known_ahead"):
            named = getattr(self.record.schema, option)
            if named and not getattr(traits, option):
                raise TailcastError(
                    f"{traits.name} takes no {option}, but was given {', '.join(map(str, named))}. "
                    "Leave them out.",
                    Remedy("Or use {method}.", method="blend"),
                )
        if self.guide and not traits.covariates:
            raise TailcastError(
                f"{traits.name} takes no forecasts. Leave them out, or use the default method."
            )
        if traits.one_level and not self.question.level:
            raise TailcastError(
                f"{traits.name} learns one level.",
                Remedy("Give it as {above} or {below}.", above=..., below=...),
                Remedy("Or use {method}, which answers every level.", method="blend"),
            )

    def fit(self, rows: int | None = None) -> Model:
        """Fit on the first ``rows`` rows of the grid, by default all of them."""
        record, candidates = self.record, None
        questions = self.horizons.questions(self.question)
        if self.auto:
            candidates = self.auto.choose(record, rows, questions)
            record = record.with_covariates([one.name for one in candidates if one.used])
        past = record.grid.reaching(self.question.reach)[:rows]
        schema, traits = record.schema, traits_of(self.method)
        horizons = tuple(
            replace(horizon, seen=range_of_outcomes(past.target, question, schema, traits))
            for horizon, question in zip(self.horizons, questions, strict=True)
        )
        training = TrainingStatistics.of(past, self.question)
        if self.guide:
            guidance = self._training_guidance[: len(past)]
            past = learning.if_enough(replace(past, guidance=guidance), self.question, schema)
            training = learning.with_runs(training, past, self.guide.provider)
        limits = len(schema.limits)
        derivation = Derivation.of(self.question, self.method, limits)
        predictors = fit_predictors(
            self.method,
            past,
            questions,
            self.seed,
            derivation=derivation,
            guide=self.guide,
            limits=limits,
        )
        ends = np.flatnonzero(~np.isnan(past.target))[[0, -1]]
        return Model(
            schema=schema,
            question=self.question,
            traits=traits,
            predictors=predictors,
            fitted_horizons=horizons,
            lists_horizons=self.horizons.is_list,
            training=training,
            derivation=derivation,
            trained=tuple(stamps(self.record.times(ends))),
            candidates=candidates,
        )

    @cached_property
    def _training_guidance(self) -> Array:
        assert self.guide
        lossy = self.guide.with_outages(self.seed)
        return lossy.summaries(self.record.first, len(self.record.grid))


class _Fits(Protocol[P]):
    def __call__(self, data: Any, *_: P.args, **options: P.kwargs) -> Model: ...


def _takes(options: Callable[P, FitOptions]) -> Callable[[Callable[..., Model]], _Fits[P]]:
    """Show ``help`` and type checkers that a function takes data, and then these options."""

    def decorate(function: Any) -> _Fits[P]:
        own = inspect.signature(function)
        named = inspect.signature(options).parameters.values()
        function.__signature__ = own.replace(parameters=[own.parameters["data"], *named])
        return function

    return decorate


@_takes(FitOptions)
def fit(data: Any, **options: Any) -> Model:
    """Learn the distribution of an outcome over the window that follows each origin.

    Parameters
    ----------
    data
        A DataFrame, Series, 1-D array, or a Polars or Arrow table. Its index, or its one time
        column, holds times, integers or float seconds.
    horizon
        The window's length: a count of steps, or a duration such as ``"12h"``. With a list of
        them, answers have one column a horizon, and agree: the chance of crossing never falls.
    target
        The column to forecast; optional if there is only one.
    outcome
        What is measured over the window: ``"max"``, ``"min"``, ``"end"`` (its last value),
        ``"sum"``, ``"mean"``, ``"rise"`` (its maximum minus the value at the origin) or ``"fall"``
        (the value at the origin minus its minimum).
    relative
        Measure ``rise`` or ``fall`` as a fraction of the value at the origin.
    rolling
        With ``max`` or ``min``: take it of the rolling means of this length that end in the window.
    lasting
        With ``max``: the highest level that the series stays over for this long, inside the
        window. With ``min``: the lowest that it stays under.
    coverage
        The share of a window, a rolling mean or a lasting run that must be observed.
    limits
        In place of ``target``: each column's upper limit, or its pair (low, high). The series is
        then the nearest approach to any of them, 1 at the limit, and the level is by default 1.
    lead
        A delay before the window opens, as a count or a duration.
    step
        A coarser spacing to bin the rows to. By default, that of the target's observed values.
    covariates
        Other columns, known up to the origin; ``"all"``; or ``"auto"``, to keep those that help on
        held-out blocks, as ``Model.inputs`` then shows. By default none are used.
    known_ahead
        Columns whose values inside the window were known at the origin, such as a tide table.
    forecasts
        An archive of another model's runs: a table with the columns ``issued``, ``time``, perhaps
        ``member``, and the values. An origin sees only the runs issued by then.
    method
        A name from ``tailcast methods``, or an object from ``tc.methods`` to set its options.
    above, below
        The level, for the methods that learn one. The others ignore it.
    time, tz, missing
        The column of times, their zone, and codes for missing values, as in ``tc.read``.
    record
        What a step with no row is: a gap in a ``"series"``, and 0 in a list of ``"peaks"``, such as
        wet days. By default a gap; but rows that look like such a list are refused.
    seed
        The same seed gives the same model.
    """
    return FitOptions.of(**options).task(data).fit()
