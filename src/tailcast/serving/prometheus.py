"""Reading series from Prometheus: https://prometheus.io/docs/prometheus/latest/querying/api/."""

import os
import time
from contextlib import suppress
from typing import Any

import httpx
import pandas as pd

from tailcast.core.running.horizons import spans_in
from tailcast.errors import Remedy, TailcastError, collect_notices, notify
from tailcast.fleet.plan import Plan
from tailcast.model.models import first_of
from tailcast.reading.formats.prometheus import range_query_table
from tailcast.series.times.durations import as_count, duration

TOKEN = "TAILCAST_PROMETHEUS_TOKEN"
HISTORY_STEPS = 4032  # two weeks of five minutes
TIMEOUT = 30.0  # seconds for one page
_PAGE_STEPS = 5000  # Prometheus refuses over 11,000 for a series, and 50 million in all
_REREAD_SECONDS = 600  # at the end of what is held, where samples may have arrived late
_STEPS = (300, 60, 15, 5, 1)  # seconds
_LEAST_STEPS = 10  # in the shortest horizon
_MOST_STEPS = 1_000_000


class Unavailable(TailcastError):
    """The source failed in a way that may pass with no change to what is asked."""


class RangeQuery:
    """A query's recent history. Each ``read`` after the first asks only for what is new.

    Samples are at whole multiples of the step, so a restart finds the same ones.
    """

    def __init__(
        self, url: str, query: str, step: float, history: Any = None, timeout: float = TIMEOUT
    ) -> None:
        self._url = _checked(url)
        self._query = query
        self._timeout = timeout
        self._step_ms = round(1000 * step)
        if self._step_ms < 1:
            raise TailcastError(
                "Prometheus counts in milliseconds, so the step must be 1ms or more."
            )
        count = HISTORY_STEPS if history is None else as_count(history)
        self._steps = int(
            duration(history, "The history").seconds / step if count is None else count
        )
        if not 1 < self._steps <= _MOST_STEPS:
            raise TailcastError(
                f"The history is {self._steps:,} steps, but must be 2 to {_MOST_STEPS:,}.",
                Remedy("Change {history} or {step}.", history=..., step=...),
            )
        self._token = os.environ.get(TOKEN, "").strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise TailcastError(f"{TOKEN} must be one line of ASCII characters.")
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        # The server's own time-out comes first, since its message says more.
        self._client = httpx.Client(headers=headers, timeout=1.1 * timeout)
        self._held = pd.DataFrame()

    def read(self) -> pd.DataFrame:
        """Return a wide table up to now, whose columns are named by the series' selectors."""
        step = self._step_ms
        last = int(1000 * time.time()) // step
        first = since = last - self._steps + 1
        if len(self._held):
            again = min(self._held.index[-1], last) - 1000 * _REREAD_SECONDS // step
            since = max(first, again)
        starts = range(since, last + 1, _PAGE_STEPS)
        pages = [self._page(start, min(start + _PAGE_STEPS - 1, last)) for start in starts]
        older = self._held.loc[first : since - 1].dropna(axis=1, how="all")
        table = pd.concat([older, *pages]).reindex(range(first, last + 1))
        if not len(table.columns):
            raise Unavailable(f"The query matches no series at {self._address}.")
        self._held = table
        times = pd.to_datetime(table.index * step, unit="ms", utc=True).as_unit("us")
        return table.set_axis(times.rename("time"))

    def close(self) -> None:
        self._client.close()

    def _page(self, first: int, last: int) -> pd.DataFrame:
        """Return one column a series, indexed by the count of steps since 1970."""
        step = self._step_ms
        span = {"start": f"{first * step / 1000:.3f}", "end": f"{last * step / 1000:.3f}"}
        limits = {"step": f"{step}ms", "timeout": f"{round(1000 * self._timeout)}ms"}
        answer = self._get({"query": self._query, **span, **limits})
        try:
            with collect_notices(silent=True) as notices:
                table = range_query_table(answer)
        except TailcastError as error:
            kind = TailcastError if answer.get("errorType") == "bad_data" else Unavailable
            raise kind(self._without_secrets(error)) from None
        for notice in notices:
            notify(self._without_secrets(notice))
        steps = table.index.as_unit("ms").asi8 // step
        return table.set_axis(steps).pivot(columns="series", values="value")

    def _get(self, parameters: dict[str, str]) -> dict[str, Any]:
        url = self._url.copy_with(path=f"{self._url.path.rstrip('/')}/api/v1/query_range")
        try:
            response = self._client.get(url.copy_merge_params(parameters))
        except httpx.TimeoutException:
            raise Unavailable(f"{self._address} took over {self._timeout:g} s to answer.") from None
        except httpx.HTTPError as error:
            cause = self._without_secrets(error)
            raise Unavailable(f"Cannot reach Prometheus at {self._address}: {cause}.") from None
        with suppress(ValueError):  # errors from before the API, such as a proxy's, are no JSON
            answer = response.json()
            if isinstance(answer, dict) and "status" in answer:
                return answer
        is_denied = response.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN)
        advice = f"Set a valid token in {TOKEN}." if is_denied else "Check the address."
        raise Unavailable(
            f"{self._address} answered with the status {response.status_code}, and not as "
            f"Prometheus does. {advice}"
        )

    @property
    def _address(self) -> str:
        return str(self._url.copy_with(userinfo=b"", query=None))

    def _without_secrets(self, message: object) -> str:
        text = str(message)
        for secret in filter(None, (self._token, self._url.password)):
            text = text.replace(secret, "***")
        return text


def step_for(plan: Plan, step: Any) -> float:
    """Return the seconds between samples: as given, a saved model's, or the longest that suits."""
    if plan.model:
        return first_of(plan.model).schema.axis.calendar.step
    if step is not None:
        return duration(step, "step").seconds
    assert plan.options
    horizons, rules = spans_in(plan.options.horizon), list(plan.options.spans.values())
    windows, others = (
        [duration(span).seconds for span in spans if span and as_count(span) is None]
        for spans in (horizons, rules)
    )
    for seconds in _STEPS:
        is_fine = all(window >= _LEAST_STEPS * seconds for window in windows)
        if is_fine and not any(span % seconds for span in (*windows, *others)):
            return seconds
    return _STEPS[-1]


def _checked(text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host:
            return url
    raise TailcastError("Prometheus needs an address such as http://localhost:9090.")
