"""``tailcast forecast``."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import tailcast as tc
from tailcast._support import checks
from tailcast._support.words import BLANK, percent
from tailcast.cli.fit_options import FitFlags, RunOptions, needs_level
from tailcast.cli.fleet_options import FleetOptions, emit_fleet
from tailcast.cli.groups import Without
from tailcast.cli.numbers import number_option
from tailcast.cli.options import Ahead, Unit
from tailcast.cli.outputs import Outputs
from tailcast.cli.prometheus_options import FilesOrQuery, PrometheusOptions
from tailcast.errors import TailcastError, collect_notices
from tailcast.report import pages

STALE, REACHED = 3, 4  # exit statuses


@dataclass(frozen=True)
class ExitOptions:
    """When the exit status is not 0."""

    max_age: Annotated[
        str | None,
        Option(help=f"If the last value is older than this, give no chance and exit {STALE}."),
    ] = None
    threshold: Annotated[
        float | None,
        number_option(f"If any chance is at or over this, such as 0.2 or 20%, exit {REACHED}."),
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
    files: FilesOrQuery,
    remote: PrometheusOptions,
    fit: FitFlags,
    runs: RunOptions,
    status: ExitOptions,
    fleet: FleetOptions,
    *,
    quantile: Annotated[
        float | None,
        number_option("Give the limit that the outcome stays at or under with this chance: 0.99."),
    ] = None,
    why: Annotated[
        bool, Option("--why", help="Say which inputs raise or lower the chance.")
    ] = False,
    model: Annotated[
        Path | None, Option(help="Use this saved model or fleet in place of a fit.")
    ] = None,
    ahead: Ahead = None,
    outputs: Annotated[Outputs, Without("plot")],
    unit: Unit = None,
) -> None:
    """Give the chance of crossing a level, or a quantile, in the window after the last value."""
    from tailcast.model.outlook import outlook
    from tailcast.model.outlook_text import answer_text, freshness, reasons_text

    status.check()
    if quantile is not None:
        checks.fraction("--quantile", quantile)
    if fleet.by and outputs.report:
        raise TailcastError("--report does not go with --by. Leave one out.")
    of_one = {"ahead": ahead, "unit": unit, "report": outputs.report}
    source, fleet = remote.fetched(files, fit, fleet, model, **of_one)
    outputs.check(*source.files, *runs.files, ahead, model, fleet.levels, fleet.inputs)
    if fleet.by:
        options = fleet.arguments(source, fit, model) | {"quantile": quantile, "why": why}
        options |= runs.arguments(source.dates, fleet.by)
        table = fleet.run(tc.fleet.forecast, source, max_age=status.max_age, **options)
        if status.threshold is not None and "probability" not in table:
            raise needs_level("threshold")
        emit_fleet(outputs, table, _shown(table))
        highest = table.probability.max() if "probability" in table else math.nan
        status.exit(highest, "stale" in table and table.stale.eq(True).any())
        return
    saved = fit.load(model) if model else None
    if (fit.above, fit.below) != (None, None):
        fit.require_level()
    elif not (fit.limit or (saved and saved.question.level)):
        if status.threshold is not None or why:
            raise needs_level("why" if why else "threshold")
        if quantile is None:
            raise TailcastError("Give one level, with --above or --below; or --quantile 0.99.")
    with collect_notices() as notices:
        if saved:
            arguments = {"data": source.read_for(saved, ahead), "model": saved, **fit.levels}
        else:
            arguments = fit.read(source, ahead)
        arguments |= runs.arguments(source.dates)
        fitted, now = outlook(**arguments, quantile=quantile, unit=unit)
    now = replace(now, notices=tuple(notices))
    answer, stale = now.answer, now.is_stale(status.max_age)

    def text() -> str:
        last = freshness(now)
        if stale:
            return f"No forecast: the data are stale (--max-age {status.max_age}).\n{last}"
        reasons = [reasons_text(now)] if why else []
        caveats = [caveat.sentence for caveat in answer.caveats]
        return "\n".join([answer_text(answer), *reasons, last, *caveats])

    def every_origin() -> Any:
        forecast = fitted.forecast_at(now.forecast.record, slice(None))
        return forecast.table(**answer.levels.asked, quantile=quantile or ())

    outputs.emit(
        now.to_dict(status.max_age, why=why),
        text=text,
        table=every_origin,
        page=lambda: pages.outlook_page(now, status.max_age),
        announce=True,
    )
    status.exit(math.nan if stale else answer.highest_chance, stale)


def _shown(table: Any) -> Any:
    asked = ["tier", "level", "horizon", "window_start", "window_end"]
    shown = table.filter(asked).astype(object).fillna(BLANK)
    answers = {"probability": ("chance", percent), "limit": ("at most", "{:.6g}".format)}
    for name, (heading, as_text) in answers.items():
        if name in table:
            cells = table[name].map(as_text, na_action="ignore").astype(object).fillna("stale")
            shown[heading] = cells.where(table.error.isna(), "failed")
    if "likeliest_limit" in table:
        shown["likeliest_limit"] = table.likeliest_limit.fillna(BLANK)
    return shown.assign(caveats=table.caveats.fillna(BLANK)) if table.caveats.any() else shown
