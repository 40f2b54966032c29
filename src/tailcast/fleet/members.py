"""A fleet's series, one at a time: the groups of a long table, or files."""

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support.words import counted
from tailcast.errors import TailcastError, notify
from tailcast.series.columns.names import match_column, match_columns, matching_columns
from tailcast.series.table import as_frame

FILE_OPTIONS = ("where", "dates", "decimal", "sheet", "encoding")  # that only tc.read takes
READING = ("time", "tz", "missing", *FILE_OPTIONS)
_FILES_ONLY = "where= chooses rows of files. Filter a table in memory first."


@dataclass(frozen=True)
class Files:
    """The files of one series, which the worker that is given them reads."""

    paths: tuple[str, ...]

    @classmethod
    def of(cls, paths: Any) -> Self:
        each = [paths] if _is_path(paths) else paths
        return cls(tuple(str(Path(path).expanduser().absolute()) for path in each))

    def read(self, options: Mapping[str, Any]) -> pd.DataFrame:
        return _read(list(self.paths), options)


@dataclass(frozen=True)
class Fleet:
    """The names of the series, and each one's data, made only when its turn comes."""

    names: pd.Index
    data: Iterator[Any]


def members_of(data: Any, by: Any, options: Mapping[str, Any]) -> Fleet:
    """Return the series in a long table, in files, or in a mapping from names to either."""
    if _is_path(data):
        data = _files_in(data)
    if isinstance(data, Sequence) and all(map(_is_path, data)):
        if not data:
            raise TailcastError(
                "The fleet has no files. Give a list of them, a folder or a pattern."
            )
        if by is None:
            return Fleet(_names_of(data), map(Files.of, data))
        return _groups(_read(data, options, by), by, options.get("target"))
    are_files = isinstance(data, Mapping) and all(map(_holds_paths, data.values()))
    if options.get("where") and not are_files:
        raise TailcastError(_FILES_ONLY)
    if isinstance(data, Mapping) and by is None:
        each = (Files.of(value) if _holds_paths(value) else value for value in data.values())
        return Fleet(pd.Index(list(data)), each)
    return _groups(as_frame(data), by, options.get("target"))


def one_table(data: Any, options: Mapping[str, Any]) -> pd.DataFrame:
    """Return a table in memory, or that of files which all hold the same series."""
    if _holds_paths(data):
        return _read(_files_in(data) or [data] if _is_path(data) else data, options)
    if options.get("where"):
        raise TailcastError(_FILES_ONLY)
    return as_frame(data)


def _groups(table: pd.DataFrame, by: Any, target: str | None) -> Fleet:
    names = list(by) if isinstance(by, list | tuple) else [by]
    if by is None or not names:
        raise TailcastError(
            "Name the column that tells the table's series apart, with by=. If each column is "
            'a series, give by="column". Or give a dict from each series\' name to its table.'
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

    def rows_of(group: int) -> pd.DataFrame:
        rows = values.take(order[edges[group] : edges[group + 1]])
        return rows.reset_index(drop=True) if isinstance(table.index, pd.RangeIndex) else rows

    return Fleet(ids, map(rows_of, ranks))


def _sortable(ids: pd.Index) -> pd.Index:
    return ids.astype(str) if ids.dtype == object else ids


def _read(paths: Sequence[Any], options: Mapping[str, Any], by: Any = None) -> pd.DataFrame:
    from tailcast.reading.read import read

    return read(paths, by=by, **{name: options.get(name) for name in READING})


def _files_in(place: str | os.PathLike[str]) -> list[Path]:
    path = Path(place).expanduser()
    if path.is_dir():
        return sorted(each for each in path.iterdir() if each.is_file() and each.name[0] != ".")
    return [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207


def _names_of(paths: Sequence[Any]) -> pd.Index:
    """Return the files' names less their endings; or their paths, if two would be the same."""
    names = pd.Index([Path(path).stem.removesuffix(".csv") for path in paths], name="file")
    return names if names.is_unique else pd.Index(map(os.fspath, paths), name="file")


def _holds_paths(value: object) -> bool:
    return _is_path(value) or (isinstance(value, list | tuple) and all(map(_is_path, value)))


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)
