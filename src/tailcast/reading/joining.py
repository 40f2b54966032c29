"""Several files' tables as one record."""

from collections.abc import Iterator, Mapping

import pandas as pd

from tailcast.errors import Remedy, TailcastError, notify
from tailcast.reading.keys import chosen, each_in_order
from tailcast.reading.table import FileTable
from tailcast.series.columns.names import listed, match_columns, matching_columns, plain_name
from tailcast.series.columns.values import shortest_decimals
from tailcast.series.runs.archive import ISSUED
from tailcast.series.times.zones import in_zone, zone_without_dates


def join(
    tables: Mapping[str, FileTable], tz: object, by: object, where: Mapping[str, object]
) -> pd.DataFrame:
    """Return the chosen rows in time order: one for each time, or for each time and ``by``."""
    frames = chosen({name: table.frame for name, table in tables.items()}, where)
    frames = {name: _zoned(frame, tz, by) for name, frame in frames.items()}
    frame = next(iter(frames.values())) if len(frames) == 1 else _stacked(frames, tables)
    return each_in_order(frame, match_columns(by, frame, "by column"))


def join_runs(tables: Mapping[str, FileTable], where: Mapping[str, object]) -> pd.DataFrame:
    """Return the chosen rows of archives of runs, whose times repeat, in the order written."""
    frames = chosen({name: table.frame for name, table in tables.items()}, where)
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


def _stacked(frames: dict[str, pd.DataFrame], tables: Mapping[str, FileTable]) -> pd.DataFrame:
    kinds = {_axis_kind(frame, tables[name]): name for name, frame in frames.items()}
    if len(kinds) > 1:
        (one, first), (other, second), *_ = kinds.items()
        remedy = Remedy("Read them apart.")
        if "zone" in one and "zone" in other:
            remedy = Remedy("Name the zone with {tz}.", tz=...)
        raise TailcastError(f"{first} has {one}, but {second} has {other}.", remedy)
    parts = [_widened(frame) for frame in _with_same_names(frames, tables)]
    if len({getattr(part.index, "tz", None) for part in parts}) > 1:
        parts = [part.tz_convert("UTC") for part in parts]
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
