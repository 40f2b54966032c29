"""NetCDF files that follow the CF conventions (https://cfconventions.org, 2.5.1 and 4.4).

A value is missing at a fill value, its type's default one included, or outside the valid range.
Times are UTC unless their units state an offset. Months, and a model's calendar, have no zone.
"""

import re
import threading
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from tailcast._support.extras import require
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.reading import capacity
from tailcast.reading.options import Options
from tailcast.reading.runs import ask_for_delay
from tailcast.reading.table import FileTable, interpret_typed
from tailcast.series.calendars.model_days import real_dates
from tailcast.series.columns.names import listed, match_column
from tailcast.series.dates.written import midnights
from tailcast.series.runs.layouts import ISSUED, names_lead

_MONTHS_SINCE = re.compile(r"(month|year)s? since (\d+)-(\d+)")
_NAME_TIME = Remedy("Name one with {time}.", time=...)
_lock = threading.Lock()  # the C library crashes if two threads enter it


def read_netcdf(data: bytes, options: Options) -> FileTable:
    """Read the variables that run along time, at one station or at several."""
    xarray = require("xarray", extra="grids", purpose="Reading NetCDF")
    dataset = _dataset(data, xarray)
    if options.issued is not None:
        return _read_runs(dataset, options)
    time = _time_variable(dataset, options)
    (along,) = dataset[time].dims
    zone = "UTC" if dataset[time].dtype.kind == "M" else None
    if since := _MONTHS_SINCE.match(dataset[time].attrs.get("months", "")):
        count = dataset[time].to_numpy() * (12 if since[1] == "year" else 1)
        years, months = np.divmod(np.floor(count + 0.05) + int(since[3]) - 1, 12)
        dataset[time] = along, midnights(years + int(since[2]), months + 1)
    elif dataset[time].encoding.get("calendar") == "360_day":
        dataset[time] = along, real_dates(xarray.CFTimeIndex(dataset[time].to_numpy()))
    dataset = dataset.squeeze([d for d, size in dataset.sizes.items() if size == 1 and d != along])
    names = _series(dataset, time)
    frame = dataset[names].to_dataframe().reset_index()
    stations = [name for name in frame if name in dataset.dims and name != along]
    frame = frame[list(dict.fromkeys([time, *stations, *names]))]
    return _interpreted(frame, dataset, options, time=(time,), zone=zone)


def _read_runs(dataset: Any, options: Options) -> FileTable:
    """Read the variables along a reference time and a step, and perhaps members and stations."""
    names = {var.attrs.get("standard_name"): name for name, var in dataset.variables.items()}
    issued: Any = options.issued
    if issued == ISSUED and issued not in dataset.variables:
        issued = names.get("forecast_reference_time", issued)
    issued = match_column(issued, dataset.variables, "variable of issue")
    if issued == names.get("forecast_reference_time") and options.delay is None:
        raise ask_for_delay(issued)
    bounds = {
        var.attrs.get("bounds") or var.encoding.get("bounds") for var in dataset.variables.values()
    }
    dataset = dataset.drop_vars(
        name for name in dataset.variables if name in bounds or name.endswith(("bnds", "bounds"))
    )
    dates = [name for name, var in dataset.variables.items() if var.dtype.kind == "M"]
    leads = [name for name in dataset.variables if names_lead(name)]
    times = [name for name in (options.time, *dates, *leads) if name not in (None, issued)]
    if not times:
        raise TailcastError("It has no valid time and no step.", _NAME_TIME)
    time = match_column(times[0], dataset.variables, "time variable")
    along = {*dataset[issued].dims, *dataset[time].dims}
    values = [name for name, var in dataset.data_vars.items() if along <= set(var.dims)]
    values = [name for name in values if name not in (issued, *times)]
    if not values:
        raise TailcastError(f"It has no variable along {listed(sorted(along))}.")
    chosen = dataset[list(dict.fromkeys([issued, time, *values]))].reset_coords()
    labels = [name for name, size in chosen.sizes.items() if size > 1 and name not in along]
    frame = chosen.to_dataframe().reset_index()[[issued, time, *labels, *values]]
    options = replace(options, issued=str(issued), time=str(time))
    return _interpreted(frame, dataset, options, zone="UTC")


def _interpreted(frame: Any, dataset: Any, options: Options, **known: Any) -> FileTable:
    for name, column in frame.items():
        if column.dtype.kind == "M":
            frame[name] = column.dt.round("us")  # times stored as floats carry rounding errors
        elif len(column) and isinstance(column.iloc[0], bytes):
            frame[name] = column.str.decode("utf-8", errors="replace")
    units = {name: str(unit) for name in frame if (unit := dataset[name].attrs.get("units"))}
    return interpret_typed(frame, "NetCDF", options, units=units, **known)


def _dataset(data: bytes, xarray: Any) -> Any:
    """Return the variables as netCDF4 masks and unpacks them, with their times decoded."""
    netcdf = require("netCDF4", extra="grids", purpose="Reading NetCDF")
    try:
        with (
            _lock,
            netcdf.Dataset("memory", memory=data) as file,
            warnings.catch_warnings(action="ignore"),
        ):
            capacity.check("cells", sum(variable.size for variable in file.variables.values()))
            variables = {name: _variable(var) for name, var in file.variables.items()}
            dataset = xarray.Dataset(variables)
            return xarray.decode_cf(dataset, mask_and_scale=False, decode_timedelta=False).load()
    except TailcastError:
        raise
    except (OSError, ValueError, RuntimeError) as error:
        raise TailcastError(f"It is a damaged or unusual NetCDF file ({error}).") from error


def _variable(variable: Any) -> tuple[Any, ...]:
    variable.set_auto_chartostring(False)
    values: Any = np.ma.asarray(variable[...])
    if values.dtype.kind in "iuf" and np.ma.is_masked(values):
        values = values.astype(values.dtype if values.dtype.kind == "f" else float).filled(np.nan)
    attrs = dict(vars(variable))
    if _MONTHS_SINCE.match(str(attrs.get("units"))):  # which xarray refuses to decode
        attrs["months"] = attrs.pop("units")
    return variable.dimensions, np.asarray(values), attrs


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
    lines = {str(name): var for name, var in dataset.variables.items() if var.ndim == 1}
    times = [
        name
        for name, var in lines.items()
        if "since" in str(var.attrs.get("months") or var.encoding.get("units"))
    ]
    times = sorted(times, key=lambda name: (name.lower() != "time", -dataset[name].size))
    named = [name for name in lines if name.lower() == str(options.time or "time").lower()]
    if not named + times:
        raise TailcastError(f"It has no time variable, among {listed(lines)}.", _NAME_TIME)
    return (named + times)[0]
