"""Each column of cells as numbers with NaN at the codes, or as labels."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from numbers import Number

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.reading.dialect import Dialect
from tailcast.reading.options import Options
from tailcast.series.cells import BLANK_WORDS, BLANKS, TRUTHS, Kind, kind_of, readings
from tailcast.series.columns.missing import UNIVERSAL, Codes, blank_codes
from tailcast.series.columns.names import listed
from tailcast.series.columns.values import shortest_decimals
from tailcast.series.headings import is_unit, unit_in, unit_ratio

_WITH_UNIT = re.compile(r".*\d\s*(\D\S*)")
# A value beyond the instrument's range, or marked as estimated, provisional, revised or suspect;
# or a trace of rain. Blanking these would bias every chance: it is the extremes that get qualified.
_QUALIFIED = re.compile(r"[<>≤≥~]=? ?(.{0,30}\d)|(.{0,30}\d) ?[*#AEePpRs]|(?i:t|tr|trace)")
_MOST_FLAGS = 8  # distinct words, in a column that holds more flags than numbers
_MOST_CODES = 20  # kept for each column
_LEAST_CODE = max(UNIVERSAL)


class DistinctCells:
    """A column of text, each distinct cell read with a decimal ``point`` and with a ``comma``.

    ``words`` counts the cells that are no numbers, and ``marks`` are the decimal marks that the
    cells prove. A bound lies the least bit beyond its number, so that >100 is above 100.
    """

    def __init__(self, column: pd.Series, declared: tuple[str, ...], unit: str | None) -> None:
        self.name = str(column.name)
        self.places, items = pd.factorize(np.asarray(column.array, object))
        self.cells = [str(item).strip() for item in items]
        self.counts = np.bincount(self.places + 1, minlength=len(items) + 1)[1:]
        pairs = np.array([_readings(item) for item in items]).reshape(-1, 2)
        self.unit: str | None = None
        if np.isnan(pairs).all() and _are_truths(self.cells):
            pairs[:] = np.array([TRUTHS.get(c.lower(), np.nan) for c in self.cells])[:, None]
        elif np.isnan(pairs).all():
            self._read_with_units(pairs, unit)
        unread = np.isnan(pairs).all(axis=1)
        for place in np.flatnonzero(unread) if not unread.all() else ():
            if self.cells[place] not in declared:
                pairs[place] = _unqualified(self.cells[place])
        is_number = ~np.isnan(pairs).all(axis=1)
        self.qualified = np.flatnonzero(unread & is_number)
        self.point, self.comma = pairs.T
        refuted = np.isnan(pairs[is_number]).any(axis=0)
        self.marks = {mark for mark, other in zip(",.", refuted, strict=True) if other}
        self.words = Counter[str]()
        for place in np.flatnonzero(~is_number):
            if self.cells[place] not in BLANKS:
                self.words[self.cells[place]] += int(self.counts[place])
        flags = [n for word, n in self.words.items() if _is_news(word, declared)]
        are_few = len(flags) <= _MOST_FLAGS and len(flags) < is_number.sum()
        self.is_numeric = are_few or sum(flags) <= self.counts[is_number].sum()

    def values(self, decimal: str | None, separator: str, *, insist: str | None) -> Array:
        """Return the column as floats.

        1,234 is read by the mark that the user insists on, or else by that of the column's other
        cells, or else by ``decimal``, that of the file.
        """
        doubtful = (self.point < self.comma) | (self.point > self.comma)
        mark = insist or (min(self.marks) if len(self.marks) == 1 else None)
        if not mark and doubtful.any():
            mark = self._unproven(doubtful, decimal, separator)
        first, second = (self.point, self.comma) if mark == "." else (self.comma, self.point)
        values = np.where(np.isnan(first), second, first)
        for place in self.qualified[:1]:
            count = counted(self.counts[self.qualified].sum(), "cell")
            notify(
                f"Read as plain numbers in {self.name!r}: {self.cells[place]!r} as "
                f"{values[place]:g}, and the like ({count})."
            )
        return np.append(values, np.nan)[self.places]

    def _read_with_units(self, pairs: Array, known: str | None) -> None:
        """Fill in numbers such as "12.5 °C". Prefixes that differ are scaled to the commonest."""
        found = [_WITH_UNIT.fullmatch(cell[-40:]) for cell in self.cells]
        units = {place: match[1] for place, match in enumerate(found) if match}
        counts = Counter[str]()
        for place, unit in units.items():
            counts[unit] += self.counts[place]
        main = max(counts, key=counts.__getitem__, default="")
        main = known if known and unit_ratio(main, known) else main
        ratios = {unit: unit_ratio(unit, main) or np.nan for unit in counts}
        if not is_unit(main) or np.isnan(list(ratios.values())).any():
            return
        self.unit = main
        for place, unit in units.items():
            number = self.cells[place].removesuffix(unit).strip()
            pairs[place] = np.multiply(readings(number), ratios[unit])
        if others := counts.keys() - {main}:
            notify(f"In {self.name!r}, values in {listed(sorted(others))} were scaled to {main}.")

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
            f"{example!r} in column {self.name!r} could be {point:g} or {comma:g}.",
            Remedy("If the decimal mark is a point, give {decimal}.", decimal="."),
            Remedy("If it is a comma, give {decimal}.", decimal=","),
        )


def _readings(item: object) -> tuple[float, float]:
    if isinstance(item, Number | np.bool_):
        return float(item), float(item)  # type: ignore[arg-type]
    return readings(str(item).strip())


def _unqualified(cell: str) -> Array:
    match = _QUALIFIED.fullmatch(cell)
    pair = np.array(readings((match[1] or match[2] or "0") if match else ""))
    is_bound = re.match("[<>](?!=)", cell)
    return np.nextafter(pair, np.inf if cell[0] == ">" else -np.inf) if is_bound else pair


def _are_truths(cells: list[str]) -> bool:
    """Tell whether cells say yes or no. A short word alone may be a place, as NO and ON are."""
    words = {cell.lower() for cell in cells} - BLANK_WORDS
    return words <= TRUTHS.keys() and (len(words) != 1 or len(min(words)) > 3)


def _is_news(word: str, declared: tuple[str, ...]) -> bool:
    return word not in declared and kind_of(word) is not Kind.ABSENT


def read_columns(
    cells: pd.DataFrame, dialect: Dialect, options: Options
) -> tuple[dict[str, Array], dict[str, dict[str, int]], Dialect]:
    """Return the columns, the codes counted in each, and the dialect with what was learned."""
    by = [name for name in cells if options.is_key(name)]
    named = {name: Codes.of(options.missing, name) | Codes(words=dialect.words) for name in cells}
    texts = [name for name, dtype in cells.dtypes.items() if dtype.kind == "O"]
    parsed: dict[str, DistinctCells] = {}
    for name in (name for name in texts if name not in dialect.labels and name not in by):
        if dialect.is_settled or not _holds_labels(cells[name]):
            read = DistinctCells(cells[name], named[name].words, dialect.units.get(name))
            if dialect.is_settled or read.is_numeric:
                parsed[name] = read
    marks = {mark for read in parsed.values() for mark in read.marks}
    decimal = dialect.decimal or (marks.pop() if len(marks) == 1 else None)

    columns = {}
    codes = {}
    for name, column in cells.items():
        if name in parsed:
            values = parsed[name].values(decimal, dialect.separator, insist=options.decimal)
        elif column.dtype.kind in "biuf" and name not in by:
            values = column.to_numpy("f4" if column.dtype == "f4" else float, na_value=np.nan)
        else:
            columns[name] = _labels(column)
            continue
        words = parsed[name].words if name in parsed else Counter[str]()
        published = dialect.codes.get(name, {})
        if published and dialect.codes_are_bounds:
            values = np.minimum(values, min(published))
        columns[name], codes[name] = _decoded(name, values, words, published, named[name])

    units = {name: unit for name in cells if (unit := unit_in(name))}
    units |= {name: read.unit for name, read in parsed.items() if read.unit} | dict(dialect.units)
    labels = dialect.labels | (set(texts) - parsed.keys())
    return columns, codes, replace(dialect, decimal=decimal, units=units, labels=labels)


def _holds_labels(column: pd.Series) -> bool:
    """Tell from a sample whether a column holds names or times, which saves reading them all."""
    some = [str(cell) for cell in column.iloc[:: len(column) // 500 + 1].dropna().unique()]
    are_names = len(some) > 20 and not any(re.match(r"\W*\d", cell) for cell in some)
    return are_names or (bool(some) and all(kind_of(c) in (Kind.DATE, Kind.CLOCK) for c in some))


def _labels(column: pd.Series) -> Array:
    if column.dtype.kind == "f" and (column % 1 == 0).all():
        return column.to_numpy(np.int64)
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return column.array
    if column.dtype == "str" and all(
        label == label.strip() != "" for label in column.dropna().unique()
    ):
        return column.array
    places, labels = pd.factorize(column)
    tidy = pd.Index([str(label).strip() or None for label in labels] + [None])
    return tidy.array.take(places)


def _decoded(
    name: str, values: Array, words: Counter[str], published: Mapping[float, float], named: Codes
) -> tuple[Array, dict[str, int]]:
    """Replace each code by what it means, and tell of those that nobody has declared."""
    found = words.copy()
    news = {repr(word[:30]): n for word, n in words.most_common() if _is_news(word, named.words)}
    if published or named.numbers or (values <= _LEAST_CODE).any() or (values == np.inf).any():
        values = shortest_decimals(values) if values.dtype == np.float32 else values.copy()
        for code, meaning in published.items():
            found[f"{code:.12g}"] = int((values == code).sum())
            values[values == code] = meaning
        for code, count in blank_codes(values, [*named.numbers, np.inf, -np.inf]).items():
            found[f"{code:.12g}"] += count
            news |= {} if code in named.numbers else {f"{code:.12g}": count}
    if news:
        shown = ", ".join(list(news)[:4]) + (" and others" if len(news) > 4 else "")
        notify(f"Read as missing in {name!r}: {shown} ({counted(sum(news.values()), 'cell')}).")
    return values, dict((+found).most_common(_MOST_CODES))
