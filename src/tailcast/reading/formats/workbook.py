"""Spreadsheets: xlsx, xlsb, xls and ods."""

import csv
import io
import re
import zipfile
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any

from tailcast.errors import TailcastError, notify
from tailcast.reading import limits
from tailcast.reading.options import Options
from tailcast.reading.table import Table
from tailcast.reading.text.delimited import read_text
from tailcast.series.columns.names import listed, matching_columns

_AFTER_DAY_ZERO = datetime(1900, 1, 2)


def read_workbook(data: bytes, options: Options) -> Table:
    """Read the sheet that is named, or else the one with the most numbers.

    A sheet has the same titles, units and notes as a text file, so it is read as one.
    """
    from python_calamine import CalamineError, CalamineWorkbook

    _check_extent(data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        if options.sheet is not None:
            names = [str(name) for name in matching_columns(options.sheet, names)]
        if not names:
            raise TailcastError(
                f"It has no sheet {options.sheet!r}. Its sheets are: {listed(book.sheet_names)}."
            )
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in names
        }
    except CalamineError as error:
        raise TailcastError(
            f"It is a damaged or locked workbook ({error}). Save it again."
        ) from error
    name = _fullest(sheets) if len(sheets) > 1 else names[0]
    text = io.StringIO()
    csv.writer(text).writerows(map(_written, row) for row in sheets[name])
    table = read_text(text.getvalue().encode(), replace(options, encoding="utf-8"))
    kind = re.sub(r".*(separated table|single column)", "table", table.dialect.format)
    return replace(table, dialect=replace(table.dialect, format=f"{kind} in sheet {name!r}"))


def _fullest(sheets: dict[str, list[list[Any]]]) -> str:
    sizes = {name: sum(map(_holds_number, rows)) for name, rows in sheets.items()}
    name = max(sizes, key=sizes.__getitem__)
    if others := [other for other in sizes if other != name and sizes[other] > 2]:
        notify(f"Read the sheet {name!r}, not {listed(others)}. sheet= (--sheet) names another.")
    return name


def _holds_number(row: list[Any]) -> bool:
    return any(not isinstance(cell, str) or cell[:1].isdigit() for cell in row)


def _written(cell: Any) -> Any:
    """Return a cell as it should stand in text."""
    if isinstance(cell, float):
        if cell.is_integer():
            return int(cell)
        # A fourth decimal keeps 1.234 from looking like a thousand.
        return f"{text}0" if (text := repr(cell))[-4:-3] == "." and "e" not in text else text
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(cell, datetime) and cell < _AFTER_DAY_ZERO:
        return cell.time() if cell.time() != time() else cell  # a time of day, on day zero
    return " ".join(cell.splitlines()) if isinstance(cell, str) else cell


def _check_extent(data: bytes) -> None:
    """Refuse a sheet whose stray far cell would make a vast table of empty ones."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for entry in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(entry) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(2000))
            if corner:
                columns = sum((letter - 64) * 26**n for n, letter in enumerate(corner[1][::-1]))
                limits.check_table(int(corner[2]), columns)
