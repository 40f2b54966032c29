"""Whatever a user hands over, as a DataFrame indexed by its times."""

import os
import re
from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from tailcast.errors import TailcastError
from tailcast.series.columns.names import listed, match_column, matching_columns, plain_name
from tailcast.series.columns.values import holds_numbers, shortest_decimals
from tailcast.series.times.zones import in_zone

UNNAMED = "value"  # the column of a bare array

_LEAST_DATE = 150_001  # January 1500
_CLOCK = re.compile(r"\d\d?:\d\d[\d:.]*( ?[APap][Mm])?")
_NUMERIC_TIMES = ("time", "timestamp", "seconds", "year")
_DATE = re.compile(
    r"\s*(\d{4}-\d\d|\d+[-/.]\d+[-/.]\d+|\d+[- ][^\W\d]{3,}\.?[- ]\d+|\w{3,} \d+, \d{4})"
)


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
    return series.to_frame(next(each for each in (series.name, name, UNNAMED) if each is not None))


def by_time(frame: pd.DataFrame, time: object = None, tz: object = None) -> pd.DataFrame:
    """Return the frame indexed by dates, integers or seconds, in the order that it came."""
    if not frame.size:
        raise TailcastError(
            f"The data are empty: {len(frame)} rows of {frame.shape[1]} columns. Check the filter."
        )
    if time is not None and not matching_columns(time, frame.index.names):
        column = match_column(time, frame.columns, "time column")
    else:
        column = _time_column(frame) if time is None else None
    if column is not None:
        frame = _indexed_by(frame, column)
    index = _as_times(frame.index)
    if tz is not None and not isinstance(index, pd.DatetimeIndex):
        raise TailcastError(f"tz is {tz!r}, but the data have no dates. Name them with time=.")
    if tz is not None and index.tz is None:
        index = in_zone(index, tz)
    return frame if index is frame.index else frame.set_axis(index)


def _indexed_by(frame: pd.DataFrame, name: object) -> pd.DataFrame:
    """Move a column to the index: with its time of day, or as dates if its integers are."""
    frame = frame.set_index(name)
    index = frame.index
    if index.dtype.kind in "iu" and (index.dropna() >= _LEAST_DATE).any():
        return frame.set_axis(_dates_if_any(index))
    if index.dtype.kind in "biuf" or index.is_unique:
        return frame
    clocks = [other for other, column in frame.items() if _CLOCK.fullmatch(str(_first_of(column)))]
    if len(clocks) != 1 or ":" in str(index.astype(str)[0]):
        return frame
    stamps = index.astype(str) + " " + frame[clocks[0]].astype(str).to_numpy()
    return frame.drop(columns=clocks).set_axis(stamps.rename(name))


def _dates_if_any(index: pd.Index) -> pd.Index:
    """Return integers such as 20240131, or counts from 1970, as the reader of files would."""
    from tailcast.series.dates.counts import count_of

    values, name = index.to_numpy(float, na_value=np.nan), str(index.name)
    count = count_of(values[~np.isnan(values)][:: len(values) // 1000 + 1], name, None)
    return count.index(values, name).rename(index.name) if count.is_dated else index


def _time_column(frame: pd.DataFrame) -> object:
    """Return the one column of times, if the index is only row numbers."""
    if frame.index.dtype.kind not in "iu":
        return None
    others = [k for k, dtype in enumerate(frame.dtypes) if dtype.kind not in "biuf"]
    found = [frame.columns[k] for k in others if _holds_dates(frame.iloc[:, k])]
    if len(found) > 1:
        raise TailcastError(f"Several columns hold times: {listed(found)}. Name one with time=.")
    if not found and frame.index.name is None and frame.shape[1] > 1:
        named = [name for name in frame.columns if plain_name(name) in _NUMERIC_TIMES]
        found = [name for name in named if plain_name(name) != "year" or frame[name].is_unique]
    return found[0] if found else None


def _holds_dates(column: pd.Series) -> bool:
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return True
    first = _first_of(column)
    return isinstance(first, date) or (isinstance(first, str) and bool(_DATE.match(first)))


def _first_of(column: pd.Series) -> object:
    return next(iter(column.iloc[:100].dropna()), None)


def _as_times(index: pd.Index) -> pd.Index:
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex | pd.RangeIndex):
        return index
    if isinstance(index, pd.MultiIndex):
        raise TailcastError(
            f"The index has {index.nlevels} levels ({listed(index.names)}), but must hold only "
            "times. Select one series, or use tc.fleet with by= for many."
        )
    if index.dtype.kind == "M":
        return pd.DatetimeIndex(index)
    if index.dtype == np.int64:
        return index
    column = index.to_series()
    if not holds_numbers(column):
        from tailcast.series.dates import parse_times

        return parse_times(column.reset_index(drop=True).rename(index.name or "index")).rename(
            index.name
        )
    values = pd.to_numeric(column, errors="coerce")
    if values.dtype.kind in "iu" and not values.hasnans:
        return pd.Index(values.to_numpy(np.int64), name=index.name)
    seconds = values.to_numpy(np.float32 if values.dtype == "float32" else float, na_value=np.nan)
    seconds = shortest_decimals(seconds) if seconds.dtype == np.float32 else seconds
    return pd.Index(np.where(np.isinf(seconds), np.nan, seconds), name=index.name)


def _from_polars(data: Any) -> pd.DataFrame | pd.Series:
    """Convert column by column, which needs no PyArrow."""
    if hasattr(data, "get_columns"):
        return pd.DataFrame({each.name: _from_polars(each) for each in data.get_columns()})
    column = pd.Series(data.to_numpy(), name=data.name or None, copy=False)
    zone = getattr(data.dtype, "time_zone", None)
    return column.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else column
