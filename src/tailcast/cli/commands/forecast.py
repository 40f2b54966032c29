"""``tailcast forecast``."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from tailcast._support import checks
from tailcast._support.words import percent
from tailcast.cli import operating
from tailcast.cli.fleets import Fleet, say_fleet
from tailcast.cli.numbers import number_option
from tailcast.cli.operating import Ahead, Method
from tailcast.cli.options import Ask, Json, Output, Source, keep_safe
from tailcast.cli.terminal import say, say_json, tell
from tailcast.errors import TailcastError

STALE, REACHED = 3, 4  # exit statuses


@dataclass(frozen=True)
class Cron:
    """When the exit status is not 0."""

    max_age: Annotated[
        str | None,
        Option(help=f"If the last value is older than this, give no chance and exit {STALE}."),
    ] = None
    threshold: Annotated[
        float | None,
        number_option(f"If the chance is at or over this, such as 0.2 or 20%, exit {REACHED}."),
    ] = None

    def check(self) -> None:
        """Refuse a mistake before any long work."""
        from tailcast.series.times.durations import check_span

        if self.threshold is not None and self.threshold != 1:
            checks.fraction("--threshold", self.threshold)
        check_span(self.max_age, "--max-age")

    def exit(self, chance: float, stale: bool) -> None:
        if self.threshold is not None and chance >= self.threshold:
            raise Exit(REACHED)
        if stale:
            raise Exit(STALE)


def run(
    source: Source,
    ask: Ask,
    cron: Cron,
    fleet: Fleet,
    quantile: Annotated[
        float | None,
        number_option("Give the limit that the outcome stays at or under with this chance: 0.99."),
    ] = None,
    method: Method = None,
    model: Annotated[Path | None, Option(help="Use this saved model in place of a fit.")] = None,
    ahead: Ahead = None,
    output: Output = None,
    json: Json = False,
) -> None:
    """Give the chance of crossing a level, or a quantile, in the window after the last value."""
    from tailcast.core.level import Level
    from tailcast.model.fitting import build_task
    from tailcast.model.outlook import Outlook, every_origin

    cron.check()
    if quantile is not None:
        checks.fraction("--quantile", quantile)
    fleet.check(ahead=ahead, quantile=quantile)
    keep_safe(source, ahead, model, fleet.levels, output=output)
    saved = operating.load_matching(model, ask, method) if model else None
    if fleet.by:
        given = {"model": saved, **fleet.level(ask)}
        options = given if saved else fleet.options(source, ask, method)
        table = fleet.run("forecast", source, max_age=cron.max_age, **options)
        say_fleet(table, _shown(table), output, json)
        cron.exit(table.probability.max(), "stale" in table and table.stale.eq(True).any())
        return
    has_level = (ask.above, ask.below) != (None, None) or bool(saved and saved.question.level)
    if not has_level and cron.threshold is not None:
        raise TailcastError("--threshold needs a level: give --above LEVEL or --below LEVEL.")
    if not has_level and quantile is None:
        raise TailcastError("Give one level, --above LEVEL or --below LEVEL, or --quantile 0.99.")
    if saved:
        fitted, level = saved, saved.level(ask.above, ask.below) if has_level else None
        record = saved.schema.record(operating.read_for(saved, source, ahead))
    else:
        level = Level.of(**{"above": None, "below": None, **ask.level}) if has_level else None
        data = operating.read_to_fit(source, ask, ahead)
        task = build_task(data, **operating.fit_options(source, ask, method, data.columns))
        fitted, record = task.fit(), task.record
    outlook = Outlook.of(fitted, record, level, quantile)
    answer = outlook.to_dict(cron.max_age)
    if output:
        from tailcast._support.tables import write_table

        write_table(every_origin(fitted, record, level, quantile), output)
        tell(f"Wrote {output}")
    if json:
        say_json(outlook.asked | answer)
    elif answer.get("stale"):
        say(f"No forecast: the data are stale (--max-age {cron.max_age}).\n{outlook.freshness}")
    else:
        say(f"{outlook.sentence}\n{outlook.freshness}")
    cron.exit(answer.get("probability", 0), answer.get("stale", False))


def _shown(table: Any) -> Any:
    chances = table.probability.map(lambda chance: percent(chance) if chance >= 0 else "stale")
    times = table[["level", "window_start", "window_end"]].astype(object).fillna("–")
    return times.assign(chance=chances.where(table.error.isna(), "failed"))
