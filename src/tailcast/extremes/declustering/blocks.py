"""The most extreme values of each year, month or run of steps that was well observed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extremes.data.intake import DataMatrix, table_of
from tailcast.extremes.data.observed import Observed, Timeline
from tailcast.extremes.data.tail import TailSide, marked_as_minima
from tailcast.extremes.declustering.runs import usual_separation
from tailcast.series.columns.names import listed


def block_maxima(
    data: Any,
    *,
    block: str | int = "year",
    start_month: int = 1,
    coverage: float = 0.8,
    missing: Any = None,
) -> Any:
    """Return the highest value of each block that was well observed.

    A Series gives a Series, indexed by the time of each maximum (the first, if it repeats). A
    table or a field gives one row a block, with NaN where a column covers too little of it.

    Parameters
    ----------
    block
        ``"year"`` or ``"month"``, on the local clock, or a count of steps.
    start_month
        The month that years start in: 10 for water years. A year is named for the one it ends in.
    coverage
        The least share of a block that must be observed. Others are left out with a notice, since
        their maxima are too low, unless one holds the record. 0 keeps every block with a value.

    Examples
    --------
    >>> block_maxima([1, 5, 2, 7, 3, 4], block=3).to_dict()
    {1: 5.0, 3: 7.0}
    """
    table = table_of(data, missing=missing, ordered=True)
    return Blocks.of(table, 1, block, start_month, coverage).picked_from(table)


def block_minima(
    data: Any,
    *,
    block: str | int = "year",
    start_month: int = 1,
    coverage: float = 0.8,
    missing: Any = None,
) -> Any:
    """Return the lowest value of each block, as ``block_maxima`` does the highest.

    Fits know the result for minima, and take its lower tail.
    """
    table = table_of(data, missing=missing, ordered=True)
    return marked_as_minima(Blocks.of(table, -1, block, start_month, coverage).picked_from(table))


def r_largest(
    series: Any,
    r: int,
    *,
    separation: Any = None,
    tail: str = "upper",
    block: str | int = "year",
    start_month: int = 1,
    coverage: float = 0.8,
    missing: Any = None,
) -> pd.DataFrame:
    """Return the ``r`` most extreme events of each block: one row a block, one column a rank.

    An event is a value with none more extreme within ``separation``, a duration or a count of
    steps, on either side. By default that is the separation that ``peaks`` finds for the top 2% of
    the values. A block with fewer events ends in NaN. The other options are ``block_maxima``'s.
    """
    table = table_of(series, missing=missing, ordered=True)
    sign = TailSide.of(tail).sign
    table.columns.need_one("The r largest")
    blocks = Blocks.of(table, sign, block, start_month, coverage)
    observed = Observed.of(table.values[:, 0], blocks.clock, sign)
    if checks.count("r", r) > len(observed.values):
        raise TailcastError(f"r is {r:,}, but there are only {len(observed.values):,} values.")
    reach = usual_separation(observed, separation)
    edges = np.r_[0, np.cumsum(~np.isnan(table.values[:, 0]))][blocks.edges]
    kept = np.flatnonzero(blocks.kept[:, 0])
    before = np.searchsorted(observed.positions, observed.positions - reach * (1 + 1e-6))
    after = np.searchsorted(observed.positions, observed.positions + reach * (1 + 1e-6), "right")
    largest = np.full((len(kept), r), np.nan)
    for row, start, stop in zip(largest, edges[kept], edges[kept + 1], strict=True):
        values, rank = observed.values[start:stop], 0
        beaten = np.zeros(len(values), bool)
        for k in np.argsort(-values, kind="stable"):
            if not beaten[k]:
                row[rank] = sign * values[k]
                rank += 1
                if rank == r:
                    break
            beaten[max(before[start + k] - start, 0) : after[start + k] - start] = True
    result = pd.DataFrame(largest, blocks.labels[kept], pd.RangeIndex(1, r + 1, name="rank"))
    result.attrs = {"per_year": blocks.per_year}
    return result if sign > 0 else marked_as_minima(result)


@dataclass(frozen=True)
class Blocks:
    """Block ``k`` holds the rows from ``edges[k]`` to ``edges[k + 1]``."""

    labels: pd.Index
    edges: Array
    extremes: Array  # (blocks, columns)
    kept: Mask
    per_year: float
    clock: Timeline

    @classmethod
    def of(
        cls, table: DataMatrix, sign: int, block: str | int, start_month: int, coverage: float
    ) -> "Blocks":
        coverage = checked_coverage(coverage)
        if checks.count("start_month", start_month) > 12 or (start_month > 1 and block != "year"):
            raise TailcastError(
                f"start_month is {start_month}, but must be 1 to 12, and is for yearly blocks only."
            )
        clock = Timeline.of(table.times)
        if isinstance(block, str):
            months = 12 if checks.one_of("block", block, ("year", "month")) == "year" else 1
            labels, edges, lengths = _by_calendar(table.times, months, start_month)
            covered, per_year = _covered(table.values, clock, edges) / lengths[:, None], 12 / months
        else:
            labels, edges, counting = _by_count(table.times, clock, checks.count("block", block))
            covered = _covered(table.values, counting, edges) / block
            per_year = float(np.nan_to_num(counting.year / block, nan=1))
        if clock.events:
            covered = np.sign(covered)  # a list of events shows no gaps
        kept = (covered > 0) & (covered >= coverage - 1e-6)
        filled = np.diff(edges) > 0
        extremes = np.full(kept.shape, np.nan)
        extreme = np.fmax if sign > 0 else np.fmin
        extremes[filled] = extreme.reduceat(table.values, edges[:-1][filled])
        kept |= sign * extremes > np.fmax.reduce(np.where(kept, sign * extremes, np.nan))
        _warn_of_gaps(labels, covered, kept, coverage)
        if block == "month":  # a record of winters only has fewer than twelve blocks a year
            seen = labels.month[kept.any(axis=1)].nunique()
            per_year = seen if len(labels) > 24 else 12
        return cls(labels, edges, extremes, kept, float(per_year), clock)

    def picked_from(self, table: DataMatrix) -> Any:
        """Return the kept extremes, in the table's own form."""
        used = self.kept.any(axis=1)
        extremes = np.where(self.kept, self.extremes, np.nan)
        if table.columns.single:
            hits = np.flatnonzero(table.values[:, 0] == np.repeat(extremes, np.diff(self.edges)))
            rows = hits[np.searchsorted(hits, self.edges[:-1][used])]
            result = pd.Series(extremes[used, 0], table.times[rows], name=table.columns.labels[0])
        else:
            result = table.columns.spread(extremes[used], self.labels[used])
        result.attrs["per_year"] = self.per_year
        return result


def checked_coverage(coverage: float) -> float:
    if not 0 <= checks.number("coverage", coverage) <= 1:
        raise TailcastError(f"coverage is {coverage}, but must lie from 0 to 1: 0.8 is 80%.")
    return coverage


def _by_calendar(times: pd.Index, months: int, start_month: int) -> tuple[pd.Index, Array, Array]:
    if not isinstance(times, pd.DatetimeIndex):
        raise TailcastError(
            f"The rows have no dates (the first is labelled {times[0]}), so no years or months. "
            "Index them by time. Values that are yearly maxima already go straight to fit_gev.",
            Remedy("Or give a count of steps, such as {block}.", block=365),
        )
    wall = times.tz_localize(None).to_numpy()
    first, last = (wall[[0, -1]].astype("M8[M]").astype(int) - start_month + 1) // months
    starts = (np.arange(first, last + 2) * months + start_month - 1).astype("M8[M]")
    edges = np.r_[0, np.searchsorted(wall, starts[1:-1].astype(wall.dtype)), len(wall)]
    if months == 12:
        labels = pd.Index((starts[1:] - 1).astype("M8[Y]").astype(int) + 1970, name="year")
    else:
        labels = pd.DatetimeIndex(starts[:-1].astype("M8[s]"), name="month")
    return labels, edges, np.diff(starts.astype("M8[D]")).astype(float)


def _by_count(times: pd.Index, clock: Timeline, steps: int) -> tuple[pd.Index, Array, Timeline]:
    """Cut into runs of steps, and return a clock that counts them. Months count one each."""
    waits = np.diff(clock.positions)
    spans = clock.spans(slice(None))
    step = float(spans.mean()) or 1.0
    taken = np.where(waits <= spans[:-1], 1, np.maximum(np.rint(waits / step), 1))
    counting = Timeline(np.r_[0, np.cumsum(taken)], "count", clock.year / step)
    _, edges = np.unique(counting.positions // steps, return_index=True)
    return times[edges].rename(times.name or "time"), np.append(edges, len(times)), counting


def _covered(values: Array, clock: Timeline, edges: Array) -> Array:
    """Return the observed time in each block and column."""

    def of(rows: Array | slice) -> Array:
        cuts = edges if isinstance(rows, slice) else np.searchsorted(rows, edges)
        filled = np.diff(cuts) > 0
        total = np.zeros(len(edges) - 1)
        if filled.any():
            total[filled] = np.add.reduceat(clock.spans(rows), cuts[:-1][filled])
        return total

    gaps = np.isnan(values)
    covered = np.empty((len(edges) - 1, values.shape[1]))
    whole = ~gaps.any(axis=0)
    if whole.any():
        covered[:, whole] = of(slice(None))[:, None]
    for column in np.flatnonzero(~whole):
        covered[:, column] = of(np.flatnonzero(~gaps[:, column]))
    return covered


def _warn_of_gaps(labels: pd.Index, covered: Array, kept: Mask, coverage: float) -> None:
    if not kept.any():
        raise TailcastError(
            f"No block of {len(labels):,} is {coverage:.0%} observed: the best is "
            f"{covered.max():.0%}. Give a longer record or shorter blocks.",
            Remedy("If it holds only the season of the extremes, lower {coverage}.", coverage=...),
        )
    poor = (covered > 0) & ~kept
    if len(blocks := np.flatnonzero(poor.any(axis=1))):
        names = labels.strftime("%Y-%m") if labels.name == "month" else labels
        shown = [f"{names[k]} ({covered[k][poor[k]].min():.0%})" for k in blocks[:8]]
        columns = int(poor.any(axis=0).sum())
        where = f" in {counted(columns, 'column')}" if poor.shape[1] > 1 else ""
        notify(
            f"Left out {counted(len(blocks), 'block')} under {coverage:.0%} observed{where}: "
            f"{listed(shown)}{' and more' if len(blocks) > 8 else ''}."
        )
