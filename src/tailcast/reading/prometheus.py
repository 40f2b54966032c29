"""Reading series from Prometheus: https://prometheus.io/docs/prometheus/latest/querying/api/."""

import math
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import closing, suppress
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.extras import require
from tailcast._support.hosts import is_loopback
from tailcast.errors import Remedy, TailcastError, collect_notices, notify
from tailcast.reading.formats.prometheus import Samples, long_table, samples_in
from tailcast.series.times.durations import as_count, duration

TOKEN = "TAILCAST_PROMETHEUS_TOKEN"
HISTORY_STEPS = 4032  # two weeks of five minutes
TIMEOUT = 30.0  # seconds for one page
_PAGE_STEPS = 5000  # Prometheus refuses over 11,000 for a series, and 50 million in all
_REREAD_SECONDS = 600  # at the end of what is held, where samples may have arrived late
_LOOKBACK_SECONDS = 300  # for which Prometheus repeats a sample, by default
_LEAST_ABSENT = 3  # steps with no sample, before a series has ended
_STEPS = (300, 60, 15, 5, 1)  # seconds
_LEAST_STEPS = 10  # in the shortest horizon
_MOST_STEPS = 1_000_000
_MISTAKES = ("bad_data", "400", "422")  # Prometheus's errorType, and VictoriaMetrics's


class Unavailable(TailcastError):
    """The source failed in a way that may pass with no change to what is asked."""


def read_prometheus(
    url: str,
    query: str,
    *,
    history: int | str | None = None,
    step: str = "5min",
    headers: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Read a query's recent history from Prometheus, or from a database with its API.

    Parameters
    ----------
    url, query
        Such as ``"http://localhost:9090"``, and the series in PromQL. A bearer token in the
        environment's ``TAILCAST_PROMETHEUS_TOKEN`` is sent along, and never shown.
    history, step
        How far back to read, as a duration or a count (by default 4,032 steps); and the time
        between samples.
    headers
        More HTTP headers, such as Mimir's ``X-Scope-OrgID``.

    Returns
    -------
    DataFrame
        One row a sample, in UTC. The columns are ``series`` (the selector that names it), each
        label, and ``value``. For ``tc.fleet``, give ``by="series", target="value"``.
    """
    seconds = duration(step, "step").seconds
    with closing(RangeQuery(url, query, seconds, history, headers)) as source:
        wide = source.read()
    stamps = wide.index.as_unit("ms").asi8
    found = []
    for name, values in zip(wide, wide.to_numpy().T, strict=True):
        seen = ~np.isnan(values)
        found.append(Samples(name, source.labels[name], stamps[seen], values[seen]))
    return long_table(found)


class RangeQuery:
    """A query's recent history. Each ``read`` after the first asks only for what is new.

    Samples are at whole multiples of the step, so a restart finds the same ones.

    Attributes
    ----------
    labels
        Each series' own, by its selector.
    sampled_at
        When a series' last sample was taken, in Unix seconds. Prometheus tells that of a plain
        selector; of an expression it gives only the step's time.
    """

    def __init__(
        self,
        url: str,
        query: str,
        step: float,
        history: Any = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = TIMEOUT,
    ) -> None:
        self._httpx = httpx = require("httpx", extra="serve", purpose="Reading from Prometheus")
        self._url = _checked(httpx, url)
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
        token = os.environ.get(TOKEN, "").strip()
        sent = ({"Authorization": f"Bearer {token}"} if token else {}) | dict(headers or {})
        if not all(text.isascii() and text.isprintable() for text in (*sent, *sent.values())):
            raise TailcastError(f"{TOKEN}, and any header, must be one line of ASCII characters.")
        self._secrets = [token, self._url.password, sent.get("Authorization")]
        # A transport of its own keeps the environment's proxy out.
        direct = httpx.HTTPTransport() if is_loopback(self._url.host) else None
        try:
            # The server's own time-out comes first, since its message says more.
            self._client = httpx.Client(headers=sent, timeout=1.1 * timeout, transport=direct)
        except (ImportError, ValueError, httpx.InvalidURL) as error:
            raise TailcastError(
                "The proxy in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY cannot be used. Give an http:// "
                f"one, or add {self._url.host} to NO_PROXY."
            ) from error
        self.labels: dict[str, dict[str, str]] = {}
        self.sampled_at: dict[str, float] = {}
        self._held = pd.DataFrame()  # indexed by the count of steps since 1970
        self._present: dict[str, int] = {}  # each series' last step with a sample, if only a NaN
        self._partial_from = math.inf  # the first step of an answer that may have lacked samples

    def read(self, *, is_live: bool = False) -> pd.DataFrame:
        """Return a wide table up to now, whose columns are named by the series' selectors.

        A live table leaves out the series that have ended. Its start moves on only by an eighth of
        the history at a time, so that most reads just add rows to the one before.
        """
        step = self._step_ms
        last = int(1000 * time.time()) // step
        first = last - self._steps + 1
        if is_live:
            first -= first % max(self._steps // 8, 1)
        table = self._held = self._updated(first, last)
        self.labels = {name: self.labels[name] for name in table}
        self._present = {name: self._present[name] for name in table}
        table = self._without_repeats(table, first, last)
        if is_live:
            patience = max(1000 * _LOOKBACK_SECONDS // step, _LEAST_ABSENT)
            table = table[[name for name in table if last - self._present[name] <= patience]]
        if not len(table.columns):
            raise Unavailable(f"The query matches no series at {self._address}.")
        times = pd.to_datetime(table.index * step, unit="ms", utc=True).as_unit("us")
        return table.set_axis(times.rename("time"))

    def close(self) -> None:
        self._client.close()

    def _updated(self, first: int, last: int) -> pd.DataFrame:
        since = first
        if len(self._held):
            again = min(self._held.index[-1], last) - 1000 * _REREAD_SECONDS // self._step_ms
            since = int(max(first, min(again, self._partial_from)))
        partial_from = math.inf
        found: list[Samples] = []
        for start in range(since, last + 1, _PAGE_STEPS):
            page, is_partial = self._page(self._query, start, min(start + _PAGE_STEPS - 1, last))
            found += page
            if is_partial:
                partial_from = min(partial_from, start)
        self._partial_from = partial_from
        self.labels |= {series.name: series.labels for series in found}
        names = pd.Index(sorted(self.labels))
        values = self._held.reindex(range(first, last + 1), columns=names).to_numpy(float, True)
        if math.isinf(partial_from):  # or else what is held may be the better part
            values[since - first :] = np.nan
        for series in found:
            steps = series.milliseconds // self._step_ms
            is_asked = (first <= steps) & (steps <= last)
            values[steps[is_asked] - first, names.get_loc(series.name)] = series.values[is_asked]
            self._present[series.name] = int(steps.max(initial=0))
        table = pd.DataFrame(values, range(first, last + 1), names, copy=False)
        return table.loc[:, ~np.isnan(values).all(axis=0)]

    def _without_repeats(self, table: pd.DataFrame, first: int, last: int) -> pd.DataFrame:
        """Blank the steps at the end for which Prometheus only repeated an earlier sample."""
        step = self._step_ms
        since = max(first, last - min(1000 * _REREAD_SECONDS // step, _PAGE_STEPS - 1))
        stamps: list[Samples] = []
        with suppress(TailcastError), collect_notices(silent=True):  # not every query has stamps
            stamps, _ = self._page(f"timestamp({self._query}\n)", since, last)
        latest = {
            str(own.labels): float(own.values[-1])
            for own in stamps
            if len(own.values) and 0 <= own.milliseconds[-1] / 1000 - own.values[-1] < 3600
        }
        earlier, self.sampled_at = self.sampled_at, {}
        values = table.to_numpy(copy=True)
        for column, name in enumerate(table):
            at = latest.get(str(self.labels[name]), earlier.get(name))
            if at and self._present[name] * step / 1000 - at <= _REREAD_SECONDS:
                self.sampled_at[name] = at
                values[max(math.ceil(round(1000 * at) / step) + 1 - first, 0) :, column] = np.nan
        return pd.DataFrame(values, table.index, table.columns, copy=False)

    def _page(self, query: str, first: int, last: int) -> tuple[list[Samples], bool]:
        """Return the series over some steps, and whether the answer may lack samples."""
        step = self._step_ms
        span = {"start": f"{first * step / 1000:.3f}", "end": f"{last * step / 1000:.3f}"}
        limits = {"step": f"{step}ms", "timeout": f"{round(1000 * self._timeout)}ms"}
        answer = self._get({"query": query, **span, **limits})
        try:
            with collect_notices(silent=True) as notices:
                found = samples_in(answer)
        except TailcastError as error:
            kind = TailcastError if answer.get("errorType") in _MISTAKES else Unavailable
            raise kind(self._without_secrets(error)) from None
        for notice in notices:
            notify(self._without_secrets(notice))
        return found, bool(answer.get("warnings") or answer.get("isPartial"))

    def _get(self, parameters: dict[str, str]) -> dict[str, Any]:
        httpx = self._httpx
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
        for secret in filter(None, self._secrets):
            text = text.replace(secret, "***")
        return text


def step_for(horizons: Iterable[Any], others: Iterable[Any] = ()) -> float:
    """Return the longest step, in seconds, that suits these horizons and divides other spans."""
    windows, spans = (
        [duration(span).seconds for span in given if span and as_count(span) is None]
        for given in (horizons, others)
    )
    for seconds in _STEPS:
        is_fine = all(window >= _LEAST_STEPS * seconds for window in windows)
        if is_fine and not any(span % seconds for span in (*windows, *spans)):
            return seconds
    return _STEPS[-1]


def _checked(httpx: Any, text: str) -> Any:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(text)
        if url.scheme in ("http", "https") and url.host:
            return url
    raise TailcastError("Prometheus needs an address such as http://localhost:9090.")
