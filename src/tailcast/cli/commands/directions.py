"""``tailcast directions``."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tailcast as tc
from tailcast.cli.command_line import command_line
from tailcast.cli.options import (
    Json,
    Output,
    Plot,
    Report,
    Seed,
    Source,
    column_names,
    comma_separated,
    keep_safe,
)
from tailcast.cli.terminal import say, say_json, tell
from tailcast.errors import collect_notices


@dataclass(frozen=True)
class Part:
    """Which values to use, and how to prepare them."""

    columns: Annotated[
        list[str] | None,
        Option("--columns", "--variable", help="A table's columns, A,B; or a NetCDF variable."),
    ] = None
    select: Annotated[
        list[str] | None, Option(help="A range to keep: time=1949..1999, lat=-20..20.")
    ] = None
    weights: Annotated[str | None, Option(help="'area' weighs a field's cells by area.")] = None
    remove: Annotated[list[str] | None, Option(help="Take out first: trend,season.")] = None

    def read(self, source: Source) -> Any:
        from tailcast.extremes.multivariate import selection
        from tailcast.series.columns.names import match_column

        if Path(source.files[0]).suffix.lower() in selection.SUFFIXES:
            data = selection.open_field(source.files, ",".join(self.columns or []) or None)
        else:
            data = source.read()
            named = column_names(self.columns, data.columns)
            data = data[[match_column(name, data.columns) for name in named]] if named else data
        return selection.select(data, self.select or [])


@dataclass(frozen=True)
class Search:
    """How far into the tail to look, and how hard to check."""

    tolerance: Annotated[float, Option(help="The variance allowed; sets the modulus.")] = 0.1
    autocorrelation: Annotated[
        float | None, Option(help="At lag 1 (default: measured); 0 for independent rows.")
    ] = None
    modulus: Annotated[float | None, Option(help="The modulus itself, in standard units.")] = None
    block: Annotated[int | None, Option(help="Rows to a block, for the GEV fits.")] = None
    samples: Annotated[int, Option(help="Resamples and surrogates; 0 checks nothing.")] = 100
    seed: Seed = 0


def run(
    source: Source,
    part: Part,
    search: Search,
    nonlinear: Annotated[bool, Option("--nonlinear", help="Compare with nonlinear PCA.")] = False,
    output: Output = None,
    plot: Plot = None,
    report: Report = None,
    json: Json = False,
) -> None:
    """Find the patterns of the extremes of a table's columns, or of a NetCDF field."""
    keep_safe(source, output=output, plot=plot, report=report)
    remove = comma_separated(part.remove)
    common: dict[str, Any] = {"weights": part.weights, "remove": remove, "missing": source.codes}
    with collect_notices() as notices:
        data = part.read(source)
        found = tc.extremes.directions(data, **common, **vars(search))
        curve = tc.extremes.nonlinear_pca(data, **common, seed=search.seed) if nonlinear else None
    if output:
        from tailcast._support.tables import write_table

        write_table(found.projections.add_prefix("pattern_"), output)
    if plot:
        tc.plots.save(tc.plots.patterns(found, curve=curve), plot)
    if report:
        from tailcast.report.pages import directions_page

        command = command_line(
            "directions", source, part, search, nonlinear=nonlinear, report=report
        )
        replace(directions_page(found, curve), notices=notices, command=command).write(report)
    if json:
        say_json(found.to_dict() | ({"nonlinear_pca": curve.to_dict()} if curve else {}))
    else:
        say(found)
        if curve:
            say(f"\n{curve.describe()}.")
    for path in filter(None, (output, plot, report)):
        tell(f"Wrote {path}")
