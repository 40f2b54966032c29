"""A field from NetCDF files, and the part of a field or a table that a user selects."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tailcast._support.extras import require
from tailcast.errors import Remedy, TailcastError
from tailcast.series.columns.names import listed, match_column

SUFFIXES = (".nc", ".nc4", ".cdf", ".netcdf")


def open_field(paths: Sequence[str], variable: str | None) -> Any:
    """Return a variable of NetCDF files that follow each other in time, not yet read."""
    xr = require("xarray", extra="grids", purpose="Reading NetCDF")
    require("netCDF4", extra="grids", purpose="Reading NetCDF")
    for path in paths:
        if not Path(path).is_file():
            raise TailcastError(f"There is no file {path}. Check its name and folder.")
    try:
        parts = [xr.open_dataset(Path(path).resolve(), engine="netcdf4") for path in paths]
        data = (
            parts[0] if len(parts) == 1 else xr.combine_by_coords(parts, combine_attrs="override")
        )
    except (OSError, ValueError) as error:
        raise TailcastError(f"Cannot read {listed(paths)} as one NetCDF field: {error}.") from error
    if variable is not None:
        return data[match_column(variable, data.data_vars, "variable")]
    fields = [name for name in data.data_vars if not str(name).endswith(("_bnds", "_bounds"))]
    fields = [name for name in fields if data[name].ndim > 1]
    if len(fields) != 1:
        raise TailcastError(
            f"There are {len(fields)} fields among the variables: {listed(data.data_vars)}.",
            Remedy("Name one with {variable}.", variable=...),
        )
    return data[fields[0]]


def select(data: Any, ranges: Sequence[str]) -> Any:
    """Keep the ranges named, such as ``time=1949..1999`` and ``lat=-20..20``, ends included."""
    for text in ranges:
        name, _, span = text.partition("=")
        first, dots, last = span.partition("..")
        is_field = hasattr(data, "dims")
        name = str(match_column(name, data.dims if is_field else ["time"], "dimension"))
        index = data.get_index(name) if is_field else data.index
        try:
            kind = float if index.dtype.kind in "iuf" else str
            ends = [kind(end) if end else None for end in (first, last if dots else first)]
            falling = len(index) > 1 and index.is_monotonic_decreasing
            rows = index.slice_indexer(*ends[:: -1 if falling else 1])
        except (KeyError, TypeError, ValueError):
            rows = slice(0)
        if not span or not len(index[rows]):
            raise TailcastError(
                f"{text!r} selects nothing: {name} runs from {index[0]} to {index[-1]}. "
                "Write a range as in time=1949..1999 or lat=-20..20."
            )
        data = data.isel({name: rows}) if is_field else data.iloc[rows]
    return data
