"""``tailcast contours``."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from typer import Option

import tailcast as tc
from tailcast.cli.groups import command_line, given
from tailcast.cli.numbers import number_or_text, span_option
from tailcast.cli.options import Source, column_names, comma_separated
from tailcast.cli.outputs import Outputs
from tailcast.errors import collect_notices
from tailcast.report import pages


@dataclass(frozen=True)
class ContourOptions:
    """Which columns, and which periods."""

    columns: Annotated[list[str] | None, Option(help="The two columns: hs,tz.")] = None
    periods: Annotated[
        list[str] | None, Option("--periods", "--period", help="In years (default: 1,20).")
    ] = None
    separation: Annotated[Any, span_option("The wait that ends a storm: 2D, or 2 steps.")] = None
    record: Annotated[str | None, Option(help="What the rows are: series or peaks.")] = None
    per_year: Annotated[float | None, Option(help="Rows to a year, if they have no dates.")] = None


def run(source: Source, options: ContourOptions, outputs: Outputs) -> None:
    """Give the environmental contours of two columns, such as wave height and period."""
    outputs.check(*source.files)
    arguments = given(options)
    if options.periods:
        arguments["periods"] = list(map(number_or_text, comma_separated(options.periods)))
    with collect_notices() as notices:
        data = source.read()
        arguments["columns"] = column_names(options.columns, data.columns)
        found = tc.extremes.contours(data, **arguments, missing=source.codes)
    command = command_line("contours", source, options, **outputs.for_page)
    outputs.emit(
        found,
        text=lambda: found,
        table=lambda: found.table.set_index(found.table.columns[0]),
        figure=lambda: tc.plots.contours(found, found.data),
        page=lambda: replace(pages.contours_page(found), notices=notices, command=command),
        announce=True,
    )
