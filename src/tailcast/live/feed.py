"""A feed's lines as observations: each alone, or in batches through the reader of files.

The reader knows publishers' codes, and times in several columns. But a call of it costs some
milliseconds, and it guesses badly from one line, so plain feeds do not go through it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import pandas as pd

from tailcast.errors import TailcastError, collect_notices, notify
from tailcast.live.lines import LineParser, Observation, fields_of, is_header, skip
from tailcast.reading.dialect import Dialect
from tailcast.reading.options import Options
from tailcast.reading.sources import contents
from tailcast.reading.table import FileTable
from tailcast.reading.text.delimited import read_more, read_text
from tailcast.series.columns.names import matching_columns
from tailcast.series.record import Schema

_MOST_HEAD_LINES = 500  # within which a feed shows its header and its first rows
_SAMPLE_BYTES = 1 << 16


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
            if rows := self._rows_in(batch, self._dialect):
                yield from self._read_together(rows, self._dialect)
            return
        for line in batch:
            try:
                if observation := self._parser.read(line, latest()):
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
