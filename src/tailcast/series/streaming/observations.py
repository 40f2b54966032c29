"""One observation of a stream, checked as a table's row would be."""

import math
from collections.abc import Mapping
from datetime import date
from typing import Any

import pandas as pd

from tailcast.errors import TailcastError, notify
from tailcast.series.cells import BLANK_WORDS
from tailcast.series.columns.limits import with_approach
from tailcast.series.columns.missing import UNIVERSAL
from tailcast.series.columns.names import listed, match_column, matching_columns
from tailcast.series.columns.values import as_number, class_of
from tailcast.series.record import Schema


class ValueChecker:
    """Turns a number, or a mapping from columns to numbers, into the schema's row of floats."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._names = schema.columns
        self._needed = (*schema.measured, *schema.covariates)
        self._codes = [UNIVERSAL | set(codes.numbers) for codes in schema.codes]
        self._unknown = [math.nan] * (len(self._names) - 1)
        self._keys: tuple[Any, ...] | None = None  # of the latest mapping
        self._matched: list[Any] = []  # its key for each column, then for the time
        self._warned: set[str] = set()

    def read(self, value: Any) -> tuple[list[float], Any]:
        """Return the value of each of the schema's columns, and the time if one came with them."""
        if type(value) is float or not isinstance(value, dict | Mapping | pd.Series):
            if len(self._needed) > 1:
                self._warn_of_absent(self._needed[1:])
            return self._row([self._number(value, 0), *self._unknown]), None
        if (keys := tuple(value.keys())) != self._keys:
            self._matched = self._match(keys)
            self._keys = keys
        *cells, time = (None if key is None else value[key] for key in self._matched)
        if time is None and isinstance(value, pd.Series) and isinstance(value.name, date):
            time = value.name
        return self._row([self._number(cell, k) for k, cell in enumerate(cells)]), time

    def _row(self, numbers: list[float]) -> list[float]:
        limits = self._schema.limits
        return list(map(float, with_approach(limits, numbers))) if limits else numbers

    def _match(self, keys: tuple[Any, ...]) -> list[Any]:
        names = [*self._names, self._schema.time or "time"]
        found = [match_column(n, keys) if matching_columns(n, keys) else None for n in names]
        if all(key is None for key in found[:-1]):
            match_column(self._names[0], keys, "target")  # refuses, and names the nearest
        needed = zip(self._needed, found, strict=False)
        if absent := tuple(name for name, key in needed if key is None):
            self._warn_of_absent(absent)
        return found

    def _number(self, cell: Any, column: int) -> float:
        number = cell if type(cell) is float else as_number(cell)
        if number in self._codes[column]:
            self._warn_once(f"{self._names[column]} holds the code {number:.12g}, read as missing.")
            return math.nan
        if math.isfinite(number) or cell is None:
            return number
        text = str(cell).strip()
        if text in self._schema.codes[column].classes:
            return class_of(text, self._schema.codes[column])
        if cell is pd.NA or text.lower() in BLANK_WORDS or text in self._schema.codes[column].words:
            return math.nan
        raise TailcastError(
            f"{self._names[column]} is {cell!r:.60}, but must be a finite number, or empty or NaN "
            "if it is missing."
        )

    def _warn_of_absent(self, names: tuple[str, ...]) -> None:
        self._warn_once(f"An observation lacks {listed(names)}, which counts as missing.")

    def _warn_once(self, notice: str) -> None:
        if notice not in self._warned:
            self._warned.add(notice)
            notify(notice)
