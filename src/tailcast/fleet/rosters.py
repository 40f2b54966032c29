"""The files that say something of each series by name: its levels, or its inputs."""

import math
import re
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from tailcast.core.level import Side
from tailcast.errors import TailcastError
from tailcast.fleet.tiers import COLOURS
from tailcast.reading.formats.workbook import sheet_as_text
from tailcast.reading.sources import about, contents
from tailcast.reading.text.delimited import as_utf8
from tailcast.reading.text.rows import SPACES, Row
from tailcast.series.cells import SPREADSHEET_ERRORS, Kind, decimal_mark, kind_of, readings
from tailcast.series.columns.names import meant_columns, without_unit
from tailcast.series.headings import names_identifier

_SIDES = ("above", "below")
_SERIES = ("series", "name", "file", "column", "target")
_INPUT = re.compile(r"(input|covariate|predictor|upstream)s?\d*")
_BROKEN = re.compile(rf"{SPREADSHEET_ERRORS}.*|[-+]?inf(inity)?", re.IGNORECASE)


def read_levels(path: Path, by: Sequence[str] = ("file",), side: Side = "above") -> dict[str, Any]:
    """Return ``above=`` or ``below=`` from a table with one row a series, named as in ``by``.

    A column named above or below holds one level for each. Without one, each other column of
    numbers is a tier on this ``side``.
    """
    try:
        cells = _cells(path)
        if len(cells) < 2:
            raise ValueError("it has no row of levels")
        header, cells = list(cells.iloc[0]), cells.iloc[1:]
        if any(cells[k].map(_is_meant_as_number).any() for k in cells if k and not header[k]):
            raise ValueError(f"a column of numbers has no heading in the first line, {header}")
        keys = _keys(header, by) or list(range(len(by)))
        if len(by) == 1 and header[0].lower() in (*COLOURS, *_SIDES) and keys == [0]:
            keys = [len(header) - 1]
        others = [k for k in cells if k not in keys and header[k]]
        sides = [k for k in others if without_unit(header[k]) in _SIDES]
        places = sides or [k for k in others if any(map(_is_meant_as_number, cells[k]))]
        if len(sides) > 1:
            raise ValueError("it has several columns named above or below")
        if not places or all(_is_meant_as_number(header[k]) for k in places):
            raise ValueError("no column has a heading in words, and numbers under it")
        is_named = cells[keys].any(axis=1)
        if cells[places][~is_named].map(_is_meant_as_number).any(axis=None):
            raise ValueError("a row has a level but no name")
        cells = cells[is_named & (cells[places] != [header[k] for k in places]).any(axis=1)]
        table = cells[places].set_axis([header[k] for k in places], axis=1)
        table = _numbers(table.set_axis(_names(cells[keys])))
    except (ValueError, KeyError) as error:
        raise TailcastError(
            f"Cannot read the levels in {path} ({error}). It needs a header, a column of the "
            'series\' names, and numbers in a column named "above" or "below", or in one column '
            "for each tier."
        ) from error
    return {without_unit(header[sides[0]]): table.iloc[:, 0]} if sides else {side: table}


def read_inputs(path: Path, by: Sequence[str] = ("file",)) -> dict[Hashable, list[str]]:
    """Return ``covariates=`` from a table whose rows name a series, and then inputs of it.

    Under a header, the columns may come in any order, and those not headed "input" are notes.
    """
    cells = _cells(path)
    if cells.shape[1] <= len(by):
        raise TailcastError(
            f"Cannot read the inputs in {path}. Each row needs a series' name, and then an input's."
        )
    header = list(cells.iloc[0])
    places = [k for k in cells if _INPUT.fullmatch(without_unit(header[k]))]
    keys = _keys(header, by)
    if keys or (places and not cells.iloc[1:].isin([header[k] for k in places]).any(axis=None)):
        cells = cells.iloc[1:]
    keys = keys or [k for k in cells if k not in places][: len(by)] or [0]
    places = [k for k in places if k not in keys] or [k for k in cells if k not in keys]
    inputs: dict[Hashable, list[str]] = {}
    for name, row in zip(_names(cells[keys]), cells[places].to_numpy().tolist(), strict=True):
        if name == "" and any(row):
            raise TailcastError(f"In {path}, no series is named beside {max(row)!r}. Name it.")
        inputs.setdefault(name, []).extend(filter(None, row))
    if not any(inputs.values()):
        raise TailcastError(f"{path} names no input. Give each a row, after its series' name.")
    return inputs


def _cells(path: Path) -> pd.DataFrame:
    """Return a table's cells as text, less any title, comments, and empty rows and columns."""
    data = next(contents(path)).data
    with about(str(path)):
        if data.startswith(b"PK\x03\x04"):
            rows = sheet_as_text(data)
        else:
            lines = as_utf8(data).decode().splitlines()
            splits = ([Row(line, mark) for line in lines] for mark in "\t;|,")
            rows = max(splits, key=lambda rows: sum(len(row.cells) > 1 for row in rows))
            if all(len(row.cells) < 2 for row in rows):
                rows = [Row(line, SPACES) for line in lines]
    rows = [row for row in rows if row.width and not row.is_comment]
    rows = [row for row in rows if not row.line.startswith("sep=")]
    widest = max((row.width for row in rows), default=0)
    first = next((k for k, row in enumerate(rows) if sum(map(bool, row.cells)) > 1), 0)
    if len(rows) > first + 2 and rows[first].width < rows[first + 1].width == widest:
        is_header = not any(map(_is_meant_as_number, rows[first + 1].cells))
        first += is_header and any(map(_is_meant_as_number, rows[first + 2].cells))
    cells = pd.DataFrame([dict(enumerate(row.cells)) for row in rows[first:]]).fillna("")
    cells = cells.astype(object).loc[:, (cells != "").any()]
    return cells.set_axis(range(cells.shape[1]), axis=1)


def _keys(header: list[str], by: Sequence[str]) -> list[int]:
    """Return the places of the columns whose headings say that they name the series, if any."""
    meant = [meant_columns(name, header) for name in by]
    if all(meant):
        return [header.index(str(names[0])) for names in meant]
    named = [
        k for k, name in enumerate(header) if name.lower() in _SERIES or names_identifier(name)
    ]
    return named[:1] if len(by) == 1 else []


def _names(cells: pd.DataFrame) -> pd.Index:
    return pd.Index([row[0] if len(row) == 1 else tuple(row) for row in cells.to_numpy().tolist()])


def _is_meant_as_number(cell: str) -> bool:
    is_digit = cell.lstrip("-+")[:1].isdigit()
    return is_digit or kind_of(cell) is Kind.NUMBER or bool(_BROKEN.fullmatch(cell))


def _numbers(cells: pd.DataFrame) -> pd.DataFrame:
    marks = set(map(decimal_mark, cells.to_numpy().ravel())) - {None}

    def number(cell: str, place: str) -> float:
        if kind_of(cell) in (Kind.EMPTY, Kind.ABSENT) and not _BROKEN.fullmatch(cell):
            return math.nan
        if kind_of(cell) is not Kind.NUMBER or "%" in cell:
            raise ValueError(f"{place} is {cell!r}, which is no plain number")
        if "," in cell and not decimal_mark(cell) and len(marks) != 1:
            raise ValueError(f"{place} is {cell!r}, whose comma could mark thousands or decimals")
        with_point, with_comma = readings(cell)
        return with_comma if marks == {","} or math.isnan(with_point) else with_point

    rows = [
        [number(cell, f"{tier} of {name}") for tier, cell in row.items()]
        for name, row in cells.iterrows()
    ]
    return pd.DataFrame(rows, cells.index, cells.columns)
