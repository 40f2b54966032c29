"""``tailcast compare``."""

from typing import Annotated

from typer import Option

import tailcast as tc
from tailcast.cli.backtest_options import Costs, WalkOptions
from tailcast.cli.fit_options import FitFlags, RunOptions
from tailcast.cli.groups import Without, given
from tailcast.cli.options import Source, comma_separated
from tailcast.cli.outputs import Outputs


def run(
    source: Source,
    fit: Annotated[FitFlags, Without("method")],
    runs: RunOptions,
    costs: Costs,
    walk: WalkOptions,
    *,
    methods: Annotated[
        list[str] | None,
        Option(
            "--methods",
            "--method",
            help="A,B or repeat the option; differences are from the first. "
            "Default: blend,persistence,climatology.",
        ),
    ] = None,
    outputs: Annotated[Outputs, Without("plot", "report", "title")],
) -> None:
    """Backtest several methods on the same origins, and say which differences are real."""
    fit.refuse_several_levels()
    fit.require_level()
    costs.ratio()
    outputs.check(*source.files, *runs.files)
    options = given(costs, walk) | runs.arguments(source.dates)
    if methods:
        options["methods"] = comma_separated(methods)
    table = tc.compare(**fit.read(source), **options)
    result = {"methods": table, "verdict": table.verdict}
    outputs.emit(result, text=lambda: repr(table), table=lambda: table)
