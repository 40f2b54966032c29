"""Putting a table's time columns together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.series.cells import readings
from tailcast.series.dates.counts import PLAIN, TimeCount
from tailcast.series.dates.parsing import read_dates, with_offsets
from tailcast.series.dates.written import (
    Order,
    WrittenTimes,
    midnights,
    month_number,
    utc_offset,
    with_centuries,
)
from tailcast.series.times.zones import in_zone

RANGES = {
    "year": (0, 2300),
    "quarter": (1, 4),
    "month": (1, 12),
    "day": (1, 31),
    "yearday": (1, 366),
    "hour": (0, 24),
    "minute": (0, 60),
    "second": (0, 61),
    "day fraction": (0, 1),
    "hhmm": (0, 2400),
    "hhmmss": (0, 240_000),
}
_SECONDS = {
    "day fraction": 86_400,
    "hour": 3600,
    "minute": 60,
    "hhmm": 60,
    "hhmmss": 1,
    "second": 1,
}


@dataclass(frozen=True)
class TimeColumns:
    """Which columns hold the time, and how.

    Attributes
    ----------
    roles
        The column that plays each role: "date" and "clock" (text), "count" (a number), the keys of
        ``RANGES``, and "zone".
    zone
        The zone that the heading states.
    """

    roles: Mapping[str, str]
    count: TimeCount = PLAIN
    order: Order | None = None
    zone: str | None = None

    @property
    def columns(self) -> list[str]:
        return list(self.roles.values())

    def read(self, frame: pd.DataFrame) -> tuple[pd.Index, Self]:
        """Return each row's time, missing where it is unreadable; and what reading them taught."""
        columns = {role: frame[name] for role, name in self.roles.items()}
        parts = {role: _part(columns[role], role) for role in columns.keys() & RANGES.keys()}
        clock, offsets = _time_of_day(parts), None
        if "clock" in columns:
            clock, offsets = _written_clock(columns["clock"])
        if "zone" in columns:
            places, zones = pd.factorize(columns["zone"], use_na_sentinel=False)
            offsets = np.array([utc_offset(str(zone)) for zone in zones])[places]
        order = self.order
        if "date" in columns:
            index, order = read_dates(_filled_down(columns["date"], clock), order, clock)
        elif "count" in columns:
            index = self.count.index(time_numbers(columns["count"]), self.roles["count"])
        elif "year" in columns:
            index = pd.DatetimeIndex(_days(parts))
        else:
            return _seconds_since_midnight(clock, self.columns[0]), self
        if clock is not None and "date" not in columns:
            index = index + clock
        if offsets is not None and _is_local(index):
            index = with_offsets(index.to_numpy("M8[us]"), offsets, self.columns[-1])
        if self.zone and _is_local(index):
            index = in_zone(index, self.zone)
        return index, replace(self, order=order)


def time_numbers(column: pd.Series) -> Array:
    """Return a time column's numbers as floats, "March" and "Q1" included; NaN for other text."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan)
    if column.dtype.kind == "m":
        return column.dt.total_seconds().to_numpy(float, na_value=np.nan)
    places, cells = pd.factorize(column)

    def number(cell: str) -> float:
        point, comma = readings(cell.removeprefix("Q"))
        if "," in cell and not np.isnan(comma):
            return comma
        if np.isnan(point):
            return month_number(cell.rstrip(".")) or np.nan
        return point

    return np.array([*(number(str(cell).strip()) for cell in cells), np.nan])[places]


def _is_local(index: pd.Index) -> bool:
    return isinstance(index, pd.DatetimeIndex) and index.tz is None


def _part(column: pd.Series, role: str) -> Array:
    values = time_numbers(column)
    least, most = RANGES[role]
    values = np.where((values >= least) & (values < most + 1), values, np.nan)
    if role.startswith("hhmm"):  # two digits for each place in base 60
        return values // 10_000 * 3600 + values // 100 % 100 * 60 + values % 100
    return values


def _days(parts: Mapping[str, Array]) -> Array:
    month = 3 * parts["quarter"] - 2 if "quarter" in parts else parts.get("month", 1)
    days = midnights(with_centuries(parts["year"]), month, parts.get("day", 1))
    return days + (parts["yearday"] - 1).astype("m8[D]") if "yearday" in parts else days


def _time_of_day(parts: Mapping[str, Array]) -> Array | None:
    """Return the time since midnight, if numbers give it. Only seconds have exact fractions."""
    roles = parts.keys() & _SECONDS.keys()
    seconds = [np.round(parts[r] * _SECONDS[r], 6 if r == "second" else 0) for r in roles]
    return np.round(sum(seconds) * 1e6).astype("m8[us]") if seconds else None


def _written_clock(column: pd.Series) -> tuple[Array, Array]:
    """Return the time since midnight, and the offset from UTC; NaT where a cell has none."""
    if column.dtype.kind == "m":
        return column.to_numpy("m8[us]"), np.full(len(column), "NaT", "m8[us]")
    places, cells = pd.factorize(column, use_na_sentinel=False)
    texts = [str(cell).strip() for cell in cells]
    if len({text.partition("-")[2] for text in texts}) > 3:  # 06:00-07:00: no offset, but an end
        texts = [text.partition("-")[0] for text in texts]
    # Behind a date, 18.30 and 1830 can only be times of day.
    written = WrittenTimes(np.array([f"2000-01-01 {text}" for text in texts], object))
    return written.clock[places], written.utc_offset[places]


def _filled_down(dates: pd.Series, clock: Array | None) -> pd.Series:
    """Fill in dates that are written once a day: left blank, but never where the day changes."""
    if clock is None:
        return dates
    blank = dates.isna().to_numpy() & ~np.isnat(clock)
    if not blank.any() or (clock[1:] <= clock[:-1])[blank[1:]].any():
        return dates
    notify(f"{blank.sum():,} rows with a time but no date were given the date above them.")
    return dates.ffill()


def _seconds_since_midnight(clock: Any, name: str) -> pd.Index:
    """Return times of day with no date as seconds, which run on past midnight."""
    seconds = pd.Series(clock / np.timedelta64(1, "s"))
    steps = seconds.ffill().diff()
    if (steps < 0).sum() > (steps > 0).sum():
        raise TailcastError(f"Column {name!r} has times of day, but no dates. Add them.")
    return pd.Index(seconds + 86_400 * (steps < -43_200).cumsum())
