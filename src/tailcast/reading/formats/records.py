"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta, timezone
from itertools import zip_longest
from typing import Any

import pandas as pd

from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.reading import capacity
from tailcast.reading.bad_rows import NoTable, most_unreadable
from tailcast.reading.dialect import distinct
from tailcast.reading.formats.prometheus import range_query_table
from tailcast.reading.options import Options
from tailcast.reading.table import FileTable, interpret_typed
from tailcast.reading.text.delimited import as_utf8
from tailcast.reading.text.rows import COMMENT
from tailcast.series.cells import VALUES, Kind, kind_of
from tailcast.series.columns.names import listed
from tailcast.series.record import WITH_ZONE
from tailcast.series.times.zones import name_of, zone_named

_DEEPEST = 8  # levels of a document
_MOST_SERIES = 100  # items of a list that are searched for tables of their own
_PREFACE = 5000  # characters at either end, in which a document may state its zone
_BARE_STAMP = re.compile(r'"\d{4}-\d\d-\d\d[\dT :.]*"')
_ZONED_STAMP = re.compile(r'\d:\d\d(\.\d+)?(Z|[-+]\d\d:?\d\d)"')
_ZONE_OFFSET = re.compile(r'"utc_offset_seconds"\s*:\s*(-?[1-5]?\d{1,4})\b')
_ZONE_NAME = re.compile(r'"time_?[zZ]one"\s*:\s*"((?:[^"\\]|\\/)+)"')
_PROMETHEUS = re.compile(r'"(resultType|errorType)"\s*:|^\s*\[\s*\{\s*"metric"\s*:\s*\{')


def read_json(data: bytes, options: Options) -> FileTable:
    """Read one record a line, an answer of Prometheus, or the longest table in a document."""
    text = as_utf8(data, options.encoding).decode()
    if any(mark in text for mark in "#/%`"):
        text = re.sub(rf"\n{COMMENT}.*", "\n", f"\n{text}")[1:]
    capacity.check("rows", text.count("\n"))
    if (document := _parsed(text)) is not None and _PROMETHEUS.search(text[:2000]):
        frame = range_query_table(document).reset_index()
        labels = frozenset(frame) - {"time", "value"}
        return interpret_typed(frame, "Prometheus", options, time=("time",), labels=labels)
    frame, names = _main_table(_lines(text) if document is None else document)
    # Tables under dates or numbers are pages of one series, unless each has a line to itself.
    are_series = any(document is None or kind_of(name) not in VALUES for name in names)
    key = "series" if are_series else None
    if frame.empty:
        raise NoTable(f"It is JSON that holds no list of records: {text[:200].strip()!r}.")
    if {"event", "time", "value", "probability"} <= set(frame):  # the log of tailcast watch
        frame = frame.loc[frame["event"] == "observation", ["time", "value", "probability"]]
    kind = "JSON Lines" if document is None else "JSON"
    frame = frame.drop(columns=_holding(list, frame))
    zone = _stated_zone(text)
    return interpret_typed(frame, kind + WITH_ZONE * bool(zone), options, zone=zone, key=key)


def _stated_zone(text: str) -> str | None:
    """Return the one zone that a document states beside stamps that have none.

    An offset goes before a name: a service that gives both keeps it through a change of clocks.
    """
    ends = text[:_PREFACE] + text[-_PREFACE:]
    if _ZONED_STAMP.search(ends) or not _BARE_STAMP.search(ends):
        return None
    zones = set()
    if _ZONE_OFFSET.search(ends):
        offsets = map(int, set(_ZONE_OFFSET.findall(text)))
        zones = {name_of(timezone(timedelta(seconds=east))) for east in offsets}
    elif _ZONE_NAME.search(ends):
        zones = set(_ZONE_NAME.findall(text))
    if len(zones) == 1:
        with suppress(TailcastError):
            return name_of(zone_named(json.loads(f'"{min(zones)}"')))
    if zones:
        notify(
            f"The times were left with no zone, though the file states {listed(sorted(zones))}.",
            Remedy("Name the one that they are in with {tz}.", tz=...),
        )
    return None


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _lines(text: str) -> list[Any]:
    lines = list(filter(str.strip, text.split("\n")))
    records = _parsed(f"[{','.join(lines)}]")  # five times as quick as a line at a time
    if records and len(records) == len(lines) and set(map(type, records)) <= {dict, list}:
        return list(records)
    records = [_parsed(line) for line in lines]
    bad = [
        line
        for line, record in zip(lines, records, strict=True)
        if not isinstance(record, dict | list)
    ]
    if len(bad) > most_unreadable(len(lines)) or len(bad) == len(lines):
        raise TailcastError(f"It is JSON, but cut short or damaged{_where_damaged(text, bad[0])}.")
    if bad:
        notify(f"Dropped {counted(len(bad), 'line')} of broken JSON, such as {bad[0][:80]!r}.")
    return [record for record in records if isinstance(record, dict | list)]


def _where_damaged(text: str, line: str) -> str:
    """Name the fault of a document that spans its lines, and otherwise the first bad line."""
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            return f" at line {error.lineno:,}, column {error.colno:,}: {error.msg}"
    except (ValueError, RecursionError):
        pass
    return f", as in {line[:80]!r}"


def _main_table(document: Any) -> tuple[pd.DataFrame, list[str]]:
    """Return a document's largest table with those that belong to it, and any series' names.

    Others at its depth with most of its columns are more series, named by their place. Others of
    the same length and no column in common are more columns.
    """
    tables = dict(sorted(_tables(document, ()), key=lambda placed: _rank(placed[1]), reverse=True))
    main = next(iter(tables.values()), pd.DataFrame())
    depth = len(next(iter(tables), ()))
    alike = {
        place: table
        for place, table in tables.items()
        if len(place) == depth and 2 * len(set(table) & set(main)) > main.shape[1]
    }
    if len(alike) > 1 and len(main) > 2:
        differing = [keys for keys in zip_longest(*alike, fillvalue="") if len(set(keys)) > 1]
        names = list(map(".".join, zip(*differing, strict=True)))
        named = (table.assign(series=n) for n, table in zip(names, alike.values(), strict=True))
        return pd.concat(named, ignore_index=True), names
    for table in tables.values():
        if len(table) == len(main) > 2 and set(table).isdisjoint(main):
            main = pd.concat([main, table], axis=1)
    return main, []


def _rank(table: pd.DataFrame) -> tuple[bool, int]:
    """Put tables with a date before those with none, such as a long list inside one record."""
    first = (str(cell) for cell in table.iloc[:1].to_numpy().flat)
    return len(table) > 10 and any(kind_of(cell) is Kind.DATE for cell in first), len(table)


def _tables(node: Any, place: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], pd.DataFrame]]:
    """Yield each list of records or rows, lists side by side, and values under their times."""
    if not isinstance(node, dict | list) or not node or len(place) > _DEEPEST:
        return
    if isinstance(node, list):
        kinds = set(map(type, node))
        labels: Any = range(len(node))
        if kinds == {list} and _is_flat(node[0]):
            yield place, _from_rows(node)
        elif kinds == {dict}:
            table = _from_records(node)
            yield place, table
            texts = (table[name] for name in table if table[name].dtype == "str")
            labels = next((text for text in texts if text[: _MOST_SERIES + 1].is_unique), labels)
        if len(node) > _MOST_SERIES:
            return
        node = dict(zip(map(str, labels), node, strict=True))
    elif _is_keyed(node):
        records = [
            child if isinstance(child, dict) else {"value": child} for child in node.values()
        ]
        yield place, _with_keys(_from_records(records).set_axis(list(node)))
        return
    elif keyed := {k: v for k, v in node.items() if _is_keyed(v) and _is_flat(v.values())}:
        yield place, _with_keys(pd.DataFrame(keyed))
        return
    else:
        lists = {k: v for k, v in node.items() if isinstance(v, list) and v and _is_flat(v)}
        names = lists.pop("columns", None)
        longest = max(map(len, lists.values()), default=0)
        yield place, pd.DataFrame({k: v for k, v in lists.items() if len(v) == longest})
        rows = [k for k, v in node.items() if names and v and _has_rows(v, len(names))]
        node = node | {key: [names, *node[key]] for key in rows}
    for key, child in node.items():
        yield from _tables(child, (*place, key))


def _is_flat(cells: Iterable[Any]) -> bool:
    return {dict, list}.isdisjoint(map(type, cells))


def _holding(kind: type, table: pd.DataFrame) -> list[Any]:
    """Return the columns in which some cell is of this kind."""
    mixed = (column for _, column in table.items() if column.dtype == object)
    return [column.name for column in mixed if kind in map(type, column.to_numpy())]


def _from_records(records: list[dict[str, Any]]) -> pd.DataFrame:
    """Return records as a table. Flattening copies each, so it is left for those that nest."""
    table = pd.DataFrame(records)
    return pd.json_normalize(records) if _holding(dict, table) else table


def _has_rows(node: Any, width: int) -> bool:
    return isinstance(node, list) and isinstance(node[0], list) and len(node[0]) == width


def _is_keyed(node: Any) -> bool:
    """Tell whether an object's keys are times, or the numbers of rows."""
    keys = node if isinstance(node, dict) else ()
    return len(keys) > 2 and all(kind_of(key) in (Kind.DATE, Kind.NUMBER) for key in keys)


def _with_keys(table: pd.DataFrame) -> pd.DataFrame:
    is_timed = kind_of(table.index[0]) is Kind.DATE or len(table.index[0]) >= 4
    return table.rename_axis("time").reset_index(drop=not is_timed or "time" in table)


def _from_rows(rows: list[list[Any]]) -> pd.DataFrame:
    """Return rows as a table. A first one that is all words is its header."""
    is_headed = all(isinstance(cell, str) and kind_of(cell) not in VALUES for cell in rows[0])
    table = pd.DataFrame(rows[1:] if is_headed else rows)
    names = distinct(rows[0] if is_headed else [], table.shape[1])
    return table.set_axis(names[: table.shape[1]], axis=1)
