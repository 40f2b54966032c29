"""What a source has gained since it was last read, so that a refresh costs what is new.

A series' change is ``Added``: its new rows, perhaps none; or None, if it has to be read whole.
"""

import copy
import hashlib
import math
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from tailcast._support.words import printable
from tailcast.errors import collect_notices
from tailcast.fleet.members import EACH_COLUMN, one_table
from tailcast.fleet.plan import Member, Plan
from tailcast.model.models import name_text

Added: TypeAlias = Sequence[tuple[Any, Any]] | None  # times, and what ``Stream.take`` takes

MOST_ADDED = 16  # rows: more are quicker as a batch
_CLOCK_SECONDS = 2  # of the coarsest file system: an edit within them may leave a file's times
_PLAIN_LINE = re.compile(rb"\d{4}-\d\d-\d\d[-+:.\d TZ]*(,(-?\d+(\.\d+)?)?)+\r?")
_DIGITS = bytes.maketrans(b"123456789", b"000000000")


class Contents:
    """Tells whether some files have changed since the last look, without keeping them."""

    def __init__(self) -> None:
        self.last_line = b""  # if it has ended
        self._stamps: list[tuple[object, ...]] | None = None
        self._size = -1
        self._digest = b""

    def appended(self, paths: Sequence[str | Path]) -> bytes | None:
        """Return what the files have gained at their end; None after any other change."""
        try:
            stats = list(map(os.stat, paths))
            stamps = [(own.st_ino, own.st_size, own.st_mtime_ns, own.st_ctime_ns) for own in stats]
            if stamps == self._stamps:
                return b""
            is_settled = all(time.time() - own.st_mtime > _CLOCK_SECONDS for own in stats)
            data = b"\0".join([Path(path).read_bytes() for path in paths])
        except OSError:
            self._stamps, self._size = None, -1
            return None
        start = max(self._size, 0)
        digest = hashlib.sha256(memoryview(data)[:start])
        is_kept = self._size >= 0 and digest.digest() == self._digest
        digest.update(memoryview(data)[start:])
        self._stamps = list(stamps) if is_settled else None
        self._size, self._digest = len(data), digest.digest()
        self.last_line = data[data.rfind(b"\n", 0, -1) + 1 :] if data.endswith(b"\n") else b""
        return data[start:] if is_kept else None


class PlainLines:
    """Reads lines of an ISO time and numbers between commas, which the reader takes ms to do.

    It serves only a file whose last line it reads as the reader did, and only lines like that one.
    """

    def __init__(self, table: pd.DataFrame, line: bytes) -> None:
        self._names = list(table)
        self._zone = getattr(table.index, "tz", None)
        self._form: bytes | None = line.partition(b",")[0].translate(_DIGITS)
        is_plain = table.attrs.get("format") == "comma-separated table"
        is_plain &= all(dtype.kind == "f" for dtype in table.dtypes)
        rows = self.rows(line) if is_plain else None
        if not (rows and rows[0][0] == table.index[-1] and _are_close(rows[0][1], table)):
            self._form = None

    def rows(self, lines: bytes) -> Added:
        """Return the rows in whole lines."""
        *whole, unfinished = lines.split(b"\n", MOST_ADDED)
        rows = []
        for line in whole:
            stamp, *cells = line.rstrip(b"\r").split(b",")
            if stamp.translate(_DIGITS) != self._form or not _PLAIN_LINE.fullmatch(line):
                return None
            numbers = [float(cell) if cell else math.nan for cell in cells]
            try:
                at = pd.Timestamp(datetime.fromisoformat(stamp.decode()))
                at = at.tz_convert(self._zone) if at.tzinfo else at.tz_localize(self._zone)
                rows.append((at, dict(zip(self._names, numbers, strict=True))))
            except ValueError:  # such as an hour that the clocks repeat
                return None
        return None if unfinished else rows


def _are_close(row: dict[str, float], table: pd.DataFrame) -> bool:
    return np.allclose(list(row.values()), table.iloc[-1], 1e-14, 0, equal_nan=True)


class Reading:
    """The data of one refresh, beside those of the one before.

    Attributes
    ----------
    roster
        The series. Unlike ``members``, they may lack their data.
    has_grown
        Whether a wide table has more rows, which may be blank for a series that gained nothing.
    """

    def __init__(self, plan: Plan, data: Any, earlier: "Reading | None") -> None:
        self.plan = plan
        self.notices: Iterable[str] = earlier.notices if earlier else ()
        self.has_grown = False
        self._data = data
        self._added: dict[str, Added] = defaultdict(lambda: None)
        self._is_wide = plan.by == EACH_COLUMN and EACH_COLUMN not in getattr(data, "columns", ())
        if self._is_wide:
            self._data = data = one_table(data, plan.reading).copy(deep=False)
        if not (earlier and earlier.plan is plan):
            self.roster: dict[str, Member] = self.members
        elif self._is_wide and (columns := _added_to_columns(earlier._data, data)):
            self.roster = earlier.roster
            if "members" in vars(earlier):  # less their data, which would keep a whole table
                self.roster = {n: replace(own, data=None) for n, own in earlier.members.items()}
            self._added |= columns
            self._places = {label(column): place for place, column in enumerate(data)}
            self.has_grown = len(data) > len(earlier._data)
        else:
            self.roster = self.members
            for name, member in self.roster.items() if not self._is_wide else ():
                if before := earlier.roster.get(name):
                    self._added[name] = _added_to_table(before.data, member.data)

    @cached_property
    def members(self) -> dict[str, Member]:
        """Each series with its data, which a table that only grew seldom needs."""
        with collect_notices(silent=True) as self.notices:
            names, members = self.plan.members(self._data)
            return dict(zip(map(label, names), members, strict=True))

    def member(self, name: str) -> Member:
        """Return one series with its data, and spare making the others if it needs none of them."""
        listed = self.roster[name]
        if "members" in vars(self) or listed.network or listed.forecasts is not None:
            return self.members[name]
        place = self._places[name]
        return next(self.plan.members(self._data.iloc[:, [place]])[1])

    def again(self) -> "Reading":
        """Return the reading of data that have not changed since this one."""
        same = copy.copy(self)
        same._added, same.has_grown = defaultdict(list), False
        return same

    def added(self, name: str, inputs: Iterable[str]) -> Added:
        """Return the change of a series in memory, given the others that are its inputs."""
        if any(self._added[label(other)] != [] for other in inputs):
            return None
        return self._added[name]


def _new_values(old: Any, new: Any) -> tuple[Any, Any] | None:
    """Return a table's values and a mask of those that are new; None if more has changed."""
    if not all(isinstance(table, pd.DataFrame) for table in (old, new)) or old is new:
        return None
    is_alike = old.columns.equals(new.columns) and old.attrs.get("units") == new.attrs.get("units")
    if not (is_alike and old.index.equals(new.index[: len(old)])):
        return None
    before, values = old.to_numpy(), new.to_numpy()
    if not before.dtype == values.dtype == float:
        return None
    is_changed = before.view(np.int64) != values[: len(old)].view(np.int64)  # NaN equals itself
    return values, np.concatenate([is_changed, ~np.isnan(values[len(old) :])])


def _added_to_table(old: Any, new: Any) -> Added:
    found = _new_values(old, new)
    if not found or found[1][: len(old)].any() or len(new) - len(old) > MOST_ADDED:
        return None
    rows = zip(new.index[len(old) :], found[0][len(old) :].tolist(), strict=True)
    return [(at, dict(zip(new, row, strict=True))) for at, row in rows]


def _added_to_columns(old: pd.DataFrame, new: pd.DataFrame) -> dict[str, Added]:
    """A value may also fill a blank near the end, as Prometheus's late samples do."""
    found = _new_values(old, new)
    if not found:
        return {}
    values, is_new = found
    start = max(len(new) - MOST_ADDED, 0)
    times = new.index[start:].tolist()
    added: list[Any] = [None if edited else [] for edited in is_new[:start].any(axis=0)]
    for row, column in np.argwhere(is_new[start:]).tolist():
        if added[column] is not None:
            added[column].append((times[row], float(values[start + row, column])))
    return dict(zip(map(label, new.columns.tolist()), added, strict=True))


@lru_cache(1 << 16, typed=True)
def label(name: object) -> str:
    """Return a series' name as one line of valid Unicode."""
    text = printable(name_text(name)).replace("\n", r"\n")
    return text.encode(errors="backslashreplace").decode()
