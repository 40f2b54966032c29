"""The most extreme values of each year, month or run of steps."""

from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast.errors import TailcastError
from tailcast.extremes.blocks import Blocks
from tailcast.extremes.clusters import peaks_of
from tailcast.extremes.intake import Table, table_of
from tailcast.extremes.observed import Observed
from tailcast.extremes.scales import sign_of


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
        their maxima are too low. 0 keeps every block that has a value.

    Examples
    --------
    >>> block_maxima([1, 5, 2, 7, 3, 4], block=3).to_dict()
    {1: 5.0, 3: 7.0}
    """
    return _block_extremes(
        table_of(data, missing=missing, ordered=True), 1, block, start_month, coverage
    )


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
    minima = _block_extremes(table, -1, block, start_month, coverage)
    minima.attrs["lowest"] = float(np.nanmin(minima))
    return minima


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
    table, sign = table_of(series, missing=missing, ordered=True), sign_of(tail)
    table.columns.need_one("The r largest")
    blocks = Blocks.of(table, block, start_month, coverage)
    observed = Observed.of(table.values[:, 0], blocks.clock, sign)
    if checks.count("r", r) > len(observed.values):
        raise TailcastError(f"r is {r:,}, but there are only {len(observed.values):,} values.")
    reach = peaks_of(observed, np.quantile(observed.values, 0.98), separation).separation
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
                row[rank], rank = sign * values[k], rank + 1
                if rank == r:
                    break
            beaten[max(before[start + k] - start, 0) : after[start + k] - start] = True
    result = pd.DataFrame(largest, blocks.labels[kept], pd.RangeIndex(1, r + 1, name="rank"))
    result.attrs = {"per_year": blocks.per_year}
    if sign < 0:
        result.attrs["lowest"] = float(np.nanmin(largest))
    return result


def _block_extremes(
    table: Table, sign: int, block: str | int, start_month: int, coverage: float
) -> Any:
    blocks = Blocks.of(table, block, start_month, coverage)
    filled, used = np.diff(blocks.edges) > 0, blocks.kept.any(axis=1)
    extremes = np.full(blocks.kept.shape, np.nan)
    extreme = np.fmax if sign > 0 else np.fmin
    extremes[filled] = extreme.reduceat(table.values, blocks.edges[:-1][filled])
    extremes[~blocks.kept] = np.nan
    if table.columns.single:
        hits = np.flatnonzero(table.values[:, 0] == np.repeat(extremes, np.diff(blocks.edges)))
        rows = hits[np.searchsorted(hits, blocks.edges[:-1][used])]
        result = pd.Series(extremes[used, 0], table.times[rows], name=table.columns.labels[0])
    else:
        result = table.columns.spread(extremes[used], blocks.labels[used])
    result.attrs["per_year"] = blocks.per_year
    return result
