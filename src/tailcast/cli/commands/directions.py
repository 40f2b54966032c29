"""``tailcast directions``."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tailcast as tc
from tailcast.cli.groups import Needs, NotWith, command_line
from tailcast.cli.options import Seed, Source, Unit, column_names, comma_separated
from tailcast.cli.outputs import Outputs
from tailcast.errors import collect_notices
from tailcast.report import pages


@dataclass(frozen=True)
class FieldOptions:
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
            source.refuse_options("a NetCDF field", but=["missing"])
            data = selection.open_field(source.files, ",".join(self.columns or []) or None)
        else:
            data = source.read()
            named = column_names(self.columns, data.columns)
            data = data[[match_column(name, data.columns) for name in named]] if named else data
        return selection.select(data, self.select or [])


@dataclass(frozen=True)
class SearchOptions:
    """How far into the tail to look, and how hard to check."""

    tolerance: Annotated[
        float, Option(help="The variance allowed; sets the modulus."), NotWith("modulus")
    ] = 0.1
    autocorrelation: Annotated[
        float | None,
        Option(help="At lag 1 (default: measured); 0 for independent rows."),
        NotWith("modulus"),
    ] = None
    modulus: Annotated[float | None, Option(help="The modulus itself, in standard units.")] = None
    block: Annotated[int | None, Option(help="Rows to a block, for the GEV fits.")] = None
    samples: Annotated[int, Option(help="Resamples and surrogates; 0 checks nothing.")] = 100
    seed: Seed = 0


def run(
    source: Source,
    field: FieldOptions,
    search: SearchOptions,
    *,
    nonlinear: Annotated[bool, Option("--nonlinear", help="Compare with nonlinear PCA.")] = False,
    unit: Annotated[Unit, Needs("report", "plot")] = None,
    outputs: Outputs,
) -> None:
    """Find the patterns of the extremes of a table's columns, or of a NetCDF field."""
    outputs.check(*source.files)
    remove = comma_separated(field.remove)
    common: dict[str, Any] = {"weights": field.weights, "remove": remove, "missing": source.codes}
    with collect_notices() as notices:
        data = field.read(source)
        found = tc.extremes.directions(data, **common, **vars(search)).in_unit(unit)
        curve = tc.extremes.nonlinear_pca(data, **common, seed=search.seed) if nonlinear else None
    command = command_line(
        "directions", source, field, search, nonlinear=nonlinear, unit=unit, **outputs.for_page
    )
    outputs.emit(
        found.to_dict() | ({"nonlinear_pca": curve} if curve else {}),
        text=lambda: f"{found}\n\n{curve.describe()}." if curve else found,
        table=lambda: found.projections.add_prefix("pattern_"),
        figure=lambda: tc.plots.patterns(found, curve=curve),
        page=lambda: replace(pages.directions_page(found, curve), notices=notices, command=command),
        announce=True,
    )
