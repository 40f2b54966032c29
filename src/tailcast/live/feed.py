"""A feed's lines as observations: each alone, or in batches through the reader of files.

The reader knows publishers' codes, and times in several columns. But a call of it costs some
milliseconds, and it guesses badly from one line, so plain feeds do not go through it.
"""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, pairwise
from typing import Any, NamedTuple

import pandas as pd

from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, collect_notices, notify
from tailcast.live.follow import LONGEST_LINE
from tailcast.reading.dialect import Dialect
from tailcast.reading.options import Options
from tailcast.reading.sources import contents
from tailcast.reading.table import FileTable
from tailcast.reading.text.delimited import read_more, read_text
from tailcast.reading.text.rows import SPACES, lone_row
from tailcast.series.cells import Kind, kind_of
from tailcast.series.columns.names import listed, matching_columns, plain_name
from tailcast.series.columns.values import as_number
from tailcast.series.dates.counts import epoch_unit
from tailcast.series.dates.parsing import read_dates
from tailcast.series.dates.written import Order
from tailcast.series.headings import hints_at_time, is_unit
from tailcast.series.record import Schema
from tailcast.series.time_columns.assembly import TimeColumns
from tailcast.series.time_columns.finding import find_time_columns

_MOST_HEAD_LINES = 500  # within which a feed shows its header and its first rows
_SAMPLE_BYTES = 1 << 16
_MOST_REMEMBERED = 100  # sets of keys
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")


class Observation(NamedTuple):
    """What ``Stream.update`` takes, and the line that said so."""

    values: dict[str, Any]
    time: Any
    line: str


class LineParser:
    """Reads a line of JSON or of delimited values: with no header, ``columns`` or the model's."""

    def __init__(self, schema: Schema, columns: Sequence[str], dates: Order | None) -> None:
        self._schema = schema
        self._needed = [*schema.measured, *schema.covariates]
        layouts = filter(None, (columns, self._needed, schema.columns))
        self._layouts = [[schema.time or "time", *names] for names in layouts]
        self._header: list[str] | None = None
        self._is_timed = False
        self._timings: dict[tuple[str, ...], TimeColumns | None] = {}
        self._orders: tuple[Order, ...] = (dates,) if dates else ("day-first", "month-first")

    def read(self, line: str, last: Any) -> Observation | None:
        """Return a line's values and time; None for a header, its units, or a comment.

        ``last`` is the latest time so far, which tells a day-first date from a month-first one.
        """
        if len(line) > LONGEST_LINE:
            raise TailcastError(f"It is over the limit of {LONGEST_LINE:,} characters.")
        text = line.strip(" ")
        row = _from_json(text) if text.startswith("{") else self._from_fields(text)
        if row is None:
            return None
        timing = self._time_columns(row)
        if not timing:
            if self._is_timed:
                raise TailcastError("It has no time, though the lines before it have.")
            return Observation(row, None, line)
        first, *clock = (row.pop(key) for key in timing.columns)
        time = f"{first} {clock[0]}" if clock else first
        observation = Observation(row, self._as_time(time, timing, last), line)
        self._is_timed = True
        return observation

    def _from_fields(self, text: str) -> dict[str, Any] | None:
        fields = fields_of(text.lstrip("#"), len(self._header or ()))
        if _names(fields, self._needed[0]):
            self._header = fields
            self._is_timed = False
            return None
        if text.startswith("#") or not text.strip():
            return None
        if self._header and not self._is_timed and _are_units(fields):
            return None
        if self._header is None and len(fields) > 2 and kind_of(fields[1]) is Kind.CLOCK:
            fields[:2] = [" ".join(fields[:2])]
        names = self._header or self._names_for(fields)
        if len(fields) < len(names) or any(fields[len(names) :]):
            raise TailcastError(
                f"It has {counted(len(fields), 'value')}, for the columns {listed(names)}."
            )
        return dict(zip(names, fields, strict=False))

    def _names_for(self, fields: list[str]) -> list[str]:
        untimed = [] if kind_of(fields[0]) is Kind.DATE else [self._needed]
        for names in (*untimed, *self._layouts):
            if len(names) == len(fields):
                return names
        raise TailcastError(
            f"With no header, a line holds {listed(self._needed)}, after its time if it has "
            f"one. For other columns, start with a header that names {self._needed[0]}."
        )

    def _time_columns(self, row: dict[str, Any]) -> TimeColumns | None:
        """Return the key of the time, or those of the date and the clock, if it has any."""
        keys = tuple(row)
        if keys in self._timings:
            return self._timings[keys]
        others = {
            key: str(row[key]) for key in row if not matching_columns(key, self._schema.columns)
        }
        named = [key for key in others if plain_name(key) == plain_name(self._schema.time or "")]
        # One line cannot show that a count rises, so its key and its size must tell.
        epochs = [key for key in others if hints_at_time(key) and epoch_unit(as_number(row[key]))]
        # The line stands twice, as a date does that needs its time of day.
        table = pd.DataFrame(others, [0, 1])
        timing = find_time_columns(table, named, {}) if others else None
        if epochs and not timing:
            timing = find_time_columns(table, epochs[:1], {})
        if timing and "date" in timing.roles:
            roles = {"date"} if ":" in others[timing.roles["date"]] else {"date", "clock"}
            timing = replace(
                timing, roles={r: key for r, key in timing.roles.items() if r in roles}
            )
        elif timing and not timing.roles.keys() <= {"count", "clock"}:
            raise TailcastError(
                f"Its time is in {listed(timing.columns)}, which the lines so far do not explain.",
                Remedy("Give a file like the feed as {history}.", history=...),
            )
        elif not timing and others and self._schema.axis.calendar.kind == "dates":
            notify(
                "The feed has no column of times, so each line is taken as one step.",
                Remedy("If it has one, name it with {time}.", time=...),
            )
        # A line of units under the header shows no time, and so must not settle the matter.
        is_data = timing or any(math.isfinite(as_number(cell)) for cell in row.values())
        if is_data and len(self._timings) < _MOST_REMEMBERED:
            self._timings[keys] = timing
        return timing

    def _as_time(self, time: Any, timing: TimeColumns, last: Any) -> Any:
        calendar = self._schema.axis.calendar
        number = as_number(time)
        if time is None or time == "":
            raise TailcastError("It has no time.")
        if calendar.kind != "dates":
            if math.isnan(number):
                return time
            return int(number) if number.is_integer() else number
        microseconds = epoch_unit(number)
        if microseconds and timing.count.kind != "packed":
            instant = datetime.fromtimestamp(number * microseconds / 1e6, UTC)
            return instant if calendar.zone else instant.replace(tzinfo=None)
        try:
            return datetime.fromisoformat(str(time))
        except ValueError:
            return self._as_local_date(str(time), last)

    def _as_local_date(self, text: str, last: Any) -> datetime:
        """Read 03/04/2024 in the order that the feed has shown, or else the nearer to ``last``."""
        cell = pd.Series([text], name="time")
        tried = {order: read_dates(cell, order)[0][0] for order in self._orders}
        readings = {order: date.to_pydatetime() for order, date in tried.items() if pd.notna(date)}
        if len(readings) == 1:
            self._orders = tuple(readings)
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if readings and last is not None:
            now = last.replace(tzinfo=None)
            return min(readings.values(), key=lambda date: abs(date.replace(tzinfo=None) - now))
        fault = "could be day first or month first" if readings else "is not readable"
        raise TailcastError(f'Its time, {text!r:.60}, {fault}. Write it as "2024-03-01 12:00".')


def skip(line: str, error: TailcastError) -> None:
    """Tell of a bad line."""
    notify(error.message.after(f"Skipped the line {line[:80]!r}. "))


def is_header(line: str, target: str) -> bool:
    """Return whether a line is the names of columns, the target among them."""
    is_data = line[:1].isdigit() or line.startswith("{")
    return not is_data and _names(fields_of(line.lstrip("#")), target)


def _names(fields: list[str], target: str) -> bool:
    return bool(fields and not fields[0][:1].isdigit() and matching_columns(target, fields))


def _are_units(fields: list[str]) -> bool:
    named = [field for field in fields if field]
    return bool(named) and all(is_unit(text) and kind_of(text) is Kind.TEXT for text in named)


def _from_json(text: str) -> dict[str, Any]:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise TailcastError(f"It is not valid JSON: {error}.") from error


def fields_of(text: str, width: int = 0) -> list[str]:
    """Return a line's values, with decimal commas as points.

    Where spaces split it, a date and its clock are one value, unless it has ``width`` already.
    """
    row = lone_row(text)
    cells = row.cells
    if row.separator in "\t;":
        return [
            cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell for cell in cells
        ]
    if row.separator == SPACES and len(cells) != width:
        for at, (first, second) in enumerate(pairwise(cells)):
            if kind_of(second) is Kind.CLOCK and kind_of(first) is Kind.DATE:
                return [*cells[:at], f"{first} {second}", *cells[at + 2 :]]
    return cells


class Feed:
    """Learns how a feed is written from its own first lines, or else from its history.

    Parameters
    ----------
    columns, history
        The columns of the data so far, and the path of their last file.
    dates
        The order of day and month, as in ``tc.read``.
    """

    def __init__(
        self,
        schema: Schema,
        columns: Sequence[str] = (),
        history: str | None = None,
        dates: Any = None,
    ) -> None:
        self._schema = schema
        self._options = Options(schema.time, dates=dates)
        self._parser = LineParser(schema, columns, dates)
        self._dialect: Dialect | None = None
        self._head: list[str] | None = []  # the lines so far; None once they have told
        self._inherited: Dialect | None = None
        if history:
            data = next(contents(history)).data
            table = self._read(data[: data.rfind(b"\n", 0, _SAMPLE_BYTES) + 1])
            self._inherited = table.dialect if table and _needs_reader(table) else None

    def observations(
        self, lines: Iterable[str | None], latest: Callable[[], Any]
    ) -> Iterator[Observation | None]:
        """Read the lines of ``follow``, and yield None wherever it does.

        ``latest`` gives the last time that was accepted. A bad line gives only a notice.
        """
        batch: list[str] = []
        for line in chain(lines, [None]):
            if line is not None:
                batch.append(line)
                continue
            if batch:
                yield from self._take(batch, latest)
            batch = []
            yield None

    def _take(self, batch: list[str], latest: Callable[[], Any]) -> Iterator[Observation]:
        if self._dialect and self._has_header(self._rows_in(batch, self._dialect)):
            self._dialect = None  # a new file, with other columns
            self._head = []
        if self._head is not None:
            self._head += batch
            if self._learn(self._head) or len(self._head) > _MOST_HEAD_LINES:
                self._head = None
        if self._dialect:
            rows = self._rows_in(batch, self._dialect)
            if rows:
                yield from self._read_together(rows, self._dialect)
            return
        for line in batch:
            try:
                observation = self._parser.read(line, latest())
                if observation:
                    yield observation
            except TailcastError as error:
                skip(line, error)

    def _learn(self, head: list[str]) -> bool:
        """Take up a dialect if these lines need one. Return whether they tell."""
        if self._has_header(head[:_MOST_HEAD_LINES]):
            table = self._read(_joined(head))
            self._dialect = table.dialect if table and _needs_reader(table) else None
            return table is not None
        with suppress(TailcastError), collect_notices(silent=True):
            known = self._inherited
            if known and len(fields_of(head[-1])) == len(fields_of(known.example)):
                read_more(_joined(head[-1:]), known, self._options)
                self._dialect = known
        return self._dialect is not None

    def _has_header(self, lines: list[str]) -> bool:
        return any(is_header(line, self._schema.columns[0]) for line in lines)

    def _read(self, sample: bytes) -> FileTable | None:
        with suppress(TailcastError), collect_notices(silent=True):
            table = read_text(sample, self._options)
            if table.is_timed and matching_columns(self._schema.columns[0], table.frame.columns):
                return table
        return None

    @staticmethod
    def _rows_in(batch: list[str], dialect: Dialect) -> list[str]:
        preamble = {line.strip() for line in dialect.preamble}
        return [line for line in batch if line.strip() not in preamble and line[0] != "#"]

    def _read_together(self, rows: list[str], dialect: Dialect) -> Iterator[Observation]:
        """Read rows in one call, and halve them until any that spoils it stands alone."""
        try:
            with collect_notices(silent=True) as notices:
                frame = read_more(_joined(rows), dialect, self._options).frame
        except TailcastError as error:
            if len(rows) == 1:
                skip(rows[0], error)
                return
            for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]):
                yield from self._read_together(half, dialect)
            return
        for notice in notices:
            notify(notice)
        used = [name for name in frame if matching_columns(name, self._schema.columns)]
        for time, values in zip(frame.index, frame[used].to_dict("records"), strict=True):
            yield Observation(values, time, line=f"{time} {values}")


def _needs_reader(table: FileTable) -> bool:
    """Return whether a line means more than it says alone: codes, a zone, or a local form."""
    dialect = table.dialect
    stamps = dialect.time_columns
    times = table.frame.index
    assert stamps
    return bool(
        dialect.codes
        or dialect.decimal == ","
        or (dialect.zone or stamps.zone)
        or not stamps.roles.keys() <= {"date", "clock", "count"}
        or stamps.count.kind not in ("plain", "epoch")
        # 1/1 shows no order of day and month
        or (stamps.order and isinstance(times, pd.DatetimeIndex) and any(times.day != times.month))
    )


def _joined(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
