"""``tailcast backtest``."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from typer import Option

import tailcast as tc
from tailcast.cli.command_line import command_line
from tailcast.cli.fleets import Fleet, say_fleet
from tailcast.cli.numbers import number
from tailcast.cli.options import Ask, Json, Output, Report, Source, keep_safe, number_or_text
from tailcast.cli.terminal import say, say_json, tell
from tailcast.cli.verifying import Costs, Walk, say_review
from tailcast.errors import collect_notices

_FLEET_COLUMNS = ["level", "episodes", "brier_skill", "auc", "trusted", "value", "worthwhile"]


@dataclass(frozen=True)
class Rule:
    """When the alarm is on."""

    hold: Annotated[
        str | None, Option(help="Keep the alarm on this long after the chance falls, such as 3h.")
    ] = None
    threshold: Annotated[
        str | None,
        Option(help="The chance to act at (default: cost / loss), or 'learn' from earlier blocks."),
    ] = None
    budget: Annotated[
        float | None, Option(help="Choose the threshold for this many false alarms --per span.")
    ] = None
    per: Annotated[
        str | None, Option(help="year, month, week, day, hour, minute, or a count of steps.")
    ] = None

    @property
    def options(self) -> dict[str, Any]:
        """The library's options, of those that were given."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        if self.threshold and self.threshold.endswith("%"):
            given["threshold"] = number(self.threshold)
        return {name: number_or_text(str(value)) for name, value in given.items()}


def run(
    source: Source,
    ask: Ask,
    costs: Costs,
    rule: Rule,
    walk: Walk,
    fleet: Fleet,
    method: Annotated[str, Option(help="See: tailcast methods.")] = "mixture",
    report: Report = None,
    output: Output = None,
    json: Json = False,
) -> None:
    """Replay the past, and say whether the forecast can be trusted and is worth acting on."""
    from tailcast.backtesting.review import Review
    from tailcast.core.level import Level

    prices = costs.options
    fleet.check(report=report)
    keep_safe(source, fleet.levels, report=report, output=output)
    if fleet.by:
        options = fleet.options(source, ask, method) | walk.options | prices | rule.options
        table = fleet.run("backtest", source, **options)
        say_fleet(table, table.filter(_FLEET_COLUMNS), output, json)
        return
    level = Level.of(**{"above": None, "below": None, **ask.level})
    if report:
        from tailcast.report.layout import check_path

        check_path(report)
    with collect_notices() as notices:
        data = source.read()
        options = ask.for_fit(data.columns) | walk.options
        check = tc.backtest(data, **options, method=method, missing=source.codes)
    review = Review.of(
        replace(check, notices=tuple(notices)),
        **{level.side: level.value},
        **prices,
        **rule.options,
    )
    if report:
        from tailcast.report.pages import backtest_page

        groups = source, ask, costs, rule, walk
        command = command_line("backtest", *groups, method=method, report=report)
        replace(backtest_page(review), command=command).write(report)
    if output:
        from tailcast._support.tables import write_table

        write_table(review.origins(), output)
    if json:
        say_json(review.to_dict())
    else:
        say(f"{review.question}\n")
        say_review(review)
        say(f"\n{review.scores.table().to_string()}")
    for path in filter(None, (report, output)):
        tell(f"Wrote {path}")
