"""Which of a date's numbers is the day, decided from the whole column."""

from dataclasses import replace

import numpy as np

from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.series.dates.fields import ORDERS, DateFields, Order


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
