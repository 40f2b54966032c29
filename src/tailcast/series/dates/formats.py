"""Choosing the format of a date.

A cell's *shape* is its text with each digit as 0. A million dates have a handful of shapes, so the
format is chosen once for each. To be matched, a shape is spelled with M for each letter of a month,
Z of a zone, P of AM or PM, Q of a quarter, H for the h of 12h30, and a space for any filler.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from tailcast.series.dates.words import AFTERNOON, MORNING, ZONE_HOURS, is_filler, month_number

LONGEST = 80  # characters
ZEROED = str.maketrans("123456789", "000000000")
_WORD = re.compile(r"(?i)[ap]\.\s?m\.?|(?:[^\W\d_]|[\u0300-\u036f])+|[\s()']")
# Java and JavaScript name the zone after its offset: +01:00[Europe/Paris].
_ZONE_NAME = re.compile(r"(?:(?<=[-+]0000)|(?<=[-+]00:00)) ?[\[(][A-Za-z_/ ]{8,}[\])]$")
_LETTERS = dict.fromkeys(MORNING + AFTERNOON, "P") | {"q": "Q", "h": "H", "時": "H", "时": "H"}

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
    if "?" in spelled or (match := next(filter(None, matches), None)) is None:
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
    half = words.get("half", "")
    return Format(
        date="".join(pieces[place] for place in date),
        clock="".join(pieces[place] for place in clock),
        date_places=date,
        clock_places=clock,
        zone_places=zone,
        month=month_number(words.get("month", "")),
        half="pm" if half.startswith(("p", *AFTERNOON)) else "am" if half else None,
        is_ambiguous="either" in spans,
        is_quarter="quarter" in spans,
    )


def _letter(word: str) -> str:
    word = re.sub(r"[.\s()']", "", word.lower())
    if word in _LETTERS or month_number(word):
        return _LETTERS.get(word, "M")
    return "Z" if word in ZONE_HOURS else " " if not word or is_filler(word) else "?"
