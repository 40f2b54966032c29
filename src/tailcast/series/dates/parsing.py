"""From a column of text to a time index."""

from datetime import UTC, timedelta, timezone

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.series.dates.fields import NAT, NO_ZONE, SECOND, Fields, Form, split
from tailcast.series.dates.ordering import Order, decide, times_in
from tailcast.series.dates.shapes import shape_of
from tailcast.series.times.zones import on_clock_change_nights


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
    unread = column[times.isna()].dropna().astype(str).str.strip()
    if len(unread := unread[unread != ""]):
        raise TailcastError(
            f"Column {column.name!r} holds {unread.iloc[0]!r}, which is not a date. "
            "Write dates like 2024-01-31 or 2024-01-31 14:30."
        )
    return times


def read_dates(
    column: pd.Series, order: Order | None, clock: Array | None = None
) -> tuple[pd.DatetimeIndex, Order | None]:
    """Return a column's times, NaT where a cell is no date, and the order they were read in.

    ``clock`` holds the times of day, if they have a column of their own.
    """
    if column.dtype.kind == "M" and "date32" not in str(column.dtype):
        index = pd.DatetimeIndex(column)
        return (index if clock is None else index.normalize() + clock), order
    cells, name = np.asarray(column.array, object), str(column.name)
    fields = split(cells)
    if _are_seasons(fields):
        fields.month[:] = 1
    if clock is not None:
        fields.clock[:], fields.form[np.isnat(clock)] = clock.view(np.int64), Form.UNREADABLE
    if order is None and (fields.form == Form.EITHER).any():
        order, times = decide(fields, cells, name)
    else:
        times = times_in(order, fields)
    index = with_offsets(times, fields.zone, name).rename(column.name)
    if (short := fields.short_year & (times != NAT)).any():
        _check_has_years(fields, cells[short.argmax()], name)
        years = " to ".join(map(str, sorted({index[short].min().year, index[short].max().year})))
        notify(f"The two-digit years of {name!r} were read as {years}.")
    zones = {getattr(cell, "tzinfo", None) for cell in cells[:: max(1, len(cells) // 100)]} - {None}
    return (index.tz_convert(*zones) if len(zones) == 1 and index.tz else index), order


def with_offsets(times: Array, minutes: Array, name: str) -> pd.DatetimeIndex:
    """Return clock times as an index, each with its offset from UTC or with ``NO_ZONE``."""
    known = times != NAT
    given = minutes[known]
    if not len(given) or given.max() == NO_ZONE or _mark_clock_changes(times[known], given):
        return pd.DatetimeIndex(times.view("M8[us]"))
    if given.min() == NO_ZONE or np.abs(given).max() > 18 * 60:
        odd = times[known][(given == NO_ZONE) | (np.abs(given) > 18 * 60)][0]
        raise TailcastError(
            f"Some times of column {name!r} have a zone, but {pd.Timestamp(odd, unit='us')} has "
            "none that is known. Give every time its offset from UTC, or none."
        )
    instants = np.where(known, times - minutes.astype(np.int64) * 60 * SECOND, NAT)
    zone = timezone(timedelta(minutes=int(given[0]))) if given.min() == given.max() else UTC
    return pd.DatetimeIndex(instants.view("M8[us]"), tz=UTC).tz_convert(zone)


def _are_seasons(fields: Fields) -> bool:
    """Tell whether each "month" is the following year, as in the water year 1950/51."""
    if fields.day.max(initial=0) > 1:
        return False
    dated = fields.form == Form.DATE
    year, month = fields.year[dated], fields.month[dated]
    return len(np.unique(year)) > 2 and bool((month == (year + 1) % 100).all())


def _mark_clock_changes(times: Array, minutes: Array) -> bool:
    """Tell whether local times name their zone only on the nights when the clocks change."""
    if (minutes != NO_ZONE).mean() > 0.25:
        return False
    return on_clock_change_nights(pd.DatetimeIndex(times[minutes != NO_ZONE].view("M8[us]")))


def _check_has_years(fields: Fields, example: str, name: str) -> None:
    """Refuse "Jan-21" where it counts days, not months."""
    shape = shape_of(str(example))
    if shape is None or {"day", "first"} & set(shape.digits):
        return
    if np.count_nonzero(np.diff(fields.year)) > np.count_nonzero(np.diff(fields.month)):
        raise TailcastError(
            f"The dates of column {name!r}, such as {example!r}, seem to have no year. "
            "Save them in full, like 2024-01-31."
        )
