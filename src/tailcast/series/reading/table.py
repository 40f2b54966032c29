"""One file's cells as a table of numbers on its own times."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import TailcastError, notify
from tailcast.series.missing import Codes, blank_codes
from tailcast.series.names import matching_columns
from tailcast.series.reading import headings, strays
from tailcast.series.reading.cells import Kind, kind_of
from tailcast.series.reading.dialect import Dialect
from tailcast.series.reading.numbers import as_cells
from tailcast.series.reading.options import Options
from tailcast.series.reading.timing import find_stamps
from tailcast.series.values import shortest_decimals
from tailcast.series.zones import zone_named

_MOST_CODES = 20  # kept for each column


@dataclass(frozen=True)
class Table:
    """One file's rows in the order written, and what reading them taught."""

    frame: pd.DataFrame
    dialect: Dialect
    codes: Mapping[str, Mapping[str, int]]

    @property
    def is_timed(self) -> bool:
        return self.dialect.stamps is not None


def interpret(cells: pd.DataFrame, dialect: Dialect, options: Options) -> Table:
    """Read the times and the numbers in a table of cells."""
    stamps = dialect.stamps
    if stamps is None and options.time is None and dialect.time:  # these columns, and no others
        stamps = find_stamps(cells[list(dialect.time)], dialect.time, dialect.units)
    if stamps := stamps or find_stamps(cells, options.time, dialect.units):
        stamps = replace(stamps, order=options.dates or stamps.order)
        index, stamps = stamps.read(cells)
        kept = strays.timed_rows(cells, index, stamps.columns)
        name = stamps.columns[0] if len(stamps.roles.keys() - {"zone"}) == 1 else "time"
        index = index.rename(name) if kept.all() else index[kept].rename(name)
        if stamps.count.kind == "plain" and index.dtype.kind == "f" and _are_steps(index):
            index = index.astype(np.int64)
        if dialect.zone and isinstance(index, pd.DatetimeIndex) and index.tz is None:
            index = index.tz_localize(zone_named(dialect.zone))
    else:
        kept = strays.untimed_rows(cells)
        index = pd.RangeIndex(int(kept.sum()))
    cells = cells if kept.all() else cells[kept]
    strays.refuse_surplus(cells, dialect.headed - max(0, len(dialect.glued) - 1))
    cells = cells.drop(columns=stamps.columns if stamps else [])

    columns, codes, dialect = _columns(cells, replace(dialect, stamps=stamps), options)
    columns = {
        name: each for name, each in columns.items() if not _is_filler(name, each)
    } or columns
    if not any(values.dtype.kind in "iuf" for values in columns.values()):
        raise TailcastError(
            f"It has no column of numbers. Its first row is: {strays.quoted(cells, 0) or 'a time'}."
        )
    if list(columns) == ["column 1"] or (
        stamps and list(columns) == [f"column {len(dialect.names)}"]
    ):
        columns, codes = ({"value": item for item in each.values()} for each in (columns, codes))
    return Table(pd.DataFrame(columns, index=index, copy=False), dialect, codes)


def _are_steps(index: pd.Index) -> bool:
    return bool(((index % 1 == 0) & (np.abs(index) < 2**53)).all())


def _columns(
    cells: pd.DataFrame, dialect: Dialect, options: Options
) -> tuple[dict[str, Array], dict[str, dict[str, int]], Dialect]:
    """Return each column's values and codes, and the dialect with its decimal mark and units."""
    by = matching_columns(options.by, cells) if options.by is not None else []
    named = {name: Codes.of(options.missing, name) for name in cells}
    texts = {
        name: as_cells(column, named[name].words + dialect.words)
        for name, column in cells.items()
        if column.dtype.kind == "O" and name not in dialect.labels and name not in by
    }
    marks = {mark for read in texts.values() if read for mark in read.marks}
    decimal = dialect.decimal or (marks.pop() if len(marks) == 1 else None)
    units = {name: unit for name in cells if (unit := headings.unit_in(name))} | {**dialect.units}

    columns, codes = {}, {}
    for name, column in cells.items():
        found: Counter[str] = Counter()
        if read := texts.get(name):
            values = read.values(decimal, dialect.separator, insist=options.decimal)
            found.update(read.words)
            _tell_of_words(name, read.words, named[name].words + dialect.words)
            units |= {name: read.unit} if read.unit else {}
        elif column.dtype.kind in "biuf" and name not in by:
            values = column.to_numpy("f4" if column.dtype == "f4" else float, na_value=np.nan)
        else:
            columns[name] = _labels(column)
            continue
        columns[name], blanked = _decoded(name, values, dialect.codes.get(name, {}), named[name])
        if found := found + blanked:
            codes[name] = dict(found.most_common(_MOST_CODES))
    labels = dialect.labels | {name for name, read in texts.items() if read is None}
    return columns, codes, replace(dialect, decimal=decimal, units=units, labels=labels)


def _labels(column: pd.Series) -> Array:
    if column.dtype.kind == "f" and (column % 1 == 0).all():
        return column.to_numpy(np.int64)
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return column.array
    places, labels = pd.factorize(column)
    tidy = pd.Index([str(label).strip() or None for label in labels] + [None])
    return tidy.array.take(places)


def _decoded(
    name: str, values: Array, published: Mapping[float, float], named: Codes
) -> tuple[Array, Counter[str]]:
    """Return the values with each code replaced by what it means, and the codes' counts."""
    found: Counter[str] = Counter()
    least, most = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if not (published or named.numbers or least <= -999 or most == np.inf):
        return values, found
    values = shortest_decimals(values) if values.dtype == np.float32 else values.copy()
    for code, meaning in published.items():
        hits: Mask = values == code
        found[f"{code:g}"], values[hits] = int(hits.sum()), meaning
    blanked = blank_codes(values, named.numbers)
    found.update({f"{code:.12g}": count for code, count in blanked.items()})
    unasked = {f"{code:.12g}": n for code, n in blanked.items() if code not in named.numbers}
    if (infinite := np.isinf(values)).any():
        found["inf"] = unasked["inf"] = int(infinite.sum())
        values[infinite] = np.nan
    _tell_of_missing(name, unasked)
    return values, +found


def _tell_of_words(name: str, words: Mapping[str, int], expected: tuple[str, ...]) -> None:
    unexpected = {
        w: n for w, n in words.items() if w not in expected and kind_of(w) is not Kind.ABSENT
    }
    _tell_of_missing(name, {repr(word[:30]): count for word, count in unexpected.items()})


def _tell_of_missing(name: str, counts: Mapping[str, int]) -> None:
    if counts:
        shown = ", ".join(list(counts)[:4]) + (" and others" if len(counts) > 4 else "")
        notify(f"Read as missing in {name!r}: {shown} ({counted(sum(counts.values()), 'cell')}).")


def _is_filler(name: str, values: Array) -> bool:
    """Tell whether a column has no heading, and holds only separators or the rows' numbers."""
    if not headings.is_unnamed(name):
        return False
    if values.dtype.kind != "f":
        return not pd.Series(values).dropna().astype(str).str.contains(r"\w").any()
    is_counter = name in ("column 1", "Unnamed: 0") and len(values) > 2 and values[0] in (0, 1)
    return bool(np.isnan(values).all() or (is_counter and (np.diff(values) == 1).all()))
