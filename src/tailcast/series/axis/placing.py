"""Putting rows into the slots of an axis, so that no slot holds a later row's values.

A row that is late by at most a tenth of the rows' spacing still counts as on its bin's end. Where
each value comes with an echo (at :10 and :20), a fitted model takes the first.

A grid may have 200 million steps. One that a mistyped year would blow up is refused at once, naming
the stamp. Data for a fitted model may keep another phase, such as :50 in place of :00.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.series.axis.axis import Axis
from tailcast.series.calendars.base import EXACT, Calendar, on_grid
from tailcast.series.calendars.even import Even
from tailcast.series.calendars.registry import AnyCalendar, calendar_of
from tailcast.series.times.durations import DAY
from tailcast.series.times.order import merge_repeats
from tailcast.series.times.stamps import even_spacing, like_index, since

MOST_STEPS = 200_000_000
MOST_SPARSE_STEPS = 2_000_000  # of a grid that is over 95% empty
LONGEST_GAP_DAYS = 500 * 365


@dataclass(frozen=True)
class Placement:
    """Where each row of a table goes in a grid of ``length`` rows, the first at slot ``first``.

    Attributes
    ----------
    rows
        The grid row of each table row.
    clock_rows
        The same by the clock alone, whenever the target came: for columns known ahead.
    kept
        The table rows whose target is used.
    early
        How long before the time of its row by the clock each table row came, in steps.
    labelled
        The table rows that label results; None if each has a grid row to itself, or in bins.
    closed
        The last bin whose target came on the bin's own time.
    """

    axis: Axis
    first: int
    length: int
    rows: Array
    clock_rows: Array
    kept: Mask
    early: Array
    labelled: Array | None = None
    closed: int = -1

    @property
    def is_one_to_one(self) -> bool:
        """Whether each table row has a grid row to itself."""
        return self.labelled is None and not self.axis.binning


def place(axis: Axis, index: pd.Index, target: Array, name: str) -> Placement:
    """Place an ascending index on an axis, shifted to the stamps if they keep another phase."""
    observed = ~np.isnan(target)
    if (first := _first_of_even_rows(axis, index)) is not None:
        rows = np.arange(len(index))
        early = np.broadcast_to(0.0, len(rows))
        return Placement(axis, first, len(rows), rows, clock_rows=rows, kept=observed, early=early)
    axis, positions = _positions(axis, index, observed, name)
    _check_size(axis, index, positions)
    by_clock = np.ceil(positions - axis.tolerance)
    early = by_clock - positions
    on_time = early <= axis.tolerance
    first = int(by_clock.min())
    clock_rows = (by_clock - first).astype(np.int64)
    if not axis.calendar.is_fixed:
        axis = replace(axis, calendar=_through_rows(axis.calendar, index, observed, by_clock))
    if not axis.binning and on_time.all() and (clock_rows[1:] > clock_rows[:-1]).all():
        length = int(clock_rows[-1]) + 1
        return Placement(axis, first, length, clock_rows, clock_rows, kept=observed, early=early)
    kept = observed if axis.binning else _one_to_a_slot(index, target, on_time, clock_rows, name)
    # The value that is on a step's time closes it: other rows after that belong to the next.
    rows = clock_rows
    if not kept.all():
        so_far = np.maximum.accumulate(np.where(kept & on_time, clock_rows, -1))
        rows = np.where(kept, clock_rows, np.maximum(clock_rows, so_far + 1))
    placement = Placement(axis, first, int(rows.max()) + 1, rows, clock_rows, kept, early)
    if axis.binning:
        return replace(placement, closed=int(clock_rows[kept & on_time].max(initial=-1)))
    near = np.flatnonzero(on_time)
    near = near[np.lexsort((np.abs(early)[near], ~kept[near], clock_rows[near]))]
    return replace(placement, labelled=near[np.diff(clock_rows[near], prepend=-1) > 0])


def labels_of(placement: Placement, index: pd.Index) -> tuple[pd.Index, Array]:
    """Return the index that results carry, and the grid row of each of its labels."""
    if placement.is_one_to_one:
        return index, placement.rows
    if placement.labelled is not None and len(placement.labelled):
        return index[placement.labelled], placement.clock_rows[placement.labelled]
    rows = np.arange(placement.length)
    dated = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
    return like_index(placement.axis.calendar.times(placement.first + rows), dated), rows


def _first_of_even_rows(axis: Axis, index: pd.Index) -> int | None:
    """Return the first slot, if the rows are exactly the axis's steps."""
    calendar = axis.calendar
    if axis.binning or not calendar.is_uniform:
        return None
    position = float(calendar.positions(index[:1])[0])
    if abs(position - round(position)) < EXACT and even_spacing(index) == calendar.step:
        return round(position)
    return None


def _positions(axis: Axis, index: pd.Index, observed: Mask, name: str) -> tuple[Axis, Array]:
    calendar = axis.calendar
    if calendar.has_closures:
        while_closed = np.count_nonzero(~calendar.is_open(index[observed]))
        if while_closed > max(2, 0.1 * np.count_nonzero(observed)):
            raise TailcastError(
                f"The step is {calendar.describe_spacing()}, but {while_closed:,} values of {name} "
                "come at times that were closed in the model's data. Fit on data like these."
            )
    positions = calendar.positions(index, observed)
    if not axis.binning and not on_grid(positions[observed], axis.tolerance):
        stamps = _first_of_bursts(index[observed], positions[observed])
        axis = replace(axis, calendar=calendar.aligned(stamps))
        if not axis.calendar.fits(stamps):
            raise _other_step(calendar, index[observed], name)
        positions = axis.calendar.positions(index, observed)
    if _are_coarser(axis, positions[observed]):
        totals = axis.binning == "sum" and axis.grain
        fitted = Even(axis.grain, kind=calendar.kind, zone=calendar.zone) if totals else calendar
        raise _other_step(fitted, index[observed], name)
    return axis, positions


def _through_rows(
    calendar: AnyCalendar, index: pd.Index, observed: Mask, slots: Array
) -> AnyCalendar:
    """Return the calendar that knows each slot's time: from its value, or else an open row."""
    known = np.flatnonzero(observed | calendar.is_open(index))
    known = known[np.lexsort((observed[known], slots[known]))] if len(known) else np.array([0])
    return calendar.through(index[known], slots[known].astype(np.int64))


def _first_of_bursts(stamps: pd.Index, positions: Array) -> pd.Index:
    """Return the stamps, less the echoes if values come two or three at a time, once a step.

    A buoy's live file gives each hour's waves at :10 and :20; its archive gives them once.
    """
    gaps = np.diff(positions, prepend=-np.inf)
    leads = gaps > 0.5
    in_bursts = 1 / 3 <= leads.mean() < 0.9 and np.median(gaps[~leads]) < 0.25
    return stamps[leads] if in_bursts else stamps


def _are_coarser(axis: Axis, positions: Array) -> bool:
    """Return whether ten values or more are all too far apart to have the axis's spacing."""
    if len(positions) <= 10:
        return False
    gaps = np.diff(positions)
    if axis.binning == "sum" and axis.grain:
        is_sparse = axis.timetable and axis.timetable.week.is_sparse
        return not is_sparse and bool(gaps.min() > 1.5 * axis.grain / axis.calendar.spacing)
    return bool(gaps.min() > 1.5 and np.gcd.reduce(np.rint(gaps).astype(np.int64)) > 1)


def _other_step(fitted: Calendar, stamps: pd.Index, name: str) -> TailcastError:
    own = calendar_of(stamps, fitted.zone)
    seen = f"every {own.describe_spacing()}" if own else "at irregular times"
    return TailcastError(
        f"The step is {fitted.describe_spacing()}, but in these data {name} is observed {seen}. "
        "Give data with that step, or fit on data like these.",
        Remedy("{step} gathers finer rows into coarser steps.", step=...),
    )


def _one_to_a_slot(index: pd.Index, target: Array, on_time: Mask, rows: Array, name: str) -> Mask:
    """Return the observed rows, less those off the grid and all but the last of any slot."""
    observed = ~np.isnan(target)
    if len(off_grid := index[observed & ~on_time]):
        notify(
            f"Dropped {counted(len(off_grid), 'value')} of {name} stamped between two steps, first "
            f"at {off_grid[0]}.",
            Remedy("Pass {step} to gather every value into coarser steps.", step=...),
        )
    kept = observed & on_time
    if (repeats := np.diff(rows[kept]) == 0).any():
        merge_repeats(pd.DataFrame({name: target[kept]}, index[kept]), repeats)  # tells, or refuses
        kept[np.flatnonzero(kept)[:-1][repeats]] = False
    return kept


def _check_size(axis: Axis, index: pd.Index, positions: Array) -> None:
    """Refuse a grid that a mistyped stamp would blow up, before it is allocated."""
    steps = positions[-1] - positions[0]
    giant = steps > min(MOST_STEPS, max(MOST_SPARSE_STEPS, 20 * len(index)))
    if not giant and not steps * axis.step_days > LONGEST_GAP_DAYS:
        return
    gaps = np.diff(since(index, 0))
    k = int(gaps.argmax())
    if giant or (gaps[k] > LONGEST_GAP_DAYS * DAY and gaps[k] > 100 * np.median(gaps)):
        raise TailcastError(
            f"The {counted(len(index), 'row')} would span {steps + 1:,.0f} steps, nearly all "
            f"empty: the longest gap runs from {index[k]} to {index[k + 1]}. Mend that stamp if "
            "it is mistyped; otherwise give one stretch at a time.",
            Remedy("Or give a coarser {step}.", step=...),
        )
