"""Lengths of time, from users' words and back into words."""

import re
from datetime import timedelta
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from tailcast._support.words import counted
from tailcast.errors import TailcastError
from tailcast.series.grid import DAYS_PER_YEAR

DAY = 86_400
WEEK = 7 * DAY
MONTH = DAY * DAYS_PER_YEAR / 12  # on average


class Unit(NamedTuple):
    word: str
    symbol: str
    seconds: float
    other_spellings: str = ""


_YEAR, _MONTH = Unit("year", "Y", 12 * MONTH, "yr ys ye"), Unit("month", "M", MONTH, "mo mon me")
_FIXED = (
    Unit("day", "D", DAY),
    Unit("hour", "h", 3600, "hr"),
    Unit("minute", "min", 60, "m t"),
    Unit("second", "s", 1, "sec"),
    Unit("millisecond", "ms", 1e-3),
    Unit("microsecond", "us", 1e-6, "µs"),
    Unit("nanosecond", "ns", 1e-9),
)
_SPELLINGS = {
    spelling: unit
    for unit in (_YEAR, _MONTH, Unit("week", "W", WEEK, "wk"), *_FIXED)
    for spelling in (unit.word, unit.symbol.lower(), *unit.other_spellings.split())
} | {"M": _MONTH, "MS": _MONTH}  # as in pandas: "m" is a minute, and "ms" a millisecond
_TERM = re.compile(r"\s*(\d+\.?\d*|\.\d+)?\s*([^\W\d]+)\s*")


class Duration(NamedTuple):
    """A fixed number of seconds, or a number of calendar ``months`` and their mean length."""

    seconds: float
    months: float = 0

    def words(self) -> str:
        """Return the duration as in a sentence.

        >>> Duration(5400).words(), Duration(86_400).words(), duration("24M").words()
        ('90 minutes', '1 day', '2 years')
        """
        count, unit = self._in_best_unit()
        return f"{count:,.6g} {unit.word}{'' if count == 1 else 's'}"

    def __str__(self) -> str:
        count, unit = self._in_best_unit()
        return f"{count:.9g}{unit.symbol}"

    def _in_best_unit(self) -> tuple[float, Unit]:
        units = (_YEAR, _MONTH) if self.months else _FIXED
        counts = [(float(f"{self.seconds / unit.seconds:.9g}"), unit) for unit in units]
        whole = [(count, unit) for count, unit in counts if count.is_integer()]
        short = [(count, unit) for count, unit in whole if count < 1000]
        coarse = [(count, unit) for count, unit in whole if unit in units[:2]]
        over_one = [(count, unit) for count, unit in counts if count >= 1]
        return [*short, *coarse, *over_one, counts[-1]][0]


def as_count(span: object) -> float | None:
    """Return a span that is a bare number, typed or as text, and None for any other."""
    if isinstance(span, str) and span.strip().isdecimal():
        return float(span)
    if isinstance(span, Real) and not isinstance(span, bool | np.timedelta64):
        return float(span) if span < 10**18 or span != span else 1e18  # no float holds every int
    return None


def check_span(span: object, name: str) -> None:
    """Refuse, before the data's step is known, what is neither None, a count nor a duration."""
    if span is not None and as_count(span) is None:
        duration(span, name)


def duration(span: object, name: str = "The duration") -> Duration:
    """Return the length of a timedelta, or of text such as "12h", "1h30min" or "3 months".

    >>> duration("1h30min").seconds, duration("2Y").months
    (5400.0, 24.0)
    """
    if isinstance(span, np.timedelta64 | pd.offsets.Tick | pd.offsets.Day):
        span = span.freqstr if hasattr(span, "freqstr") else str(span)
    if isinstance(span, timedelta) and span >= timedelta(0):
        return Duration(span / timedelta(seconds=1))
    if isinstance(span, str) and len(span) < 100 and not _TERM.sub("", span):
        terms = [(float(count or 1), _unit(word)) for count, word in _TERM.findall(span)]
        calendar = {unit in (_YEAR, _MONTH) for _, unit in terms}
        if len(calendar) == 1 and all(unit for _, unit in terms):
            seconds = sum(count * unit.seconds for count, unit in terms if unit)
            return Duration(seconds, round(seconds / MONTH, 9) if calendar.pop() else 0)
    raise TailcastError(
        f'{name} is {span!r}, which is no length of time. Give one such as "2s", "30min", "12h", '
        '"3D" or "6M" (months).'
    )


def _unit(word: str) -> Unit | None:
    spellings = (word, word.lower(), word.lower().removesuffix("s"))
    return next((_SPELLINGS[form] for form in spellings if form in _SPELLINGS), None)


def roughly(seconds: float) -> str:
    """Return a length of time to the nearest of the largest unit that it holds two of.

    >>> roughly(100), roughly(7500), roughly(1e9)
    ('100 seconds', '2 hours', '32 years')
    """
    units = (_YEAR, _MONTH, *_FIXED[:4])
    unit = next((unit for unit in units if seconds >= 2 * unit.seconds), units[-1])
    return counted(round(seconds / unit.seconds), unit.word)
