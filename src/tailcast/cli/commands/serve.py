"""``tailcast serve``."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tailcast._support import checks
from tailcast._support.extras import require
from tailcast.cli.fit_options import FitFlags, RunOptions
from tailcast.cli.fleet_options import EACH_FILE, FleetOptions
from tailcast.cli.groups import NotWith
from tailcast.cli.numbers import number_option
from tailcast.cli.options import Source
from tailcast.cli.prometheus_options import PrometheusOptions
from tailcast.cli.terminal import say, spelling, tell
from tailcast.errors import TailcastError

if TYPE_CHECKING:
    from tailcast.fleet.plan import Plan
    from tailcast.serving.scheduler import Schedule

_LIBRARIES = ("httpx", "prometheus_client", "starlette", "uvicorn")


@dataclass(frozen=True)
class FilesToServe(Source):
    """The same, but Prometheus may take the files' place."""

    files: Annotated[
        list[str] | None,
        Argument(metavar="[FILE]...", help="Files, or a folder or pattern that may gain more."),
    ] = None  # type: ignore[assignment]


@dataclass(frozen=True)
class ScheduleOptions:
    """How often to work, and what the board makes of the result."""

    every: Annotated[str, Option(help="How often to read and forecast.")] = "1min"
    refit: Annotated[str, Option(help="How often to fit again."), NotWith("model")] = "1D"
    max_age: Annotated[
        str | None, Option(help="Older data are stale (default: a horizon, of 3 to 24 steps).")
    ] = None
    threshold: Annotated[
        float, number_option("The chance from which the board shows a series as at risk.")
    ] = 0.2

    def schedule(self) -> "Schedule":
        from tailcast.series.times.durations import check_span, duration
        from tailcast.serving.scheduler import Schedule

        check_span(self.max_age, "--max-age")
        return Schedule(
            every=checks.positive("--every", duration(self.every, "--every").seconds),
            refit=checks.positive("--refit", duration(self.refit, "--refit").seconds),
            max_age=self.max_age,
            threshold=checks.fraction("--threshold", self.threshold),
        )


def run(
    source: FilesToServe,
    remote: PrometheusOptions,
    fit: FitFlags,
    runs: RunOptions,
    fleet: FleetOptions,
    timing: ScheduleOptions,
    model: Annotated[
        Path | None,
        Option(help="Use this saved model or fleet, and fit nothing."),
        NotWith("scheduler"),
    ] = None,
    host: Annotated[
        str, Option(help="The address to listen on. There is no password.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(help="The port to listen on; 0 takes a free one.")] = 9108,
    title: Annotated[str | None, Option(help="The board's heading.")] = None,
) -> None:
    """Keep a fleet's chances up to date, on a board and for Prometheus."""
    for library in _LIBRARIES:
        require(library, extra="serve", purpose="tailcast serve")
    from tailcast.fleet.dispatch import dask_executor
    from tailcast.fleet.members import EACH_COLUMN, GROWING
    from tailcast.fleet.plan import Plan
    from tailcast.serving.app import serve
    from tailcast.serving.scheduler import Scheduler

    if bool(source.files) == bool(remote.prometheus) or "-" in (source.files or ()):
        raise TailcastError("Give either files to read again and again, or --prometheus.")
    schedule = timing.schedule()
    fleet = replace(fleet, by=EACH_COLUMN if remote.prometheus else fleet.by or EACH_FILE)
    arguments = fleet.arguments(source, fit, model)
    step = arguments.pop("step", None) if remote.prometheus else None
    plan = Plan.of(**arguments)
    read: Callable[[], Any]
    if remote.prometheus and remote.query:
        source.refuse_options("Prometheus's answers", but=["missing"])
        read = partial(remote.source(_seconds_a_step(plan, step)).read, is_live=True)
    else:
        read = partial(fleet.files, source)
        plan = replace(plan, reading={**plan.reading, GROWING: True})

    def read_runs() -> Any:
        return runs.arguments(source.dates, fleet.by).get("forecasts")

    with dask_executor(fleet.scheduler, on_wait=tell) as executor:
        scheduler = Scheduler(
            read,
            plan,
            schedule,
            read_runs=read_runs,
            executor=executor,
            tell=tell,
            spell=spelling.get(),
        )
        serve(scheduler, host, port, title, on_ready=lambda url: say(f"The board is at {url}"))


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
