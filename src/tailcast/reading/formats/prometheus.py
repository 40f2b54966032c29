"""Prometheus's answer to a range query: https://prometheus.io/docs/prometheus/latest/querying/api/."""

import json
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import TailcastError, notify


class Samples(NamedTuple):
    """One series: the selector that names it, its labels, and its samples."""

    name: str
    labels: dict[str, str]
    milliseconds: Array  # since 1970
    values: Array


def range_query_table(response: Any) -> pd.DataFrame:
    """Return a parsed response, or just its list of results, as one row a sample, in UTC.

    The columns are ``series`` (the selector that names it), each label, and ``value``. NaN and
    infinities are missing, as is a step with no sample. An error is raised, and warnings become
    notices. If no series matched, the table is empty.

    >>> result = [{"metric": {"__name__": "up", "job": "a"}, "values": [[60, "1"], [120, "NaN"]]}]
    >>> range_query_table(result).to_dict("list")
    {'series': ['up{job="a"}', 'up{job="a"}'], 'job': ['a', 'a'], 'value': [1.0, nan]}
    """
    return long_table(samples_in(response))


def samples_in(response: Any) -> list[Samples]:
    """Return each series of a parsed response. Infinities are missing."""
    try:
        found = [_samples(result) for result in _results(response)]
    except TailcastError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise TailcastError(
            f"It is no answer of Prometheus to a range query ({error!r})."
        ) from error
    count = 0
    for series in found:
        is_infinite = np.isinf(series.values)
        series.values[is_infinite] = np.nan
        count += int(is_infinite.sum())
    if count:
        notify(f"Read as missing: {counted(count, 'infinite sample')}.")
    return found


def long_table(found: Sequence[Samples]) -> pd.DataFrame:
    """Return one row a sample, with the columns ``series``, each label, and ``value``."""
    names = pd.DataFrame([series.labels for series in found])
    names = names.drop(columns=["time", "series", "value"], errors="ignore")
    names.insert(0, "series", pd.array([series.name for series in found], "str"))
    table = names.take(np.repeat(np.arange(len(found)), [len(series.values) for series in found]))
    stamps = np.concatenate([np.empty(0, np.int64), *(series.milliseconds for series in found)])
    table.index = pd.to_datetime(stamps, unit="ms", utc=True).as_unit("us").rename("time")
    return table.assign(value=np.concatenate([[], *(series.values for series in found)]))


def _results(response: Any) -> list[Any]:
    if isinstance(response, list):
        return response
    if response["status"] != "success":
        kind, message = response.get("errorType"), response.get("error")
        raise TailcastError(f"Prometheus refused the query ({kind}): {message!r}.")
    for warning in [*response.get("warnings", ()), *response.get("infos", ())]:
        notify(f"Prometheus warns: {warning!r}.")
    if response.get("isPartial"):
        notify("The answer is partial: some of the database could not be reached.")
    if (kind := response["data"]["resultType"]) != "matrix":
        raise TailcastError(f"Prometheus gave a {kind}, of one instant. Ask /api/v1/query_range.")
    return response["data"]["result"]


def _samples(result: dict[str, Any]) -> Samples:
    labels = dict(sorted(result["metric"].items()))
    metric = labels.pop("__name__", "")
    pairs = ",".join(f"{key}={json.dumps(labels[key], ensure_ascii=False)}" for key in labels)
    name = f"{metric}{{{pairs}}}"
    if "histograms" in result:
        notify(f"Left out the histograms of {name}. Query a number, such as histogram_quantile().")
    samples = result.get("values", [])
    seconds, values = np.fromiter(chain.from_iterable(samples), float).reshape(len(samples), 2).T
    return Samples(name, labels, np.rint(seconds * 1000).astype(np.int64), values)
