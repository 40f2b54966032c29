"""``tailcast return-levels``."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from typer import Option

import tailcast as tc
from tailcast._support.words import tabulated
from tailcast.cli.groups import command_line, given
from tailcast.cli.numbers import check_percentages, number_option, number_or_text, span_option
from tailcast.cli.options import Seed, Source, Target, Unit, comma_separated
from tailcast.cli.outputs import Outputs
from tailcast.errors import collect_notices
from tailcast.report import pages


@dataclass(frozen=True)
class ExtremesOptions:
    """Which extremes, and which model."""

    target: Target = None
    model: Annotated[
        str | None, Option(help="gev, gumbel, log-pearson3, gpd or gpd-poisson (default: by rule).")
    ] = None
    above: Annotated[float | None, number_option("Fit the peaks above this threshold.")] = None
    below: Annotated[float | None, number_option("Fit the troughs below this threshold.")] = None
    tail: Annotated[str | None, Option(help="upper (default) or lower.")] = None
    separation: Annotated[
        Any, span_option("The wait that ends an event: 2D, or 2 for two steps.")
    ] = None
    block: Annotated[Any, span_option("year, month, or a count of steps.")] = None
    start_month: Annotated[int, Option(help="When years start: 10 for water years.")] = 1
    coverage: Annotated[float, number_option("The share of a block that must be observed.")] = 0.8
    per_year: Annotated[float | None, Option(help="Rows to a year, if they have no dates.")] = None
    method: Annotated[str, Option(help="likelihood or l-moments.")] = "likelihood"
    trend: Annotated[bool, Option("--trend", help="Fit a linear trend too.")] = False
    at: Annotated[Any, span_option("With a trend, the year or date of the levels.")] = None
    interval: Annotated[str | None, Option(help="profile (default), delta or bootstrap.")] = None
    confidence: Annotated[float, number_option("The intervals' confidence.")] = 0.95
    seed: Seed = 0


def run(
    source: Source,
    options: ExtremesOptions,
    *,
    periods: Annotated[
        list[str] | None, Option("--periods", "--period", help="Return periods in years: 10,100.")
    ] = None,
    level: Annotated[
        list[float] | None, Option(help="Also give this level's return period; repeat for more.")
    ] = None,
    unit: Unit = None,
    outputs: Outputs,
) -> None:
    """Give the 10-year and 100-year levels, and others, with intervals."""
    outputs.check(*source.files)
    check_percentages(False, above=options.above, below=options.below)
    years = list(map(number_or_text, comma_separated(periods))) or None
    with collect_notices() as notices:
        data = source.read()
        found = tc.extremes.return_levels(data, years, **given(options), missing=source.codes)
        found = replace(found, unit=unit or found.unit)
        result = found.to_dict()
        text = str(found)
        if level:
            result["return_periods"] = found.fit.return_period(level, **found.options)
            text += f"\n\nReturn periods, in years:\n\n{tabulated(result['return_periods'])}"
    longest = 2 * max(found.levels.index)
    command = command_line(
        "return-levels", source, options, periods=periods, unit=unit, **outputs.for_page
    )
    outputs.emit(
        result,
        text=lambda: text,
        table=lambda: found.levels,
        figure=lambda: tc.plots.return_levels(found.fit, longest=longest, **found.options),
        page=lambda: replace(pages.levels_page(found), notices=notices, command=command),
        announce=True,
    )
