"""Peaks over a threshold, as users ask for them."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError
from tailcast.extremes.data.columns import Columns
from tailcast.extremes.data.intake import DataMatrix, table_of
from tailcast.extremes.data.kinds import clock_of
from tailcast.extremes.data.observed import Observed, Timeline
from tailcast.extremes.data.scales import sign_of
from tailcast.extremes.picking.clusters import intervals_estimate, peaks_of
from tailcast.extremes.picking.threshold_choice import (
    LEAST_PEAKS,
    Thresholds,
    default_count,
    scanned,
    threshold_for,
)

GIVEN = "it was given"  # the reason for a user's own threshold


def peaks(
    series: Any,
    *,
    above: float | None = None,
    below: float | None = None,
    tail: str | None = None,
    separation: Any = None,
    missing: Any = None,
) -> pd.Series:
    """Return the most extreme value of each cluster beyond a threshold, indexed by its time.

    Parameters
    ----------
    above, below
        The threshold; a value equal to it is not beyond it. Without one, ``thresholds`` chooses
        it in the ``tail`` named, by default ``"upper"``.
    separation
        A duration or a count of steps: a longer wait between exceedances starts a new cluster.
        0 keeps every exceedance. By default it follows from the extremal index (Ferro and Segers
        2003), up to three days or a spell's own length; it is 0 if they do not clearly cluster.

    Examples
    --------
    >>> peaks([0, 4, 6, 0, 5, 0, 0, 0, 7], above=3, separation=2).to_dict()
    {2: 6.0, 8: 7.0}
    """
    table, side = _one_column(series, missing, "Peaks"), Side.of(above, below, tail)
    found = Exceedances.of(table, 0, Timeline.of(table.times), side, separation)
    if not len(found.places):
        raise TailcastError(f"There are no peaks of {table.columns.name(0)}: {found.shortfall()}.")
    return found.series(table)


def extremal_index(
    series: Any, *, above: float | None = None, below: float | None = None, missing: Any = None
) -> float:
    """Return the extremal index θ beyond a threshold: about 1 over the mean size of a cluster.

    This is the intervals estimator of Ferro and Segers (2003), J. R. Stat. Soc. B 65, 545-556,
    from 0 to 1. Waits count observed steps, so that a gap is not taken for a calm spell.
    """
    table, side = _one_column(series, missing, "Extremal indices"), Side.of(above, below, None)
    checks.number("above or below", side.level)
    values = side.sign * table.values[~np.isnan(table.values)]
    over = np.flatnonzero(values > side.sign * side.level)
    if len(over) < 3:
        raise TailcastError(
            f"Only {len(over)} of {counted(len(values), 'value')} lie beyond {side.level:g}, and "
            "the extremal index needs 3. Choose a less extreme threshold."
        )
    return intervals_estimate(np.diff(over))


def thresholds(
    series: Any,
    *,
    tail: str = "upper",
    separation: Any = None,
    per_year: float | None = None,
    record: str | None = None,
    missing: Any = None,
) -> Thresholds:
    """Fit the GPD above a range of thresholds, and choose one.

    The choice leaves about 8 peaks a year, and at least 60. The arguments are ``fit_gpd``'s.
    """
    table, sign = _one_column(series, missing, "Thresholds"), sign_of(tail)
    clock = clock_of(table, sign, per_year, record)
    found = Exceedances.of(table, 0, clock, Side(sign, None), separation)
    if np.isnan(found.threshold):
        raise TailcastError(f"{table.columns.name(0)} has no threshold: {found.shortfall()}.")
    scan = scanned(found.observed, found.threshold, separation, sign)
    return Thresholds(scan, sign * found.threshold, found.reason)


class Side(NamedTuple):
    """A tail, and its threshold as given: None, a number, or one for each column."""

    sign: int
    level: Any

    @classmethod
    def of(cls, above: Any, below: Any, tail: str | None) -> "Side":
        sign = sign_of(("upper" if below is None else "lower") if tail is None else tail)
        if (below if sign > 0 else above) is not None or not (above is None or below is None):
            raise TailcastError(
                "A fit has one tail, and one threshold.",
                Remedy(
                    "Give {above} for the upper, or {below} for the lower.", above=..., below=...
                ),
            )
        return cls(sign, above if sign > 0 else below)

    @property
    def tail(self) -> str:
        return "upper" if self.sign > 0 else "lower"

    def for_column(self, columns: Columns, column: int) -> float | None:
        name, level = "above" if self.sign > 0 else "below", self.level
        if hasattr(level, "dims") and columns.grid is not None and level.ndim:
            on_grid = level.broadcast_like(columns.grid).transpose(*columns.grid.dims)
            return float(on_grid.to_numpy().flat[column])
        if hasattr(level, "get") and not columns.single:
            level = level.get(columns.labels[column], f"lacking for {columns.name(column)}")
            return level if level != level else checks.number(name, level)  # an empty column's NaN
        return None if level is None else checks.number(name, level)


@dataclass(frozen=True)
class Exceedances:
    """One column's peaks. ``threshold`` is signed as the observed values are."""

    observed: Observed
    sign: int
    threshold: float
    reason: str
    places: Array
    separation: float

    @classmethod
    def of(
        cls, table: DataMatrix, column: int, clock: Timeline, side: Side, separation: Any
    ) -> Self:
        observed = Observed.of(table.values[:, column], clock, side.sign)
        return cls.beyond(observed, side.sign, side.for_column(table.columns, column), separation)

    @classmethod
    def beyond(cls, observed: Observed, sign: int, level: float | None, separation: Any) -> Self:
        """Return the peaks beyond a level in the user's sign, or beyond the default one."""
        if level is None:
            threshold, reason = threshold_for(observed, default_count(observed), separation)
        else:
            threshold, reason = sign * level, GIVEN
        return cls(observed, sign, threshold, reason, *peaks_of(observed, threshold, separation))

    @property
    def values(self) -> Array:
        """The peaks, in the user's sign."""
        return self.sign * self.observed.values[self.places]

    def series(self, table: DataMatrix) -> pd.Series:
        times = table.times[self.observed.rows(self.places)]
        return pd.Series(self.values, times, name=table.columns.labels[0])

    def shortfall(self) -> str:
        """Return why there are not more peaks."""
        values = self.observed.values
        seen = counted(len(values), "value")
        if not len(values) or np.ptp(values) == 0:
            return f"it is {'constant' if len(values) else 'empty'}, with {seen}. Check the column"
        if np.isnan(self.threshold) and (piled := np.sum(values == values.max())) >= LEAST_PEAKS:
            return (
                f"{piled:,} of its {seen} equal the most extreme one, "
                f"{self.sign * values.max():.6g}. That is a limit, not a tail"
            )
        if np.isnan(self.threshold):
            return f"it has {seen}, and {self.reason}. Give a longer record"
        return (
            f"{np.count_nonzero(values > self.threshold):,} of its {seen} lie beyond "
            f"{self.sign * self.threshold:.6g}, in {counted(len(self.places), 'cluster')}, and the "
            f"most extreme is {self.sign * values.max():.6g}. Choose a less extreme threshold"
        )


def _one_column(series: Any, missing: Any, what: str) -> DataMatrix:
    table = table_of(series, missing=missing, ordered=True)
    table.columns.need_one(what)
    return table
