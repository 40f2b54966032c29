"""From a column of text to a time index. The whole column decides which number is the day."""

from dataclasses import replace
from datetime import UTC, timezone

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.series.dates.fields import ORDERS, DateFields, Order, split_dates
from tailcast.series.times.zones import on_clock_change_nights

_LARGEST_OFFSET = np.timedelta64(18, "h")


def parse_times(column: pd.Series, *, dates: Order | None = None) -> pd.DatetimeIndex:
    """Return a column of text or date objects as times; NaT where a cell is empty.

    Cells may be written in different ways. One UTC offset throughout becomes the zone; several
    give UTC. Text that is no date is refused.

    Examples
    --------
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
    cells = np.asarray(column.array, object)
    name = str(column.name)
    fields = split_dates(cells)
    if _are_seasons(fields):
        fields.month[:] = 1
    if clock is not None:
        fields.clock[:] = clock
    if order is None and fields.is_ambiguous.any():
        order, times = choose_order(fields, cells, name)
    else:
        times = fields.times(order)
    index = with_offsets(times, fields.utc_offset, name).rename(column.name)
    if (short := fields.has_short_year & index.notna()).any():
        _refuse_yearless(fields, cells[short.argmax()], name)
        years = " to ".join(map(str, sorted({index[short].min().year, index[short].max().year})))
        notify(f"The two-digit years of {name!r} were read as {years}.")
    zones = {getattr(cell, "tzinfo", None) for cell in cells[:: max(1, len(cells) // 100)]} - {None}
    return (index.tz_convert(*zones) if len(zones) == 1 and index.tz else index), order


def with_offsets(times: Array, utc_offsets: Array, name: str) -> pd.DatetimeIndex:
    """Return local times as an index, each with its offset from UTC or with NaT for none."""
    index = pd.DatetimeIndex(times)
    has_zone = index.notna() & (np.abs(utc_offsets) <= _LARGEST_OFFSET)
    if np.isnat(utc_offsets[index.notna()]).all() or _only_at_clock_changes(index, has_zone):
        return index
    if len(odd := index[index.notna() & ~has_zone]):
        raise TailcastError(
            f"Some times of column {name!r} have a zone, but {odd[0]} has none that is known. "
            "Give every time its offset from UTC, or none."
        )
    given = utc_offsets[has_zone]
    zone = timezone(given[0].item()) if (given == given[0]).all() else UTC
    return pd.DatetimeIndex(times - utc_offsets, tz=UTC).tz_convert(zone)


def _only_at_clock_changes(times: pd.DatetimeIndex, has_zone: Array) -> bool:
    """Tell whether local times name their zone only on the nights when the clocks change."""
    return 0 < has_zone.mean() <= 0.25 and on_clock_change_nights(times[has_zone])


def _are_seasons(fields: DateFields) -> bool:
    """Tell whether each "month" is the following year, as in the water year 1950/51."""
    if fields.day.max(initial=0) > 1:
        return False
    year, month = fields.year[fields.year > 0], fields.month[fields.year > 0]
    return len(np.unique(year)) > 2 and bool((month == (year + 1) % 100).all())


def _refuse_yearless(fields: DateFields, example: str, name: str) -> None:
    """Refuse "Jan-21" where it counts days, not months."""
    has_days = fields.day.max() > 1 or sum(map(str.isdigit, str(example))) > 2
    year_changes, month_changes = np.count_nonzero(np.diff([fields.year, fields.month]), axis=1)
    if not has_days and year_changes > month_changes:
        raise TailcastError(
            f"The dates of column {name!r}, such as {example!r}, seem to have no year. "
            "Save them in full, like 2024-01-31."
        )


class AmbiguousDates(TailcastError):
    """A column's dates make as much sense in one order as in another."""


def choose_order(fields: DateFields, cells: Array, name: str) -> tuple[Order, Array]:
    """Return the order of a column that holds dates such as 01/02/2024, and its times."""
    orders = ORDERS if fields.has_short_year[fields.is_ambiguous].all() else ORDERS[:2]
    times = {order: fields.times(order) for order in orders}
    fits = {order: ~np.isnat(times[order]) for order in orders}
    counts = {order: int(fits[order].sum()) for order in orders}
    # One mistyped day can be a valid year, so year-first never wins by a few cells.
    most = max(counts["day-first"], counts["month-first"])
    left = [order for order in ORDERS[:2] if counts[order] == most >= 0.9 * max(counts.values())]
    if len(left) == 2 and np.array_equal(times["day-first"], times["month-first"], equal_nan=True):
        left.pop()
    if counts.get("year-first", -1) >= most:
        left.append("year-first")
    order = left[0]
    if len(left) > 1 and most:
        example = str(cells[np.argmax(fields.is_ambiguous & (fields.day != fields.month))]).strip()
        order = _unbroken({order: times[order] for order in left}, example, name)
    if order == "year-first":
        return order, times[order]
    only_day = fits["day-first"] & ~fits["month-first"]
    only_month = fits["month-first"] & ~fits["day-first"]
    if only_day.any() and only_month.any():
        raise TailcastError(
            f"Column {name!r} mixes day-first dates, such as {cells[only_day.argmax()]!r}, with "
            f"month-first ones, such as {cells[only_month.argmax()]!r}. Write them all one way."
        )
    return order, _unswapped(times[order], fields, order, name)


def _unswapped(times: Array, fields: DateFields, order: Order, name: str) -> Array:
    """Undo a spreadsheet's misreading of dates that were written for another locale.

    It converts those up to the 12th, with day and month swapped, and leaves the rest as text.
    """
    converted = ~fields.is_ambiguous & ~np.isnat(times)
    if not converted.any() or fields.day[converted].max() > 12:
        return times
    month, day = np.where(converted, [fields.day, fields.month], [fields.month, fields.day])
    swapped = replace(fields, month=month, day=day).times(order)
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
        f'their spacing does not tell. Say which: tc.read(..., dates="{best}"), or --dates {best}.'
    )


def _coverage(times: Array) -> float:
    """Return the share of the steps from the first time to the last that have a row."""
    gaps = np.diff(np.unique(times[~np.isnat(times)])).astype(float)
    return min(1.0, np.quantile(gaps, 0.25, method="lower") / gaps.mean()) if len(gaps) else 1.0
