"""JSON and JSON Lines."""

import json
import re
from typing import Any

import pandas as pd

from tailcast._support.words import counted
from tailcast.errors import TailcastError, notify
from tailcast.reading import limits
from tailcast.reading.bad_rows import NoTable, most_unreadable
from tailcast.reading.formats.prometheus import range_query_table
from tailcast.reading.options import Options
from tailcast.reading.table import FileTable, interpret_typed
from tailcast.reading.text.delimited import as_utf8
from tailcast.reading.text.rows import COMMENT

_PROMETHEUS = re.compile(r'"(resultType|errorType)"\s*:|^\s*\[\s*\{\s*"metric"\s*:\s*\{')


def read_json(data: bytes, options: Options) -> FileTable:
    """Read one record a line, an answer of Prometheus, or the longest table in a document."""
    text = as_utf8(data, options.encoding).decode()
    text = re.sub(rf"(?m)^{COMMENT}.*", "", text)
    limits.check("rows", text.count("\n"))
    if (document := _parsed(text)) is not None and _PROMETHEUS.search(text[:2000]):
        frame = range_query_table(document).reset_index()
        labels = frozenset(frame) - {"time", "value"}
        return interpret_typed(frame, "Prometheus", options, time=("time",), labels=labels)
    frame = _longest(_lines(text) if document is None else document)
    if frame.empty:
        raise NoTable(f"It is JSON that holds no list of records: {text[:200].strip()!r}.")
    if {"event", "time", "value", "probability"} <= set(frame):  # the log of tailcast watch
        frame = frame.loc[frame["event"] == "observation", ["time", "value", "probability"]]
    nested = [name for name in frame if any(isinstance(cell, list) for cell in frame[name].array)]
    kind = "JSON Lines" if document is None else "JSON"
    return interpret_typed(frame.drop(columns=nested), kind, options)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _lines(text: str) -> list[Any]:
    lines = [line for line in text.split("\n") if line.strip()]
    records = [_parsed(line) for line in lines]
    bad = [
        line for line, each in zip(lines, records, strict=True) if not isinstance(each, dict | list)
    ]
    if len(bad) > most_unreadable(len(lines)) or len(bad) == len(lines):
        raise TailcastError(f"It is JSON, but cut short or damaged, as in {bad[0][:80]!r}.")
    if bad:
        notify(f"Dropped {counted(len(bad), 'line')} of broken JSON, such as {bad[0][:80]!r}.")
    return [each for each in records if isinstance(each, dict | list)]


def _longest(node: Any, depth: int = 5) -> pd.DataFrame:
    """Return the largest table in a document: a list of records or rows, or lists side by side."""
    if isinstance(node, list) and all(isinstance(each, list) for each in node):
        return pd.DataFrame(node).rename(columns=lambda place: f"column {place + 1}")
    tables = [pd.DataFrame()]
    if isinstance(node, list) and all(isinstance(each, dict) for each in node):
        tables.append(pd.json_normalize(node))
    elif isinstance(node, dict):
        lists = {key: each for key, each in node.items() if isinstance(each, list)}
        flat = {k: v for k, v in lists.items() if v and not isinstance(v[0], dict | list)}
        tables.append(pd.DataFrame(flat if len({*map(len, flat.values())}) == 1 else {}))
        tables += [_longest(each, depth - 1) for each in node.values() if depth]
    return max(tables, key=lambda table: table.size)
