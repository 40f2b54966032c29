"""``--prometheus``: a query's series in place of files."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tailcast.cli.groups import Needs, NotWith
from tailcast.cli.numbers import span_option
from tailcast.errors import TailcastError

if TYPE_CHECKING:
    from tailcast.reading.prometheus import RangeQuery


@dataclass(frozen=True)
class PrometheusOptions:
    """What to ask Prometheus for."""

    prometheus: Annotated[
        str | None,
        Option(help="Read from Prometheus at this address. Token: $TAILCAST_PROMETHEUS_TOKEN."),
        Needs("query"),
        NotWith("by", "target", "limit", "covariates", "known_ahead"),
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

    def source(self, seconds: float) -> "RangeQuery":
        """Return the query, with so many seconds between its samples."""
        from tailcast.reading.prometheus import RangeQuery

        assert self.prometheus and self.query
        return RangeQuery(self.prometheus, self.query, seconds, self.history, self.headers)
