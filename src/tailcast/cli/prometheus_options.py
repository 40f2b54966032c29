"""``--prometheus``: a query's series in place of files."""

import re
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from typer import Argument, Option

import tailcast as tc
from tailcast.cli.fit_options import FitFlags
from tailcast.cli.fleet_options import FleetOptions
from tailcast.cli.groups import Needs, NotWith, flag
from tailcast.cli.numbers import span_option
from tailcast.cli.options import Fetched, Source
from tailcast.errors import TailcastError

if TYPE_CHECKING:
    from tailcast.reading.prometheus import RangeQuery


@dataclass(frozen=True)
class FilesOrQuery(Source):
    """The same, but Prometheus may take the files' place."""

    files: Annotated[
        list[str] | None,
        Argument(metavar="[FILE]...", help="The data's files; - is standard input."),
    ] = None  # type: ignore[assignment]


@dataclass(frozen=True)
class PrometheusOptions:
    """What to ask Prometheus for."""

    prometheus: Annotated[
        str | None,
        Option(help="Read from Prometheus at this address. Token: $TAILCAST_PROMETHEUS_TOKEN."),
        Needs("query"),
        NotWith("by", "target", "limit", "known_ahead"),
    ] = None
    query: Annotated[str | None, Option(help="The series, in PromQL."), Needs("prometheus")] = None
    history: Annotated[
        Any, span_option("How far back to query (default: 4032 steps)."), Needs("prometheus")
    ] = None
    header: Annotated[
        list[str] | None,
        Option(help="An HTTP header for Prometheus, as NAME=VALUE; repeat for more."),
        Needs("prometheus"),
    ] = None

    @property
    def headers(self) -> dict[str, str]:
        """The library's ``headers=``."""
        pairs = [text.partition("=") for text in self.header or ()]
        if not all(name.strip() and sign for name, sign, _ in pairs):
            raise TailcastError("Write each --header as NAME=VALUE.")
        return {name.strip(): value.strip() for name, _, value in pairs}

    @property
    def shown(self) -> Self:
        """The options for a command line that others will read: without passwords or headers."""
        address = self.prometheus and re.sub(r"(?<=//)[^/]*@|\?.*", "", self.prometheus)
        return replace(self, prometheus=address, header=None)

    def source(self, seconds: float) -> "RangeQuery":
        """Return the query, with so many seconds between its samples."""
        from tailcast.reading.prometheus import RangeQuery

        assert self.prometheus and self.query
        return RangeQuery(self.prometheus, self.query, seconds, self.history, self.headers)

    def fetched(
        self, files: Source, fit: FitFlags, fleet: FleetOptions, model: Path | None, **of_one: Any
    ) -> tuple[Source, FleetOptions]:
        """Return the files, or the query's answer; and how that divides into series.

        Several series are a fleet, which takes none of the options ``of_one``.
        """
        if bool(files.files) == bool(self.prometheus):
            raise TailcastError("Give either the data's files, or --prometheus with --query.")
        if not self.prometheus:
            return files, fleet
        from tailcast.fleet.members import EACH_COLUMN
        from tailcast.model.models import first_of
        from tailcast.reading.prometheus import step_for
        from tailcast.series.times.durations import duration

        files.refuse_options("Prometheus's answers", but=["missing"])
        saved = tc.load(model) if model else None
        horizons = str(fit.horizon or "").split(",")
        seconds = step_for(horizons, [fit.lead, fit.rolling, fit.lasting])
        if saved:
            seconds = first_of(saved).schema.axis.calendar.step
        elif fit.step is not None:
            seconds = duration(fit.step, "step").seconds
        with closing(self.source(seconds)) as query:
            table = query.read()
        table.attrs = {"source": self.query, "format": "Prometheus", "notices": []}
        if table.shape[1] > 1 or fleet != FleetOptions() or isinstance(saved, tc.Models):
            fleet = replace(fleet, by=EACH_COLUMN)
            for name in filter(of_one.get, of_one):
                raise TailcastError(f"{flag(name)} is for one series. Narrow the query to one.")
        return Fetched([], missing=files.missing, table=table), fleet
