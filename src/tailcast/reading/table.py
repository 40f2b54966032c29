"""One file's cells as a table of numbers on its own times."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.reading import bad_rows, capacity, runs
from tailcast.reading.across import months_as_rows, refuse_unheaded_months
from tailcast.reading.columns import read_columns
from tailcast.reading.dialect import Dialect, distinct
from tailcast.reading.options import Options
from tailcast.series.headings import is_unnamed
from tailcast.series.runs.layouts import ISSUED
from tailcast.series.table import UNNAMED
from tailcast.series.time_columns.assembly import TimeColumns
from tailcast.series.time_columns.finding import find_time_columns
from tailcast.series.times.zones import in_zone


@dataclass(frozen=True)
class FileTable:
    """One file's rows in the order written, and what reading them taught."""

    frame: pd.DataFrame
    dialect: Dialect
    codes: Mapping[str, Mapping[str, int]]

    @property
    def is_timed(self) -> bool:
        return self.dialect.time_columns is not None

    def renamed(self, names: Mapping[str, str]) -> "FileTable":
        """Return the table with other names for some columns."""
        units = {names.get(name, name): unit for name, unit in self.dialect.units.items()}
        codes = {names.get(name, name): counts for name, counts in self.codes.items()}
        dialect = replace(
            self.dialect, units=units, key=names.get(self.dialect.key or "", self.dialect.key)
        )
        return FileTable(self.frame.rename(columns=names), dialect, codes)


def interpret(cells: pd.DataFrame, dialect: Dialect, options: Options) -> FileTable:
    """Read the times and the numbers in a table of cells."""
    durations = [name for name, dtype in cells.dtypes.items() if dtype.kind == "m"]
    dialect = replace(dialect, units={**dialect.units, **dict.fromkeys(durations, "s")})
    cells = dialect.amend(cells) if dialect.amend else cells
    if options.issued is not None:
        return _runs(cells, dialect, options)
    if (months := months_as_rows(cells)) is not None:
        cells, dialect = months, replace(dialect, time=("year", "month"))
    if options.time is None:
        refuse_unheaded_months(cells)
    timing = _time_columns(cells, dialect, options)
    if not timing and not dialect.is_settled:
        bad_rows.refuse_yearless(cells)
    for name in durations:
        if not (timing and name in timing.columns):
            cells = cells.assign(**{name: cells[name].dt.total_seconds()})
    if timing:
        index, timing = timing.read(cells)
        kept = bad_rows.timed_rows(cells, index, timing.columns)
        index = _finished(index if kept.all() else index[kept], timing, dialect.zone)
    else:
        kept = bad_rows.untimed_rows(cells)
        index = pd.RangeIndex(int(kept.sum()))
    cells = cells if kept.all() else cells[kept]
    bad_rows.refuse_surplus(cells, dialect.headed)

    others = cells.drop(columns=timing.columns if timing else [])
    columns, codes, dialect = read_columns(others, dialect, options)
    filled = {name: values for name, values in columns.items() if not _is_filler(name, values)}
    columns = filled or columns
    measured = (values for name, values in columns.items() if not options.is_key(name))
    if not len(index) or not any(values.dtype.kind in "iuf" for values in measured):
        raise bad_rows.NoTable(
            "It has no column of numbers. Its first row is "
            f"{bad_rows.quoted(cells, 0) or 'empty'}. Check that the values were exported too."
        )
    if len(columns) == 1 and is_unnamed(*columns):
        name, values = columns.popitem()
        columns[UNNAMED] = values
        codes[UNNAMED] = codes.pop(name, {})
    frame = pd.DataFrame(columns, index, copy=False)
    return FileTable(frame, replace(dialect, time_columns=timing, is_settled=True), codes)


def interpret_typed(frame: pd.DataFrame, kind: str, options: Options, **known: Any) -> FileTable:
    """Read a table whose cells have types. ``known`` are the fields of its ``Dialect``."""
    if frame.empty:
        raise bad_rows.NoTable("It holds no rows. Check the download or the export.")
    capacity.check_table(*frame.shape)
    frame.columns = names = distinct([str(name).strip() for name in frame])
    frame.attrs = {}
    for name, column in frame.items():
        if isinstance(column.dtype, pd.PeriodDtype):
            frame[name] = column.dt.to_timestamp()
    return interpret(frame, Dialect(names, len(names), kind, **known), options)


def _runs(cells: pd.DataFrame, dialect: Dialect, options: Options) -> FileTable:
    """Read an archive of runs, indexed by the times that they are for."""
    bad_rows.refuse_surplus(cells, dialect.headed)
    others, issued, time = runs.with_times(cells, dialect, options)
    columns, codes, dialect = read_columns(others, dialect, options)
    columns = {name: values for name, values in columns.items() if not _is_filler(name, values)}
    frame = pd.DataFrame({ISSUED: issued, **columns}).set_axis(time)
    return FileTable(frame, replace(dialect, time_columns=TimeColumns({})), codes)


def _time_columns(cells: pd.DataFrame, dialect: Dialect, options: Options) -> TimeColumns | None:
    if dialect.is_settled:
        return dialect.time_columns
    if options.time is None and cells.shape[1] == 1:
        return None
    if options.time is None and dialect.time:  # these columns, and no others
        timing = find_time_columns(cells[list(dialect.time)], dialect.time, dialect.units)
    else:
        timing = find_time_columns(cells, options.time, dialect.units)
    return timing and replace(timing, order=options.dates or timing.order)


def _finished(index: pd.Index, timing: TimeColumns, zone: str | None) -> pd.Index:
    """Return the index named, in the publisher's zone, and as integers if it counts steps."""
    if isinstance(index, pd.DatetimeIndex):
        index = in_zone(index, zone) if zone and index.tz is None else index
    elif "count" in timing.roles and timing.count.kind == "plain":
        is_whole = ((index % 1 == 0) & (np.abs(index) < 2**53)).all()
        index = index.astype(np.int64) if is_whole else index
    return index.rename(timing.columns[0] if len(timing.roles.keys() - {"zone"}) == 1 else "time")


def _is_filler(name: str, values: Array) -> bool:
    """Tell whether a column has no heading, and holds only separators or the rows' numbers."""
    if not is_unnamed(name):
        return False
    if values.dtype.kind != "f":
        return not pd.Series(values).dropna().astype(str).str.contains(r"\w").any()
    is_counter = name in ("column 1", "Unnamed: 0") and len(values) > 2 and values[0] in (0, 1)
    return bool(np.isnan(values).all() or (is_counter and (np.diff(values) == 1).all()))
