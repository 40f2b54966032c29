"""Times written as numbers: years, 20240131, seconds since 1970, a spreadsheet's days."""

import re
from dataclasses import dataclass
from datetime import UTC
from typing import Literal

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.series.dates.written import WrittenTimes, midnights
from tailcast.series.headings import names_year, unit_in, words

_US_PER_SECOND = 1_000_000
_US_PER_DAY = 86_400 * _US_PER_SECOND
# Day zero of each count, in microseconds since 1970.
_SPREADSHEET_ZERO = -25_569 * _US_PER_DAY
_MJD_ZERO = -40_587 * _US_PER_DAY
_JD_ZERO = -2_440_587.5 * _US_PER_DAY
_MICROSECONDS = {
    **dict.fromkeys(["ns", "nanoseconds"], 1e-3),
    **dict.fromkeys(["us", "µs", "μs", "microseconds"], 1.0),
    **dict.fromkeys(["ms", "millis", "milliseconds"], 1e3),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1e6),
    **dict.fromkeys(["min", "minute", "minutes"], 6e7),
    **dict.fromkeys(["h", "hr", "hour", "hours"], 3.6e9),
    **dict.fromkeys(["d", "days"], 8.64e10),
}


@dataclass(frozen=True)
class TimeCount:
    """How a column's numbers stand for times.

    A "calendar" or "epoch" count runs from ``zero``, and an "elapsed" one from an unknown time,
    in steps of ``unit``. Both are in microseconds. "plain" numbers stay as they are.
    """

    kind: Literal["packed", "years", "calendar", "epoch", "elapsed", "plain"]
    unit: float = 1.0
    zero: float = 0.0

    @property
    def is_dated(self) -> bool:
        return self.kind not in ("elapsed", "plain")

    def index(self, values: Array, name: str) -> pd.Index:
        """Return the numbers as times, as seconds, or as they are."""
        if not self.is_dated and "date" in words(name) and (large := values[values > 9999]).size:
            raise TailcastError(
                f"Column {name!r} holds {large[0]:.15g}, which is not a date. "
                "Write dates like 2024-01-31 or 20240131."
            )
        if self.kind == "plain" or (self.kind == "elapsed" and self.unit == _US_PER_SECOND):
            return pd.Index(values)
        if self.kind == "elapsed":
            return pd.Index(values * self.unit / _US_PER_SECOND)
        if self.kind in ("packed", "years"):
            return pd.DatetimeIndex(_unpacked(values) if self.kind == "packed" else _years(values))
        # Fractions of days are written to a few decimals: they are good to the second at best.
        fine = len(values) > 1 and 0 < np.median(np.abs(np.diff(values[:1000]))) * self.unit < 9e6
        grain = 1000 if fine else _US_PER_SECOND
        if self.unit <= _US_PER_SECOND:
            grain = 1
        grains = np.round((values + self.zero / self.unit) * (self.unit / grain))
        known = np.abs(grains) * grain < 2e17  # years 1 to 9999, roughly
        times = np.datetime64(0, "us") + np.where(known, grains, np.nan).astype("m8[us]") * grain
        index = pd.DatetimeIndex(times, tz=UTC if self.kind == "epoch" else None)
        if self.zero == _SPREADSHEET_ZERO:
            notify(
                f"Column {name!r} was read as a spreadsheet's day numbers: "
                f"{values[known.argmax()]:.10g} is {index[known.argmax()]}. "
                'If they are seconds, head it "time (s)".'
            )
        return index


PLAIN = TimeCount("plain")


def count_of(values: Array, name: str, unit: str | None) -> TimeCount:
    """Tell what a column counts, from its heading, its unit and some of its finite values."""
    if not len(values):
        return PLAIN
    said = set(words(name))
    unit = unit or unit_in(name) or "".join(words(name)[-1:])
    length = _MICROSECONDS.get(unit.lower())
    low, high = np.quantile(values, [0.02, 0.98], method="nearest")
    if stated := _stated(f"{name} {unit}", said, low):
        return stated
    dated = bool(said & {"date", "datum", "datetime", "dt", "fecha", "dato"})
    first_year = 1000 if dated else 1600
    if names_year(name):
        first_year = 1
    if not length and _like_packed(values, low, high):
        return TimeCount("packed")
    if not length and first_year <= low and 1000 <= high <= 2300:
        return TimeCount("years")
    if (tick := epoch_unit(max(high, -low))) and length in (None, tick):
        return TimeCount("epoch", tick)
    if said & {"epoch", "unix", "unixtime", "posix"} and high > 1e6:
        return TimeCount("epoch", _US_PER_SECOND)
    if not length and low >= 1 and high < 80_000 and _like_spreadsheet_days(values, dated):
        return TimeCount("calendar", _US_PER_DAY, _SPREADSHEET_ZERO)
    return TimeCount("elapsed", length) if length else PLAIN


def epoch_unit(number: float) -> float | None:
    """Return the unit, in microseconds, that makes a count since 1970 a time from 1973 to 2100."""
    return next((unit for unit in (1e6, 1e3, 1, 1e-3) if 1e14 <= number * unit <= 4.2e15), None)


def _stated(heading: str, said: set[str], low: float) -> TimeCount | None:
    """Return the count that a heading spells out: "days since 1900-01-01", or a Julian Date."""
    since = re.search(r"(\w+) since ([\d\-:T ]*\d)", heading)
    if since and (unit := _MICROSECONDS.get(since[1])):
        (zero,) = WrittenTimes(np.array([since[2]])).times()
        return None if np.isnat(zero) else TimeCount("calendar", unit, int(zero.astype(np.int64)))
    if "mjd" in said or ("jd" in said and low > 2e6):
        return TimeCount("calendar", _US_PER_DAY, _MJD_ZERO if low < 2e6 else _JD_ZERO)
    return None


def _like_packed(values: Array, low: float, high: float) -> bool:
    digits = f"{low:.0f}"
    if low < 1e5 or len(digits) != len(f"{high:.0f}") or not 15 <= int(digits[:2]) <= 22:
        return False
    return bool((values % 1 == 0).all() and np.isnat(_unpacked(values)).mean() <= 0.05)


def _like_spreadsheet_days(values: Array, dated: bool) -> bool:
    """Under "time", 44265 may be seconds too; but seconds come in round steps, not in 24ths.

    Nor do they come in the lengths of months. Halves, quarters and eighths are round, so they
    count as days only from 1970 to 2040.
    """
    if dated:
        return bool(np.median(values) > 3000)
    steps = np.abs(np.diff(values[:300]))
    steps = steps[steps > 0]
    if np.median(values) < 10_000 or not steps.size:
        return False
    step = float(np.median(steps))
    if {30, 31} <= set(steps) <= {28, 29, 30, 31}:
        return True
    if step in (0.5, 0.25, 0.125):
        return bool(values.min() >= 25_569 and values.max() <= 51_136)
    seconds = step * 86_400
    is_round = abs(step * 1000 - round(step * 1000)) < 1e-3 and step >= 0.001
    return not is_round and step < 1 and abs(seconds - round(seconds)) < 0.002 * seconds


def _unpacked(values: Array) -> Array:
    """Return numbers such as 202401 or 202401311230 as times."""
    return WrittenTimes(np.where((values >= 1e5) & (values < 1e14), values, 0).astype(int)).times()


def _years(values: Array) -> Array:
    """Return 1990 as its first day, 1990.5 as its middle, and 1990.01 to 1990.12 as months."""
    fraction, whole = np.modf(np.where((values >= 1) & (values < 9999), values, 0))
    year = whole.astype(int)
    hundredths = np.round(fraction * 100, 6)
    if np.isin(hundredths[year > 0], np.arange(1, 13)).all() and len(np.unique(hundredths)) > 2:
        return midnights(year, hundredths.astype(int))
    for shift, day in ((0, 1), (0.5, 15)):  # months, stamped at their start or their middle
        months = np.round(fraction * 12 - shift).astype(int)
        if (np.abs(fraction * 12 - shift - months)[year > 0] < 0.07).all():
            return midnights(year + months // 12, months % 12 + 1, day)
    start = midnights(year)
    year_seconds = (midnights(year + 1) - start) / np.timedelta64(1, "s")
    return start + np.round(fraction * year_seconds).astype("m8[s]")
