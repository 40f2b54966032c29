"""``tailcast return-levels``."""

from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any

from typer import Option

import tailcast as tc
from tailcast.cli.command_line import command_line
from tailcast.cli.numbers import check_percentages, number_option
from tailcast.cli.options import (
    Json,
    Output,
    Plot,
    Report,
    Seed,
    Source,
    Target,
    keep_safe,
    number_or_text,
)
from tailcast.cli.terminal import say, say_json, tell
from tailcast.errors import collect_notices


@dataclass(frozen=True)
class Choice:
    """Which extremes, and which model."""

    target: Target = None
    model: Annotated[
        str | None, Option(help="gev, gumbel, log-pearson3, gpd or gpd-poisson (default: by rule).")
    ] = None
    above: Annotated[float | None, number_option("Fit the peaks above this threshold.")] = None
    below: Annotated[float | None, number_option("Fit the troughs below this threshold.")] = None
    tail: Annotated[str | None, Option(help="upper (default) or lower.")] = None
    separation: Annotated[
        str | None, Option(help="The wait that ends an event: 2D, or 2 for two steps.")
    ] = None
    block: Annotated[str | None, Option(help="year, month, or a count of steps.")] = None
    start_month: Annotated[int, Option(help="When years start: 10 for water years.")] = 1
    coverage: Annotated[float, number_option("The share of a block that must be observed.")] = 0.8
    per_year: Annotated[float | None, Option(help="Rows to a year, if they have no dates.")] = None
    method: Annotated[str, Option(help="likelihood or l-moments.")] = "likelihood"
    trend: Annotated[bool, Option("--trend", help="Fit a linear trend too.")] = False
    at: Annotated[str | None, Option(help="With a trend, the year or date of the levels.")] = None
    interval: Annotated[str | None, Option(help="profile (default), delta or bootstrap.")] = None
    confidence: Annotated[float, number_option("The intervals' confidence.")] = 0.95
    seed: Seed = 0

    @property
    def options(self) -> dict[str, Any]:
        """The library's options."""
        check_percentages(False, above=self.above, below=self.below)
        typed = {name: getattr(self, name) for name in ("separation", "block", "at")}
        return asdict(self) | {name: number_or_text(text) for name, text in typed.items() if text}


def run(
    source: Source,
    choice: Choice,
    periods: Annotated[
        list[str] | None, Option("--periods", "--period", help="Return periods in years: 10,100.")
    ] = None,
    level: Annotated[
        list[float] | None, Option(help="Also give this level's return period; repeat for more.")
    ] = None,
    output: Output = None,
    plot: Plot = None,
    report: Report = None,
    json: Json = False,
) -> None:
    """Give the 10-year and 100-year levels, and others, with intervals."""
    keep_safe(source, output=output, plot=plot, report=report)
    asked = [number_or_text(part) for each in periods or [] for part in each.split(",")]
    with collect_notices() as notices:
        data = source.read()
        found = tc.extremes.return_levels(
            data, asked or None, **choice.options, missing=source.codes
        )
        rarity = found.fit.return_period(level, **found.options) if level else None
    if output:
        from tailcast._support.tables import write_table

        write_table(found.levels, output)
    if plot:
        longest = 2 * max(found.levels.index)
        tc.plots.save(tc.plots.return_levels(found.fit, longest=longest, **found.options), plot)
    if report:
        from tailcast.report.pages import levels_page

        command = command_line("return-levels", source, choice, periods=periods, report=report)
        replace(levels_page(found), notices=notices, command=command).write(report)
    if json:
        say_json(found.to_dict() | ({} if rarity is None else {"return_periods": rarity}))
    else:
        say(found)
        if rarity is not None:
            table = rarity.reset_index().to_string(index=False, float_format="{:.5g}".format)
            say(f"\nReturn periods, in years:\n\n{table}")
    for path in filter(None, (output, plot, report)):
        tell(f"Wrote {path}")
