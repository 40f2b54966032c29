"""From a column of text to a time index. The whole column decides which number is the day."""

import re
from datetime import UTC, timezone
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.series.dates.written import ORDERS, Order, WrittenTimes, midnights
from tailcast.series.times.zones import on_clock_change_nights

_LARGEST_OFFSET = np.timedelta64(18, "h")
_SEASON = re.compile(r"\s*(\d{4})[-/](?:\d\d)?(\d\d)\s*")


class AmbiguousDates(TailcastError):
    """A column's dates make as much sense in one order as in another."""


def parse_times(column: pd.Series, *, dates: Order | None = None) -> pd.DatetimeIndex:
    """Return a column of text or date objects as times; NaT where a cell is empty.

    Cells may be written in different ways. One UTC offset throughout becomes the zone; several
    give UTC. Text that is no date is refused.

    >>> parse_times(pd.Series(["31.1.2024 24:00", "1 févr. 2024 1:30 PM"])).astype(str).tolist()
    ['2024-02-01 00:00:00', '2024-02-01 13:30:00']
    """
    times, _ = read_dates(column, dates)
    refuse_unread(column[times.isna()].to_frame())
    return times


def refuse_unread(cells: pd.DataFrame) -> None:
    """Refuse the time cells of rows that got no time, unless one of a row's cells is empty."""
    for row in cells.dropna().astype(str).itertuples(index=False):
        if all(map(str.strip, row)):
            raise TailcastError(
                f"Column {cells.columns[0]!r} holds {' '.join(row).strip()!r}, which is not a "
                "date. Write dates like 2024-01-31 or 2024-01-31 14:30."
            )


def read_dates(
    column: pd.Series, order: Order | None, clock: Array | None = None
) -> tuple[pd.DatetimeIndex, Order | None]:
    """Return a column's times, NaT where a cell is no date, and the order they were read in.

    ``clock`` holds the times of day, if they have a column of their own.
    """
    if column.dtype.kind == "M" and "date32" not in str(column.dtype):
        index = pd.DatetimeIndex(column)
        return (index if clock is None else index.normalize() + clock), order
    cells = _seasons_as_years(column.array)
    name = str(column.name)
    written = WrittenTimes(cells)
    if clock is not None:
        written.clock = clock
    if order is None and written.is_ambiguous.any():
        order = _choose_order(written, cells, name)
        times = _unswapped(written, order, name)
    else:
        times = written.times(order)
    index = with_offsets(times, written.utc_offset, name).rename(column.name)
    if (short := written.has_short_year & index.notna()).any():
        _check_short_years(index[short], str(cells[short.argmax()]))
    zones = {getattr(cell, "tzinfo", None) for cell in cells[:: max(1, len(cells) // 100)]} - {None}
    return (index.tz_convert(*zones) if len(zones) == 1 and index.tz else index), order


def with_offsets(times: Array, utc_offsets: Array, name: str) -> pd.DatetimeIndex:
    """Return local times as an index, each with its offset from UTC or with NaT for none."""
    index = pd.DatetimeIndex(times)
    if np.isnat(utc_offsets[index.notna()]).all():
        return index
    has_zone = index.notna() & (np.abs(utc_offsets) <= _LARGEST_OFFSET)
    if 0 < has_zone.mean() <= 0.25 and on_clock_change_nights(index[has_zone]):
        return index  # local times, which name their zone only in the hour that repeats
    if len(odd := index[index.notna() & ~has_zone]):
        raise TailcastError(
            f"Some times of column {name!r} have a zone, but {odd[0]} has none that is known. "
            "Give every time its offset from UTC, or none."
        )
    given = utc_offsets[has_zone]
    zone = timezone(given[0].item()) if (given == given[0]).all() else UTC
    return pd.DatetimeIndex(times - utc_offsets, tz=UTC).tz_convert(zone)


def _seasons_as_years(cells: Any) -> Any:
    """Return water years such as 1950/51 as their first year. 2011/12 alone may be a month."""
    found = [match for cell in cells[:20] if (match := _SEASON.fullmatch(str(cell)))]
    if len(found) < 3 or any((int(season[1]) + 1) % 100 != int(season[2]) for season in found):
        return cells
    return np.array([_SEASON.sub(r"\1", str(cell)) for cell in cells], object)


def _check_short_years(times: pd.DatetimeIndex, example: str) -> None:
    """Tell of two-digit years, and refuse "Jan-21" where it counts days, not months."""
    year_changes, month_changes = np.count_nonzero(np.diff([times.year, times.month]), axis=1)
    if sum(map(str.isdigit, example)) == 2 and year_changes > month_changes:
        raise TailcastError(
            f"The dates of column {times.name!r}, such as {example!r}, seem to have no year. "
            "Save them in full, like 2024-01-31."
        )
    years = " to ".join(map(str, sorted({times.min().year, times.max().year})))
    notify(f"The two-digit years of {times.name!r} were read as {years}.")


def _choose_order(written: WrittenTimes, cells: Any, name: str) -> Order:
    """Return the order in which most dates such as 01/02/2024 exist, or else the unbroken one."""
    days = written.days
    fits = {order: ~np.isnat(days[order]) for order in ORDERS}
    counts = {order: fits[order].sum() for order in ORDERS}
    # One mistyped day can be a valid year, so year-first never wins by a few cells.
    most = max(counts["day-first"], counts["month-first"])
    left = [order for order in ORDERS[:2] if counts[order] == most >= 0.9 * max(counts.values())]
    differ = (days["day-first"] != days["month-first"]) & fits["day-first"]
    left = left if differ.any() else left[:1]
    if counts["year-first"] >= most and written.has_short_year.any():
        left.append("year-first")
    order = left[0]
    if len(left) > 1 and most:
        example = str(cells[differ.argmax()]).strip()
        order = _unbroken({order: written.times(order) for order in left}, example, name)
    only_day = fits["day-first"] & ~fits["month-first"]
    only_month = fits["month-first"] & ~fits["day-first"]
    if order != "year-first" and only_day.any() and only_month.any():
        raise TailcastError(
            f"Column {name!r} mixes day-first dates, such as {cells[only_day.argmax()]!r}, with "
            f"month-first ones, such as {cells[only_month.argmax()]!r}. Write them all one way."
        )
    return order


def _unswapped(written: WrittenTimes, order: Order, name: str) -> Array:
    """Undo a spreadsheet's misreading of dates that were written for another locale.

    It converts those up to the 12th, with day and month swapped, and leaves the rest as text.
    """
    times = written.times(order)
    converted = ~written.is_ambiguous & ~np.isnat(times)
    days = pd.DatetimeIndex(written.days[order][converted])
    if days.empty or days.day.max() > 12:
        return times
    swapped = times.copy()
    swapped[converted] = midnights(days.year, days.day, days.month) + written.clock[converted]
    if _reversals(swapped) >= _reversals(times):
        return times
    notify(f"A spreadsheet had swapped day and month in part of column {name!r}: that was undone.")
    return swapped


def _reversals(times: Array) -> int:
    """Count the rows that run against the direction of the others."""
    steps = np.diff(times[~np.isnat(times)]).astype(float)
    return int(min((steps > 0).sum(), (steps < 0).sum()))


def _unbroken(times: dict[Order, Array], example: str, name: str) -> Order:
    """Return the one order that gives an unbroken time axis."""
    coverage = {order: _coverage(stamps) for order, stamps in times.items()}
    if coverage.get("year-first", 1) < 4 * min(coverage.values()) and "-" not in example[:6]:
        coverage.pop("year-first", None)  # 24/01/31 is too rare to cast doubt on 31/01/24
    best, *others = sorted(coverage, key=lambda order: -coverage[order])
    if not others:
        return best
    lead = coverage[best] / coverage[others[0]]
    if lead >= 4 or (lead >= 1.25 and coverage[best] > 0.98 and len(times[best]) >= 30):
        notify(
            f"Dates such as {example!r} in column {name!r} were read {best}, "
            "since only that gives an unbroken time axis."
        )
        return best
    raise AmbiguousDates(
        f"The dates of column {name!r}, such as {example!r}, could be {best} or {others[0]}, and "
        "their spacing does not tell.",
        Remedy("Say which as the file is read, as in {dates}.", dates=best),
    )


def _coverage(times: Array) -> float:
    """Return the share of the steps from the first time to the last that have a row."""
    gaps = np.diff(np.unique(times[~np.isnat(times)])).astype(float)
    return min(1.0, np.quantile(gaps, 0.25, method="lower") / gaps.mean()) if len(gaps) else 1.0
