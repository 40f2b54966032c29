"""Spreadsheets: xlsx, xlsb, xls and ods."""

import io
import re
import zipfile
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any

import pandas as pd

from tailcast.errors import Remedy, TailcastError, notify
from tailcast.reading import capacity
from tailcast.reading.options import Options
from tailcast.reading.table import FileTable, interpret
from tailcast.reading.text.delimited import read_text
from tailcast.reading.text.layout import Layout, find_layout
from tailcast.reading.text.rows import COMMENTED, Row
from tailcast.reading.text.sniffing import HEAD_LINES, dialect_of
from tailcast.series.columns.names import listed, matching_columns


def read_workbook(data: bytes, options: Options) -> FileTable:
    """Read the sheet that is named, or else the one with the most numbers.

    Its titles, units and notes are found by the rules for text, and its cells keep their types.
    """
    name, sheet = _sheet(data, options.sheet, whole=options.header is not None)
    cells = [[_plain(cell) for cell in row] for row in sheet]
    head = [_as_row(row) for row in cells[: HEAD_LINES + (options.header or 0)]]
    layout = find_layout(head, options.header)
    if layout is None or _is_unsplit(layout):
        text = "".join(f"{_as_row(row).line.rstrip(',')}\n" for row in cells)
        table = read_text(text.encode(), replace(options, encoding="utf-8"))
    else:
        dialect = dialect_of(layout, [row.line for row in head], options)
        rows = [row for row in cells[layout.start :] if not _is_comment(row[0])]
        frame = pd.DataFrame(rows, columns=dialect.names, dtype=object)
        frame = frame.assign(**{n: _typed(frame[n]) for n in frame if n not in dialect.labels})
        table = interpret(frame, dialect, options)
    kind = re.sub(r".*(separated table|single column)", "table", table.dialect.format)
    return replace(table, dialect=replace(table.dialect, format=f"{kind} in sheet {name!r}"))


def sheet_as_text(data: bytes) -> list[Row]:
    """Return the rows of the sheet with the most numbers. A cell with an error is refused."""
    rows = [_as_row(list(map(_plain, row))) for row in _sheet(data, None, whole=False)[1]]
    with zipfile.ZipFile(io.BytesIO(data)) as archive:  # the reader gives such a cell as empty
        for entry in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            if cell := re.search(rb'<c r="(\w+)"[^>]* t="e"', archive.read(entry)):
                raise TailcastError(f"The cell {cell[1].decode()} holds an error. Mend it.")
    return rows


def _sheet(data: bytes, wanted: str | None, *, whole: bool) -> tuple[str, list[list[Any]]]:
    """Return a sheet's name and rows. The empty ones at its top are kept only in a ``whole``."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _check_extent(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        names = shown if wanted is None else matching_columns(wanted, book.sheet_names)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(not whole)
            for name in map(str, names)
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise TailcastError(f"It is a damaged or locked workbook ({error}).") from error
    if not sheets:
        raise TailcastError(f"It has no sheet {wanted!r}, only {listed(book.sheet_names)}.")
    sizes = {name: sum(map(_holds_number, rows)) for name, rows in sheets.items()}
    name = max(sizes, key=sizes.__getitem__)
    if others := [other for other in sizes if other != name and sizes[other] > 2]:
        notify(
            f"Read the sheet {name!r}, not {listed(others)}.",
            Remedy("{sheet} names another.", sheet=...),
        )
    return name, sheets[name]


def _holds_number(row: list[Any]) -> bool:
    return any(not isinstance(cell, str) or cell[:1].isdigit() for cell in row)


def _plain(cell: Any) -> Any:
    """Return a cell as the sheet shows it; None if it is empty."""
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    return (" ".join(cell.splitlines()) or None) if isinstance(cell, str) else cell


def _typed(column: pd.Series) -> pd.Series:
    """Return a column in the type of its cells. Among times of day, one on day zero is one too."""
    if time in set(map(type, column.array)):
        return column.map(lambda cell: cell.time() if isinstance(cell, datetime) else cell)
    return column.infer_objects()


def _is_comment(cell: Any) -> bool:
    return isinstance(cell, str) and bool(COMMENTED.match(cell))


def _as_row(cells: list[Any]) -> Row:
    cells = [cell.total_seconds() if isinstance(cell, timedelta) else cell for cell in cells]
    texts = ["" if cell is None else str(cell) for cell in cells]
    return Row(",".join(texts), ",", given=tuple(map(str.strip, texts)))


def _is_unsplit(layout: Layout) -> bool:
    """Tell whether a text file was opened with the wrong separator, which is still in its cells."""
    return all(re.search(r"\d\s*[;\t]", row.cells[0]) for row in layout.typical)


def _check_extent(data: bytes) -> None:
    """Refuse a sheet whose stray far cell would make a vast table of empty ones."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        capacity.check("bytes", sum(entry.file_size for entry in archive.infolist()))
        for entry in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(entry) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(2000))
            if corner:
                columns = sum((letter - 64) * 26**n for n, letter in enumerate(corner[1][::-1]))
                capacity.check_table(int(corner[2]), columns)
