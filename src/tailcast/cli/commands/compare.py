"""``tailcast compare``."""

from typing import Annotated

from typer import Option

import tailcast as tc
from tailcast.cli.options import Ask, Json, Output, Source, comma_separated, keep_safe
from tailcast.cli.terminal import say, say_json
from tailcast.cli.verifying import Costs, Walk


def run(
    source: Source,
    ask: Ask,
    costs: Costs,
    walk: Walk,
    methods: Annotated[
        list[str] | None,
        Option(
            "--methods",
            "--method",
            help="A,B or repeat the option; differences are from the first. "
            "Default: mixture,persistence,climatology.",
        ),
    ] = None,
    output: Output = None,
    json: Json = False,
) -> None:
    """Backtest several methods on the same origins, and say which differences are real."""
    options = ask.level | costs.options | walk.options
    if methods:
        options["methods"] = comma_separated(methods)
    keep_safe(source, output=output)
    data = source.read()
    table = tc.compare(data, **ask.for_fit(data.columns) | options, missing=source.codes)
    if output:
        from tailcast._support.tables import write_table

        write_table(table, output)
    if json:
        say_json({"methods": table, "verdict": table.verdict})
    else:
        say(repr(table))
