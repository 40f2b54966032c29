"""The options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import tailcast as tc
from tailcast.cli.numbers import check_percentages, number_option
from tailcast.errors import TailcastError

if TYPE_CHECKING:
    import pandas as pd

Json = Annotated[bool, Option("--json", help="Print JSON in place of sentences.")]
Target = Annotated[str | None, Option(help="The column to use; optional if there is only one.")]
Step = Annotated[str | None, Option(help="A coarser spacing to bin the rows to, such as 1h.")]
Seed = Annotated[int, Option(help="The same seed gives the same answer.")]
Plot = Annotated[Path | None, Option(help="Write a figure to this PNG, SVG or PDF file.")]
Report = Annotated[Path | None, Option(help="Write a report to this HTML file.")]
Output = Annotated[Path | None, Option(help="Write the full table to this CSV or Parquet file.")]


@dataclass(frozen=True)
class Source:
    """The files, and how to read them."""

    files: Annotated[
        list[str], Argument(metavar="FILE...", help="One record's files; - is standard input.")
    ]
    time: Annotated[str | None, Option(help="The column that holds the times, or DATE,TIME.")] = (
        None
    )
    tz: Annotated[str | None, Option(help="The times' zone, such as Europe/Paris.")] = None
    missing: Annotated[
        list[str] | None,
        Option(help="A code for a missing value; repeat for more. 'none': suspect no value."),
    ] = None
    dates: Annotated[
        str | None, Option(help="day-first, month-first or year-first, if the dates do not tell.")
    ] = None
    decimal: Annotated[str | None, Option(help="'.' or ',', if the numbers do not tell.")] = None
    sheet: Annotated[str | None, Option(help="The workbook's sheet.")] = None
    encoding: Annotated[str | None, Option(help="If neither Unicode nor Windows-1252.")] = None

    @property
    def codes(self) -> list[Any] | None:
        """The library's ``missing=``."""
        if self.missing is None:
            return None
        return [number_or_text(code) for code in self.missing if code.lower() != "none"]

    @property
    def for_read(self) -> dict[str, Any]:
        """The options of ``tc.read``."""
        names = ("time", "tz", "dates", "decimal", "sheet", "encoding")
        return {name: getattr(self, name) for name in names} | {"missing": self.codes}

    def read(self) -> "pd.DataFrame":
        return tc.read(self.files, **self.for_read)


@dataclass(frozen=True)
class Ask:
    """The question, and the columns that may help to answer it."""

    target: Target = None
    horizon: Annotated[
        str | None, Option(help="The window's length: 12 is twelve steps, 12h is a duration.")
    ] = None
    above: Annotated[
        float | None,
        number_option("The event is an outcome above this; with --relative, 0.05 or 5%."),
    ] = None
    below: Annotated[
        float | None, number_option("The event is an outcome below this; implies --outcome min.")
    ] = None
    outcome: Annotated[
        str | None, Option(help="Over the window: max (default), min, end, sum, rise or fall.")
    ] = None
    relative: Annotated[
        bool, Option("--relative", help="Measure rise or fall as a fraction of the present value.")
    ] = False
    lead: Annotated[str | None, Option(help="A delay before the window opens.")] = None
    step: Step = None
    covariates: Annotated[
        list[str] | None, Option(help="Other columns to use: A,B or repeat the option, or 'all'.")
    ] = None
    known_ahead: Annotated[
        list[str] | None, Option(help="Columns whose future is known, such as a tide table.")
    ] = None
    seed: Seed = 0

    @property
    def level(self) -> dict[str, Any]:
        """The library's ``above=`` or ``below=``, for a command that needs one."""
        if (self.above is None) == (self.below is None):
            raise TailcastError("Give one level: either --above LEVEL or --below LEVEL.")
        return {"above": self.above} if self.below is None else {"below": self.below}

    def for_fit(self, columns: "pd.Index") -> dict[str, Any]:
        """Return the options of ``tc.fit`` for a table with these columns, less the method."""
        if self.horizon is None:
            raise TailcastError("Give the window's length: --horizon 12h, or 12 for twelve steps.")
        check_percentages(self.relative, above=self.above, below=self.below)
        covariates = column_names(self.covariates, columns)
        return {
            "target": self.target,
            "horizon": number_or_text(self.horizon),
            "lead": number_or_text(self.lead or "0"),
            "outcome": self.outcome or ("max" if self.below is None else "min"),
            "relative": self.relative,
            "step": number_or_text(self.step) if self.step else None,
            "covariates": "all" if covariates == ["all"] else covariates,
            "known_ahead": column_names(self.known_ahead, columns),
            "above": self.above,
            "below": self.below,
            "seed": self.seed,
        }


def keep_safe(source: Source, *also_read: str | Path | None, **outputs: Path | None) -> None:
    """Refuse to write a result over a file that it is made from."""
    from tailcast.reading.sources import matches

    names = [str(name) for name in (*source.files, *also_read) if name]
    inputs = [Path(str(file)).expanduser() for name in names for file in matches(name)]
    for option, path in outputs.items():
        if path and any(_same_file(path.expanduser(), file) for file in inputs):
            raise TailcastError(f"--{option} {path} would overwrite the data. Name another file.")


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:  # one of them does not exist
        return False


def number_or_text(text: str) -> int | float | str:
    """Return "12" as 12, which counts steps, and "12h" as it is."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def comma_separated(given: list[str] | None) -> list[str]:
    """Return the names in an option that takes A,B and may be repeated."""
    return [name.strip() for each in given or [] for name in each.split(",")]


def column_names(given: list[str] | None, columns: "pd.Index") -> list[str]:
    """Split each name at its commas, unless the commas belong to a column's own name."""
    parts = ([name] if name in columns else name.split(",") for name in given or [])
    return [name.strip() for part in parts for name in part]
