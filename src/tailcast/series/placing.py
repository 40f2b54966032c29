"""Putting rows into the slots of an axis, so that no slot holds a later row's values."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import TailcastError, notify
from tailcast.series import lattice
from tailcast.series.axis import EXACT, Axis
from tailcast.series.calendars import Even, Trading
from tailcast.series.order import merge_repeats
from tailcast.series.stamps import even_spacing, like, since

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
    labelled: Array | None = None
    closed: int = -1


def place(axis: Axis, index: pd.Index, target: Array, name: str) -> Placement:
    """Place an ascending index on an axis, shifted to the stamps if they keep another phase."""
    observed = ~np.isnan(target)
    if (first := _first_of_even_rows(axis, index)) is not None:
        rows = np.arange(len(index))
        return Placement(axis, first, len(rows), rows, rows, observed)
    axis, positions = _positions(axis, index, observed, name)
    _check_size(axis, index, positions)
    by_clock = np.ceil(positions - axis.tolerance)
    on_grid = by_clock - positions <= axis.tolerance
    first = int(by_clock.min())
    clock_rows = (by_clock - first).astype(np.int64)
    if not axis.binning and on_grid.all() and (clock_rows[1:] > clock_rows[:-1]).all():
        return Placement(axis, first, int(clock_rows[-1]) + 1, clock_rows, clock_rows, observed)
    kept = observed if axis.binning else _one_to_a_slot(index, target, on_grid, clock_rows, name)
    # The value that is on a step's time closes it: other rows after that belong to the next.
    rows, closed = clock_rows, clock_rows[kept & on_grid]
    if not kept.all():
        so_far = np.maximum.accumulate(np.where(kept & on_grid, clock_rows, -1))
        rows = np.where(kept, clock_rows, np.maximum(clock_rows, so_far + 1))
    placement = Placement(axis, first, int(rows.max()) + 1, rows, clock_rows, kept)
    if axis.binning:
        return replace(placement, closed=int(closed.max(initial=-1)))
    near = np.flatnonzero(on_grid)
    near = near[np.lexsort((np.abs(by_clock - positions)[near], ~kept[near], clock_rows[near]))]
    return replace(placement, labelled=near[np.diff(clock_rows[near], prepend=-1) > 0])


def labels_of(placement: Placement, index: pd.Index) -> tuple[pd.Index, Array]:
    """Return the index that results carry, and the grid row of each of its labels."""
    calendar = placement.axis.calendar
    if placement.labelled is not None and len(placement.labelled):
        return index[placement.labelled], placement.clock_rows[placement.labelled]
    if isinstance(calendar, Trading) or (placement.labelled is None and not placement.axis.binning):
        return index, placement.rows
    rows = np.arange(placement.length)
    dated = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
    return like(calendar.times(placement.first + rows), dated), rows


def _first_of_even_rows(axis: Axis, index: pd.Index) -> int | None:
    """Return the first slot, if the rows are exactly the axis's steps."""
    calendar = axis.calendar
    if axis.binning or not isinstance(calendar, Even) or calendar.clock == "wall":
        return None
    position = float(calendar.positions(index[:1])[0])
    if abs(position - round(position)) < EXACT and even_spacing(index) == calendar.step:
        return round(position)
    return None


def _positions(axis: Axis, index: pd.Index, observed: Mask, name: str) -> tuple[Axis, Array]:
    calendar = axis.calendar
    if isinstance(calendar, Trading):
        weekends = np.count_nonzero(~np.is_busday(calendar.dates(index[observed])))
        if weekends > max(2, 0.1 * np.count_nonzero(observed)):
            raise _other_step(axis, index[observed], name)
        return axis, calendar.positions(index, observed)
    positions = calendar.positions(index)
    if not axis.binning and not lattice.on_grid(positions[observed], axis.tolerance):
        stamps = _first_of_bursts(index[observed], positions[observed])
        shifted = lattice.aligned(calendar, stamps)
        if not lattice.fits(shifted, stamps):
            raise _other_step(axis, index[observed], name)
        axis, positions = replace(axis, calendar=shifted), shifted.positions(index)
    if _are_coarser(axis, positions[observed]):
        totals = axis.binning == "sum" and axis.grain
        fitted = Axis(Even(axis.grain, kind=calendar.kind, zone=calendar.zone)) if totals else axis
        raise _other_step(fitted, index[observed], name)
    return axis, positions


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
        return bool(gaps.min() > 1.5 * axis.grain / axis.calendar.step)
    return bool(gaps.min() > 1.5 and np.gcd.reduce(np.rint(gaps).astype(np.int64)) > 1)


def _other_step(axis: Axis, stamps: pd.Index, name: str) -> TailcastError:
    own = lattice.calendar_of(stamps, axis.calendar.zone)
    if own and own.kind == "count":
        seen, fitted = f"every {own.step:g}", f"{axis.calendar.step:g}"
    else:
        seen = f"every {Axis(own).describe(1)}" if own else "at irregular times"
        fitted = axis.describe(1)
    return TailcastError(
        f"The step is {fitted}, but in these data {name} is observed {seen}. Give data with "
        "that step, or fit on data like these; step= gathers finer rows into coarser steps."
    )


def _one_to_a_slot(index: pd.Index, target: Array, on_grid: Mask, rows: Array, name: str) -> Mask:
    """Return the observed rows, less strays and less all but the last of any slot."""
    observed = ~np.isnan(target)
    if len(strays := index[observed & ~on_grid]):
        notify(
            f"Dropped {counted(len(strays), 'value')} of {name} stamped between two steps, first "
            f"at {strays[0]}. Pass step= to gather every value into coarser steps."
        )
    kept = observed & on_grid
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
    if giant or (gaps[k] > LONGEST_GAP_DAYS * 86_400 and gaps[k] > 100 * np.median(gaps)):
        raise TailcastError(
            f"The {counted(len(index), 'row')} would span {steps + 1:,.0f} steps, nearly all "
            f"empty: the longest gap runs from {index[k]} to {index[k + 1]}. Mend that stamp if "
            "it is mistyped; otherwise give one stretch at a time, or a coarser step=."
        )
