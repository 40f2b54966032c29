"""A fleet's series, one at a time: a table's groups or columns, or files; and each one's runs."""

import glob
import os
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.model.models import ByName, name_text
from tailcast.series.columns.names import (
    listed,
    match_column,
    match_columns,
    matching_columns,
    meant_columns,
)
from tailcast.series.columns.values import holds_numbers
from tailcast.series.runs.archive import table_of_runs
from tailcast.series.runs.layouts import ISSUED
from tailcast.series.table import as_frame, by_time

FILE_OPTIONS = ("where", "dates", "decimal", "sheet", "encoding", "sep", "header", "join")
GROWING = "growing"  # among them: whether a logger may be writing the files
READING = ("time", "tz", "missing", *FILE_OPTIONS)
EACH_COLUMN = "column"
_FILES_ONLY = "where chooses rows of files. Filter a table in memory first."


@dataclass(frozen=True)
class Files:
    """The files of one series, which the worker that is given them reads."""

    paths: tuple[str, ...]

    @classmethod
    def of(cls, paths: Any) -> Self:
        files = [paths] if _is_path(paths) else paths
        return cls(tuple(str(Path(path).expanduser().absolute()) for path in files))

    def read(self, options: Mapping[str, Any]) -> pd.DataFrame:
        return _read(list(self.paths), options)


@dataclass(frozen=True)
class Fleet:
    """The names of the series, and the data of the one at a place, made only when wanted."""

    names: pd.Index
    data_of: Callable[[int], Any]


def members_of(data: Any, by: Any, options: Mapping[str, Any], target: str | None) -> Fleet:
    """Return the series in a long table, in files, or in a mapping from names to either."""
    if _is_path(data):
        data = _files_in(data)
    if isinstance(data, Sequence) and all(map(_is_path, data)):
        if not data:
            raise TailcastError(
                "The fleet has no files. Give a list of them, a folder or a pattern."
            )
        if by is None and options.get("join"):
            raise TailcastError(
                "Files that are joined make one table, and are not a series each.",
                Remedy("For a series in each of its columns, give {by}.", by=EACH_COLUMN),
            )
        if by is None:
            return Fleet(_names_of(data), [*map(Files.of, data)].__getitem__)
        return _groups(_read(data, options, by), by, target)
    are_files = isinstance(data, Mapping) and all(map(_holds_paths, data.values()))
    if options.get("where") and not are_files:
        raise TailcastError(_FILES_ONLY)
    if isinstance(data, Mapping) and by is None:
        sources = [Files.of(value) if _holds_paths(value) else value for value in data.values()]
        return Fleet(pd.Index(list(data)), sources.__getitem__)
    return _groups(as_frame(data), by, target)


def one_table(data: Any, options: Mapping[str, Any]) -> pd.DataFrame:
    """Return a table in memory, or that of files which all hold the same series."""
    if _holds_paths(data):
        return _read(files_of(data), options)
    if options.get("where"):
        raise TailcastError(_FILES_ONLY)
    return as_frame(data)


def files_of(data: Any) -> list[Any]:
    """Return the files that some data name, with those of a folder or a pattern."""
    if not _holds_paths(data):
        return []
    return _files_in(data) or [data] if _is_path(data) else list(data)


def _groups(table: pd.DataFrame, by: Any, target: str | None) -> Fleet:
    names = list(by) if isinstance(by, list | tuple) else [by]
    if by is None or not names:
        raise TailcastError(
            "Nothing tells the table's series apart.",
            Remedy("Name the column that does, with {by}.", by=...),
            Remedy("If each column is a series, give {by}.", by=EACH_COLUMN),
            Remedy("Or give a dict from each series' name to its table."),
        )
    levels = [level for name in names for level in matching_columns(name, table.index.names)]
    table = table.reset_index(levels) if levels else table
    keys = match_columns(by, table.columns, "by column")
    groups = table.groupby(keys, observed=True, sort=False).ngroup().fillna(-1).to_numpy(np.int64)
    order = np.argsort(groups, kind="stable")
    edges = np.searchsorted(groups[order], np.arange(groups.max(initial=-1) + 2))
    if edges[0]:
        notify(f"Dropped {counted(int(edges[0]), 'row')} with no {' or '.join(map(str, keys))}.")
    if len(edges) < 2:
        raise TailcastError(f"The table holds no series: no row has a {keys[0]}.")
    firsts = table[keys].iloc[order[edges[:-1]]].astype(object).infer_objects()
    ids, ranks = firsts.set_index(keys).index.sort_values(return_indexer=True, key=_sortable)
    values = table.drop(columns=keys)
    if target is not None:  # a mistake here would fail every series alike
        match_column(target, values.columns, "target")

    def rows_of(place: int) -> pd.DataFrame:
        group = ranks[place]
        rows = values.take(order[edges[group] : edges[group + 1]])
        return rows.reset_index(drop=True) if isinstance(table.index, pd.RangeIndex) else rows

    return Fleet(ids, rows_of)


def _sortable(ids: pd.Index) -> pd.Index:
    return ids.astype(str) if ids.dtype == object else ids


def _read(paths: Sequence[Any], options: Mapping[str, Any], by: Any = None) -> pd.DataFrame:
    from tailcast.reading.read import read
    from tailcast.reading.text.delimited import growing_files

    given = {name: options[name] for name in READING if options.get(name) is not None}
    with growing_files(options.get(GROWING, False)):
        return read(paths, by=by, **given)


def _files_in(place: str | os.PathLike[str]) -> list[Path]:
    path = Path(place).expanduser()
    if path.is_dir():
        return sorted(file for file in path.iterdir() if file.is_file() and file.name[0] != ".")
    return [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207


def _names_of(paths: Sequence[Any]) -> pd.Index:
    """Return the files' names less their endings; or their paths, if two would be the same."""
    names = pd.Index([Path(path).stem.removesuffix(".csv") for path in paths], name="file")
    return names if names.is_unique else pd.Index(map(os.fspath, paths), name="file")


def _holds_paths(value: object) -> bool:
    return _is_path(value) or (isinstance(value, list | tuple) and all(map(_is_path, value)))


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def columns_of(table: pd.DataFrame, time: Any) -> tuple[Fleet, list[int]]:
    """Return each column as a series, and the places of those that hold numbers."""
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()]
        raise TailcastError(f"Several columns are named {listed(repeated)}. Rename them.")
    table = by_time(table, None if "source" in table.attrs else time)
    about = table.attrs
    table = table.copy(deep=False)
    table.attrs = {}  # pandas would copy every column's unit for each column
    if isinstance(table.index, pd.RangeIndex):  # a name says that the columns share these rows
        table = table.rename_axis(table.index.name or "row")
    columns = [cells for _, cells in table.items()]
    numeric = [k for k, cells in enumerate(columns) if holds_numbers(cells) or cells.isna().all()]
    if not numeric:
        raise TailcastError(f"No column holds a series. The columns are: {listed(table.columns)}.")

    def series(place: int) -> pd.DataFrame:
        name = columns[place].name
        part = columns[place].to_frame()
        part.attrs = {"units": {name: about.get("units", {}).get(name)}}
        part.attrs["missing"] = about.get("missing")
        return part

    return Fleet(pd.Index(list(table), name=EACH_COLUMN, tupleize_cols=False), series), numeric


def archives_of(forecasts: Any, names: pd.Index) -> Iterator[Any]:
    """Return each series' runs in turn; None for one that has none.

    ``forecasts`` is a mapping from the names to tables, or one table. That is divided by the
    columns that ``names`` came from, and is shared by all if it has none of them.
    """
    if forecasts is None:
        return repeat(None, len(names))
    if isinstance(forecasts, Mapping) and not meant_columns(ISSUED, forecasts):
        own = ByName(forecasts.items())
        _warn_of_lacking(names, own)
        return map(own.get, names)
    table = table_of_runs(forecasts, *names.names)
    keys = [key for name in names.names for key in meant_columns(name, table.columns)]
    if not keys:
        return repeat(table, len(names))
    rows = ByName(table.groupby(keys, observed=True, sort=False).indices.items())
    _warn_of_lacking(names, rows)
    values = table.drop(columns=keys)
    return (values.take(rows[name]) if name in rows else None for name in names)


def _warn_of_lacking(names: pd.Index, given: Mapping[Hashable, Any]) -> None:
    lacking = [name_text(name) for name in names if name not in given]
    if len(lacking) == len(names):
        raise TailcastError(
            f"The forecasts are for {listed(map(name_text, given))}, but the series are "
            f"{listed(lacking)}."
        )
    if lacking:
        notify(f"The forecasts have no runs for these series, which do without: {listed(lacking)}.")
