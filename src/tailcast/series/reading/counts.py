"""Times written as numbers: years, 20240131, seconds since 1970, a spreadsheet's days."""

import re
from dataclasses import dataclass
from datetime import UTC
from typing import Literal, Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.series.dates.fields import DAY, NAT, SECOND, midnights
from tailcast.series.dates.parsing import read_dates
from tailcast.series.reading.headings import names_year, unit_in, words

_SPREADSHEET_ZERO, _MJD_ZERO, _JD_ZERO = -25_569, -40_587, -2_440_587.5  # days since 1970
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
class Count:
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

    @classmethod
    def of(cls, values: Array, name: str, unit: str | None = None) -> Self:
        """Tell from a column's heading, unit and values what it counts."""
        known = values[np.isfinite(values)]
        if not len(known):
            return cls("plain")
        some = known[:: len(known) // 1000 + 1]
        low, high = np.quantile(some, [0.02, 0.98], method="nearest")
        said, whole = set(words(name)), bool((some % 1 == 0).all())
        unit = unit or unit_in(name) or "".join(words(name)[-1:])
        if since := re.search(r"(\w+) since ([\d\-:T ]*\d)", f"{name} {unit}"):
            zero = read_dates(pd.Series([since[2]]), None)[0]
            if since[1] in _MICROSECONDS and not zero.hasnans:
                return cls("calendar", _MICROSECONDS[since[1]], zero.asi8[0])
        length = _MICROSECONDS.get(unit.lower())
        if "mjd" in said or ("jd" in said and low > 2e6):
            return cls("calendar", DAY, (_MJD_ZERO if low < 2e6 else _JD_ZERO) * DAY)
        dated = bool(said & {"date", "datum", "datetime", "dt", "fecha", "dato"})
        yearly = names_year(name)
        if whole and not length and len(f"{low:.0f}") == len(f"{high:.0f}") and low >= 1e5:
            if (_unpacked(some) != NAT).mean() >= 0.95 and 15 <= int(f"{low:.0f}"[:2]) <= 22:
                return cls("packed")
        if low >= 1 and high <= 9999 and (yearly or (not length and _like_years(low, high, dated))):
            if not yearly or high > 999:
                return cls("years")
        for per_second in (1, 1e3, 1e6, 1e9):  # from 1973, or 1970 if it says so, to 2100
            if 1e8 * per_second <= max(high, -low) <= 4.2e9 * per_second and (
                length in (None, SECOND / per_second)
            ):
                return cls("epoch", SECOND / per_second)
        if said & {"epoch", "unix", "unixtime", "posix"} and high > 1e6:
            return cls("epoch", SECOND)
        if not length and low >= 1 and high < 80_000 and _like_spreadsheet_days(known, dated):
            return cls("calendar", DAY, _SPREADSHEET_ZERO * DAY)
        return cls("elapsed", length) if length else cls("plain")

    def index(self, values: Array, name: str) -> pd.Index:
        """Return the numbers as times, as seconds, or as they are."""
        if self.kind == "plain":
            return pd.Index(values)
        if self.kind == "elapsed":
            return pd.Index(values * self.unit / SECOND if self.unit != SECOND else values)
        if self.kind == "packed":
            return pd.DatetimeIndex(_unpacked(values).view("M8[us]"))
        if self.kind == "years":
            return pd.DatetimeIndex(_years(values).view("M8[us]"))
        # Fractions of days are written to a few decimals: they are good to the second at best.
        fine = len(values) > 1 and 0 < np.median(np.abs(np.diff(values[:1000]))) * self.unit < 9e6
        grain = 1 if self.unit <= SECOND else 1000 if fine else SECOND
        times = np.round((values + self.zero / self.unit) * (self.unit / grain))
        known = np.abs(times) * grain < 2e17  # years 1 to 9999, roughly
        stamps = np.where(known, np.where(known, times, 0).astype(np.int64) * grain, NAT)
        index = pd.DatetimeIndex(stamps.view("M8[us]"), tz=UTC if self.kind == "epoch" else None)
        if self.zero == _SPREADSHEET_ZERO * DAY:
            notify(
                f"Column {name!r} was read as a spreadsheet's day numbers: "
                f"{values[known.argmax()]:.10g} is {index[known.argmax()]}."
            )
        return index


def refuse_undated(values: Array, name: str) -> None:
    """Refuse large numbers under the heading "date", since they are no count of steps."""
    if "date" in words(name) and (large := values[values > 9999]).size:
        raise TailcastError(
            f"Column {name!r} holds {large[0]:.15g}, which is not a date. "
            "Write dates like 2024-01-31 or 20240131."
        )


def _like_years(low: float, high: float, dated: bool) -> bool:
    return (1000 if dated else 1600) <= low and high <= 2300


def _like_spreadsheet_days(values: Array, dated: bool) -> bool:
    """Under "time", 44265 may be seconds too; but seconds come in round steps, not in 24ths."""
    if dated:
        return bool(np.median(values) > 3000)
    steps = np.abs(np.diff(values[:300]))
    if np.median(values) < 10_000 or not (steps := steps[steps > 0]).size:
        return False
    step = float(np.median(steps))
    seconds = step * 86_400
    is_round = abs(step * 1000 - round(step * 1000)) < 1e-3 and step >= 0.001
    return not is_round and step < 1 and abs(seconds - round(seconds)) < 0.002 * seconds


def _unpacked(values: Array) -> Array:
    """Return numbers such as 202401 or 202401311230 as microseconds since 1970."""
    digits = np.where((values >= 1e5) & (values < 1e14), values, 0).astype(np.int64)
    for below, padding in ((10**6, 1), (10**8, 0), (10**10, 0), (10**12, 0)):
        digits = np.where(digits < below, digits * 100 + padding, digits)
    second, minute, hour, day, month = (digits // 100**place % 100 for place in range(5))
    days = midnights(digits // 10**10, month, day)
    valid = (days != NAT) & (hour <= 24) & (minute < 60) & (second < 60)
    return np.where(valid, days + ((hour * 60 + minute) * 60 + second) * SECOND, NAT)


def _years(values: Array) -> Array:
    """Return 1990 as its first day, 1990.5 as its middle, and 1990.01 to 1990.12 as months."""
    years = np.where((values >= 1) & (values < 9999), values, 0)
    whole, ones = years.astype(np.int64), np.ones(len(years), np.int64)
    hundredths = np.round((years - whole) * 100, 6)
    if np.isin(hundredths[whole > 0], np.arange(1, 13)).all() and len(np.unique(hundredths)) > 2:
        return midnights(whole, hundredths.astype(np.int64), ones)
    twelfths = (years - whole) * 12
    for shift in (0, 0.5):  # months, stamped at their start or their middle
        if (np.abs(twelfths - shift - np.round(twelfths - shift))[whole > 0] < 0.07).all():
            month = np.round(twelfths - shift).astype(np.int64)
            return midnights(whole + month // 12, month % 12 + 1, ones * (15 if shift else 1))
    start, end = midnights(whole, ones, ones), midnights(whole + 1, ones, ones)
    seconds = np.round((years - whole) * np.where(whole > 0, end - start, 0) / SECOND)
    return start + seconds.astype(np.int64) * SECOND
