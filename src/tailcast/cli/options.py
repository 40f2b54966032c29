"""The options that say what to read, and others that several commands share."""

from collections.abc import Container
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import tailcast as tc
from tailcast.cli.groups import NotWith, flag, given
from tailcast.cli.numbers import number_or_text, span_option
from tailcast.errors import TailcastError

if TYPE_CHECKING:
    import pandas as pd

Target = Annotated[str | None, Option(help="The column to use; optional if there is only one.")]
Step = Annotated[Any, span_option("A coarser spacing to bin the rows to, such as 1h.")]
Seed = Annotated[int, Option(help="The same seed gives the same answer.")]
Time = Annotated[str | None, Option(help="The column that holds the times, or DATE,TIME.")]
Zone = Annotated[str | None, Option(help="The times' zone, such as Europe/Paris.")]
Ahead = Annotated[
    str | None, Option(help="A file with the future of the known-ahead columns."), NotWith("by")
]
Unit = Annotated[
    str | None,
    Option(help="The values' unit, such as m, to show beside them."),
    NotWith("by", "limit", "relative"),
]


@dataclass(frozen=True)
class Source:
    """The files, and how to read them."""

    files: Annotated[
        list[str], Argument(metavar="FILE...", help="One record's files; - is standard input.")
    ]
    join: Annotated[
        bool, Option("--join", help="Put the files side by side, and not one below the other.")
    ] = False
    time: Time = None
    tz: Zone = None
    missing: Annotated[
        list[str] | None,
        Option(help="A code for a missing value; repeat for more. 'none': suspect no value."),
    ] = None
    where: Annotated[
        list[str] | None, Option(help="Take one series of several: COLUMN=VALUE; repeat for more.")
    ] = None
    dates: Annotated[
        str | None, Option(help="day-first, month-first or year-first, if the dates do not tell.")
    ] = None
    decimal: Annotated[str | None, Option(help="'.' or ',', if the numbers do not tell.")] = None
    sheet: Annotated[str | None, Option(help="The workbook's sheet.")] = None
    encoding: Annotated[str | None, Option(help="If neither Unicode nor Windows-1252.")] = None
    sep: Annotated[
        str | None, Option(help="The separator, such as ';' or tab, if it is not found.")
    ] = None
    header_line: Annotated[
        int | None, Option(help="The line of the headings, from 1; 0 if there are none.")
    ] = None

    @property
    def codes(self) -> list[Any] | None:
        """The library's ``missing=``."""
        if self.missing is None:
            return None
        return [number_or_text(code) for code in self.missing if code.lower() != "none"]

    @property
    def for_read(self) -> dict[str, Any]:
        """The options of ``tc.read``."""
        options = {option.name: getattr(self, option.name) for option in fields(Source)[1:]}
        options["header"] = options.pop("header_line")
        where = dict(each.partition("=")[::2] for each in self.where or () if "=" in each)
        if len(where) < len(self.where or ()):
            raise TailcastError("Write each --where as COLUMN=VALUE, once for each column.")
        return options | {"missing": self.codes, "where": where or None}

    def read(self, *, alone: bool = True) -> "pd.DataFrame":
        """Return the data. If the options are for these files ``alone``, each must suit them."""
        data = tc.read(self.files, **self.for_read)
        if alone:
            self._refuse_unused(data)
        return data

    def _refuse_unused(self, *tables: "pd.DataFrame") -> None:
        from tailcast.reading.options import Options

        formats = dict.fromkeys(table.attrs["format"] for table in tables)
        told = Options(
            sheet=self.sheet, encoding=self.encoding, sep=self.sep, header=self.header_line
        )
        for name in told.unused(formats):
            option = flag("header_line" if name == "header" else name)
            raise TailcastError(f"{option} has no effect on this format: {', '.join(formats)}.")

    def refuse_options(self, what: str, *, but: Container[str] = ()) -> None:
        """Refuse the options of reading a table, for files that are something else."""
        for name in given(self):
            if name != "files" and name not in but:
                raise TailcastError(f"{flag(name)} has no effect on {what}. Leave it out.")

    def read_for(self, model: "tc.Model", ahead: str | None) -> "pd.DataFrame":
        """Return the data for a saved model, read as its own were unless the options differ."""
        schema = model.schema
        source = replace(self, time=self.time or schema.time, tz=self.tz or schema.tz)
        return source.with_ahead(source.read(alone=not ahead), ahead, list(schema.known_ahead))

    def with_ahead(
        self, data: "pd.DataFrame", file: str | None, names: list[str]
    ) -> "pd.DataFrame":
        """Return the data with the future of these columns, if there is a ``file`` of it."""
        if file is None:
            return data
        from tailcast.series.columns.roles import with_ahead

        ahead = replace(self, files=[file], time=None, where=None, header_line=None).read(
            alone=False
        )
        self._refuse_unused(data, ahead)
        return with_ahead(data, ahead, names)


@dataclass(frozen=True)
class Fetched(Source):
    """A table that is already at hand, in place of files."""

    table: Any = None

    def read(self, *, alone: bool = True) -> "pd.DataFrame":
        return super().read(alone=alone) if self.files else self.table


def comma_separated(typed: list[str] | None) -> list[str]:
    """Return the names in an option that takes A,B and may be repeated."""
    return [name.strip() for each in typed or [] for name in each.split(",")]


def column_names(typed: list[str] | None, columns: Container[str]) -> list[str]:
    """Split each name at its commas, unless the commas belong to a column's own name."""
    parts = ([name] if name in columns else name.split(",") for name in typed or [])
    return [name.strip() for part in parts for name in part]
