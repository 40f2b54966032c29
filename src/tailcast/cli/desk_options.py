"""A desk's settings: from the options of ``serve``, or from a file whose keys are those options."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from tailcast._support import checks
from tailcast.cli.backtest_options import Hold
from tailcast.cli.fit_options import FitFlags, RunOptions
from tailcast.cli.fleet_options import EACH_FILE, FleetOptions
from tailcast.cli.groups import NotWith, flag, given, with_groups
from tailcast.cli.numbers import chances_by_tier
from tailcast.cli.options import Source
from tailcast.cli.prometheus_options import PrometheusOptions
from tailcast.cli.terminal import spelt
from tailcast.errors import TailcastError

if TYPE_CHECKING:
    from tailcast.fleet.plan import Plan
    from tailcast.serving.desk import Settings
    from tailcast.serving.rules import Rule, Schedule

NOTIFY = "TAILCAST_NOTIFY"
_PATHS = ("files", "levels", "inputs", "model", "forecasts", "state")  # from the file's own folder
_JOINED = ("horizon", "by", "time", "threshold")  # which take a list as A,B


@dataclass(frozen=True)
class FilesToServe(Source):
    """The same, but Prometheus may take the files' place."""

    files: Annotated[
        list[str] | None,
        Argument(metavar="[FILE]...", help="Files, or a folder or pattern that may gain more."),
    ] = None  # type: ignore[assignment]


@dataclass(frozen=True)
class RuleOptions:
    """How often to work, and what makes an alarm."""

    name: Annotated[str, Option(help="The rule's name, in events and metrics.")] = "default"
    every: Annotated[str, Option(help="How often to read and forecast.")] = "1min"
    refit: Annotated[str, Option(help="How often to fit again."), NotWith("model")] = "1D"
    max_age: Annotated[
        str | None, Option(help="Older data are stale (default: a horizon, of 3 to 24 steps).")
    ] = None
    threshold: Annotated[
        str, Option(help="The chance that raises an alarm; or each tier's: yellow=0.5,red=0.1.")
    ] = "0.2"
    hold: Hold = None
    model: Annotated[
        Path | None,
        Option(help="Use this saved model or fleet, and fit nothing."),
        NotWith("scheduler"),
    ] = None

    def schedule(self) -> "Schedule":
        from tailcast.series.times.durations import check_span, duration
        from tailcast.serving.rules import Schedule

        check_span(self.max_age, "--max-age")
        check_span(self.hold, "--hold")
        every = checks.positive("--every", duration(self.every, "--every").seconds)
        refit = checks.positive("--refit", duration(self.refit, "--refit").seconds)
        schedule = Schedule(every, refit, self.max_age, hold=self.hold)
        chances = chances_by_tier(self.threshold)
        if isinstance(chances, dict):
            return replace(schedule, thresholds=chances)
        return replace(schedule, threshold=chances)


@dataclass(frozen=True)
class DeskOptions:
    """What all the rules share."""

    state: Annotated[
        Path | None, Option(help="A folder for the ledger and the models, to outlast a restart.")
    ] = None
    notify: Annotated[
        list[str] | None,
        Option(help=f"An Apprise address to warn; repeat for more. Also in ${NOTIFY}."),
    ] = None
    host: Annotated[str, Option(help="The address to listen on. There is no password.")] = (
        "127.0.0.1"
    )
    port: Annotated[int, Option(help="The port to listen on; 0 takes a free one.")] = 9108
    allow_host: Annotated[
        list[str] | None, Option(help="A name that the board is asked for by, as through a proxy.")
    ] = None
    title: Annotated[str | None, Option(help="The board's heading.")] = None

    def settings(self, rules: Sequence["Rule"]) -> "Settings":
        from tailcast.serving.desk import Settings

        notify = dict.fromkeys([*(self.notify or ()), *os.environ.get(NOTIFY, "").split()])
        state = self.state and self.state.expanduser()
        listening = self.host, self.port, self.allow_host or ()
        return Settings(rules, list(notify), self.title, state, *listening)


def rule_of(
    source: FilesToServe,
    remote: PrometheusOptions,
    fit: FitFlags,
    runs: RunOptions,
    fleet: FleetOptions,
    rule: RuleOptions,
) -> "Rule":
    """Return the rule that these options describe."""
    from tailcast.fleet.members import EACH_COLUMN, GROWING
    from tailcast.fleet.plan import Plan
    from tailcast.serving.rules import Rule

    if bool(source.files) == bool(remote.prometheus) or "-" in (source.files or ()):
        raise TailcastError("Give either files to read again and again, or --prometheus.")
    schedule = rule.schedule()
    fleet = replace(fleet, by=EACH_COLUMN if remote.prometheus else fleet.by or EACH_FILE)

    def make_plan() -> Plan:
        arguments = fleet.arguments(source, fit, rule.model)
        if remote.prometheus:
            arguments.pop("step", None)  # it is the query's
        plan = Plan.of(**arguments)
        schedule.check(plan)
        return replace(plan, reading={**plan.reading, GROWING: True})

    plan = make_plan()
    data: Any = partial(fleet.files, source)
    if remote.prometheus:
        source.refuse_options("Prometheus's answers", but=["missing"])
        data = remote.source(_seconds_a_step(plan, fit.step))
    return Rule(
        rule.name,
        data,
        plan,
        schedule,
        make_plan,
        files=tuple(path.expanduser() for path in (fleet.levels, fleet.inputs, rule.model) if path),
        runs=lambda: runs.arguments(source.dates, fleet.by).get("forecasts"),
        cluster=fleet.scheduler,
        typed=(source, remote, fit, runs, fleet, rule),
        sources=(given(source, runs), remote.prometheus, remote.query, remote.header, fit.step),
    )


def _seconds_a_step(plan: "Plan", step: Any) -> float:
    """Return the time between samples: as given, a saved model's, or the longest that suits."""
    from tailcast.model.models import first_of
    from tailcast.reading.prometheus import step_for
    from tailcast.series.times.durations import duration

    if plan.model:
        return first_of(plan.model).schema.axis.calendar.step
    if step is not None:
        return duration(step, "step").seconds
    assert plan.options
    return step_for(str(plan.options.horizon).split(","), plan.options.spans.values())


def configured(path: Path, typed: DeskOptions) -> "Settings":
    """Return the settings in a file. Those that were ``typed`` go first, and addresses add up."""
    try:
        table = tomllib.loads(path.expanduser().read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise TailcastError(f"Cannot read {path}: {error}.") from error
    tables = table.pop("rule", None)
    if not (tables and isinstance(tables, list) and all(isinstance(own, dict) for own in tables)):
        raise TailcastError(f"{path} has no rule. Begin each with the line [[rule]].")
    desk: DeskOptions = _parsed(_desk_of, table, path, "before its rules")
    addresses = [*(desk.notify or ()), *(typed.notify or ())]
    desk = replace(replace(desk, **given(typed)), notify=addresses)
    rules: dict[str, Rule] = {}
    for number, own in enumerate(tables, 1):
        name = own.get("name")
        if not (name and isinstance(name, str)) or name in rules:
            raise TailcastError(f"In {path}, rule {number}: give it a name that no other has.")
        rules[name] = _parsed(rule_of, own, path, f'rule "{name}"')
    return desk.settings(list(rules.values()))


def _desk_of(desk: DeskOptions) -> DeskOptions:
    return desk


@cache
def _command(function: Callable[..., Any]) -> Any:
    app = typer.Typer(add_completion=False)
    app.command(add_help_option=False)(with_groups(function))
    return typer.main.get_command(app)


def _parsed(function: Callable[..., Any], table: Mapping[str, Any], path: Path, where: str) -> Any:
    """Call a function with a table's keys as its options, checked as if they had been typed."""
    command = _command(function)
    options = {option.name: option for option in command.params}
    words: list[str] = []
    try:
        for key, value in table.items():
            name = checks.one_of("A key", key.replace("-", "_"), options)
            if getattr(options[name], "is_flag", False):
                words += [flag(name)] * checks.flag(key, value)
                continue
            for text in _texts(name, value):
                text = str(path.parent / Path(text).expanduser()) if name in _PATHS else text
                words.append(text if name == "files" else f"{flag(name)}={text}")
        return command.invoke(command.make_context(None, words))
    except (TailcastError, typer.BadParameter) as error:
        told = spelt(error.message) if isinstance(error, TailcastError) else error.format_message()
        told = re.sub(r"--([a-z][-a-z]*)", lambda match: match[1].replace("-", "_"), told)
        raise TailcastError(f"In {path}, {where}: {told}") from error


def _texts(name: str, value: Any) -> list[str]:
    """Return a key's value as it would be typed, once for each time that its option is given."""
    if isinstance(value, dict):
        value = [f"{key}={item}" for key, item in value.items()]
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, bool | dict | list) for item in items):
        raise TailcastError(f"{name} must be text, a number, or a list of them.")
    texts = list(map(str, items))
    return [",".join(texts)] if name in _JOINED else texts
