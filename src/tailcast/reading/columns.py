"""Each column of cells as numbers with NaN at the codes, or as labels."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Number

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import TailcastError, notify
from tailcast.reading.dialect import Dialect
from tailcast.reading.options import Options
from tailcast.series.cells import BLANKS, Kind, kind_of, readings
from tailcast.series.columns.missing import UNIVERSAL, Codes, blank_codes
from tailcast.series.columns.names import matching_columns
from tailcast.series.columns.values import shortest_decimals
from tailcast.series.headings import is_unit, unit_in

_WITH_UNIT = re.compile(r"(.*\d)\s*(\D\S*)")
# A value beyond the instrument's range, or marked as estimated, provisional, revised or suspect.
_QUALIFIED = re.compile(r"[<>≤≥~]=? ?(.*\d)|(.*\d) ?[*#AEePpRs]")
_STRICT = re.compile("[<>](?!=)")
_TRACES = ("t", "tr", "trace")  # of rain
_MOST_FLAGS = 8  # distinct words, in a column that holds more flags than numbers
_MOST_CODES = 20  # kept for each column
_LEAST_CODE = max(UNIVERSAL)


@dataclass(frozen=True)
class DistinctCells:
    """A column's distinct cells, each read with a decimal point and with a decimal comma.

    ``places`` gives each row's cell; -1 for an empty one. ``qualified`` are the cells, such as
    <0.5, that were read without their mark. A bound then lies the least bit beyond its number, so
    that >100 is above 100.
    """

    name: str
    places: Array
    cells: list[str]
    point: Array
    comma: Array
    unit: str | None
    counts: Array
    qualified: list[int]

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that the cells prove."""
        point, comma = ~np.isnan(self.point), ~np.isnan(self.comma)
        proofs = {".": point & ~comma, ",": comma & ~point}
        return {mark for mark, proof in proofs.items() if proof.any()}

    @cached_property
    def words(self) -> dict[str, int]:
        """The cells that are no numbers, and their counts."""
        words: Counter[str] = Counter()
        for place in np.flatnonzero(np.isnan(self.point) & np.isnan(self.comma)):
            words[self.cells[place]] += int(self.counts[place])
        return {word: count for word, count in words.most_common() if word not in BLANKS}

    def is_numeric(self, declared: tuple[str, ...]) -> bool:
        """Tell whether the words are flags among numbers, rather than labels."""
        is_number = ~(np.isnan(self.point) & np.isnan(self.comma))
        words = (word for word in self.words if word not in declared)
        flags = [self.words[word] for word in words if kind_of(word) is not Kind.ABSENT]
        few_flags = len(flags) <= _MOST_FLAGS and len(flags) < is_number.sum()
        return bool(few_flags or sum(flags) <= self.counts[is_number].sum())

    def values(self, decimal: str | None, separator: str, *, insist: str | None) -> Array:
        """Return the column as floats.

        1,234 is read by the mark that the user insists on, or else by that of the column's other
        cells, or else by ``decimal``, that of the file.
        """
        doubtful = (self.point < self.comma) | (self.point > self.comma)
        mark = insist
        if not mark and doubtful.any():
            own = self.marks
            mark = min(own) if len(own) == 1 else self._unproven(doubtful, decimal, separator)
        first, second = (self.point, self.comma) if mark == "." else (self.comma, self.point)
        values = np.where(np.isnan(first), second, first)
        if self.qualified:
            notify(
                f"Read as plain numbers in {self.name!r}: {self.cells[self.qualified[0]]!r} as "
                f"{values[self.qualified[0]]:g}, and the like "
                f"({counted(int(self.counts[self.qualified].sum()), 'cell')})."
            )
        return np.append(values, np.nan)[self.places]

    def _unproven(self, doubtful: Mask, decimal: str | None, separator: str) -> str:
        """Settle 1,234 or 1.234 where the column itself does not prove its decimal mark."""
        example = self.cells[doubtful.argmax()]
        written, other = (",", ".") if "," in example else (".", ",")
        sizes = np.abs(self.point[self.point == self.comma])
        # 987 is what precedes 1.234 where that is a thousand; 99 and 999 may be codes.
        among_whole = bool(((sizes >= 10) & (sizes < 999) & (sizes != 99)).any())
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


def _distinct_cells(column: pd.Series, declared: tuple[str, ...]) -> DistinctCells:
    """Read each distinct cell of a column of text or objects, less those ``declared`` missing."""
    places, distinct = pd.factorize(column)
    items = np.asarray(distinct, object).tolist()
    cells = [str(item).strip() for item in items]
    pairs = np.array([_readings(item, cell) for item, cell in zip(items, cells, strict=True)])
    if unit := _shared_unit(cells) if np.isnan(pairs).all() else None:
        cells = [cell.removesuffix(unit).strip() for cell in cells]
        pairs = np.array([readings(cell) for cell in cells])
    pairs = pairs.reshape(-1, 2)
    qualified = []
    unread = np.isnan(pairs).all(axis=1)
    # Blanking these would bias every chance, since it is the extremes that get qualified.
    for place in np.flatnonzero(unread).tolist() if not unread.all() else ():
        if cells[place] not in declared and (bare := _unqualified(cells[place])):
            pairs[place] = readings(bare)
            if side := _STRICT.match(cells[place]):
                pairs[place] = np.nextafter(pairs[place], np.inf if side[0] == ">" else -np.inf)
            if not np.isnan(pairs[place]).all():
                qualified.append(place)
    point, comma = pairs.T
    counts = np.bincount(places + 1, minlength=len(cells) + 1)[1:]
    return DistinctCells(str(column.name), places, cells, point, comma, unit, counts, qualified)


def _readings(item: object, cell: str) -> tuple[float, float]:
    if isinstance(item, Number | np.bool_):
        return float(item), float(item)  # type: ignore[arg-type]
    return readings(cell)


def _unqualified(cell: str) -> str:
    if match := len(cell) < 40 and _QUALIFIED.fullmatch(cell):
        return match[1] or match[2]
    return "0" if cell.lower() in _TRACES else ""


def _shared_unit(cells: list[str]) -> str | None:
    """Return the unit that follows every number, as in "12.5 °C"."""
    units = {
        match[2] for match in map(_WITH_UNIT.fullmatch, (cell[-40:] for cell in cells)) if match
    }
    return units.pop() if len(units) == 1 and is_unit(min(units)) else None


def read_columns(
    cells: pd.DataFrame, dialect: Dialect, options: Options
) -> tuple[dict[str, Array], dict[str, dict[str, int]], Dialect]:
    """Return the columns, the codes counted in each, and the dialect with what was learned."""
    by = matching_columns(options.by, cells) if options.by is not None else []
    named = {name: Codes.of(options.missing, name) | Codes(words=dialect.words) for name in cells}
    texts = [name for name, column in cells.items() if column.dtype.kind == "O"]
    parsed = {
        name: read
        for name in texts
        if name not in dialect.labels and name not in by
        if (read := _numbers(cells[name], named[name], is_known=dialect.is_settled))
    }
    marks = {mark for read in parsed.values() for mark in read.marks}
    decimal = dialect.decimal or (marks.pop() if len(marks) == 1 else None)

    columns = {}
    codes = {}
    for name, column in cells.items():
        if read := parsed.get(name):
            values = read.values(decimal, dialect.separator, insist=options.decimal)
        elif column.dtype.kind in "biuf" and name not in by:
            values = column.to_numpy("f4" if column.dtype == "f4" else float, na_value=np.nan)
        else:
            columns[name] = _labels(column)
            continue
        words = read.words if read else {}
        published = dialect.codes.get(name, {})
        columns[name], codes[name] = _decoded(name, values, words, published, named[name])

    units = {name: unit for name in cells if (unit := unit_in(name))}
    units |= {name: read.unit for name, read in parsed.items() if read.unit} | dict(dialect.units)
    labels = dialect.labels | (set(texts) - parsed.keys())
    return columns, codes, replace(dialect, decimal=decimal, units=units, labels=labels)


def _numbers(column: pd.Series, named: Codes, *, is_known: bool) -> DistinctCells | None:
    """Read a column of text as numbers, unless a sample or all its cells show it to hold labels."""
    some = [str(cell) for cell in column.iloc[:: len(column) // 500 + 1].dropna().unique()]
    are_names = len(some) > 20 and not any(re.match(r"\W*\d", cell) for cell in some)
    are_times = some and all(kind_of(cell) in (Kind.DATE, Kind.CLOCK) for cell in some)
    if (are_names or are_times) and not is_known:
        return None
    read = _distinct_cells(column, named.words)
    return read if is_known or read.is_numeric(named.words) else None


def _labels(column: pd.Series) -> Array:
    if column.dtype.kind == "f" and (column % 1 == 0).all():
        return column.to_numpy(np.int64)
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return column.array
    places, labels = pd.factorize(column)
    tidy = pd.Index([str(label).strip() or None for label in labels] + [None])
    return tidy.array.take(places)


def _decoded(
    name: str,
    values: Array,
    words: Mapping[str, int],
    published: Mapping[float, float],
    named: Codes,
) -> tuple[Array, dict[str, int]]:
    """Replace each code by what it means, and tell of those that nobody has declared."""
    found = Counter(words)
    unasked = {
        repr(word[:30]): count
        for word, count in words.items()
        if word not in named.words and kind_of(word) is not Kind.ABSENT
    }
    least, most = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if published or named.numbers or least <= _LEAST_CODE or most == np.inf:
        values = shortest_decimals(values) if values.dtype == np.float32 else values.copy()
        for code, meaning in published.items():
            hits = values == code
            found[f"{code:.12g}"] = int(hits.sum())
            values[hits] = meaning
        for code, count in blank_codes(values, [*named.numbers, np.inf, -np.inf]).items():
            found[f"{code:.12g}"] += count
            if code not in named.numbers:
                unasked[f"{code:.12g}"] = count
    if unasked:
        shown = ", ".join(list(unasked)[:4]) + (" and others" if len(unasked) > 4 else "")
        notify(f"Read as missing in {name!r}: {shown} ({counted(sum(unasked.values()), 'cell')}).")
    return values, dict((+found).most_common(_MOST_CODES))
