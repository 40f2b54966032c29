"""Several series in one table, and the key columns that tell them apart."""

from collections.abc import Hashable, Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from tailcast.errors import Remedy, TailcastError
from tailcast.series.columns.names import listed, match_column
from tailcast.series.columns.values import as_number
from tailcast.series.headings import hints_at_time, names_part, names_source, names_station
from tailcast.series.times.order import MOST_CONFLICTS, in_order


def chosen(frames: dict[str, pd.DataFrame], where: Mapping[str, object]) -> dict[str, pd.DataFrame]:
    """Return the rows of each file whose keys have these values. 7 also finds 007."""
    for name, value in where.items():
        found: dict[object, None] = {}
        kept = {}
        for file, frame in frames.items():
            key = frame[match_column(name, frame, "key column")]
            labels = key.dropna().unique()
            found |= dict.fromkeys(labels)
            same = [each for each in labels if str(each) == str(value)]
            if same := same or [each for each in labels if as_number(each) == as_number(value)]:
                rows = frame[key.isin(same)].drop(columns=key.name)
                is_timed = not isinstance(frame.index, pd.RangeIndex)
                kept[file] = rows if is_timed else rows.reset_index(drop=True)
        if not (frames := kept):
            raise TailcastError(f"No row has {value!r} for {name}, only {listed(found)}.")
    return frames


def each_in_order(frame: pd.DataFrame, keys: list[Hashable]) -> pd.DataFrame:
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
        if (repeats := _repeats(frame, keys)) > few and _repeats(frame, [*keys, name]) < repeats:
            keys.append(name)
    if has_conflicts and (not keys or _repeats(frame, keys) > few):
        return
    first = {str(key): str(frame[key].dropna().iloc[0]).removesuffix(".0") for key in keys}
    raise TailcastError(
        f"The data hold several stations or series, told apart by {' and '.join(first)}.",
        Remedy("Take one with {where}.", where=first),
        Remedy("To run each, as a fleet, give {by}.", by=",".join(first)),
    )
