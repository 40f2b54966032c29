"""Cells of text through ``pd.to_datetime``, each with the format of its shape."""

from collections.abc import Iterator
from datetime import date
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.series.dates.formats import LONGEST, Format, format_of
from tailcast.series.dates.words import utc_offset

Order = Literal["day-first", "month-first", "year-first"]
ORDERS: tuple[Order, ...] = get_args(Order)

_CHUNK = 65_536  # rows, whose characters are held at once
_YEARS_AHEAD = 10  # a two-digit year lies no further in the future than this
_SWAPS = {"day-first": "", "month-first": "dm", "year-first": "dy"}
_HOUR = np.timedelta64(1, "h")


class WrittenTimes:
    """What each cell of an array says, NaT where it does not: its day, clock and offset from UTC.

    ``days`` has one reading for each order. They differ where a date ``is_ambiguous``, as
    01/02/2024 is. The clock of a bare date is midnight.
    """

    def __init__(self, cells: Any) -> None:
        self.days = {order: np.full(len(cells), "NaT", "M8[D]") for order in ORDERS}
        self.clock = np.full(len(cells), "NaT", "m8[us]")
        self.utc_offset = self.clock.copy()
        self.is_ambiguous = np.zeros(len(cells), bool)
        self.has_short_year = np.zeros(len(cells), bool)
        for form, rows, characters in _by_format(cells):
            self._take(form, rows, characters)
        for days in self.days.values() if self.has_short_year.any() else ():
            short = self.has_short_year & ~np.isnat(days)
            stamps = pd.DatetimeIndex(days[short])
            days[short] = midnights(with_centuries(stamps.year % 100), stamps.month, stamps.day)

    def times(self, order: Order | None = None) -> Array:
        """Return each cell's local time."""
        return self.days[order or "day-first"] + self.clock

    def _take(self, form: Format, rows: Any, characters: Array) -> None:
        self.is_ambiguous[rows] = form.is_ambiguous
        self.has_short_year[rows] = "%y" in form.date
        self.clock[rows] = 0
        if form.date:
            places, texts = _distinct(characters, form.date_places)
            days = _days(texts, form, "day-first")
            for order in ORDERS[:2] if form.is_ambiguous and "%Y" in form.date else ORDERS:
                is_other = form.is_ambiguous and order != "day-first"
                self.days[order][rows] = (_days(texts, form, order) if is_other else days)[places]
        if form.clock:
            places, texts = _distinct(characters, form.clock_places)
            self.clock[rows] = _clocks(texts, form)[places]
        if form.zone_places:
            places, texts = _distinct(characters, form.zone_places)
            self.utc_offset[rows] = np.array([utc_offset(text) for text in texts])[places]


def midnights(year: Array, month: Array | int = 1, day: Array | int = 1) -> Array:
    """Return the start of each day; NaT for a day that no calendar has."""
    is_possible = (year >= 1) & (year <= 9999) & np.isin(month, range(13)) & np.isin(day, range(32))
    places, days = pd.factorize(np.where(is_possible, (year * 100 + month) * 100 + day, 0))
    return _parsed(np.array([f"{day:08.0f}" for day in days]), "%Y%m%d")[places]


def with_centuries(years: Array) -> Array:
    """Return two-digit years as one run of years, as late as it can be without being far ahead.

    >>> with_centuries(np.array([62, 80, 99, 0, 21]))
    array([1962, 1980, 1999, 2000, 2021])
    """
    if not (used := np.unique(years[years < 100])).size:
        return years
    last = used[np.diff(used, append=used[0] + 100).argmax()]  # the widest gap follows it
    latest = date.today().year + _YEARS_AHEAD
    return np.where(years < 100, latest - (latest - last) % 100 - (last - years) % 100, years)


def _by_format(cells: Any) -> Iterator[tuple[Format, Any, Array]]:
    """Yield the format of each shape that has one, with its rows and their characters."""
    for start in range(0, len(cells), _CHUNK):
        characters = _characters(cells[start : start + _CHUNK])
        digits = characters - ord("0")  # unsigned, so all else is over 9
        zeroed = characters - digits * (digits <= 9)
        if (zeroed[1:] == zeroed[:-1]).all():
            if form := format_of(_texts(zeroed[:1])[0]):
                yield form, slice(start, start + _CHUNK), characters
            continue
        places, shapes = pd.factorize(_texts(zeroed))
        for place, form in enumerate(map(format_of, shapes)):
            if form:
                rows = np.flatnonzero(places == place)
                yield form, start + rows, characters[rows]


def _characters(cells: Any) -> Array:
    """Return a row of character codes for each cell, padded with zeros."""
    if getattr(cells.dtype, "storage", None) == "pyarrow":  # then no Python string is needed
        from pyarrow import array, compute

        text = compute.fill_null(array(cells), "")
        text = text.combine_chunks() if hasattr(text, "chunks") else text
        width = compute.max(compute.binary_length(text)).as_py()
        if 0 < width <= LONGEST:
            padded = compute.ascii_rpad(text, width, "\0").buffers()[2]
            if (codes := np.frombuffer(padded, np.uint8, len(text) * width)).max() < 128:
                return codes.reshape(-1, width)
    text = np.asarray(cells, object).astype(f"U{LONGEST}")
    width = np.strings.str_len(text).max(initial=1)
    return text.astype(f"U{width}").view(np.uint32).reshape(-1, width)


def _texts(characters: Array) -> Array:
    codes = np.ascontiguousarray(characters, np.uint32)
    return codes.view(f"U{codes.shape[1]}").ravel().astype(object)


def _distinct(characters: Array, columns: list[int]) -> tuple[Array, Array]:
    """Return each row's place among the distinct texts in some columns, and those texts.

    The rows have one shape, so their digits tell them apart: the first 18, which an integer holds.
    """
    numbers = np.zeros(len(characters), np.int64)
    for column in [each for each in columns if chr(characters[0, each]).isdecimal()][:18]:
        numbers *= 10
        numbers += characters[:, column]
    places, distinct = pd.factorize(numbers)
    examples = np.empty(len(distinct), np.intp)
    examples[places] = np.arange(len(places))
    return places, _texts(characters[examples][:, columns])


def _parsed(texts: Array, form: str) -> Array:
    return pd.to_datetime(texts, format=form, errors="coerce", cache=False).to_numpy("M8[us]")


def _days(texts: Array, form: Format, order: Order) -> Array:
    if form.month:
        return _parsed(texts + f" {form.month}", f"{form.date} %m")
    days = _parsed(texts, form.date.translate(str.maketrans(_SWAPS[order], _SWAPS[order][::-1])))
    if form.is_quarter:
        quarters = pd.DatetimeIndex(days)
        return midnights(quarters.year, 3 * quarters.month - 2)
    return days


def _clocks(texts: Array, form: Format) -> Array:
    if form.clock == "%H%M":
        texts = np.array([text.zfill(4) for text in texts])  # 130 is 01:30
    day_zero = np.datetime64("1900-01-01")
    clocks = _parsed(texts, form.clock) - day_zero
    late = np.isnat(clocks)
    clocks[late] = _parsed(texts[late], form.clock.replace("%H", "24")) - day_zero + 24 * _HOUR
    if form.half:
        noon = 12 * _HOUR if form.half == "pm" else 0 * _HOUR
        return np.where(clocks < 13 * _HOUR, clocks % (12 * _HOUR) + noon, clocks)
    return clocks
