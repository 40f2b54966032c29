"""Files whose columns already have types: Parquet and NetCDF."""

import threading
import warnings
from typing import Any

import pandas as pd

from tailcast._support.extras import require
from tailcast._support.threads import cores
from tailcast.errors import TailcastError, notify
from tailcast.reading import limits
from tailcast.reading.dialect import Dialect, distinct
from tailcast.reading.options import Options
from tailcast.reading.table import FileTable, interpret
from tailcast.series.columns.names import listed

_NETCDF_FILL = 9.96e36  # and above: where nothing was ever written
_netcdf_lock = threading.Lock()  # the C library crashes if two threads enter it


def read_parquet(data: bytes, options: Options) -> FileTable:
    """Read a Parquet file's flat columns, and the index that pandas stored with them."""
    pa = require("pyarrow", extra="parquet", purpose="Reading Parquet")
    from pyarrow import parquet

    # Arrow's threads may let go of their input late, which aborts Python at exit if it owns that.
    copy = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(copy).write(data)
    try:
        file = parquet.ParquetFile(pa.BufferReader(copy))
        limits.check_table(file.metadata.num_rows, file.metadata.num_columns)
        flat = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        threaded = cores() > 1
        table = file.read(flat, use_threads=threaded, use_pandas_metadata=True)
        frame = table.to_pandas(date_as_object=False, use_threads=threaded)
    except (pa.ArrowException, OSError) as error:
        raise TailcastError(f"It is a damaged Parquet file ({error}). Fetch it again.") from error
    index = frame.index
    holds_times = index.dtype.kind in "Mm" or isinstance(index, pd.PeriodIndex)
    if holds_times or (index.dtype.kind == "f" and index.name is None):
        frame = frame.rename_axis(index.name or "time")
    if any(frame.index.names) or index.dtype.kind == "O":
        frame = frame.reset_index(allow_duplicates=True)
    return _interpreted(frame, "Parquet", {}, options, time_first=holds_times)


def read_netcdf(data: bytes, options: Options) -> FileTable:
    """Read the variables that run along time, at one station or at several."""
    dataset = _dataset(data)
    time = _time_variable(dataset, options)
    (along,) = dataset[time].dims
    dataset = dataset.squeeze([d for d, size in dataset.sizes.items() if size == 1 and d != along])
    names = _series(dataset, time)
    frame = dataset[names].to_dataframe().reset_index()
    stations = [name for name in frame if name in dataset.dims and name != along]
    frame = frame[list(dict.fromkeys([time, *stations, *names]))]
    for name, column in frame.items():
        if column.dtype.kind == "f":
            frame[name] = column.mask(column >= _NETCDF_FILL)
        elif column.dtype.kind == "M":
            frame[name] = column.dt.round("us")  # times stored as floats carry rounding errors
        elif len(column) and isinstance(column.iloc[0], bytes):
            frame[name] = column.str.decode("utf-8", errors="replace")
    units = {name: str(unit) for name in names if (unit := dataset[name].attrs.get("units"))}
    return _interpreted(frame, "NetCDF", units, options, time_first=True)


def _dataset(data: bytes) -> Any:
    xarray = require("xarray", extra="grids", purpose="Reading NetCDF")
    netcdf = require("netCDF4", extra="grids", purpose="Reading NetCDF")
    try:
        with _netcdf_lock, netcdf.Dataset("memory", memory=data) as file:
            limits.check("cells", sum(variable.size for variable in file.variables.values()))
            store = xarray.backends.NetCDF4DataStore(file)
            with warnings.catch_warnings(action="ignore", category=xarray.SerializationWarning):
                return xarray.open_dataset(store, decode_timedelta=False).load()
    except TailcastError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        raise TailcastError(f"It is a damaged or unusual NetCDF file ({error}).") from error


def _series(dataset: Any, time: str) -> list[str]:
    """Return the variables along time, or along time and station, and those that label them."""
    (along,) = dataset[time].dims
    beside = (time, dataset[time].attrs.get("bounds"))
    spans = {name: set(variable.dims) for name, variable in dataset.variables.items()}
    timed = [name for name in dataset.data_vars if along in spans[name] and name not in beside]
    least = min((spans[name] for name in timed), key=len, default=set())
    if not 0 < len(least) <= 2:
        raise TailcastError(
            "It holds no station's series, but a grid or nothing along time. Select a point with "
            "xarray first; or, for the patterns of a whole field, use tailcast directions."
        )
    if others := [name for name in timed if spans[name] != least]:
        notify(f"Left out variables with more dimensions than time: {listed(others)}.")
    return [name for name, dimensions in spans.items() if dimensions and dimensions <= least]


def _time_variable(dataset: Any, options: Options) -> str:
    lines = [str(name) for name, variable in dataset.variables.items() if variable.ndim == 1]
    times = [name for name in lines if "since" in str(dataset[name].encoding.get("units"))]
    times = sorted(times, key=lambda name: (name.lower() != "time", -dataset[name].size))
    named = [name for name in lines if name.lower() == str(options.time or "time").lower()]
    if not named + times:
        raise TailcastError(f"It has no time variable. Name one with time=: {listed(lines)}.")
    return (named + times)[0]


def _interpreted(
    frame: pd.DataFrame, kind: str, units: dict[str, str], options: Options, *, time_first: bool
) -> FileTable:
    if frame.empty:
        raise TailcastError("It holds no rows. Check the download or the export.")
    frame.columns = names = distinct([str(name).strip() for name in frame])
    frame.attrs = {}
    for name, column in frame.items():
        if isinstance(column.dtype, pd.PeriodDtype):
            frame[name] = column.dt.to_timestamp()
        elif column.dtype.kind == "m":
            units[name] = "s"
    dialect = Dialect(names, len(names), kind, units=units, time=names[:1] if time_first else ())
    return interpret(frame, dialect, options)
