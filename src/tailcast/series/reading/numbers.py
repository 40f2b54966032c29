"""Columns of text as numbers."""

import re
from collections import Counter
from dataclasses import dataclass
from numbers import Number

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast.errors import TailcastError
from tailcast.series.reading.cells import BLANKS, Kind, kind_of, readings
from tailcast.series.reading.headings import is_unit

_WITH_UNIT = re.compile(r"(.*\d)\s*(\D\S*)")
_MOST_FLAGS = 8  # distinct words, in a column that holds more flags than numbers


@dataclass(frozen=True)
class Cells:
    """A column's distinct cells, each read with a decimal point and with a decimal comma.

    ``places`` gives each row's cell; -1 for an empty one.
    """

    name: str
    places: Array
    cells: list[str]
    point: Array
    comma: Array
    unit: str | None
    counts: Array

    @property
    def marks(self) -> set[str]:
        """The decimal marks that the cells prove."""
        point, comma = ~np.isnan(self.point), ~np.isnan(self.comma)
        proofs = {".": point & ~comma, ",": comma & ~point}
        return {mark for mark, proof in proofs.items() if proof.any()}

    @property
    def words(self) -> dict[str, int]:
        """The cells that are no numbers, and their counts."""
        words: Counter[str] = Counter()
        for place in np.flatnonzero(np.isnan(self.point) & np.isnan(self.comma)):
            words[self.cells[place]] += int(self.counts[place])
        return {word: count for word, count in words.most_common() if word not in BLANKS}

    def values(self, decimal: str | None, separator: str, *, insist: str | None) -> Array:
        """Return the column as floats.

        1,234 is read by the mark that the user insists on, or else by that of the column's other
        cells, or else by ``decimal``, that of the file.
        """
        doubtful = (self.point < self.comma) | (self.point > self.comma)
        mark = insist
        if not mark and doubtful.any():
            own = self.marks
            mark = own.pop() if len(own) == 1 else self._unproven(doubtful, decimal, separator)
        first, second = (self.point, self.comma) if mark == "." else (self.comma, self.point)
        return np.append(np.where(np.isnan(first), second, first), np.nan)[self.places]

    def _unproven(self, doubtful: Mask, decimal: str | None, separator: str) -> str:
        """Settle 1,234 or 1.234 where the column itself does not prove its decimal mark."""
        example = self.cells[doubtful.argmax()]
        written, other = (",", ".") if "," in example else (".", ",")
        sizes = np.abs(self.point[self.point == self.comma])
        among_whole = bool(((sizes >= 100) & (sizes < 999)).any())  # 987 is what precedes 1.234
        usual = "," if separator == ";" else "."
        if not self.marks:
            if decimal == other or (decimal is None and among_whole and written == separator):
                return other
            odd_ones = decimal is not None and doubtful.sum() < 3
            if (odd_ones or not among_whole) and written == (decimal or usual):
                return written
        point, comma = readings(example)
        raise TailcastError(
            f"{example!r} in column {self.name!r} could be {point:g} or {comma:g}. Name the "
            'decimal mark: decimal="." or decimal="," (--decimal . or --decimal ,).'
        )


def as_cells(column: pd.Series, ignored: tuple[str, ...] = ()) -> Cells | None:
    """Read a column of text or objects; None if it is a column of labels and not of numbers."""
    some = column.iloc[:: len(column) // 500 + 1].dropna().unique()
    if len(some) > 20 and not any(re.match(r"\W*\d", str(cell)) for cell in some):
        return None
    if len(some) and all(kind_of(str(cell)) in (Kind.DATE, Kind.CLOCK) for cell in some):
        return None
    places, distinct = pd.factorize(column)
    items = np.asarray(distinct, object).tolist()
    cells = [str(item).strip() for item in items]
    pairs = [_readings(item, cell) for item, cell in zip(items, cells, strict=True)]
    unit = _shared_unit(cells) if np.isnan(pairs).all() else None
    if unit:
        cells = [cell.removesuffix(unit).strip() for cell in cells]
        pairs = [readings(cell) for cell in cells]
    point, comma = np.reshape(pairs, (-1, 2)).T
    counts = np.bincount(places + 1, minlength=len(cells) + 1)[1:]
    read = Cells(str(column.name), places, cells, point, comma, unit, counts)

    is_number = ~(np.isnan(point) & np.isnan(comma))
    flags = [n for w, n in read.words.items() if w not in ignored and kind_of(w) is not Kind.ABSENT]
    few_flags = len(flags) <= _MOST_FLAGS and len(flags) < is_number.sum()
    return read if few_flags or sum(flags) <= counts[is_number].sum() else None


def _readings(item: object, cell: str) -> tuple[float, float]:
    if isinstance(item, Number | np.bool_):
        return float(item), float(item)  # type: ignore[arg-type]
    return readings(cell)


def _shared_unit(cells: list[str]) -> str | None:
    """Return the unit that follows every number, as in "12.5 °C"."""
    units = {match[2] for match in map(_WITH_UNIT.fullmatch, cells) if match}
    return units.pop() if len(units) == 1 and is_unit(min(units)) else None
