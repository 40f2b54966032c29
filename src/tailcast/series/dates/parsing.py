"""From a column of text to a time index."""

from datetime import UTC, timezone

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.series.dates.fields import DateFields, Order, split_dates
from tailcast.series.dates.ordering import choose_order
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
