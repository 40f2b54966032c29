"""From a table's columns to the grid's: one value a step.

A coarser step gathers the rows in ``(previous step, this step]``. Bins end on the local hour,
midnight, Monday or first of the month; where the rows are whole days, on their last row, such as 31
January.

A bin keeps the target's maximum for ``max`` and ``rise``, its minimum for ``min`` and ``fall``, and
its last value for ``end``. ``lasting`` swaps the first two, to keep the level held. A ``sum`` is
NaN if a regular series lacks any of the bin's values. ``mean`` and ``rolling`` keep the mean, which
needs ``coverage`` of them. Routine reports are not added to special ones between them, which may
repeat the hour's rain: ``where=`` keeps one kind.
"""

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.series.axis.axis import Axis, Binning
from tailcast.series.axis.placing import Placement
from tailcast.series.calendars.model_days import leap_days_until
from tailcast.series.calendars.registry import AnyCalendar, calendar_of
from tailcast.series.columns.names import listed
from tailcast.series.times.durations import DAY
from tailcast.series.times.stamps import since

_MOST_THIN = 0.1  # the share of steps that ordinary gaps may leave with no mean
_DIGITS = 12  # of a total that are kept: the rest is float64's rounding


def target_on_grid(values: Array, placement: Placement) -> Array:
    """Return the target's value at each step. A total or a mean needs its ``values_due``."""
    axis = placement.axis
    kept = placement.kept
    if placement.is_one_to_one:
        return _scattered(values, placement)
    rows = placement.rows[kept]
    target = _gathered(values[kept], rows, placement.length, axis.binning or "last")
    if axis.coverage:  # a mean that a level is set against
        target = tidy_total(target)
    if axis.binning == "sum" or axis.coverage:
        slots = placement.first + np.arange(placement.length)
        target[np.bincount(rows, minlength=len(target)) < values_due(axis, slots)] = np.nan
    return target


def warn_of_thin_steps(target: Array, placement: Placement) -> None:
    """Say so if many steps had values, but too few for a mean."""
    coverage = placement.axis.coverage
    if not coverage:
        return
    rows = np.unique(placement.rows[placement.kept])
    thin = int(np.isnan(target[rows]).sum())
    if thin > _MOST_THIN * len(rows):
        notify(
            f"{thin:,} of {len(rows):,} steps hold under {coverage:.0%} of their values, so they "
            "have no mean and are gaps.",
            Remedy("To count them, give a lower {coverage}.", coverage=...),
        )


def refuse_mixed_reports(table: pd.DataFrame, observed: Mask, name: str, zone: str) -> None:
    """Refuse to add up routine reports and others between them, which may repeat their amounts."""
    for key, column in table[observed].select_dtypes(["object", "str", "category"]).items():
        kinds = column.value_counts()
        for kind in kinds.index[kinds > 10][:3] if 1 < np.count_nonzero(kinds) <= 10 else ():
            stamps = column.index[column == kind].dropna().unique().sort_values()
            routine = calendar_of(stamps, zone) if len(stamps) > 10 else None
            others = column.index[column != kind].dropna().sort_values()
            others = others[(others > stamps[0]) & (others < stamps[-1])] if routine else others
            if routine and len(others) and _lie_between(routine, stamps, others):
                raise TailcastError(
                    f"{name} comes in reports of several kinds ({key} is {listed(kinds.index)}), "
                    f"and only {kind} keeps a step. The others may repeat its amounts, so they "
                    "are not added up. Keep one kind of row.",
                    Remedy("Read the file with {where}.", where={str(key): str(kind)}),
                )


def _lie_between(calendar: AnyCalendar, stamps: pd.Index, others: pd.Index) -> bool:
    """Tell whether other stamps leave the whole with no step, or are strays beside its own."""
    positions = calendar.positions(others)
    is_off = np.abs(positions - np.rint(positions)) > calendar.tolerance
    whole = calendar_of(stamps.union(others.unique()), calendar.zone)
    return bool(is_off.any() and (whole is None or whole.spacing > 0.9 * calendar.spacing))


def columns_on_grid(columns: list[Array], placement: Placement, rows: Array) -> Array:
    """Return the mean of each column over each step, shape (steps, columns)."""
    table = np.empty((placement.length, len(columns)))
    for k, values in enumerate(columns):
        if placement.is_one_to_one:
            table[:, k] = _scattered(values, placement)
        else:
            known = ~np.isnan(values)
            table[:, k] = _gathered(values[known], rows[known], placement.length, "mean")
    return table


def values_due(axis: Axis, slots: Array) -> Array:
    """Return how many values each of these consecutive bins needs: for a total, all."""
    if not axis.grain:
        return np.ones(len(slots))
    whole = _values_in(axis, axis.calendar.times(np.append(slots[0] - 1, slots)))
    return np.ceil(np.round(axis.coverage * whole, 9)) if axis.coverage else whole


def _values_in(axis: Axis, times: pd.Index) -> Array:
    """Return how many values there are between each bin's end and the next, if none is lost."""
    apart = axis.calendar.has_closures  # then nights and holidays lie between the bins
    timetable = axis.timetable
    if timetable and apart:
        start = timetable.count_until(times[1:], less=axis.calendar.spacing)
        due = timetable.count_until(times[1:]) - start
        return np.where(due > 0, due, np.inf)
    if timetable:
        return np.diff(timetable.count_until(times))
    edges = since(times, 0)
    lengths = axis.calendar.spacing if apart else np.diff(edges)
    if not axis.has_leap_days:
        lengths = lengths - DAY * np.diff(leap_days_until(times))
    starts, grains = np.transpose(axis.grains or [(0, axis.grain)])
    first = grains[np.searchsorted(starts[1:], edges[1:] - lengths, "right")]
    last = grains[np.searchsorted(starts[1:], edges[1:], "left")]
    return np.floor(lengths / np.minimum(first, last) + 0.1)


def unfinished_row(placement: Placement, index: pd.Index, latest: int) -> int | None:
    """Return the grid row of the bin that holds the table's latest row, if it awaits more."""
    axis = placement.axis
    if not axis.binning or latest < 0:
        return None
    row = int(placement.clock_rows[latest])
    if row == placement.closed:  # rows since then have begun the next
        return row + 1 if row + 1 < placement.length else None
    if placement.early[latest] <= axis.closing_margin:
        return None
    end = axis.calendar.times(np.array([placement.first + row]))[0]
    return None if axis.is_closed_between(index[latest], end) else row


def tidy_total(total: Array) -> Array:
    """Round away the noise of adding, so that 0.1 + 0.2 is not above 0.3."""
    scale = 10.0 ** (_DIGITS - np.ceil(np.log10(np.fmax(np.abs(total), 1e-280))))
    return np.rint(total * scale) / scale


def _scattered(values: Array, placement: Placement) -> Array:
    if len(values) == placement.length:
        return values
    spread = np.full(placement.length, np.nan)
    spread[placement.rows] = values
    return spread


def _gathered(values: Array, rows: Array, length: int, how: Binning) -> Array:
    result = np.full(length, np.nan)
    if how in ("max", "min"):
        (np.fmax if how == "max" else np.fmin).at(result, rows, values)
    elif how == "last":
        is_last = np.diff(rows, append=-1) != 0
        result[rows[is_last]] = values[is_last]
    else:
        counts = np.bincount(rows, minlength=length)
        filled = counts > 0
        totals = np.bincount(rows, weights=values, minlength=length)[filled]
        result[filled] = tidy_total(totals) if how == "sum" else totals / counts[filled]
    return result
