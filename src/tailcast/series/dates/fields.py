"""A column of text as arrays of years, months, days and clock times."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from tailcast._support.threads import spans, thread_map
from tailcast._support.types import Array
from tailcast.series.dates.shapes import LONGEST, Shape, parse_shape
from tailcast.series.dates.words import AFTERNOON, ZONE_HOURS, month_number

SECOND = 1_000_000  # times are counted in microseconds, which reach from year 1 to 9999
DAY = 86_400 * SECOND
NAT = np.iinfo(np.int64).min
NO_ZONE = np.iinfo(np.int16).min
_CHUNK = 32_768  # rows, whose characters then stay in the processor's cache


class Form(IntEnum):
    """What a cell turned out to be."""

    UNREADABLE = 0
    CLOCK = 1  # a time of day alone
    DATE = 2
    EITHER = 3  # 01/02/2024: ``day`` holds the first number, and ``month`` the second


@dataclass(frozen=True)
class Fields:
    """One entry per cell. ``clock`` is in microseconds, ``zone`` in minutes east of Greenwich."""

    form: Array
    short_year: Array
    year: Array
    month: Array
    day: Array
    yearday: Array
    clock: Array
    zone: Array


def split(cells: Array) -> Fields:
    """Take apart an array of text, or of anything whose ``str`` is a date."""
    kinds = (np.int8, np.bool_, np.int16, np.int16, np.int16, np.int16, np.int64, np.int16)
    fields = Fields(*(np.zeros(len(cells), kind) for kind in kinds))

    def work(chunk: slice) -> None:
        part = Fields(*(array[chunk] for array in vars(fields).values()))
        for shape, rows, digits in _by_shape(_characters(cells[chunk])):
            _fill(part, shape, rows, digits)

    thread_map(work, spans(len(cells), least=_CHUNK, most=_CHUNK))
    return fields


def midnights(year: Array, month: Array, day: Array) -> Array:
    """Return the start of each day since 1970; ``NAT`` for a day that no calendar has."""
    valid = (year >= 1) & (year <= 9999) & (month >= 1) & (month <= 12) & (day >= 1)
    if not valid.any():
        return np.full(len(year), NAT)
    months = (year.astype(np.int32) - 1970) * 12 + (month - 1)
    least, most = months[valid].min(), months[valid].max()
    starts = np.arange(least, most + 2).astype("M8[M]").astype("M8[D]").view(np.int64)
    months -= least
    valid &= day <= np.diff(starts).astype(np.int8).take(months, mode="clip")
    times = starts.take(months, mode="clip")
    times += day - 1
    times *= DAY
    times[~valid] = NAT
    return times


def _characters(cells: Array) -> Array:
    """Return a matrix of bytes, one row a cell, whose width is a multiple of eight."""
    try:
        text = cells.astype(f"S{LONGEST}") if cells.dtype.kind != "S" else cells
    except UnicodeError:
        text = np.array([str(cell).encode(errors="replace") for cell in cells], f"S{LONGEST}")
    width = -(-int(np.strings.str_len(text).max(initial=1)) // 8) * 8
    return text.astype(f"S{width}").view(np.uint8).reshape(len(cells), width)


def _by_shape(characters: Array) -> Iterator[tuple[Shape, Array | slice, Array]]:
    """Yield each shape that is a date's, with its rows and the values of their digits."""
    digits = characters - np.uint8(ord("0"))
    zeroed = characters - digits * (digits < 10)
    words = zeroed.view(np.uint64)
    groups: list[Array | slice] = [slice(None)] if len(words) else []
    if not np.array_equal(words[1:], words[:-1]):
        codes = np.zeros(len(words), np.int64)
        for word in words.T:
            codes = pd.factorize(codes * len(words) + pd.factorize(word)[0])[0]
        order = np.argsort(codes.astype(np.uint16), kind="stable")
        groups = list(np.split(order, np.bincount(codes).cumsum()[:-1]))
    for rows in groups:
        first = 0 if isinstance(rows, slice) else rows[0]
        if shape := parse_shape(zeroed[first].tobytes().rstrip(b"\0")):
            yield shape, rows, digits[rows]


def _fill(fields: Fields, shape: Shape, rows: Array | slice, digits: Array) -> None:
    def number(field: str, absent: int = 0) -> Array:
        if field not in shape.digits:
            return np.array(absent, np.int32)
        first, *others = shape.digits[field]
        value = digits[:, first].astype(np.int32)
        for place in others:
            value *= 10
            value += digits[:, place]
        return value

    hour, minute, second = number("hour"), number("minute"), number("second")
    if half := shape.words.get("half"):
        is_afternoon = half[0] == "p" or half in AFTERNOON
        hour = np.where(hour > 12, hour, hour % 12 + 12 * is_afternoon)
    seconds = (hour * 60 + minute) * 60 + second
    fraction = number("fraction") * 10 ** (6 - len(shape.digits.get("fraction", ())))
    fields.clock[rows] = seconds.astype(np.int64) * SECOND + fraction

    either = "first" in shape.digits
    form = Form.EITHER if either else Form.DATE if shape.has_date else Form.CLOCK
    possible = (hour <= 24) & (minute < 60) & (second <= 60)  # 24:00 ends a day; 60 is a leap
    fields.form[rows] = possible * np.int8(form)
    if "last_year" in shape.digits:
        fields.form[rows] *= number("last_year") == number("year") + 1
    fields.short_year[rows] = len(shape.digits.get("year", ())) == 2
    fields.year[rows] = number("year")
    if "quarter" in shape.digits:
        fields.month[rows] = 3 * number("quarter") - 2
    else:
        named = month_number(shape.words.get("month", ""))
        fields.month[rows] = number("middle" if either else "month", named or 1)
    fields.day[rows] = number("first" if either else "day", 1)
    fields.yearday[rows] = number("yearday", 1) - 1

    if sign := shape.words.get("sign"):
        fields.zone[rows] = int(f"{sign}1") * (number("offset") * 60 + number("offset_minute"))
    else:
        zone = shape.words.get("zone")
        fields.zone[rows] = ZONE_HOURS[zone] * 60 if zone else NO_ZONE
