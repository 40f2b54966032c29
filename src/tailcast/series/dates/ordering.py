"""Which of a date's numbers is the day, decided from the whole column."""

from dataclasses import replace
from datetime import date
from typing import Literal, get_args

import numpy as np

from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.series.dates.fields import DAY, NAT, Fields, Form, midnights

Order = Literal["day-first", "month-first", "year-first"]
ORDERS: tuple[Order, ...] = get_args(Order)
_YEARS_AHEAD = 10  # a two-digit year lies no further in the future than this


class AmbiguousDates(TailcastError):
    """A column's dates make as much sense in one order as in another."""


def times_in(order: Order | None, fields: Fields) -> Array:
    """Return each cell's clock time in microseconds since 1970; ``NAT`` if it is no date."""
    year, month, day = fields.year, fields.month, fields.day
    either = fields.form == Form.EITHER
    if order == "month-first":
        month, day = np.where(either, day, month), np.where(either, month, day)
    elif order == "year-first":
        year, day = np.where(either, day, year), np.where(either, year, day)
    if fields.short_year.any():
        year = year.copy()
        year[fields.short_year] = full_years(year[fields.short_year])
    times = midnights(year, month, day)
    unreadable = (times == NAT) | (fields.form < Form.DATE)
    times += fields.clock
    if fields.yearday.any():
        times += fields.yearday.astype(np.int64) * DAY
    times[unreadable] = NAT
    return times


def full_years(years: Array) -> Array:
    """Return two-digit years as one run of years, as late as it can be without being far ahead.

    >>> full_years(np.array([62, 80, 99, 0, 21]))
    array([1962, 1980, 1999, 2000, 2021])
    """
    used = np.unique(years).astype(int)
    last = used[np.diff(used, append=used[0] + 100).argmax()]  # the widest gap follows it
    latest = date.today().year + _YEARS_AHEAD
    return latest - (latest - last) % 100 - (last - years) % 100


def decide(fields: Fields, cells: Array, name: str) -> tuple[Order, Array]:
    """Return the order of a column that holds dates such as 01/02/2024, and its times."""
    either = fields.form == Form.EITHER
    orders = ORDERS if fields.short_year[either].all() else ORDERS[:2]
    times = {order: times_in(order, fields) for order in orders}
    fits = {order: times[order] != NAT for order in orders}
    counts = {order: int(fits[order].sum()) for order in orders}
    # One mistyped day can be a valid year, so year-first never wins by a few cells.
    most = max(counts["day-first"], counts["month-first"])
    left = [order for order in ORDERS[:2] if counts[order] == most >= 0.9 * max(counts.values())]
    if len(left) == 2 and np.array_equal(times["day-first"], times["month-first"]):
        left.pop()
    left += ["year-first"] if counts.get("year-first", -1) >= most else []
    example = str(cells[np.argmax(either & (fields.day != fields.month))]).strip()
    order = left[0] if len(left) == 1 or not any(counts.values()) else None
    order = order or _unbroken({order: times[order] for order in left}, example, name)
    only_day = fits["day-first"] & ~fits["month-first"]
    only_month = fits["month-first"] & ~fits["day-first"]
    if order != "year-first" and only_day.any() and only_month.any():
        raise TailcastError(
            f"Column {name!r} mixes day-first dates, such as {cells[only_day.argmax()]!r}, with "
            f"month-first ones, such as {cells[only_month.argmax()]!r}. Write them all one way."
        )
    return order, _unswapped(times[order], fields, order, name)


def _unswapped(times: Array, fields: Fields, order: Order, name: str) -> Array:
    """Undo a spreadsheet's misreading of dates that were written for another locale.

    It converts those up to the 12th, with day and month swapped, and leaves the rest as text.
    """
    converted = fields.form == Form.DATE
    if not converted.any() or fields.day[converted].max() > 12 or order == "year-first":
        return times
    month = np.where(converted, fields.day, fields.month)
    day = np.where(converted, fields.month, fields.day)
    swapped = times_in(order, replace(fields, month=month, day=day))
    if _turns(swapped) >= _turns(times):
        return times
    notify(f"A spreadsheet had swapped day and month in part of column {name!r}: that was undone.")
    return swapped


def _turns(times: Array) -> int:
    """Count the rows that run against the direction of the others."""
    steps = np.diff(times[times != NAT])
    return int(min((steps > 0).sum(), (steps < 0).sum()))


def _unbroken(times: dict[Order, Array], example: str, name: str) -> Order:
    """Return the one order that gives an unbroken time axis."""
    filled = {order: _share_filled(stamps) for order, stamps in times.items()}
    if filled.get("year-first", 1) < 4 * min(filled.values()) and "-" not in example[:6]:
        filled.pop("year-first", None)  # 24/01/31 is too rare to cast doubt on 31/01/24
    best, *others = sorted(filled, key=lambda order: -filled[order])
    if not others:
        return best
    lead = filled[best] / filled[others[0]]
    if lead >= 4 or (lead >= 1.25 and filled[best] > 0.98 and len(times[best]) >= 30):
        notify(
            f"Dates such as {example!r} in column {name!r} were read {best}, "
            "since only that gives an unbroken time axis."
        )
        return best
    raise AmbiguousDates(
        f"The dates of column {name!r}, such as {example!r}, could be {best} or {others[0]}, and "
        f'their spacing does not tell. Say which: tc.read(..., dates="{best}"), or --dates {best}.'
    )


def _share_filled(times: Array) -> float:
    """Return the share of the steps from the first time to the last that have a row."""
    gaps = np.diff(np.unique(times[times != NAT])).astype(float)
    return min(1.0, np.quantile(gaps, 0.25, method="lower") / gaps.mean()) if len(gaps) else 1.0
