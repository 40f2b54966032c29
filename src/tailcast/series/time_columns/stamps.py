"""Putting a table's time columns together."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.series.cells import readings
from tailcast.series.dates.counts import PLAIN, Count
from tailcast.series.dates.fields import DAY, NAT, NO_ZONE, SECOND, Form, midnights, split
from tailcast.series.dates.ordering import Order, full_years
from tailcast.series.dates.parsing import read_dates, with_offsets
from tailcast.series.dates.words import ZONE_HOURS, month_number
from tailcast.series.times.zones import zone_named

# What a column adds to the date: the seconds that one stands for, and its largest value.
OFFSETS = {
    "hour": (3600, 24.99),
    "minute": (60, 60),
    "second": (1, 61),
    "day fraction": (86_400, 1),
    "hhmm": (60, 2400),
    "hhmmss": (1, 240_000),
}


@dataclass(frozen=True)
class Stamps:
    """Which columns hold the time, and how.

    Attributes
    ----------
    roles
        The column that plays each role: "date" (text), "count" (a number); "year", "quarter",
        "month", "day", "yearday"; "clock" (text), the keys of ``OFFSETS``; and "zone".
    zone
        The zone that the heading states.
    """

    roles: Mapping[str, str]
    count: Count = PLAIN
    order: Order | None = None
    zone: str | None = None

    @property
    def columns(self) -> list[str]:
        return list(self.roles.values())

    def read(self, frame: pd.DataFrame) -> tuple[pd.Index, Self]:
        """Return each row's time, missing where it is unreadable; and what reading them taught."""
        columns = {role: frame[name] for role, name in self.roles.items()}
        order = self.order
        if "date" in columns:
            dates = columns["date"]
            if "clock" in columns:  # people write the date once a day
                dates = dates.ffill() if _new_days(dates, columns["clock"]) else dates
            index, order = read_dates(dates, order, clock=self._offsets(columns))
        elif "count" in columns:
            index = self.count.index(numbers(columns["count"]), self.roles["count"])
        elif "year" in columns:
            index = pd.DatetimeIndex(_days(columns).view("M8[us]"))
        else:
            return _seconds_since_midnight(columns["clock"]), self
        if "date" not in columns and (offsets := self._offsets(columns)) is not None:
            index += offsets
        if isinstance(index, pd.DatetimeIndex) and index.tz is None:
            if (minutes := _zone_minutes(columns)) is not None:
                index = with_offsets(index.as_unit("us").asi8, minutes, self.columns[-1])
            elif self.zone:
                index = index.tz_localize(zone_named(self.zone))
        return index, replace(self, order=order)

    def _offsets(self, columns: Mapping[str, pd.Series]) -> Array | None:
        """Return the time of day, if it has columns of its own."""
        parts = []
        if "clock" in columns:
            parts.append(_clock(columns["clock"])[0])
        for role in OFFSETS.keys() & columns.keys():
            values, (seconds, most) = numbers(columns[role]), OFFSETS[role]
            values = np.where((values >= 0) & (values <= most), values, np.nan)
            if role.startswith("hhmm"):  # two digits for each place in base 60
                values = values // 10_000 * 3600 + values // 100 % 100 * 60 + values % 100
            parts.append(np.round(values * seconds, 6 if role == "second" else 0) * SECOND)
        return np.round(sum(parts)).astype("m8[us]") if parts else None


def numbers(column: pd.Series) -> Array:
    """Return a time column's numbers as floats, "March" and "Q1" included; NaN for other text."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan)
    places, cells = pd.factorize(column)

    def number(cell: str) -> float:
        point, comma = readings(cell.removeprefix("Q"))
        value = comma if "," in cell and comma == comma else point
        return value if value == value else month_number(cell.rstrip(".")) or np.nan

    return np.array([*(number(str(cell).strip()) for cell in cells), np.nan])[places]


def _days(columns: Mapping[str, pd.Series]) -> Array:
    def part(role: str) -> Array:
        if role not in columns:
            return np.ones(len(columns["year"]), np.int64)
        values = numbers(columns[role])
        return np.where((values >= 0) & (values <= 9999), values, -1).astype(np.int64)

    year, yearday = part("year"), part("yearday")
    if (short := (year >= 0) & (year < 100)).any():
        year[short] = full_years(year[short])
    month = 3 * part("quarter") - 2 if "quarter" in columns else part("month")
    days = midnights(year, month, part("day"))
    return np.where((days == NAT) | (yearday < 1), NAT, days + (yearday - 1) * DAY)


def _clock(column: pd.Series) -> tuple[Array, Array]:
    """Return the microseconds since midnight, or NaN, and the minutes east of Greenwich."""
    places, cells = pd.factorize(column)
    # Behind a date, 18.30 and 1830 can only be times of day.
    texts = [str(cell).strip() for cell in cells]
    if len({text.partition("-")[2] for text in texts}) > 3:  # 06:00-07:00: no offset, but an end
        texts = [text.partition("-")[0] for text in texts]
    fields = split(np.array([f"2000-01-01 {text}" for text in texts], object))
    clock = np.where(fields.form == Form.DATE, fields.clock, np.nan)
    return np.append(clock, np.nan)[places], np.append(fields.zone, NO_ZONE)[places]


def _new_days(dates: pd.Series, clocks: pd.Series) -> bool:
    """Tell whether dates are left blank, but never where the clock starts again."""
    blank = (dates.isna() & clocks.notna()).to_numpy()
    if not blank.any() or (np.diff(_clock(clocks)[0]) <= 0)[blank[1:]].any():
        return False
    notify(f"{blank.sum():,} rows with a time but no date were given the date above them.")
    return True


def _zone_minutes(columns: Mapping[str, pd.Series]) -> Array | None:
    if "zone" in columns:
        hours = columns["zone"].astype(str).str.strip().str.lower().map(ZONE_HOURS)
        return (hours * 60).fillna(NO_ZONE).to_numpy(np.int16)
    if "clock" in columns and (_clock(columns["clock"].iloc[:100])[1] != NO_ZONE).any():
        return _clock(columns["clock"])[1]
    return None


def _seconds_since_midnight(column: pd.Series) -> pd.Index:
    """Return times of day with no date as seconds, which run on past midnight."""
    seconds = pd.Series(_clock(column)[0] / SECOND)
    steps = seconds.ffill().diff()
    if (steps < 0).sum() > (steps > 0).sum():
        raise TailcastError(f"Column {column.name!r} has times of day, but no dates. Add them.")
    return pd.Index(seconds + 86_400 * (steps < -43_200).cumsum())
