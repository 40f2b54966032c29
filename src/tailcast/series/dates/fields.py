"""A column of text as arrays of years, months, days and clock times."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal, get_args

import numpy as np
import pandas as pd

from tailcast._support.threads import spans, thread_map
from tailcast._support.types import Array, Mask
from tailcast.series.dates.shapes import LONGEST, Shape, parse_shape
from tailcast.series.dates.words import AFTERNOON, ZONE_HOURS, month_number

Order = Literal["day-first", "month-first", "year-first"]
ORDERS: tuple[Order, ...] = get_args(Order)

_CHUNK = 32_768  # rows, whose characters then stay in the processor's cache
_YEARS_AHEAD = 10  # a two-digit year lies no further in the future than this
_GREGORIAN_CYCLE = np.timedelta64(146_097, "D")  # 400 years


@dataclass(frozen=True)
class DateFields:
    """One entry per cell. The month is 0 where a cell is no date and no time of day.

    A date such as 01/02/2024 ``is_ambiguous``: its first number stands in ``day``, and its second
    in ``month``. ``utc_offset`` is NaT where a cell states no zone.
    """

    year: Array
    month: Array
    day: Array
    yearday: Array
    clock: Array
    utc_offset: Array
    is_ambiguous: Mask
    has_short_year: Mask

    def times(self, order: Order | None = None) -> Array:
        """Return each cell's local time; NaT if it is no date."""
        year, month, day = self.year, self.month, self.day
        if order == "month-first":
            month, day = np.where(self.is_ambiguous, [day, month], [month, day])
        elif order == "year-first":
            year, day = np.where(self.is_ambiguous, [day, year], [year, day])
        year = with_centuries(year, self.has_short_year)
        return midnights(year, month, day, self.yearday) + self.clock


def split_dates(cells: Array) -> DateFields:
    """Take apart an array of text, or of anything whose ``str`` is a date."""
    fields = DateFields(
        year=np.zeros(len(cells), np.int32),
        month=np.zeros(len(cells), np.int32),
        day=np.zeros(len(cells), np.int32),
        yearday=np.zeros(len(cells), np.int32),
        clock=np.zeros(len(cells), "m8[us]"),
        utc_offset=np.full(len(cells), "NaT", "m8[us]"),
        is_ambiguous=np.zeros(len(cells), bool),
        has_short_year=np.zeros(len(cells), bool),
    )

    def work(chunk: slice) -> None:
        for shape, rows, digits in _by_shape(cells[chunk]):
            _fill(fields, shape, chunk.start + rows, digits)

    thread_map(work, spans(len(cells), least=_CHUNK, most=_CHUNK))
    return fields


def midnights(
    year: Array, month: Array | int = 1, day: Array | int = 1, yearday: Array | int = 1
) -> Array:
    """Return the start of each day; NaT for a day that no calendar has.

    pandas 2 parses only the years 1678 to 2261, so others are moved there by whole 400-year cycles.
    """
    is_possible = (year >= 1) & (month < 100) & (day < 100) & (yearday >= 1)
    places, days = pd.factorize(np.where(is_possible, (year * 100 + month) * 100 + day, 0))
    cycles = (days // 10_000 - 1800) // 400
    texts = (days - cycles * 4_000_000).astype(str)
    parsed = pd.to_datetime(texts, format="%Y%m%d", errors="coerce").to_numpy("M8[us]")
    return (parsed + cycles * _GREGORIAN_CYCLE)[places] + (yearday - 1) * np.timedelta64(1, "D")


def with_centuries(years: Array, is_short: Mask) -> Array:
    """Return two-digit years as one run of years, as late as it can be without being far ahead.

    >>> with_centuries(np.array([62, 80, 99, 0, 21]), np.full(5, True))
    array([1962, 1980, 1999, 2000, 2021])
    """
    if not (used := np.unique(years[is_short])).size:
        return years
    last = used[np.diff(used, append=used[0] + 100).argmax()]  # the widest gap follows it
    latest = date.today().year + _YEARS_AHEAD
    return np.where(is_short, latest - (latest - last) % 100 - (last - years) % 100, years)


def _by_shape(cells: Array) -> Iterator[tuple[Shape, Array, Array]]:
    """Yield each shape that is a date's, with its rows and the values of their digits."""
    try:
        text = cells.astype(f"S{LONGEST}")
    except UnicodeError:
        text = np.array([str(cell).encode(errors="replace") for cell in cells], f"S{LONGEST}")
    width = np.strings.str_len(text).max(initial=1)
    characters = text.astype(f"S{width}").view(np.uint8).reshape(-1, width)
    digits = characters - np.uint8(ord("0"))
    zeroed = (characters - digits * (digits < 10)).view(f"S{width}").ravel()
    run_starts = np.r_[True, zeroed[1:] != zeroed[:-1]][: len(cells)]  # neighbours mostly agree
    run_shapes, shapes = pd.factorize(zeroed[run_starts].astype(object))
    places = run_shapes[run_starts.cumsum() - 1]
    for place, shape in enumerate(map(parse_shape, shapes)):
        if shape:
            rows = np.flatnonzero(places == place)
            yield shape, rows, digits[rows]


def _fill(fields: DateFields, shape: Shape, rows: Array, digits: Array) -> None:
    def number(field: str, default: int = 0) -> Array:
        value: Array = np.array(0 if field in shape.digits else default)
        for place in shape.digits.get(field, ()):
            value = value * 10 + digits[:, place]
        return value

    hour, minute, second = number("hour"), number("minute"), number("second")
    if half := shape.words.get("half"):
        is_afternoon = half[0] == "p" or half in AFTERNOON
        hour = np.where(hour > 12, hour, hour % 12 + 12 * is_afternoon)
    microsecond = number("fraction") * 10 ** (6 - len(shape.digits.get("fraction", ())))
    fields.clock[rows] = ((hour * 60 + minute) * 60 + second) * 1_000_000 + microsecond

    is_possible = (hour <= 24) & (minute < 60) & (second <= 60)  # 24:00 ends a day; 60 is a leap
    if "last_year" in shape.digits:
        is_possible = number("last_year") == number("year") + 1
    month = number("month", month_number(shape.words.get("month", "")) or 1)
    if "quarter" in shape.digits:
        month = 3 * number("quarter") - 2
    fields.year[rows] = number("year")
    fields.month[rows] = np.where(is_possible, month, 0)
    fields.day[rows] = number("day", 1)
    fields.yearday[rows] = number("yearday", 1)
    fields.is_ambiguous[rows] = "either_order" in shape.words
    fields.has_short_year[rows] = len(shape.digits.get("year", ())) == 2

    if sign := shape.words.get("sign"):
        minutes = int(f"{sign}1") * (number("offset") * 60 + number("offset_minute"))
        fields.utc_offset[rows] = minutes.astype("m8[m]")
    elif zone := shape.words.get("zone"):
        fields.utc_offset[rows] = np.timedelta64(int(ZONE_HOURS[zone] * 60), "m")
