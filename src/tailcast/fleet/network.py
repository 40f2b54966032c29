"""A fleet's series as inputs of one another."""

from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import pandas as pd

from tailcast.errors import TailcastError, collect_notices, notify
from tailcast.fleet.members import Files
from tailcast.model.fitting import OWN_COLUMN
from tailcast.reading.joining import at_ends_of_periods
from tailcast.series.columns.missing import Codes, refuse_suspected
from tailcast.series.columns.names import meant_columns
from tailcast.series.columns.roles import choose_columns
from tailcast.series.columns.values import holds_numbers, numbers, refuse_huge
from tailcast.series.table import as_frame, by_time
from tailcast.series.times.order import in_order
from tailcast.series.times.stamps import index_kind, usual_gap

NO_TIMES = "no times"


class Input(NamedTuple):
    """A series' values on its own stamps, in order, and how they are to be read."""

    values: pd.Series
    unit: str
    codes: Codes


@dataclass(frozen=True)
class Peers:
    """Gives a series' table the values of other series. Each is read once, when first wanted.

    Attributes
    ----------
    sources
        By each series' name as text: its table, its ``Files``, or a function that gives either.
    reading
        The options of ``tc.read``.
    target
        The column that holds a series' values, unless it has only one.
    codes
        Those that saved models keep, by column. None in a fit, which suspects any others.
    """

    sources: Mapping[str, Any]
    reading: Mapping[str, Any]
    target: str | None
    codes: Mapping[str, Codes] | None = None
    _inputs: dict[str, Input | str] = field(default_factory=dict)  # or why there is none
    _meant: dict[str, list[Hashable]] = field(default_factory=dict)

    def find(self, name: object) -> str | None:
        """Return the series that a name means, as it would mean a column."""
        text = str(name)
        if text in self.sources:
            return text
        if text not in self._meant:
            self._meant[text] = meant_columns(text, self.sources)
        return str(self._meant[text][0]) if len(self._meant[text]) == 1 else None

    def part(self, names: Iterable[object]) -> Self:
        """Return the network of these series alone, to send to a worker. Files stay unread."""
        found = [name for name in map(self.find, names) if name is not None]
        read = {name: self._inputs[name] for name in found if name in self._inputs}
        sources = {name: None if name in read else self._data(name) for name in found}
        codes = self.codes and {name: self.codes[name] for name in found if name in self.codes}
        return replace(self, sources=sources, codes=codes, _inputs=read, _meant={})

    def input(self, name: str) -> Input:
        """Return a series' values, or refuse them with the reason."""
        if name not in self._inputs:
            try:
                with collect_notices(silent=True):  # the series' own row tells them
                    self._inputs[name] = self._read(name)
            except TailcastError as error:
                self._inputs[name] = error.message
        found = self._inputs[name]
        if isinstance(found, str):
            raise TailcastError(found)
        return found

    def joined(self, data: Any, names: list[Any], ahead: list[Any], fitted: str | None) -> Any:
        """Return a series' data with a column for each of these series, on the times of them all.

        A column of its own goes before a series of that name. Only those known ``ahead`` run on
        past its last row. An input that cannot be used is an empty column, so that it costs only
        what it would have told; and so is one that is gone, once a target has been ``fitted``.
        """
        own = as_frame(data, fitted or self.target)
        found = {}
        for name in names:
            other, columns = self.find(name), meant_columns(name, own.columns)
            if not columns and (other or fitted):
                found[other or name] = name in ahead
            elif other and (own.shape[1] == 1 or meant_columns(self.target, columns)):
                notify(f"{other} is no input, since the target has that name too. Rename one.")
        if not found:
            return data
        table = self._timed(own)
        stamps = table.index
        about = {"source": [], **own.attrs}
        with suppress(TailcastError):  # with several columns of its own, the user names one
            about[OWN_COLUMN] = choose_columns(table, None, None, None)[0]
        units = dict(own.attrs.get("units") or {})
        codes = {name: Codes.of(own.attrs.get("missing"), name) for name in table}
        inputs = {}
        for name, is_ahead in found.items():
            try:
                values, units[name], codes[name] = self.input(name)
                values = _beside(stamps, values, name)
                inputs[name] = values if is_ahead else values.loc[: stamps.max()]
            except TailcastError as error:
                notify(error.message.after(f"The input {name} cannot be used. "))
                inputs[name] = pd.Series(index=stamps[:0], dtype=float)
        others = pd.concat(inputs, axis=1, sort=True)
        if others.index.equals(stamps):
            table = pd.concat([table, others.set_axis(stamps)], axis=1)
        else:
            table = table.join(others, how="outer").rename_axis(stamps.name)
        missing = {name: [*of.numbers, *of.words] for name, of in codes.items() if of != Codes()}
        missing |= {name: [] for name in found if name not in missing}  # they have been checked
        table.attrs = about | {"units": units, "missing": missing}
        return table

    def _data(self, name: str) -> Any:
        source = self.sources.get(name)
        return source() if callable(source) else source

    def _timed(self, frame: pd.DataFrame) -> pd.DataFrame:
        time = self.reading["time"]
        if "source" in frame.attrs and not meant_columns(time, frame.columns):
            time = None  # it is the index by now
        frame = frame.copy(deep=False)
        frame.attrs = {}  # pandas would copy them at each step
        return by_time(frame, time, self.reading["tz"], keep=[self.target])

    def _read(self, name: str) -> Input:
        data = self._data(name)
        if data is None:
            raise TailcastError("It is not in the data.")
        frame = as_frame(data.read(self.reading) if isinstance(data, Files) else data)
        about = frame.attrs
        frame = self._timed(frame)
        columns = meant_columns(self.target, frame.columns)
        if len(columns) != 1 or frame[columns[0]].isna().all():  # such as a rain gauge
            columns = [choose_columns(frame, None, None, None)[0]]
        column = columns[0]
        values = in_order(frame[columns])[column]
        codes = Codes.of(self.reading["missing"], column) | Codes.of(about.get("missing"), column)
        if holds_numbers(values):
            read = numbers(values, name, codes | (self.codes or {}).get(name, Codes()))
            refuse_huge(read, name, values.index)
            if self.codes is None:
                refuse_suspected(read, name, codes)
        return Input(values, (about.get("units") or {}).get(column) or "", codes)


def _beside(stamps: pd.Index, values: pd.Series, name: str) -> pd.Series:
    """Return a series' values, stamped so that none is seen early from these other stamps."""
    own, other = kind_of_times(stamps), kind_of_times(values.index)
    if own != other or own == NO_TIMES:
        raise TailcastError(f"It has {other} and this series has {own}, so no rows can be matched.")
    if values.index.equals(stamps) or not isinstance(stamps, pd.DatetimeIndex):
        return values
    distinct = stamps.dropna().unique().sort_values()
    if len(distinct) > 1:
        values = at_ends_of_periods(values, usual_gap(distinct), name)
    return values.tz_convert(stamps.tz) if stamps.tz else values


def kind_of_times(index: pd.Index) -> str:
    if isinstance(index, pd.DatetimeIndex):
        return "times with a zone" if index.tz else "times with no zone"
    if index_kind(index) == "dates" or index.dtype.kind == "m":
        return f"times of the type {index.dtype}"
    is_bare = isinstance(index, pd.RangeIndex) and index.name is None
    return NO_TIMES if is_bare else "numbers for times"
