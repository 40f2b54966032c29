"""The options of ``tc.fit``, and the files of its ``forecasts``, for every command that fits.

Each field of ``FitFlags`` is named as that of the library's ``FitOptions``, which checks it.
"""

from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tailcast as tc
from tailcast.cli.groups import Needs, NotWith, flag, given, repeated
from tailcast.cli.numbers import check_percentages, limits, number_option, one_or_list, span_option
from tailcast.cli.options import Seed, Source, Step, Target, column_names
from tailcast.errors import Remedy, TailcastError


@dataclass(frozen=True)
class FitFlags:
    """The question, the columns that may help to answer it, and the method."""

    target: Target = None
    horizon: Annotated[
        Any, span_option("The window's length: 12 is twelve steps, 12h a duration, 1h,6h a list.")
    ] = None
    above: Annotated[
        list[float] | None,
        number_option("The event is an outcome above this; with --relative, 0.05 or 5%."),
    ] = None
    below: Annotated[
        list[float] | None,
        number_option("The event is an outcome below this; implies --outcome min."),
    ] = None
    outcome: Annotated[
        str | None,
        Option(help="Over the window: max (default), min, end, sum, mean, rise or fall."),
    ] = None
    relative: Annotated[
        bool, Option("--relative", help="Measure rise or fall as a fraction of the present value.")
    ] = False
    rolling: Annotated[
        Any, span_option("Take the max or min of rolling means of this length, such as 8h.")
    ] = None
    lasting: Annotated[
        Any, span_option("The series must stay past the level this long, such as 15min.")
    ] = None
    coverage: Annotated[
        float | None,
        number_option("The share of a window or rolling mean to be observed (default: 0.8)."),
    ] = None
    limit: Annotated[
        list[str] | None,
        Option(help="In place of --target: hs=1.5, or LOW:HIGH as in vis=1000: . Repeat for more."),
    ] = None
    lead: Annotated[Any, span_option("A delay before the window opens.")] = None
    step: Step = None
    covariates: Annotated[
        list[str] | None,
        Option(help="Other columns or series to use: A,B, or 'all', or 'auto' to choose."),
    ] = None
    known_ahead: Annotated[
        list[str] | None, Option(help="Columns whose future is known, such as a tide table.")
    ] = None
    record: Annotated[
        str | None, Option(help="What a step with no row is: a gap (series), or 0 (peaks).")
    ] = None
    seed: Annotated[Seed, NotWith("model")] = 0
    method: Annotated[str | None, Option(help="By default blend. See: tailcast methods.")] = None

    @property
    def levels(self) -> dict[str, Any]:
        """The library's ``above=`` and ``below=``."""
        return {"above": one_or_list(self.above), "below": one_or_list(self.below)}

    def refuse_several_levels(self) -> None:
        for name, level in self.levels.items():
            if isinstance(level, list):
                raise repeated(name, level)

    def require_level(self) -> None:
        levels = (self.above is not None) + (self.below is not None)
        if levels > 1 or not (levels or self.limit):
            raise TailcastError("Give one level: either --above LEVEL or --below LEVEL.")

    def arguments(self, source: Source, columns: Container[str] = ()) -> dict[str, Any]:
        """Return those of ``tc.fit`` for a table with these columns, less the table."""
        if self.horizon is None:
            raise TailcastError("Give the window's length: --horizon 12h, or 12 for twelve steps.")
        check_percentages(self.relative, above=self.above, below=self.below)
        covariates = column_names(self.covariates, columns)
        return self._given() | {
            "outcome": self.outcome or ("max" if self.below is None else "min"),
            "covariates": covariates[0] if covariates in (["all"], ["auto"]) else covariates,
            "known_ahead": column_names(self.known_ahead, columns),
            "time": source.time,  # a model remembers how its data were read
            "tz": source.tz,
            "missing": source.codes,
        }

    def read(self, source: Source, ahead: str | None = None) -> dict[str, Any]:
        """Read the data, and return all the arguments of ``tc.fit``."""
        data = source.read(alone=not ahead)
        data = source.with_ahead(data, ahead, column_names(self.known_ahead, data.columns))
        return {"data": data, **self.arguments(source, data.columns)}

    def load(self, path: Path) -> "tc.Model":
        """Return one saved model, as ``load_any`` does. A lone --horizon chooses among its own."""
        model = one_model(tc.load(path), path)
        if model.horizons.is_list and self.horizon is not None and "," not in str(self.horizon):
            model = model.at(self.horizon)
        self._check_against(model, path)
        return model

    def load_any(self, path: Path) -> "tc.Model | tc.Models":
        """Return a saved model or fleet. Refuse options that ask another question than its own."""
        from tailcast.model.models import first_of

        saved = tc.load(path)
        self._check_against(first_of(saved), path)
        return saved

    def _check_against(self, model: "tc.Model", path: Path) -> None:
        check_percentages(model.question.relative, above=self.above, below=self.below)
        for name, value in self._given().items():
            text = ",".join(map(str, value)) if isinstance(value, list) else value
            if not model.was_fitted_with(name, text):
                typed = f"{flag(name)} is {text}"
                if name == "limits":
                    typed = f"--limit is {' and '.join(self.limit or ())}"
                raise TailcastError(
                    f"{typed}, but {path} forecasts {model.describe()}. Leave it out, or fit anew."
                )

    def _given(self) -> dict[str, Any]:
        options = given(self)
        options |= {name: level for name, level in self.levels.items() if name in options}
        if self.limit:
            options["limits"] = limits(options.pop("limit"))
        return options


def needs_level(name: str) -> TailcastError:
    return TailcastError(f"{flag(name)} needs a level: give --above LEVEL or --below LEVEL.")


def one_model(saved: "tc.Model | tc.Models", path: Path) -> "tc.Model":
    """Refuse a fleet's models, where one series is meant."""
    if isinstance(saved, tc.Models):
        raise TailcastError(
            f"{path} holds the models of a fleet. Say how the data divide into series, with --by."
        )
    return saved


# Each argument of tc.read that the runs are read with, and its option.
_OPTIONS = {"time": "valid", "tz": "forecasts_tz"} | {n: n for n in ("issued", "delay", "dates")}


@dataclass(frozen=True)
class RunOptions:
    """Where the runs are, and how to read them."""

    forecasts: Annotated[
        list[str] | None,
        Option(help="A file or pattern of another model's runs; repeat for more."),
    ] = None
    issued: Annotated[
        str, Option(help="Their column of the time at which a run was issued."), Needs("forecasts")
    ] = "issued"
    valid: Annotated[
        str | None,
        Option(help="Their column of the time that is forecast, or of the lead."),
        Needs("forecasts"),
    ] = None
    delay: Annotated[
        str | None,
        Option(help="How long after its time of issue a run is at hand, such as 5h."),
        Needs("forecasts"),
    ] = None
    forecasts_tz: Annotated[
        str | None, Option(help="Their zone, such as UTC, if they state none."), Needs("forecasts")
    ] = None

    @property
    def files(self) -> list[str]:
        return self.forecasts or []

    def read(self, dates: Any, by: str | None = None) -> Any:
        """Return the table of the runs. Any column ``by`` holds labels."""
        times: dict[str, Any] = {"issued": self.issued, "time": self.valid, "delay": self.delay}
        try:
            return tc.read(self.files, **times, tz=self.forecasts_tz, dates=dates, by=by)
        except TailcastError as error:
            remedies = [_for_runs(remedy) for remedy in error.message.remedies]
            raise TailcastError(error.message.cause, *filter(None, remedies)) from error

    def arguments(self, dates: str | None, by: str | None = None) -> dict[str, Any]:
        """Return the library's ``forecasts=``, if there are any."""
        return {"forecasts": self.read(dates, by)} if self.files else {}


def _for_runs(remedy: Remedy) -> Remedy | None:
    """Return advice on ``tc.read`` with the options that reach the runs; None if none does."""
    if not remedy.options.keys() <= _OPTIONS.keys():
        return None
    words = remedy.words
    for name in remedy.options:
        words = words.replace(f"{{{name}}}", f"{{{_OPTIONS[name]}}}")
    return Remedy(words, **{_OPTIONS[name]: value for name, value in remedy.options.items()})
