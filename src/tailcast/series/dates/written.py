"""Cells of text through ``pd.to_datetime``, each with the format of its shape.

A cell's *shape* is its text with each digit as 0. A million dates have a handful of shapes, so the
format is chosen once for each. To be matched, a shape is spelled with M for each letter of a month,
Z of a zone, P of AM or PM, Q of a quarter, H for the h of 12h30, and a space for any filler.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from tailcast._support.types import Array

# English, German, French, Spanish, Italian, Portuguese, Dutch, Scandinavian, Polish and Russian.
_MONTHS = (
    "january januar janner janvier enero gennaio janeiro januari styczen stycznia январь января",
    "february februar fevrier febrero febbraio fevereiro februari luty lutego февраль февраля",
    "march marz maerz mrz mars marzo marco maart mrt marts marzec marca март марта",
    "april avril abril aprile kwiecien kwietnia апрель апреля",
    "may mai mayo maggio maio mei maj maja маи мая",
    "june juni juin junio giugno junho czerwiec czerwca июнь июня",
    "july juli juillet julio luglio julho lipiec lipca июль июля",
    "august aout agosto augustus augusti sierpien sierpnia август августа",
    "september septembre septiembre settembre setembro wrzesien wrzesnia сентябрь сентября",
    "october oktober octobre octubre ottobre outubro pazdziernika октябрь октября",
    "november novembre noviembre novembro listopada ноябрь ноября",
    "december dezember decembre diciembre dicembre dezembro desember grudzien grudnia "
    "декабрь декабря",
)
_WEEKDAYS = (
    "monday tuesday wednesday thursday friday saturday sunday "
    "montag dienstag mittwoch donnerstag freitag samstag sonntag "
    "lundi mardi mercredi jeudi vendredi samedi dimanche "
    "lunes martes miercoles jueves viernes sabado domingo "
    "lunedi martedi mercoledi giovedi venerdi sabato domenica "
    "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag"
)
_FILLERS = "t st nd rd th er of at de del a um om kl uhr m 年 月 日 년 월 일 分 秒"
_MORNING, _AFTERNOON = ["am", "fm", "上午", "午前", "오전"], ["pm", "em", "下午", "午後", "오후"]

# Hours east of Greenwich. CST is taken as American; IST, which has three meanings, is left out.
_ZONES = """
    sst -11, hst hast -10, akst hdt -9, pst akdt -8, mst pdt -7, cst mdt -6, est cdt -5, ast edt -4,
    nst -3.5, adt -3, ndt -2.5, z ut utc gmt wet 0, bst west cet mez 1, cest mesz eet 2, eest msk 3,
    awst 8, jst kst 9, acst 9.5, aest chst 10, acdt 10.5, aedt 11, nzst 12, nzdt 13
"""
ZONE_HOURS = {
    name: float(hours) for *names, hours in map(str.split, _ZONES.split(",")) for name in names
}

LONGEST = 80  # characters
ZEROED = str.maketrans("123456789", "000000000")
_WORD = re.compile(r"(?i)[ap]\.\s?m\.?|(?:[^\W\d_]|[\u0300-\u036f])+|[\s()']")
# Java and JavaScript name the zone after its offset: +01:00[Europe/Paris].
_ZONE_NAME = re.compile(r"(?:(?<=[-+]0000)|(?<=[-+]00:00)) ?[\[(][A-Za-z_/ ]{8,}[\])]$")
_LETTERS = dict.fromkeys(_MORNING + _AFTERNOON, "P") | {"q": "Q", "h": "H", "時": "H", "时": "H"}

# A group with a name of one letter becomes that directive of strptime.
_GAP = "(?:[-/., ]+|(?<!0)|(?!0))"
_YEAR, _ANY_YEAR = "(?P<Y>0000)", "(?:(?P<Y>0000)|(?P<y>00))"
_MONTH, _DAY = "(?:(?P<m>00?)|(?P<month>M+))", "(?P<d>00?)"
_DATES = [
    rf"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}\.?",
    rf"{_DAY}(?P<either>[-/. ]) ?(?P<m>00?)(?P=either) ?{_ANY_YEAR}\.?",
    f"{_DAY}{_GAP}(?P<month>M+){_GAP}{_ANY_YEAR}",
    f"(?P<month>M+){_GAP}{_DAY}{_GAP}{_ANY_YEAR}",
    f"{_YEAR}(?P<m>00)(?P<d>00)",
    f"{_YEAR}[-/ ](?P<j>000)",
]
_FINE = "(?:(?P=colon)(?P<S>00?)(?:[.,:](?P<f>0+))?)?"
_CLOCK = f"(?P<H>00?)(?:(?P<colon>[-:.H_ ])(?P<M>00?){_FINE})? *H? *(?P<half>P+)?"
_PLAIN_CLOCK = f"(?P<H>00?)(?P<colon>[:H])(?P<M>00){_FINE}"
_PACKED_CLOCK = r"(?P<H>00?)(?P<M>00)(?:(?<=0000)(?P<S>00))?(?:\.(?P<f>0+))?"
_HALF = " *(?P<half>P+)?"
_ZONE = " *(?P<zone>Z*(?: ?[-+](?:0000|00?(?::00)?)(?: *Z+)?)?)"
_FORMS = [
    *(
        f"{date}(?:[-_:, ]+{_CLOCK})?{_ZONE}(?: +- .*|/0000-.*)?" for date in _DATES
    ),  # an interval's start
    f"{_YEAR}{_GAP}{_MONTH}",
    f"{_YEAR}(?P<m>00)?",
    f"{_YEAR}[-/]0000",
    f"{_MONTH}{_GAP}{_YEAR}",
    f"(?P<month>M+){_GAP}(?P<y>00)",
    f"{_YEAR}{_GAP}(?P<quarter>Q)(?P<m>0)",
    f"(?P<quarter>Q)(?P<m>0){_GAP}{_YEAR}",
    f"{_DATES[4]}(?P<H>00)(?::?(?P<M>00)(?P<S>00)?)?{_ZONE}",
    *(f"{date}[-_:, ]+{_PACKED_CLOCK}{_ZONE}" for date in _DATES),
    *(f"{_PLAIN_CLOCK}{_HALF}[, ]+{date}{_ZONE}" for date in _DATES[:4]),
    f"(?P<month>M+) +{_DAY} +{_PLAIN_CLOCK}{_HALF}{_ZONE} +{_YEAR}",
    f"{_DATES[0]} +(?P<half>P+) *{_PLAIN_CLOCK}",
    f"{_PLAIN_CLOCK}{_HALF}{_ZONE}(?: *- *00?:00)?",
    "(?P<H>00?) *(?P<half>P+)",
    "(?P<H>00)(?P<M>00) *(?P<zone>Z+)",
]
Order = Literal["day-first", "month-first", "year-first"]
ORDERS: tuple[Order, ...] = get_args(Order)

_CHUNK = 65_536  # rows, whose characters are held at once
_YEARS_AHEAD = 10  # a two-digit year lies no further in the future than this
_SWAPS = {"day-first": "", "month-first": "dm", "year-first": "dy"}
_HOUR = np.timedelta64(1, "h")


@dataclass(frozen=True)
class Format:
    """A shape's formats for ``pd.to_datetime``, and the characters to which each applies.

    Where day and month could be either way round, ``date`` has the day first. ``month`` is the one
    that a word names, and ``half`` is "am" or "pm".
    """

    date: str
    clock: str
    date_places: list[int]
    clock_places: list[int]
    zone_places: list[int]
    month: int | None
    half: str | None
    is_ambiguous: bool
    is_quarter: bool


@lru_cache(maxsize=4096)
def format_of(shape: str) -> Format | None:
    """Return the format of a date, a time of day or both; None for any other shape.

    >>> found = format_of("Wed, 00/00/00 0h00")
    >>> found.date, found.clock
    ('%d/%m/%y', '%Hh%M')
    """
    if "0" not in shape or len(shape) > LONGEST or shape.startswith(".0"):
        return None
    spelled = _WORD.sub(lambda word: _letter(word[0]) * len(word[0]), _ZONE_NAME.sub("", shape))
    if shape.lower().endswith(("0a", "0p", "0 a", "0 p")):  # 7:05 p
        spelled = f"{spelled[:-1]}P"
    spelled = re.sub("M+(?=[^M]+M)", lambda word: " " * len(word[0]), spelled)  # "mar." for mardi
    matches = (re.fullmatch(f"[ ,.]*{form} *", spelled) for form in _FORMS)
    match = next(filter(None, matches), None)
    if "?" in spelled or match is None:
        return None
    spans = {name: range(*match.span(name)) for name, text in match.groupdict().items() if text}
    words = {name: shape[span.start : span.stop].lower() for name, span in spans.items()}
    pieces = list(shape)
    for name in spans.keys() & set("YymdjHMSf"):
        pieces[spans[name].start : spans[name].stop] = [f"%{name}", *[""] * (len(spans[name]) - 1)]

    def extent(names: str) -> list[int]:
        places = [place for name in names for place in spans.get(name, ())]
        return list(range(min(places), max(places) + 1)) if places else []

    clock, zone = extent("HMSf"), list(spans.get("zone", ()))
    date = [place for place in extent("Yymdj") if place not in clock + zone]
    half = words.get("half")
    if half:
        half = "pm" if half.startswith(("p", *_AFTERNOON)) else "am"
    return Format(
        date="".join(pieces[place] for place in date),
        clock="".join(pieces[place] for place in clock),
        date_places=date,
        clock_places=clock,
        zone_places=zone,
        month=month_number(words.get("month", "")),
        half=half,
        is_ambiguous="either" in spans,
        is_quarter="quarter" in spans,
    )


def _letter(word: str) -> str:
    word = re.sub(r"[.\s()']", "", word.lower())
    if word in _LETTERS or month_number(word):
        return _LETTERS.get(word, "M")
    if word in ZONE_HOURS:
        return "Z"
    return " " if not word or _is_filler(word) else "?"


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
    for column in [place for place in columns if chr(characters[0, place]).isdecimal()][:18]:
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


def utc_offset(text: str) -> np.timedelta64:
    """Return the offset of a zone such as "CEST", "-0330" or "GMT+1"; NaT for other text."""
    hours = ZONE_HOURS.get(text.strip(" ()").lower())
    if signed := re.search(r"([-+])(\d\d?):?(\d\d)?", text):
        hours = int(f"{signed[1]}1") * (int(signed[2]) + int(signed[3] or 0) / 60)
    return np.timedelta64("NaT" if hours is None else round(hours * 60), "m")


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    """Return text in lower case, without accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return unicodedata.normalize("NFC", "".join(c for c in letters if not unicodedata.combining(c)))


@lru_cache(maxsize=4096)
def month_number(word: str) -> int | None:
    """Return the month that a name or its first three letters or more stand for.

    >>> month_number("Sept"), month_number("März"), month_number("jui")
    (9, 3, None)
    """
    word = folded(word)
    months = [n for n, names in enumerate(_MONTHS, 1) if _starts_one(word, names)]
    return months[0] if len(word) >= 3 and len(months) == 1 else None


def _is_filler(word: str) -> bool:
    """Tell whether a word adds nothing to a date: a weekday, "of", "th"."""
    word = folded(word)
    return word in _FILLERS.split() or (len(word) >= 2 and _starts_one(word, _WEEKDAYS))


def _starts_one(word: str, names: str) -> bool:
    return f" {word}" in f" {names}"
