"""What one cell of text holds."""

import math
import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache

from tailcast.series.dates.written import LONGEST, ZEROED, format_of

# What programs write for a value that they do not have. These are not counted as codes.
BLANKS = ("", "NaN", "nan", "NAN", "NA", "N/A", "#N/A", "null", "NULL", "None", "<NA>", "NaT")
BLANK_WORDS = frozenset(word.lower() for word in BLANKS)
TRUTHS = dict.fromkeys(["true", "wahr", "vrai", "yes", "ja", "oui", "on"], 1)
TRUTHS |= dict.fromkeys(["false", "falsch", "faux", "no", "nein", "non", "off"], 0)
SPREADSHEET_ERRORS = r"#(?:N/?[AVD]|NUM|DIV/0|VALUE|REF|NAME|NULL|WERT|ZAHL|#)"
_ABSENT = re.compile(
    rf"[-–—.?*/_x]+|n\.?/?[adv]\.?|nan|nat|<na>|null|none|nil|mm|missing|no ?data|[-+]?inf(inity)?"
    rf"|{SPREADSHEET_ERRORS}.*",
    re.IGNORECASE,
)
_CURRENCY = re.compile(r"\s*(?:R?\$|[€£¥₹%])\s*")


def _number(decimal: str, group: str) -> re.Pattern[str]:
    groups = (
        rf"[1-9]\d{{0,2}}(?:[{group} '\u2019]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    )
    digits = rf"(?:{groups}|\d+)(?:[{decimal}]\d+|\.)?|[{decimal}]\d+"
    return re.compile(rf"[-+]?(?:{digits})(?:[eEdD][-+]?\d+)?", re.ASCII)


_WITH_POINT, _WITH_COMMA = _number(".", ","), _number(",", ".")
_FROM_POINT = str.maketrans("dD", "ee", ", '\u2019")
_FROM_COMMA = str.maketrans(",dD", ".ee", ". '\u2019")


class Kind(Enum):
    EMPTY = auto()
    ABSENT = auto()  # a word for "no value"
    NUMBER = auto()
    DATE = auto()
    CLOCK = auto()
    TEXT = auto()


VALUES = (Kind.NUMBER, Kind.DATE, Kind.CLOCK)


def kind_of(cell: str) -> Kind:
    """Tell what a cell looks like, whatever its digits are."""
    return _kind_of_shape(cell.translate(ZEROED))


@lru_cache(maxsize=4096)
def _kind_of_shape(zeroed: str) -> Kind:
    if not (text := zeroed.strip()):
        return Kind.EMPTY
    if not all(map(math.isnan, readings(text.replace("0", "1")))):
        return Kind.NUMBER
    if form := format_of(text):
        return Kind.DATE if form.date else Kind.CLOCK
    return Kind.ABSENT if _ABSENT.fullmatch(text) else Kind.TEXT


def readings(cell: str) -> tuple[float, float]:
    """Return a cell's value if the decimal mark is a point, and if it is a comma; NaN if none.

    >>> readings("1,234"), readings("1.234,5"), readings("(12)")
    ((1234.0, 1.234), (nan, 1234.5), (-12.0, -12.0))
    """
    if len(cell) > LONGEST:
        return math.nan, math.nan
    point, comma = _WITH_POINT.fullmatch(cell), _WITH_COMMA.fullmatch(cell)
    if not point and not comma:
        cell = _plain(cell)
        point, comma = _WITH_POINT.fullmatch(cell), _WITH_COMMA.fullmatch(cell)
    return (
        float(cell.translate(_FROM_POINT)) if point else math.nan,
        float(cell.translate(_FROM_COMMA)) if comma else math.nan,
    )


def _plain(cell: str) -> str:
    """Undo typography and bookkeeping: wide digits, long minus signs, currency, (12) and 12-."""
    text = _CURRENCY.sub("", unicodedata.normalize("NFKC", cell)).strip().lstrip("'")
    text = re.sub("^[-−–] ?", "-", text)
    if text.endswith("-"):
        return f"-{text[:-1]}"
    return f"-{text[1:-1]}" if text.startswith("(") and text.endswith(")") else text


def decimal_mark(cell: str) -> str | None:
    """Return the one decimal mark under which a cell is a number, if there is only one."""
    point, comma = map(math.isnan, readings(cell))
    if point == comma:
        return None
    return "," if point else "."
