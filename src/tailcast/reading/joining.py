"""Several files' tables as one record, and the key columns that tell its series apart."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from tailcast.errors import Remedy, TailcastError, notify
from tailcast.reading.dialect import distinct
from tailcast.reading.options import Options
from tailcast.reading.sources import about
from tailcast.reading.table import FileTable
from tailcast.series.columns.names import (
    listed,
    match_column,
    match_columns,
    matching_columns,
    meant_columns,
    plain_name,
)
from tailcast.series.columns.values import as_number, shortest_decimals
from tailcast.series.headings import hints_at_time, names_part, names_source, names_station
from tailcast.series.runs.layouts import ISSUED
from tailcast.series.times.durations import DAY, MONTH
from tailcast.series.times.order import MOST_CONFLICTS, in_order
from tailcast.series.times.stamps import usual_gap
from tailcast.series.times.zones import (
    from_wall_clock,
    in_zone,
    wall_clock,
    zone_of,
    zone_without_dates,
)


def one_record(
    tables: Mapping[str, FileTable], tz: object, by: object, where: Mapping[str, object]
) -> pd.DataFrame:
    """Return the chosen rows in time order: one for each time, or for each time and ``by``."""
    frames = _chosen({name: table.frame for name, table in tables.items()}, where)
    frames = {name: _zoned(frame, tz, by) for name, frame in frames.items()}
    frame = _stacked(frames, tables)
    keys = match_columns(by, frame, "by column")
    for key in {table.dialect.key for table in tables.values()} & set(frame) if not keys else ():
        _refuse_several(frame, [key])
    return _series_in_order(frame, keys)


def with_own_headings(tables: Mapping[str, FileTable], options: Options) -> dict[str, FileTable]:
    """Return the tables with the headings that several have named for their files."""
    paths = [PurePath(name) for name in tables]
    labels = [re.sub(r"(\.[A-Za-z]\w*){1,2}$", "", path.name) for path in paths]
    if len(set(labels)) < len(labels):
        labels = [f"{path.parent.name}_{label}" for path, label in zip(paths, labels, strict=True)]
    counts = Counter(plain_name(name) for table in tables.values() for name in table.frame)
    renamed = {}
    for label, (file, table) in zip(distinct(labels), tables.items(), strict=True):
        values = [name for name in table.frame if not options.is_key(name)]
        names = {name: f"{label}_{name}" for name in values if counts[plain_name(name)] > 1}
        measured = [name for name in values if table.frame[name].dtype.kind == "f"]
        if len(measured) == 1 and measured[0] in names and not counts[plain_name(label)]:
            names[measured[0]] = label
        renamed[file] = table.renamed(names)
    return renamed


def side_by_side(
    tables: Mapping[str, FileTable], tz: object, by: object, where: Mapping[str, object]
) -> pd.DataFrame:
    """Return each file's columns on the times of them all. No value is made up or moved earlier."""
    for name in where:
        match_column(name, {c for table in tables.values() for c in table.frame}, "key column")
    frames = {}
    for file, table in tables.items():
        own = {name: value for name, value in where.items() if meant_columns(name, table.frame)}
        with about(file):
            if not table.is_timed:
                raise TailcastError("It has no times, on which to join it to the others.")
            frames[file] = one_record({file: table}, tz, by, own)
    _check_same_axis(frames, tables)
    stamps = [frame.index.unique() for frame in frames.values()]
    finest = min((usual_gap(times) for times in stamps if len(times) > 1), default=0.0)
    parts = _in_one_zone([at_ends_of_periods(own, finest, file) for file, own in frames.items()])
    keys = [match_columns(by, part, "by column") for part in parts]
    parts = [
        part.set_index(key, append=True) for part, key in zip(parts, keys, strict=True) if key
    ] or parts
    if not all(part.index.is_unique for part in parts):
        raise TailcastError("Rows of one series share a time and differ, so they cannot be joined.")
    names = parts[0].index.names
    joined = pd.concat([part.rename_axis(names) for part in parts], axis=1, sort=True).sort_index()
    return joined.reset_index(names[1:]) if names[1:] else joined


def at_ends_of_periods(rows: Any, beside: float, name: str) -> Any:
    """Restamp days and months that stand beside finer rows: a day's rain is known once it ends.

    ``rows`` are a table or a Series in time order, and ``beside`` is the others' gap in seconds.
    """
    times = rows.index.unique()
    if len(times) < 2 or not getattr(times, "is_normalized", False):
        return rows
    gap = usual_gap(times)
    if gap < 1.5 * beside:
        return rows
    period = {"days": 1 if times.is_month_end.all() else round(gap / DAY)}
    if (times.day == 1).all():
        period = {"months": round(gap / MONTH)}
    ends = wall_clock(rows.index, zone_of(times)) + pd.DateOffset(**period)
    notify(
        f"{name} is dated by whole days or months, beside finer rows. So that none is seen "
        f"early, each value is stamped at its period's end: {times[0]:%F} at {ends[0]:%F %R}."
    )
    return rows.set_axis(from_wall_clock(ends, zone_of(times)))


def join_runs(tables: Mapping[str, FileTable], where: Mapping[str, object]) -> pd.DataFrame:
    """Return the chosen rows of archives of runs, whose times repeat, in the order written."""
    frames = _chosen({name: table.frame for name, table in tables.items()}, where)
    if len({str(frame[ISSUED].dtype) for frame in frames.values()}) > 1:
        frames = {name: _issued_in_utc(frame) for name, frame in frames.items()}
    return _stacked(frames, tables)


def _issued_in_utc(frame: pd.DataFrame) -> pd.DataFrame:
    is_zoned = getattr(frame[ISSUED].dtype, "tz", None)
    return frame.assign(**{ISSUED: frame[ISSUED].array.tz_convert("UTC")}) if is_zoned else frame


def _zoned(frame: pd.DataFrame, tz: object, by: object) -> pd.DataFrame:
    if tz is None:
        return frame
    if not isinstance(frame.index, pd.DatetimeIndex):
        raise zone_without_dates(tz)
    if by is None or frame.index.tz is not None:
        return frame.set_axis(in_zone(frame.index, tz))
    groups = frame.groupby(match_columns(by, frame, "by column"), observed=True, dropna=False)
    return pd.concat(part.set_axis(in_zone(part.index, tz)) for _, part in groups)


def _check_same_axis(frames: dict[str, pd.DataFrame], tables: Mapping[str, FileTable]) -> None:
    kinds = {_axis_kind(frame, tables[name]): name for name, frame in frames.items()}
    if len(kinds) > 1:
        (one, first), (other, second), *_ = kinds.items()
        remedy = Remedy("Read them apart.")
        if "zone" in one and "zone" in other:
            remedy = Remedy("Name the zone with {tz}.", tz=...)
        raise TailcastError(f"{first} has {one}, but {second} has {other}.", remedy)


def _in_one_zone(parts: list[pd.DataFrame]) -> list[pd.DataFrame]:
    if len({getattr(part.index, "tz", None) for part in parts}) > 1:
        return [part.tz_convert("UTC") for part in parts]
    return parts


def _stacked(frames: dict[str, pd.DataFrame], tables: Mapping[str, FileTable]) -> pd.DataFrame:
    if len(frames) == 1:
        return next(iter(frames.values()))
    _check_same_axis(frames, tables)
    parts = _in_one_zone([_widened(frame) for frame in _with_same_names(frames, tables)])
    timed = next(iter(tables.values())).is_timed
    if not timed:
        notify("The files have no times, so they were joined in the order given.")
    joined = pd.concat(parts, ignore_index=not timed, sort=False)
    for name, part in zip(frames, parts, strict=True):
        if absent := [column for column in joined if column not in part]:
            notify(f"Not every file has the same columns: {name} lacks {listed(absent)}.")
            break
    return joined.rename_axis(parts[0].index.name)


def _with_same_names(
    frames: Mapping[str, pd.DataFrame], tables: Mapping[str, FileTable]
) -> Iterator[pd.DataFrame]:
    """Yield the frames with each column spelled as where it first came. Its unit must agree."""
    differ = len({tuple(frame.columns) for frame in frames.values()}) > 1
    known: dict[str, None] = {}
    units: dict[str, tuple[str, str]] = {}
    for file, frame in frames.items():
        dialect = tables[file].dialect
        names = {}
        for column in frame:
            name = dialect.synonyms.get(column, column) if differ else column
            found = [name] if name in known else matching_columns(name, known)
            names[column] = str(found[0]) if len(found) == 1 and found[0] not in frame else name
            if unit := dialect.units.get(column):
                _check_unit(column, (unit, file), units.setdefault(names[column], (unit, file)))
        known |= dict.fromkeys(names.values())
        yield frame.rename(columns=names)


def _widened(frame: pd.DataFrame) -> pd.DataFrame:
    """Keep a float32 0.1 from becoming 0.100000001 beside another file's float64."""
    narrow = frame.select_dtypes("float32")
    return frame.assign(**{name: shortest_decimals(narrow[name].to_numpy()) for name in narrow})


def _axis_kind(frame: pd.DataFrame, table: FileTable) -> str:
    if isinstance(frame.index, pd.DatetimeIndex):
        return "times with no zone" if frame.index.tz is None else "times with a zone"
    return "numbers for times" if table.is_timed else "no times"


def _check_unit(column: str, *statements: tuple[str, str]) -> None:
    (one, first), (other, second) = statements
    a, b = (plain_name(unit).replace("°", "").replace("deg", "") for unit in (one, other))
    if a and b and a != b:
        raise TailcastError(
            f"{column} is in {one} in {first}, but in {other} in {second}. "
            "Units are never converted: make them agree first."
        )


def _chosen(
    frames: dict[str, pd.DataFrame], where: Mapping[str, object]
) -> dict[str, pd.DataFrame]:
    """Return the rows of each file whose keys have these values. 7 also finds 007."""
    for name, value in where.items():
        found: dict[object, None] = {}
        kept = {}
        for file, frame in frames.items():
            key = frame[match_column(name, frame, "key column")]
            labels = key.dropna().unique()
            found |= dict.fromkeys(labels)
            same = [label for label in labels if str(label) == str(value)]
            same = same or [label for label in labels if as_number(label) == as_number(value)]
            if same:
                rows = frame[key.isin(same)].drop(columns=key.name)
                is_timed = not isinstance(frame.index, pd.RangeIndex)
                kept[file] = rows if is_timed else rows.reset_index(drop=True)
        frames = kept
        if not frames:
            raise TailcastError(f"No row has {value!r} for {name}, only {listed(found)}.")
    return frames


def _series_in_order(frame: pd.DataFrame, keys: list[Hashable]) -> pd.DataFrame:
    """Return the rows in time order, one for each time in each series. No keys mean one series."""
    if not keys:
        _refuse_several(frame, [n for n in frame if _tells_apart(frame[n])])
        try:
            return in_order(frame)
        except TailcastError:
            _refuse_several(frame, [], has_conflicts=True)
            raise
    frame = frame[frame.index.notna()].sort_index(kind="stable")
    if not _repeats(frame, keys):
        return frame
    parts = [part for _, part in frame.groupby(keys, observed=True, dropna=False)]
    for place, part in enumerate(parts):
        with suppress(TailcastError):  # such a series is refused when used, and stops no other
            parts[place] = in_order(part)
    return pd.concat(parts).sort_index(kind="stable")


def _repeats(frame: pd.DataFrame, keys: list[Hashable]) -> int:
    return int(
        pd.MultiIndex.from_arrays([frame.index, *(frame[k] for k in keys)]).duplicated().sum()
    )


def _tells_apart(column: pd.Series) -> bool:
    """Tell whether a column names stations that overlap, or other sources that take turns."""
    if names_station(str(column.name)):
        return _overlap(column)
    if column.dtype.kind != "O" or not names_source(str(column.name)):
        return False
    labels, _ = pd.factorize(column.sort_index(kind="stable"))
    return _overlap(column) and bool(np.mean(np.diff(labels) != 0) > 0.1)


def _overlap(stations: pd.Series) -> bool:
    """Tell whether stations report over the same period, even if never at the same time."""
    if isinstance(stations.index, pd.RangeIndex) or not 1 < stations.nunique() <= len(stations) / 3:
        return False
    groups = stations.index.to_series().groupby(stations.to_numpy())
    spans = groups.agg(["min", "max", "size"]).query("size > 2").sort_values("min")
    return bool(np.any(spans["min"].array[1:] < spans["max"].array[:-1]))


def _refuse_several(frame: pd.DataFrame, keys: list[Hashable], has_conflicts: bool = False) -> None:
    """Refuse a table of several series, naming all the columns that it takes to part them."""
    if not keys and not has_conflicts:
        return
    keys = keys[:1]
    few = MOST_CONFLICTS * len(frame)
    most_series = min(frame.index.value_counts().max(), len(frame) / 3)
    labels = [n for n in frame if not (hints_at_time(n) or names_part(n, "minute"))]
    for name in (name for name in labels if 1 < frame[name].nunique() <= most_series):
        repeats = _repeats(frame, keys)
        if repeats > few and _repeats(frame, [*keys, name]) < repeats:
            keys.append(name)
    if has_conflicts and (not keys or _repeats(frame, keys) > few):
        return
    first = {str(key): str(frame[key].dropna().iloc[0]).removesuffix(".0") for key in keys}
    raise TailcastError(
        f"The data hold several stations or series, told apart by {' and '.join(first)}.",
        Remedy("Take one with {where}.", where=first),
        Remedy("To run each, as a fleet, give {by}.", by=",".join(first)),
    )
