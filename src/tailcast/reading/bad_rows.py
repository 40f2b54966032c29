"""Rows that are no data: notes, totals, repeated headers, and rows that cannot be trusted."""

import re

import numpy as np
import pandas as pd

from tailcast._support.types import Mask
from tailcast._support.words import counted
from tailcast.errors import TailcastError, notify
from tailcast.series.cells import Kind, kind_of
from tailcast.series.columns.names import plain_name
from tailcast.series.headings import is_unnamed, names_part
from tailcast.series.time_columns.assembly import time_numbers
from tailcast.series.time_columns.finding import OTHER_TIME_COLUMN

_LONGEST_FOOTER = 12  # rows that hold numbers
_SUMMARY = re.compile(
    r"(grand )?(total|sum|mean|average|avg|median|min|max|count|std|gesamt|mittel|moyenne)\w*\W*",
    re.IGNORECASE,
)


class NoTable(TailcastError):
    """A file holds no rows of numbers. In an archive, it is a note beside the data."""


def most_unreadable(rows: int) -> float:
    """Return how many rows may be dropped: 1%, and two are never too many."""
    return max(2, 0.01 * rows)


def timed_rows(cells: pd.DataFrame, times: pd.Index, time_columns: list[str]) -> Mask:
    """Return which rows have a time. The others are counted, or refused if they are many."""
    timed = ~times.isna()
    if timed.all():
        return timed
    rows = np.flatnonzero(~timed)
    rows = rows[cells.iloc[rows].notna().any(axis=1)]
    last = np.flatnonzero(timed)[-1] if timed.any() else len(cells)
    allowed = most_unreadable(len(cells))
    names = [plain_name(name) for name in cells]
    lost = []
    footer = 0
    worded = False
    places = [cells.columns.get_loc(name) for name in time_columns]
    for row, values in zip(rows, cells.iloc[rows].itertuples(index=False, name=None), strict=True):
        texts = ["" if pd.isna(value) else str(value) for value in values]
        worded |= bool(re.search(r"\w", "".join(texts)))
        _refuse_other_header(texts, names, names[places[0]])
        if any(kind_of(text) is Kind.NUMBER for text in texts):
            undated = len(re.findall(r"\d", "".join(texts[place] for place in places))) < 4
            if row > last and undated and footer < _LONGEST_FOOTER:
                footer += 1
            else:
                lost.append(row)
        if len(lost) > allowed:
            break
    if len(lost) > allowed or not timed.any():
        example = quoted(cells[time_columns], (lost or [*rows, 0])[0])
        raise TailcastError(
            f"{len(rows):,} of its {len(cells):,} rows have no readable time in "
            f"{' and '.join(map(repr, time_columns))}, such as {example or 'an empty cell'}. "
            "Write times like 2024-01-31 14:30.",
            OTHER_TIME_COLUMN,
        )
    if worded:
        example = quoted(cells, (lost or rows)[0])
        notify(f"Dropped {counted(len(rows), 'row')} with no readable time, such as {example}.")
    return timed


def untimed_rows(cells: pd.DataFrame) -> Mask:
    """Return which rows of a table without times are steps.

    In a single column an empty line is a missing value, unless it comes after the last one.
    """
    headed = sum((c == name).to_numpy() for name, c in cells.items() if c.dtype.kind == "O")
    if np.any(headed > 1):
        raise _second_table(quoted(cells, int(np.argmax(headed > 1))))
    filled = cells.notna().any(axis=1).to_numpy().copy()
    for row in np.flatnonzero(filled)[::-1][:_LONGEST_FOOTER]:
        texts = [str(cell).strip() for cell in cells.iloc[row].dropna()]
        is_note = all(kind_of(text) is Kind.TEXT for text in texts)
        if not is_note and not _SUMMARY.fullmatch(texts[0]):
            break
        notify(f"Dropped the row {quoted(cells, row)} below the data.")
        filled[row] = False
    inside = np.logical_or.accumulate(filled[::-1])[::-1]
    if gaps := int((inside & ~filled).sum()):
        notify(
            f"The table has no times, so {counted(gaps, 'empty row')} in it became missing steps."
        )
    return inside


def refuse_yearless(cells: pd.DataFrame) -> None:
    """Refuse a table with no times that starts with a day of the year and a time such as 0705."""
    if cells.shape[1] < 3 or len(cells) < 10:
        return
    day, clock = (time_numbers(cells.iloc[:2000, place]) for place in (0, 1))
    is_time = np.isin(day, range(1, 367)) & np.isin(clock, range(2401)) & (clock % 100 < 60)
    rises = np.diff(day * 10_000 + clock) > 0
    if is_time.all() and clock.max() > 100 and np.mean(rises & (np.diff(day) == 0)) > 0.7:
        raise TailcastError(
            f"Its times have no year: {cells.columns[0]!r} holds the day of the year, and "
            f"{cells.columns[1]!r} the time of day. Add a column of years before them, and head "
            "the three year, doy and hhmm."
        )
    if days := [name for name in cells if names_part(name, "yearday")]:
        notify(
            f"{days[0]!r} has no year, so each row is taken as the step after the row above. "
            "Add a column of years to keep any gaps."
        )


def refuse_surplus(cells: pd.DataFrame, headed: int) -> None:
    """Refuse numbers beyond the last heading: the cells before them may have shifted."""
    for column in (cells[name] for name in cells.columns[headed:] if is_unnamed(name)):
        numbers = (cell for cell in column.dropna().unique() if kind_of(str(cell)) is Kind.NUMBER)
        if (number := next(numbers, None)) is not None:
            raise TailcastError(
                f"The row {quoted(cells, int((column == number).argmax()))} has more cells than "
                f"the table has columns ({headed}). If its numbers hold commas, put them in "
                "quotes or save the file with semicolons; if not, give each column a heading."
            )


def quoted(cells: pd.DataFrame, row: int) -> str:
    """Return a row as a message shows it."""
    values = cells.iloc[row].dropna() if row < len(cells) else []
    text = ", ".join(f"{v:.15g}" if isinstance(v, float) else str(v).strip() for v in values)
    return repr(text[:80]) if text else ""


def _refuse_other_header(texts: list[str], names: list[str], time: str) -> None:
    found = [plain_name(text) for text in texts]
    differs = any(a and a != b and not b.startswith(a) for a, b in zip(found, names, strict=True))
    if time in found and differs and sum(map(bool, found)) > 1:
        raise _second_table(repr(", ".join(filter(None, texts))[:80]))


def _second_table(header: str) -> TailcastError:
    return TailcastError(
        f"A second table starts inside it, headed {header}. "
        "Save each table as a file of its own, and name them all."
    )
