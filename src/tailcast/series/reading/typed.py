"""Files whose columns already have types: Parquet and NetCDF."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.extras import require
from tailcast.errors import TailcastError, notify
from tailcast.series.names import listed
from tailcast.series.reading import limits
from tailcast.series.reading.dialect import Dialect, distinct
from tailcast.series.reading.options import Options
from tailcast.series.reading.table import Table, interpret

_NETCDF_FILL = 9.96e36  # and above: where nothing was ever written


def read_parquet(data: bytes, options: Options) -> Table:
    """Read a Parquet file's flat columns, and the index that pandas stored with them."""
    pa = require("pyarrow", extra="parquet", purpose="Reading Parquet")
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        limits.check_table(file.metadata.num_rows, file.metadata.num_columns)
        flat = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        frame = file.read(flat, use_pandas_metadata=True).to_pandas(date_as_object=False)
    except (pa.ArrowException, OSError) as error:
        raise TailcastError(f"It is a damaged Parquet file ({error}). Fetch it again.") from error
    time: tuple[str, ...] = ()
    if frame.index.dtype.kind != "i" or frame.index.name is not None:
        is_time = (
            isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex)
            or frame.index.dtype.kind in "fm"
        )
        name = frame.index.name or "time"
        frame = frame.reset_index(
            names=name if frame.index.nlevels == 1 else None, allow_duplicates=True
        )
        time = distinct([str(name) for name in frame])[:1] if is_time else ()
    return _interpreted(frame, "Parquet", {}, time, options)


def read_netcdf(data: bytes, options: Options) -> Table:
    """Read the variables that run along time, at one station or at several."""
    xarray = require("xarray", extra="grids", purpose="Reading NetCDF")
    netcdf = require("netCDF4", extra="grids", purpose="Reading NetCDF")
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            netcdf.Dataset("memory", memory=data) as file,
        ):
            limits.check("cells", sum(variable.size for variable in file.variables.values()))
            store = xarray.backends.NetCDF4DataStore(file)
            dataset = xarray.open_dataset(store, decode_timedelta=False).load()
    except TailcastError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        raise TailcastError(f"It is a damaged or unusual NetCDF file ({error}).") from error

    time = _time_variable(dataset, options)
    (along,) = dataset[time].dims
    dataset = dataset.squeeze([d for d, size in dataset.sizes.items() if size == 1 and d != along])
    bounds = dataset[time].attrs.get("bounds")
    series = {
        n: v for n, v in dataset.data_vars.items() if along in v.dims and n not in (time, bounds)
    }
    dimensions = min((variable.dims for variable in series.values()), key=len, default=())
    if not 0 < len(dimensions) <= 2:
        raise TailcastError(
            "It holds no station's series, but a grid or nothing along time. Select a point with "
            "xarray first; or, for the patterns of a whole field, use tailcast directions."
        )
    kept = [name for name, variable in series.items() if set(variable.dims) == set(dimensions)]
    if others := [name for name in series if name not in kept]:
        notify(f"Left out variables with more dimensions than time: {listed(others)}.")
    spread = [
        name
        for name in dataset.variables
        if dataset[name].dims and set(dataset[name].dims) <= set(dimensions)
    ]
    frame = dataset[spread].to_dataframe().reset_index()
    frame = frame[list(dict.fromkeys([time, *(d for d in dimensions if d != along), *spread]))]
    for name, column in frame.items():
        if column.dtype.kind == "f":
            frame[name] = column.mask(column >= _NETCDF_FILL)
        elif len(column) and isinstance(column.iloc[0], bytes):
            frame[name] = column.str.decode("utf-8", errors="replace")
    if frame[time].dtype.kind == "M":
        frame[time] = frame[time].dt.round("us")  # times stored as floats carry rounding errors
    units = {str(n): str(dataset[n].attrs["units"]) for n in spread if "units" in dataset[n].attrs}
    return _interpreted(frame, "NetCDF", units, (time,), options)


def _time_variable(dataset: Any, options: Options) -> str:
    lines = [str(name) for name, variable in dataset.variables.items() if variable.ndim == 1]
    times = [name for name in lines if "since" in str(dataset[name].encoding.get("units"))]
    times = sorted(times, key=lambda name: (name.lower() != "time", -dataset[name].size))
    named = [name for name in lines if name.lower() == str(options.time or "time").lower()]
    if not named + times:
        raise TailcastError(f"It has no time variable. Name one with time=: {listed(lines)}.")
    return (named + times)[0]


def _interpreted(
    frame: pd.DataFrame, kind: str, units: dict[str, str], time: tuple[str, ...], options: Options
) -> Table:
    if frame.empty:
        raise TailcastError("It holds no rows. Check the download or the export.")
    frame.columns, frame.attrs = distinct([str(name).strip() for name in frame]), {}
    for name, column in frame.items():
        if isinstance(column.dtype, pd.PeriodDtype):
            frame[name] = column.dt.to_timestamp()
        elif column.dtype.kind == "m":
            frame[name], units[name] = column / np.timedelta64(1, "s"), "s"
    names = tuple(frame.columns)
    return interpret(frame, Dialect("", names, len(names), (), "", kind, units, time=time), options)
