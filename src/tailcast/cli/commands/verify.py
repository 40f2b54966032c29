"""``tailcast verify``."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tailcast as tc
from tailcast.cli.backtest_options import Costs, WalkOptions
from tailcast.cli.commands.backtest import AlarmOptions, emit_reviews, levels_of
from tailcast.cli.fit_options import FitFlags
from tailcast.cli.fleet_options import EACH_FILE, FleetOptions, warn_of_failures
from tailcast.cli.groups import NotWith, Without, command_line, flag, given
from tailcast.cli.options import Unit
from tailcast.cli.outputs import Outputs
from tailcast.cli.prometheus_options import FilesOrQuery, PrometheusOptions
from tailcast.errors import TailcastError, collect_notices
from tailcast.report import pages

_OF_ONE = NotWith("by", "state", "scheduler")


@dataclass(frozen=True)
class SaidOptions:
    """What was forecast. Each file has a row for each origin."""

    chances: Annotated[str | None, Option(help="A file of chances of the level."), _OF_ONE] = None
    quantiles: Annotated[
        str | None, Option(help="A file of the outcome's quantiles, headed 0.1, 0.5..."), _OF_ONE
    ] = None
    members: Annotated[
        str | None, Option(help="A file with a column for each member's outcome."), _OF_ONE
    ] = None
    state: Annotated[
        Path | None,
        Option(help="A server's folder, whose ledger holds the questions and what was said."),
        NotWith("unit"),
    ] = None


def run(
    files: FilesOrQuery,
    remote: PrometheusOptions,
    said: SaidOptions,
    fit: Annotated[FitFlags, Without("method", "covariates", "known_ahead")],
    costs: Costs,
    alarm: AlarmOptions,
    walk: Annotated[WalkOptions, Without("share")],
    fleet: Annotated[FleetOptions, Without("inputs", "levels")],
    outputs: Annotated[Outputs, Without("plot")],
    unit: Unit = None,
) -> None:
    """Score anyone's forecasts, or all that a server has issued, against what happened."""
    alarm.check(costs)
    if not given(said):
        raise TailcastError(
            "Give what was forecast: --chances, --quantiles, --members, or a server's --state. To "
            "replay tailcast's own, use: tailcast backtest."
        )
    groups = files, remote.shown, said, fit, costs, alarm, walk, fleet
    repeat = partial(command_line, "verify", *groups, unit=unit, **outputs.for_page)
    own = {name: path for name, path in given(said).items() if name != "state"}
    source, fleet = remote.fetched(files, fit, fleet, None, **own)
    outputs.check(*source.files, *own.values())
    options: dict[str, Any] = given(walk)
    if said.state:
        allowed = {"seed", "step"} if remote.query else {"seed"}
        for name in sorted(given(fit).keys() - allowed):
            raise TailcastError(f"A ledger has its own questions. Leave out {flag(name)}.")
        fleet = replace(fleet, by=fleet.by or ("column" if remote.query else EACH_FILE))
        options |= source.for_read | given(costs, alarm) | {"state": said.state, "seed": fit.seed}
        by = None if fleet.by == EACH_FILE else fleet.by
        found = fleet.run(tc.fleet.verify, source, by=by, **options)
        outputs.emit(
            found,
            text=lambda: repr(found),
            table=lambda: found.crossings,
            page=lambda: replace(pages.network_page(found), command=repeat()),
            announce=True,
        )
        warn_of_failures(found.series.error.dropna().to_dict())
        return
    fit.require_level()
    if said.chances:
        fit.refuse_several_levels()
    levels = levels_of(fit, outputs)
    with collect_notices() as notices:
        options |= fit.read(source) | levels[0] | {"covariates": None, "known_ahead": None}
        reading: dict[str, Any] = {"tz": source.tz, "dates": source.dates, "missing": []}
        options |= {kind: tc.read(path, **reading) for kind, path in own.items()}
        check = tc.verify(**options)
    check = replace(check, notices=tuple(notices)).in_unit(unit)
    emit_reviews(outputs, check, levels, given(costs, alarm), repeat())
