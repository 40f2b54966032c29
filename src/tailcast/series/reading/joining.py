"""Several files' tables as one record."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tailcast.errors import TailcastError, notify
from tailcast.series.names import listed, match_column, matching_columns, plain_name
from tailcast.series.order import in_order
from tailcast.series.reading.headings import names_station
from tailcast.series.reading.table import Table
from tailcast.series.zones import in_zone


def join(tables: Mapping[str, Table], tz: object, by: str | None) -> pd.DataFrame:
    """Return all the rows in time order: one for each time, or for each time and ``by``."""
    frames = {name: _zoned(table.frame, tz, by) for name, table in tables.items()}
    frame = next(iter(frames.values())) if len(frames) == 1 else _stacked(frames, tables)
    if by is None:
        _refuse_stations(frame)
        return in_order(frame)
    frame = frame[frame.index.notna()].sort_index(kind="stable")
    series = frame[match_column(by, frame, "by column")]
    repeats = pd.MultiIndex.from_arrays([series, frame.index]).duplicated()
    if not repeats.any():
        return frame
    untidy = series.isin(series[repeats].unique()).to_numpy()
    groups = frame[untidy].groupby(series.name, observed=True, dropna=False)
    parts = [frame[~untidy], *(_in_order_if_possible(part) for _, part in groups)]
    return pd.concat(parts).sort_index(kind="stable")


def _in_order_if_possible(frame: pd.DataFrame) -> pd.DataFrame:
    """Leave a series full of conflicts as it is: it is refused when used, and stops no other."""
    try:
        return in_order(frame)
    except TailcastError:
        return frame


def _zoned(frame: pd.DataFrame, tz: object, by: str | None) -> pd.DataFrame:
    if tz is None:
        return frame
    if not isinstance(frame.index, pd.DatetimeIndex):
        raise TailcastError(
            f"tz is {tz!r}, but the data have no dates. Leave it out, or pass time=."
        )
    if by is None or frame.index.tz is not None:
        return frame.set_axis(in_zone(frame.index, tz))
    groups = frame.groupby(match_column(by, frame, "by column"), observed=True, dropna=False)
    return pd.concat(part.set_axis(in_zone(part.index, tz)) for _, part in groups)


def _stacked(frames: dict[str, pd.DataFrame], tables: Mapping[str, Table]) -> pd.DataFrame:
    kinds = {_axis_kind(frames[name], table): name for name, table in tables.items()}
    if len(kinds) > 1:
        (one, first), (other, second), *_ = kinds.items()
        remedy = (
            "Name the zone with tz=." if "zone" in one and "zone" in other else "Read them apart."
        )
        raise TailcastError(f"{first} has {one}, but {second} has {other}. {remedy}")
    columns: list[str] = []
    units: dict[str, tuple[str, str]] = {}
    for name, frame in frames.items():
        same = {c: found[0] for c in frame if len(found := matching_columns(c, columns)) == 1}
        same = {c: known for c, known in same.items() if known not in frame}
        frames[name] = frame.rename(columns=same)
        columns += [column for column in frames[name] if column not in columns]
        for column, unit in tables[name].dialect.units.items():
            if column in frame:
                _check_unit(
                    column,
                    (unit, name),
                    units.setdefault(str(same.get(column, column)), (unit, name)),
                )
    for name, frame in frames.items():
        if absent := [column for column in columns if column not in frame]:
            notify(f"Not every file has the same columns: {name} lacks {listed(absent)}.")
            break
    if len({getattr(frame.index, "tz", None) for frame in frames.values()}) > 1:
        frames = {name: frame.tz_convert("UTC") for name, frame in frames.items()}
    timed = next(iter(tables.values())).is_timed
    if not timed:
        notify("The files have no times, so they were joined in the order given.")
    joined = pd.concat(frames.values(), ignore_index=not timed, sort=False)
    return joined.rename_axis(next(iter(frames.values())).index.name)


def _axis_kind(frame: pd.DataFrame, table: Table) -> str:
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


def _refuse_stations(frame: pd.DataFrame) -> None:
    """Refuse stations that report over the same period, even if never at the same time."""
    for name in filter(names_station, frame.columns):
        if (
            isinstance(frame.index, pd.RangeIndex)
            or not 1 < frame[name].nunique() <= len(frame) / 3
        ):
            continue
        groups = frame.index.to_series().groupby(frame[name].to_numpy())
        spans = groups.agg(["min", "max", "size"]).query("size > 2").sort_values("min")
        if np.any(spans["min"].array[1:] < spans["max"].array[:-1]):
            found = [
                f"{each:.15g}" if isinstance(each, float) else each for each in spans.index[:5]
            ]
            raise TailcastError(
                f"The data hold several stations in one table: {name} is {listed(found)}. "
                f"Select one, or keep them apart with by={name!r} (--by) and use tc.fleet."
            )
