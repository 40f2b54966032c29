"""Each column of cells as numbers with NaN at the codes, or as labels."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import notify
from tailcast.reading.dialect import Dialect
from tailcast.reading.numbers import DistinctCells, as_cells, looks_like_labels
from tailcast.reading.options import Options
from tailcast.series.cells import Kind, kind_of
from tailcast.series.columns.missing import UNIVERSAL, Codes, blank_codes
from tailcast.series.columns.names import matching_columns
from tailcast.series.columns.values import shortest_decimals
from tailcast.series.headings import unit_in

_MOST_CODES = 20  # kept for each column
_LEAST_CODE = max(UNIVERSAL)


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
    """Read a column of text as numbers, unless it turns out to hold labels."""
    if not is_known and looks_like_labels(column):
        return None
    read = as_cells(column, named.words)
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
