"""Prometheus's answer to a range query: https://prometheus.io/docs/prometheus/latest/querying/api/."""

import json
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.words import counted
from tailcast.errors import TailcastError, notify


def range_query_table(response: Any) -> pd.DataFrame:
    """Return a parsed response, or just its list of results, as one row a sample, in UTC.

    The columns are ``series`` (the selector that names it), each label, and ``value``. NaN and
    infinities are missing, as is a step with no sample. An error is raised, and warnings become
    notices. If no series matched, the table is empty.

    >>> result = [{"metric": {"__name__": "up", "job": "a"}, "values": [[60, "1"], [120, "NaN"]]}]
    >>> range_query_table(result).to_dict("list")
    {'series': ['up{job="a"}', 'up{job="a"}'], 'job': ['a', 'a'], 'value': [1.0, nan]}
    """
    try:
        parts = [_samples(result) for result in _results(response)]
    except TailcastError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise TailcastError(
            f"It is no answer of Prometheus to a range query ({error!r})."
        ) from error
    table = pd.concat(parts or [_samples({"metric": {}})])
    if count := np.isinf(table["value"]).sum():
        notify(f"Read as missing: {counted(count, 'infinite sample')}.")
    return table.assign(value=table.pop("value").replace([np.inf, -np.inf], np.nan))


def _results(response: Any) -> list[Any]:
    if isinstance(response, list):
        return response
    if response["status"] != "success":
        kind, message = response.get("errorType"), response.get("error")
        raise TailcastError(f"Prometheus refused the query ({kind}): {message!r}.")
    for warning in [*response.get("warnings", ()), *response.get("infos", ())]:
        notify(f"Prometheus warns: {warning!r}.")
    if (kind := response["data"]["resultType"]) != "matrix":
        raise TailcastError(f"Prometheus gave a {kind}, of one instant. Ask /api/v1/query_range.")
    return response["data"]["result"]


def _samples(result: dict[str, Any]) -> pd.DataFrame:
    labels = dict(sorted(result["metric"].items()))
    metric = labels.pop("__name__", "")
    pairs = ",".join(f"{key}={json.dumps(labels[key], ensure_ascii=False)}" for key in labels)
    name = f"{metric}{{{pairs}}}"
    if "histograms" in result:
        notify(f"Left out the histograms of {name}. Query a number, such as histogram_quantile().")
    samples = result.get("values", [])
    seconds, values = np.fromiter(chain.from_iterable(samples), float).reshape(len(samples), 2).T
    times = pd.to_datetime(np.rint(seconds * 1000).astype(np.int64), unit="ms", utc=True)
    own = {key: text for key, text in labels.items() if key not in ("time", "series", "value")}
    return pd.DataFrame(
        {"series": name, **own, "value": values}, times.as_unit("us").rename("time")
    )
