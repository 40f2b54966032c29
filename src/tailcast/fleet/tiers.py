"""A fleet's levels: the same for all, one for each series, or tiers such as yellow and red."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from tailcast.core.level import Levels, Side
from tailcast.errors import Remedy, TailcastError
from tailcast.model.models import name_text
from tailcast.series.cells import Kind, decimal_mark, kind_of, readings

_COLOURS = ("green", "yellow", "amber", "orange", "red")  # from the mildest


@dataclass(frozen=True)
class Tiers:
    """The ``common`` levels or else, by each series' name as text, its ``own``.

    A series' own are a number, a list, or a dict from the ``names`` of tiers to numbers.
    """

    side: Side | None
    common: Levels
    own: Mapping[str, Any] | None = None
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, above: Any, below: Any, by: Any = None) -> Self:
        """Return the tiers in ``above=`` or ``below=``."""
        given = below if above is None else above
        is_one_side = above is None or below is None
        if not (is_one_side and isinstance(given, Mapping | pd.Series | pd.DataFrame)):
            common = Levels.of(above, below)
            return cls(common[0].side if common else None, common)
        side: Side = "below" if above is None else "above"
        if not isinstance(given, pd.DataFrame):
            return cls(side, Levels(), _by_text(given.items()))
        table = _by_series(given, by)
        _check_colours(table, side)
        rows = zip(table.index, table.to_dict("records"), strict=True)
        set_ones = ((name, {k: v for k, v in row.items() if pd.notna(v)}) for name, row in rows)
        return cls(side, Levels(), _by_text(set_ones), tuple(table.columns))

    def of_series(self, name: object) -> tuple[Levels, dict[str, float]]:
        """Return a series' levels, and the level of each of its named tiers."""
        if self.own is None:
            return self.common, {}
        given = self.own.get(name_text(name))
        if given is None or (self.names and not given):
            raise TailcastError(f"{self.side} gives no level for this series. Add one for it.")
        named = given if self.names else {}
        values = list(named.values()) or given
        return Levels.of(*((values, None) if self.side == "above" else (None, values))), named


def _by_text(pairs: Any) -> dict[str, Any]:
    levels: dict[str, Any] = {}
    for name, own in pairs:
        if repr(levels.setdefault(name_text(name), own)) != repr(own):  # NaN is not equal to itself
            raise TailcastError(
                f"The table of levels gives {name!r} more than one level. Keep one row for it."
            )
    return levels


def _by_series(table: pd.DataFrame, by: Any) -> pd.DataFrame:
    """Return numbers indexed by the series' names, which may still be in the first columns."""
    keys = [key for key in (by if isinstance(by, list | tuple) else [by]) if key in table]
    if not keys and isinstance(table.index, pd.RangeIndex):
        keys = list(table.select_dtypes(exclude="number"))
    table = (table.set_index(keys) if keys else table).rename(columns=str)
    try:
        if table.empty or not table.columns.is_unique:
            raise ValueError(f"its columns are {list(table)}, with {len(table)} rows")
        return table.astype(float)
    except (ValueError, TypeError) as error:
        raise TailcastError(
            f"A table of tiers needs one row a series and one column of numbers a tier ({error})."
        ) from error


def _check_colours(table: pd.DataFrame, side: Side) -> None:
    """Refuse tiers whose red is the mildest throughout: they were meant for the other side."""
    columns = [name for colour in _COLOURS for name in table if name.strip().lower() == colour]
    if len(columns) < 2:
        return
    rises = (table[columns[-1]] - table[columns[0]]).dropna()
    if len(rises) and (rises < 0 if side == "above" else rises > 0).all():
        remedy = Remedy("For high values, give {above}.", above=...)
        if side == "above":
            remedy = Remedy(
                "For low values, give {below}, with {outcome}.", below=..., outcome="min"
            )
        raise TailcastError(
            f"Every {columns[-1]} level is {'under' if side == 'above' else 'over'} the "
            f"{columns[0]}, but the event is a value {side} them.",
            remedy,
        )


def read_levels(path: Path, keys: int = 1, side: Side = "above") -> dict[str, Any]:
    """Return ``above=`` or ``below=`` from a CSV file whose first columns name the series.

    A column named above or below holds one level for each. Without one, each other column of
    numbers is a tier on this ``side``.
    """
    from tailcast.reading.sources import contents
    from tailcast.reading.text.delimited import as_utf8
    from tailcast.reading.text.rows import lone_row

    lines = as_utf8(next(contents(path))[1]).decode().splitlines()
    try:
        filled = [row.cells for row in map(lone_row, lines) if any(row.cells)]
        if len(filled) < 2:
            raise ValueError("it has no row of levels")
        header, *rows = filled
        for row in (row for row in rows if any(row[len(header) :])):
            raise ValueError(f"the row {row} has more cells than the first line, {header}")
        if not any(row[0] for row in rows):
            raise ValueError("its first column is empty")
        padded = [[*row, *[""] * len(header)][: len(header)] for row in rows]
        cells = pd.DataFrame(padded)
        sides = [k for k in cells if k and header[k].lower() in ("above", "below")]
        places = sides or [k for k in cells.columns[keys:] if header[k] and _has_numbers(cells[k])]
        if len(sides) > 1:
            raise ValueError("it has several columns named above or below")
        if not places or all(kind_of(header[k]) is Kind.NUMBER for k in places):
            raise ValueError("no column has a heading in words, and numbers under it")
        table = _numbers(cells[places]).set_axis([header[k] for k in places], axis=1)
    except ValueError as error:
        raise TailcastError(
            f"Cannot read the levels in {path} ({error}). It needs a header, each series' name in "
            'the first column, and numbers in a column named "above" or "below", or in one column '
            "for each tier."
        ) from error
    table.index = [name_text(names) for names in cells.iloc[:, :keys].to_numpy().tolist()]
    return {header[sides[0]].lower(): table.iloc[:, 0]} if sides else {side: table}


def _has_numbers(cells: Sequence[str]) -> bool:
    return any(cell.lstrip("-+")[:1].isdigit() or kind_of(cell) is Kind.NUMBER for cell in cells)


def _numbers(cells: pd.DataFrame) -> pd.DataFrame:
    marks = set(map(decimal_mark, cells.to_numpy().ravel())) - {None}

    def number(cell: str) -> float:
        if kind_of(cell) in (Kind.EMPTY, Kind.ABSENT):
            return math.nan
        if kind_of(cell) is not Kind.NUMBER or "%" in cell:
            raise ValueError(f"{cell!r} is no plain number")
        if "," in cell and not decimal_mark(cell) and len(marks) != 1:
            raise ValueError(f"the comma in {cell!r} could mark thousands or decimals")
        with_point, with_comma = readings(cell)
        return with_comma if marks == {","} or math.isnan(with_point) else with_point

    return cells.map(number)
