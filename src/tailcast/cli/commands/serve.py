"""``tailcast serve``."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from tailcast._support.extras import require
from tailcast.cli.desk_options import DeskOptions, FilesToServe, RuleOptions, configured, rule_of
from tailcast.cli.fit_options import FitFlags, RunOptions
from tailcast.cli.fleet_options import FleetOptions
from tailcast.cli.groups import flag, given
from tailcast.cli.prometheus_options import PrometheusOptions
from tailcast.cli.terminal import say, spelling, tell
from tailcast.errors import TailcastError

_LIBRARIES = ("apprise", "httpx", "starlette", "uvicorn")


def run(
    source: FilesToServe,
    remote: PrometheusOptions,
    fit: FitFlags,
    runs: RunOptions,
    fleet: FleetOptions,
    rule: RuleOptions,
    desk: DeskOptions,
    config: Annotated[
        Path | None, Option(help="A TOML file of several rules, whose keys are these options.")
    ] = None,
) -> None:
    """Run a duty desk: alarms and their notices, a board, and metrics for Prometheus."""
    for library in _LIBRARIES:
        require(library, extra="serve", purpose="tailcast serve")
    from tailcast.serving.app import serve
    from tailcast.serving.desk import Desk

    groups = source, remote, fit, runs, fleet, rule
    for name in given(*groups) if config else ():
        typed = "A FILE" if name == "files" else flag(name)
        raise TailcastError(f"{typed} does not go with --config. Put it in one of its rules.")
    load = (
        partial(configured, config, desk) if config else lambda: desk.settings([rule_of(*groups)])
    )
    served = Desk(load, config, tell=tell, spell=spelling.get())
    serve(served, on_ready=lambda url: say(f"The board is at {url}"))
