"""The grammar of a date.

A cell's *shape* is its UTF-8 text with each digit as 0. A million dates have a handful of shapes,
so each shape is parsed once, and says where the digits of each field stand.

To be parsed, a shape is spelled with one character a token: a run of digits is its length in base
36, a month M, a zone Z, AM or PM P, a quarter Q, the h of 12h30 H, and any filler a space.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tailcast.series.dates.words import (
    AFTERNOON,
    MORNING,
    ZONE_HOURS,
    folded,
    is_filler,
    month_number,
)

LONGEST = 80  # bytes
_ZEROED = bytes.maketrans(b"123456789", b"000000000")
_TOKEN = re.compile(
    r"0+|[ap]\.\s?m\.?|[^\W\d_][^\W\d_\u0300-\u036f]*(?:[\u0300-\u036f][^\W\d_]*)*|."
)
# Java and JavaScript name the zone after its offset: +01:00[Europe/Paris].
_ZONE_NAME = re.compile(r"(?:(?<=[-+]0000)|(?<=[-+]00:00)) ?[\[(][A-Za-z_/ ]{8,}[\])]$")
_LETTERS = dict.fromkeys(MORNING + AFTERNOON, "P") | {"q": "Q", "h": "H", "時": "H", "时": "H"}

_GAP = "[-/., ]*"
_DATES = [
    rf"(?P<year>4){_GAP}(?P<month>[12M]){_GAP}(?P<day>[12])\.?",
    r"(?P<day>[12])(?P<either_order>[-/. ]) ?(?P<month>[12])(?P=either_order) ?(?P<year>[24])\.?",
    f"(?P<day>[12]){_GAP}(?P<month>M){_GAP}(?P<year>[24])",
    f"(?P<month>M){_GAP}(?P<day>[12]){_GAP}(?P<year>[24])",
    "(?P<packed>8)",
    "(?P<year>4)[-/ ](?P<yearday>3)",
]
_PERIODS = [
    f"(?P<year>4){_GAP}(?P<month>[12M])",
    f"(?P<month>[12M]){_GAP}(?P<year>4)",
    f"(?P<month>M){_GAP}(?P<year>2)",
    f"(?P<year>4){_GAP}Q(?P<quarter>1)",
    f"Q(?P<quarter>1){_GAP}(?P<year>4)",
    "(?P<packed>[46])",
    "(?P<year>4)[-/](?P<last_year>4)",
]
_FINE = r"(?:(?P=colon)(?P<second>[12])(?:[.,:](?P<fraction>[1-9a-z]))?)?"
_CLOCK = rf"(?P<hour>[12])(?:(?P<colon>[-:.H_ ])(?P<minute>[12]){_FINE})? *H? *(?P<half>P)?"
_PLAIN_CLOCK = rf"(?P<hour>[12])(?P<colon>[:H])(?P<minute>2){_FINE} *(?P<half>P)?"
_PACKED_CLOCK = r"(?P<clock>[346])(?:\.(?P<fraction>[1-9]))?"
_ZONE = r" *(?P<zone>Z)?(?: ?(?P<sign>[-+])(?P<offset>[124])(?::(?P<offset_minute>2))?(?: *Z)?)?"
_UNTIL = "(?: +- .*)?"  # an interval is stamped by its start
_FORMS = [
    *(f"{date}(?:[-_:, ]+(?:{_CLOCK}))?{_ZONE}{_UNTIL}" for date in _DATES),
    *_PERIODS,
    f"(?:(?P<packed>[ace])(?:(?<=a):(?P<minute>2))?){_ZONE}",
    *(f"{date}[-_:, ]+{_PACKED_CLOCK}{_ZONE}" for date in _DATES),
    *(f"{_PLAIN_CLOCK}[, ]+{date}{_ZONE}" for date in _DATES[:4]),
    f"(?P<month>M) +(?P<day>[12]) +{_PLAIN_CLOCK}{_ZONE} +(?P<year>4)",
    f"{_PLAIN_CLOCK}{_ZONE}(?: *- *[12]:2)?",
    "(?P<hour>[12]) *(?P<half>P)",
    "(?P<clock>4) *(?P<zone>Z)",
    f"{_DATES[0]} +(?P<half>P) *(?P<hour>[12])(?P<colon>:)(?P<minute>2){_FINE}",
]
_PACKED = {
    "packed": {"year": 4, "month": 2, "day": 2, "hour": 2, "minute": 2, "second": 2},
    "clock": {"hour": 2, "minute": 2, "second": 2},
    "offset": {"offset": 2, "offset_minute": 2},
}


@dataclass(frozen=True)
class Shape:
    """Where a date's digits stand, and what its words say."""

    digits: dict[str, range]
    words: dict[str, str]

    @property
    def has_date(self) -> bool:
        return "year" in self.digits

    @property
    def has_clock(self) -> bool:
        return "hour" in self.digits


def shape_of(cell: str) -> Shape | None:
    """Return the shape of a date, a time of day or both; None for other text."""
    return parse_shape(cell.encode().translate(_ZEROED)) if len(cell) <= LONGEST else None


@lru_cache(maxsize=4096)
def parse_shape(zeroed: bytes) -> Shape | None:
    """Return the shape of a cell whose digits are all 0 already."""
    if b"0" not in zeroed:
        return None
    text = _ZONE_NAME.sub("", zeroed.decode(errors="replace"))
    tokens = list(_TOKEN.finditer(text.lower()))
    spelled = "".join(_spell(token[0]) for token in tokens)
    if tokens[-1][0] in ("a", "p"):  # 7:05 p
        spelled = f"{spelled[:-1]}P"
    if "?" in spelled:
        return None
    if spelled.count("M") == 2:  # the "mar." of mardi or martes
        spelled = spelled.replace("M", " ", 1)
    start, end = len(spelled) - len(spelled.lstrip(" ,.")), len(spelled.rstrip())
    if spelled[:start] == ".":
        return None
    matches = (re.compile(form).fullmatch(spelled, start, end) for form in _FORMS)
    if (match := next(filter(None, matches), None)) is None:
        return None
    digits: dict[str, range] = {}
    words = {}
    for field in (field for field, found in match.groupdict().items() if found):
        token = tokens[match.start(field)]
        if token[0][0] == "0":
            digits |= _unpacked(field, len(text[: token.start()].encode()), len(token[0]))
        else:
            words[field] = folded(token[0])
    return Shape(digits, words)


def _spell(token: str) -> str:
    if token[0] == "0":
        return np.base_repr(min(len(token), 35), 36).lower()
    if not token[0].isalpha():
        return token if token in "-+/.,:_" else " " if token.isspace() or token in "()'" else "?"
    if letter := _LETTERS.get(re.sub(r"[.\s]", "", token)):
        return letter
    if month_number(token):
        return "M"
    return "Z" if token in ZONE_HOURS else " " if is_filler(token) else "?"


def _unpacked(field: str, start: int, length: int) -> dict[str, range]:
    """Return the places of a field, or of those that a run such as 20240131 packs together."""
    if field not in _PACKED or length <= 2:
        return {field: range(start, start + min(length, 6))}
    places, end, at = {}, start + length, start - length % 2  # 930 is 09:30
    for part, width in _PACKED[field].items():
        if at < end:
            places[part] = range(max(at, start), at + width)
        at += width
    return places
