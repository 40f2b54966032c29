"""Putting a table's time columns together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.series.cells import readings
from tailcast.series.dates.counts import PLAIN, TimeCount
from tailcast.series.dates.fields import Order, midnights, split_dates, with_centuries
from tailcast.series.dates.parsing import read_dates, with_offsets
from tailcast.series.dates.words import ZONE_HOURS, month_number
from tailcast.series.times.zones import zone_named

# Numbers that give the time of day: the seconds that one stands for, and the largest value.
_CLOCK_PARTS = {
    "hour": (3600, 24.99),
    "minute": (60, 60),
    "second": (1, 61),
    "day fraction": (86_400, 1),
    "hhmm": (60, 2400),
    "hhmmss": (1, 240_000),
}


@dataclass(frozen=True)
class TimeColumns:
    """Which columns hold the time, and how.

    Attributes
    ----------
    roles
        The column that plays each role: "date" (text), "count" (a number); "year", "quarter",
        "month", "day", "yearday"; "clock" (text), the keys of ``_CLOCK_PARTS``; and "zone".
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
        if list(columns) == ["clock"]:
            return _seconds_since_midnight(columns["clock"]), self
        clock = _time_of_day(columns)
        order = self.order
        if "date" in columns:
            index, order = read_dates(_filled_down(columns["date"], clock), order, clock)
        else:
            if "count" in columns:
                index = self.count.index(time_numbers(columns["count"]), self.roles["count"])
            else:
                index = pd.DatetimeIndex(_days(columns))
            index = index if clock is None else index + clock
        if isinstance(index, pd.DatetimeIndex) and index.tz is None:
            if (offsets := _utc_offsets(columns)) is not None:
                index = with_offsets(index.to_numpy("M8[us]"), offsets, self.columns[-1])
            if self.zone and index.tz is None:
                index = index.tz_localize(zone_named(self.zone))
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
        value = comma if "," in cell and not np.isnan(comma) else point
        return month_number(cell.rstrip(".")) or np.nan if np.isnan(value) else value

    return np.array([*(number(str(cell).strip()) for cell in cells), np.nan])[places]


def _days(columns: Mapping[str, pd.Series]) -> Array:
    parts = {}
    for role in columns.keys() & {"year", "quarter", "month", "day", "yearday"}:
        values = time_numbers(columns[role])
        parts[role] = np.where((values >= 0) & (values <= 9999), values, -1).astype(int)
    parts["year"] = with_centuries(parts["year"], (parts["year"] >= 0) & (parts["year"] < 100))
    if "quarter" in parts:
        parts["month"] = 3 * parts.pop("quarter") - 2
    return midnights(**parts)


def _time_of_day(columns: Mapping[str, pd.Series]) -> Array | None:
    """Return the time since midnight, if it has columns of its own."""
    if "clock" in columns:
        return _written_clock(columns["clock"])[0]
    seconds = []
    for role in _CLOCK_PARTS.keys() & columns.keys():
        unit, most = _CLOCK_PARTS[role]
        values = time_numbers(columns[role])
        values = np.where((values >= 0) & (values <= most), values, np.nan)
        if role.startswith("hhmm"):  # two digits for each place in base 60
            values = values // 10_000 * 3600 + values // 100 % 100 * 60 + values % 100
        seconds.append(np.round(values * unit, 6 if role == "second" else 0))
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
    fields = split_dates(np.array([f"2000-01-01 {text}" for text in texts], object))
    clock = np.where(fields.month > 0, fields.clock, np.timedelta64("NaT", "us"))
    return clock[places], fields.utc_offset[places]


def _filled_down(dates: pd.Series, clock: Array | None) -> pd.Series:
    """Fill in dates that are written once a day: left blank, but never where the day changes."""
    if clock is None or not (blank := dates.isna().to_numpy() & ~np.isnat(clock)).any():
        return dates
    if (clock[1:] <= clock[:-1])[blank[1:]].any():
        return dates
    notify(f"{blank.sum():,} rows with a time but no date were given the date above them.")
    return dates.ffill()


def _utc_offsets(columns: Mapping[str, pd.Series]) -> Array | None:
    if "zone" in columns:
        hours = columns["zone"].astype(str).str.strip().str.lower().map(ZONE_HOURS)
        return (hours.to_numpy(float) * 60).astype("m8[m]")
    return _written_clock(columns["clock"])[1] if "clock" in columns else None


def _seconds_since_midnight(column: pd.Series) -> pd.Index:
    """Return times of day with no date as seconds, which run on past midnight."""
    seconds = pd.Series(_written_clock(column)[0] / np.timedelta64(1, "s"))
    steps = seconds.ffill().diff()
    if (steps < 0).sum() > (steps > 0).sum():
        raise TailcastError(f"Column {column.name!r} has times of day, but no dates. Add them.")
    return pd.Index(seconds + 86_400 * (steps < -43_200).cumsum())
