"""The door: a series, table or field comes in as a matrix, and results go out in the same form."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import Message, TailcastError, notify
from tailcast.series.calendars.model_days import real_dates
from tailcast.series.columns.missing import Codes, blank_codes, refuse_suspected
from tailcast.series.columns.names import listed, plain_name
from tailcast.series.columns.values import holds_numbers, numbers, shortest_decimals
from tailcast.series.table import UNNAMED, as_frame, by_time
from tailcast.series.times.order import in_order

_TIME_DIMENSIONS = ("time", "validtime", "year", "month", "date")
_FEW = 50  # columns: a wider table of plain numbers is read in one piece


def label_text(label: Any, dimensions: Sequence[Any] = ()) -> str:
    """Return a column's label, a cell's coordinates, or words for a column with no label."""
    if isinstance(label, tuple):
        named = (f"{name or ''} {part}".strip() for name, part in zip_longest(dimensions, label))
        return f"({', '.join(named)})"
    return "the series" if label is None else str(label)


@dataclass(frozen=True)
class Columns:
    """The labels of a matrix's columns. ``grid`` is one time of the field that they come from."""

    labels: pd.Index
    single: bool = False
    grid: Any = None

    def name(self, column: int) -> str:
        return label_text(self.labels[column])

    def wrap(self, values: Array) -> Any:
        """Return one number a column as a number, a Series or a DataArray."""
        if self.single:
            return values[0].item()
        if self.grid is None:
            return pd.Series(values, self.labels)
        return self.grid.copy(data=values.reshape(self.grid.shape))

    def spread(self, values: Array, index: pd.Index) -> Any:
        """Return values of shape (len(index), columns) as a DataFrame, or as a DataArray."""
        if self.grid is None:
            return pd.DataFrame(values, index, self.labels)
        stacked = self.grid.expand_dims({index.name: index.to_numpy()})
        return stacked.copy(data=values.reshape(stacked.shape))

    def table(self, parts: Mapping[str, Array], index: pd.Index) -> Any:
        """Return arrays of shape (columns, len(index)) as a DataFrame, or as a Dataset."""
        if self.single:
            return pd.DataFrame({name: part[0] for name, part in parts.items()}, index)
        if self.grid is not None:
            import xarray as xr

            return xr.Dataset({name: self.spread(part.T, index) for name, part in parts.items()})
        outer = self.labels.to_flat_index().rename(self.labels.name or "column")
        both = pd.MultiIndex.from_product([outer, index])
        return pd.DataFrame({name: part.ravel() for name, part in parts.items()}, both)

    def need_one(self, what: str) -> None:
        if len(self.labels) > 1:
            raise TailcastError(
                f"{what} are for one column, but there are {len(self.labels):,}: "
                f"{listed(self.labels)}. Fit the one that you want by itself."
            )

    def refuse_or_warn(
        self, failed: Mask, why: Callable[[int], str], what: str = "fit", masked: Mask | None = None
    ) -> None:
        """Refuse if every column failed; else say which did. A field's ``masked`` cells pass."""
        told = failed & ~masked if masked is not None and self.grid is not None else failed
        first = int(told.argmax())
        if not (failed.all() or told.any()):
            return
        reason = Message(why(first))
        if failed.all():
            others = " Nor has any other column one." if len(failed) > 1 else ""
            cause = f"There is no {what} for {self.name(first)}: {reason.cause}.{others}"
            raise TailcastError(cause, *reason.remedies)
        names = [self.name(k) for k in np.flatnonzero(told)[:5]]
        more = " and more" if told.sum() > 5 else ""
        notify(
            f"{counted(int(told.sum()), 'column')} of {len(told):,} had no {what} and got NaN: "
            f"{listed(names)}{more}. For {names[0]}, {reason.cause}.",
            *reason.remedies,
        )


class DataMatrix(NamedTuple):
    """Values of shape (rows, columns), each row's time, and each column's label."""

    values: Array
    times: pd.Index
    columns: Columns

    def in_order(self) -> "DataMatrix":
        """Return the rows ascending, one for each time."""
        tidy = in_order(pd.DataFrame(self.values, self.times, copy=False))
        return DataMatrix(tidy.to_numpy(), tidy.index, self.columns)


def table_of(
    data: Any, *, missing: Any = None, ordered: bool = False, find_time: bool = True
) -> DataMatrix:
    """Read any data. ``ordered`` rows come out ascending, one for each time.

    Otherwise they stay as they came, and their labels need not be times: maxima often have none.
    """
    if isinstance(data, DataMatrix):  # read, and put in order, already
        return data
    frame, grid = _flatten(data) if hasattr(data, "dims") else (as_frame(data), None)
    single = grid is None and frame.shape[1] == 1 and len(getattr(data, "shape", "1")) == 1
    bare = isinstance(data, np.ndarray) and not data.dtype.names  # it has no times to find
    if (ordered and not bare) or not frame.size:
        frame = by_time(frame)
    elif find_time and not bare:
        with suppress(TailcastError):
            frame = by_time(frame, may_repeat=True)
    if isinstance(frame.index, pd.PeriodIndex):
        frame = frame.set_axis(frame.index.to_timestamp())
    frame = _numeric(frame)
    labels = pd.Index([None]) if single and frame.columns[0] == UNNAMED else frame.columns
    columns = Columns(labels, single, grid)
    table = DataMatrix(_numbers(frame, columns, missing), frame.index, columns)
    return table.in_order() if ordered else table


def _numeric(frame: pd.DataFrame) -> pd.DataFrame:
    """Leave out columns of text, unless there is nothing else."""
    others = [k for k, dtype in enumerate(frame.dtypes) if dtype.kind not in "biuf"]
    cells = ((k, frame.iloc[:, k]) for k in others)
    text = [k for k, column in cells if column.notna().any() and not holds_numbers(column)]
    if len(text) in (0, frame.shape[1]):
        return frame
    notify(f"Left out {counted(len(text), 'column')} of text: {listed(frame.columns[text])}.")
    return frame.iloc[:, np.delete(np.arange(frame.shape[1]), text)]


def _numbers(frame: pd.DataFrame, columns: Columns, missing: Any) -> Array:
    def codes(k: int | None) -> Codes:
        name = None if k is None else frame.columns[k]
        return Codes.of(missing, name) | Codes.of(frame.attrs.get("missing"), name)

    def read(k: int) -> Array:
        return numbers(frame.iloc[:, k], columns.name(k), codes(k))

    whole = frame.to_numpy() if frame.shape[1] > _FEW and not hasattr(missing, "items") else None
    if whole is None or whole.dtype.kind not in "iuf":
        each = [read(k) for k in range(frame.shape[1])]
        values = each[0][:, None] if len(each) == 1 else np.array(each).T
    else:
        order: Any = "F" if whole.flags.f_contiguous else "C"
        flat = whole.ravel(order)
        flat = shortest_decimals(flat) if flat.dtype == np.float32 else flat.astype(float)
        values = flat.reshape(whole.shape, order=order)
        for k in np.flatnonzero(np.isinf(values).any(axis=0)):
            read(int(k))  # refuses
        if found := blank_codes(flat, codes(None).numbers):
            told = ", ".join(f"{code:.12g} in {counted(n, 'cell')}" for code, n in found.items())
            notify(f"The data hold a code for a missing value, read as missing: {told}.")
    for k in _may_hold_codes(values):
        refuse_suspected(values[:, k], columns.name(k), codes(k))
    return values


def _may_hold_codes(values: Array) -> Array:
    """Return the columns whose least or greatest value repeats, or is just under a power of 10."""
    doubtful = np.zeros(values.shape[1], bool)
    for extreme in (np.fmin.reduce(values), np.fmax.reduce(values)):
        size = np.fmax(np.abs(extreme), 50)
        nines = 10 ** np.ceil(np.log10(size)) - size <= 1
        doubtful |= nines | ((values == extreme).sum(axis=0, dtype=np.int32) > 1)
    return np.flatnonzero(doubtful)


def _flatten(field: Any) -> tuple[pd.DataFrame, Any]:
    """Return an xarray field as a table with one column a cell, and its grid."""
    if hasattr(field, "data_vars"):
        if len(field.data_vars) != 1:
            raise TailcastError(
                f"The Dataset holds {listed(field.data_vars)}. Pass one variable: data[name]."
            )
        (field,) = field.data_vars.values()
    dated = [name for name in field.dims if field[name].dtype.kind == "M"]
    named = [name for name in field.dims if plain_name(name) in _TIME_DIMENSIONS]
    if not field.size or not (dated or named or field.ndim in (1, 2)):
        raise TailcastError(
            f"The field's dimensions are {dict(field.sizes)}. It needs values, along a dimension "
            'that holds dates or is named "time".'
        )
    time = (dated or named or field.dims)[0]
    field = field.transpose(time, ...)
    times = real_dates(field.get_index(time))
    if field.ndim == 1:
        return pd.DataFrame({field.name or UNNAMED: field.to_numpy()}, times), None
    grid = field.isel({time: 0}, drop=True).drop_encoding().drop_attrs(deep=False)
    cells = pd.MultiIndex.from_product([grid.get_index(name) for name in grid.dims])
    return pd.DataFrame(field.to_numpy().reshape(len(times), -1), times, cells, copy=False), grid
