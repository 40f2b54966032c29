"""Whatever a user hands over, as a DataFrame indexed by its times."""

import os
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from tailcast.errors import Remedy, TailcastError
from tailcast.series.calendars.model_days import real_dates
from tailcast.series.columns.names import listed, matching_columns, meant_columns, plain_name
from tailcast.series.columns.values import holds_numbers, shortest_decimals
from tailcast.series.dates.parsing import parse_times, refuse_unread
from tailcast.series.headings import words
from tailcast.series.time_columns.assembly import TimeColumns
from tailcast.series.time_columns.finding import find_time_columns
from tailcast.series.times.zones import in_zone, zone_without_dates

UNNAMED = "value"  # the column of a bare array

_PLAIN_TIMES = ("time", "timestamp", "seconds", "year")  # their numbers need not be dates


def as_frame(data: Any, name: object = None) -> pd.DataFrame:
    """Return a table, Series or array as a DataFrame. ``name`` is for a column that has none."""
    library = type(data).__module__.partition(".")[0]
    if library == "xarray" and len(data.dims) > (1 if hasattr(data, "data_vars") else 2):
        raise TailcastError(
            f"The data are a field, along {listed(data.dims)}, but must be a series or a table. "
            "Select one cell with .sel(...), or average the cells with .mean(...)."
        )
    if library == "polars":
        data = _from_polars(data.collect() if hasattr(data, "collect") else data)
    elif library in ("pyarrow", "xarray") and hasattr(data, "to_pandas"):
        data = data.to_pandas()
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, str | bytes | os.PathLike) or not hasattr(data, "__len__"):
        hint = " To read a file, pass tc.read(path)." if isinstance(data, str | os.PathLike) else ""
        raise TailcastError(
            f"The data are {data!r:.80}, but must be a DataFrame, a Series, an array, or a Polars "
            f"or Arrow table.{hint}"
        )
    try:
        if isinstance(data, Mapping) or getattr(getattr(data, "dtype", None), "names", None):
            return pd.DataFrame(data)
        if not isinstance(data, pd.Series) and np.ndim(data) == 2:
            return pd.DataFrame(data, copy=False)
        series = data if isinstance(data, pd.Series) else pd.Series(data, copy=False)
    except (ValueError, TypeError) as error:
        raise TailcastError(f"The data are no table and no series: {error}.") from error
    return series.to_frame(
        next(label for label in (series.name, name, UNNAMED) if label is not None)
    )


def by_time(
    frame: pd.DataFrame,
    time: Any = None,
    tz: object = None,
    *,
    keep: Collection[object] = (),
    may_repeat: bool = False,
) -> pd.DataFrame:
    """Return the frame indexed by dates, integers or seconds, in the order that it came.

    The times are the first of: the column that ``time`` names; the index, unless it holds integers;
    the columns that would be the times in a file; and the integer index. Time columns that ``keep``
    names also stay as columns. Years that stand on many rows each are times only if these
    ``may_repeat``.
    """
    if not frame.size:
        raise TailcastError(
            f"The data are empty: {len(frame)} rows of {frame.shape[1]} columns. Check the filter."
        )
    dated = _by_its_only_dates(frame, time)
    if dated is not None:
        frame = dated
    elif found := _time_columns(frame, time):
        is_named = time is not None
        if is_named or may_repeat or not _are_groups(frame, found):
            frame = _indexed_by(frame, found, keep, is_named=is_named)
    index = _as_times(frame.index)
    if tz is not None and not isinstance(index, pd.DatetimeIndex):
        raise zone_without_dates(tz)
    if tz is not None and index.tz is None:
        index = in_zone(index, tz)
    return frame if index is frame.index else frame.set_axis(index)


def _by_its_only_dates(frame: pd.DataFrame, time: Any) -> pd.DataFrame | None:
    """Index the usual table, of distinct dates beside numbers, without the cost of a search."""
    kinds = [dtype.kind for dtype in frame.dtypes.tolist()]
    numbers = [k for k, kind in enumerate(kinds) if kind in "iuf"]
    if "M" not in kinds or not 0 < len(numbers) == len(kinds) - 1:
        return None
    dates = pd.Index(frame.iloc[:, kinds.index("M")])
    if time not in (None, dates.name) or frame.index.dtype.kind not in "iu":
        return None
    if not (dates.is_monotonic_increasing and dates.is_unique):
        return None
    return frame.take(numbers, axis=1).set_axis(dates)


def _time_columns(frame: pd.DataFrame, time: Any) -> TimeColumns | None:
    """Return the columns of times, unless the index holds them."""
    if time is not None:
        is_index = matching_columns(time, frame.index.names)
        return None if is_index else find_time_columns(_with_text_labels(frame), time, {})
    if frame.index.dtype.kind not in "iu" or frame.shape[1] == 1:
        return None
    # Numbers are no times under a label such as 0, nor beside an index that has a name.
    has_headings = frame.index.name is None and frame.columns.inferred_type == "string"
    if not has_headings and frame.select_dtypes(exclude="number").empty:
        return None
    found = find_time_columns(_with_text_labels(frame), None, {})
    return found if found and (has_headings or "date" in found.roles) else None


def _with_text_labels(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.set_axis([str(label) for label in frame], axis=1)
    return frame if frame.columns.is_unique else frame.loc[:, ~frame.columns.duplicated()]


def _indexed_by(
    frame: pd.DataFrame, found: TimeColumns, keep: Collection[object], *, is_named: bool
) -> pd.DataFrame:
    """Move the time columns to the index."""
    labels = [label for label in frame if str(label) in found.columns]
    kept = [label for name in keep for label in meant_columns(name, labels)]
    cells = _with_text_labels(frame[labels])
    first = cells[found.columns[0]]
    if list(found.roles) == ["count"] and kept and not is_named:
        return frame
    if _stands_alone(first, found, is_named=is_named):
        label = next(label for label in labels if str(label) == first.name)
        return frame.drop(columns=[label]).set_axis(pd.Index(first.infer_objects(), name=label))
    index, _ = found.read(cells)
    refuse_unread(cells[index.isna()])
    others = frame.drop(columns=[label for label in labels if label not in kept])
    return others.set_axis(index.rename("time" if "year" in found.roles else first.name))


def _stands_alone(column: pd.Series, found: TimeColumns, *, is_named: bool) -> bool:
    """Tell whether the first time column is the index as it is: dates, steps or seconds."""
    if "date" in found.roles:
        return len(found.roles) == 1 or column.is_unique
    if list(found.roles) != ["count"]:
        return False
    kind = found.count.kind
    is_whole = column.dtype.kind in "iu"
    if is_whole and kind in ("packed", "epoch"):
        return False
    counts_steps = is_whole and kind in ("years", "plain") and "date" not in words(column.name)
    is_plain = plain_name(column.name) in _PLAIN_TIMES or column.dtype.kind == "m"
    return is_named or is_plain or counts_steps


def _are_groups(frame: pd.DataFrame, found: TimeColumns) -> bool:
    is_years = found.count.kind == "years"
    return is_years and len(frame[found.columns].drop_duplicates()) <= len(frame) / 2


def _as_times(index: pd.Index) -> pd.Index:
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex | pd.RangeIndex):
        return index
    if isinstance(index, pd.MultiIndex):
        raise TailcastError(
            f"The index has {index.nlevels} levels ({listed(index.names)}), but must hold only "
            "times. Select one series.",
            Remedy("For many, use a fleet, with {by}.", by=...),
        )
    if getattr(index, "calendar", None) == "360_day":  # xarray's, which holds 30 February
        return real_dates(index)
    if index.dtype.kind == "M":
        return pd.DatetimeIndex(index)
    if index.dtype.kind == "m":
        return pd.TimedeltaIndex(index.to_numpy("m8[ns]"), name=index.name)
    if index.dtype == np.int64:
        return index
    column = index.to_series()
    if not holds_numbers(column):
        return parse_times(column.rename(index.name or "index")).rename(index.name)
    values = pd.to_numeric(column, errors="coerce")
    if values.dtype.kind in "iu" and not values.hasnans:
        return pd.Index(values.to_numpy(np.int64), name=index.name)
    seconds = values.to_numpy(np.float32 if values.dtype == "float32" else float, na_value=np.nan)
    seconds = shortest_decimals(seconds) if seconds.dtype == np.float32 else seconds
    return pd.Index(np.where(np.isinf(seconds), np.nan, seconds), name=index.name)


def _from_polars(data: Any) -> pd.DataFrame | pd.Series:
    """Convert column by column, which needs no PyArrow."""
    if hasattr(data, "get_columns"):
        flat = (column for column in data.get_columns() if not column.dtype.is_nested())
        return pd.DataFrame({column.name: _from_polars(column) for column in flat})
    column = pd.Series(data.to_numpy(), name=data.name or None, copy=False)
    zone = getattr(data.dtype, "time_zone", None)
    return column.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else column
