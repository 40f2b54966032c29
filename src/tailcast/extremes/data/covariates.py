"""Matching a table of covariates to the times of the extremes."""

from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import TailcastError, notify
from tailcast.extremes.data.intake import table_of
from tailcast.extremes.data.years import years_of
from tailcast.series.table import UNNAMED


def aligned(covariates: Any, own: pd.Index) -> dict[str, Array]:
    """Return each covariate's value at each of these times; NaN where it has none."""
    if covariates is None:
        return {}
    values, times, columns = table_of(
        covariates, missing=[], find_time=not _same_rows(covariates, own)
    )
    names = [UNNAMED if name is None else str(name) for name in columns.labels]
    rows = _rows(times, own)
    return dict(zip(names, np.where(rows[:, None] < 0, np.nan, values[rows]).T, strict=True))


def tell_of_lacking(observed: Mask, complete: Mask, noun: str) -> None:
    """Count the observed rows that lack a time or a covariate; refuse if most do."""
    lost, seen = int((observed & ~complete).sum()), int(observed.sum())
    if lost > 0.9 * seen:
        raise TailcastError(
            f"{lost:,} of {counted(seen, noun)} have no time or lack a covariate. Index both by "
            "date or by year, and check that they overlap."
        )
    if lost:
        notify(f"Left out {counted(lost, noun)} with no time or with a covariate missing.")


def _same_rows(covariates: Any, own: pd.Index) -> bool:
    return isinstance(covariates, pd.DataFrame) and covariates.index.equals(own)


def _rows(times: pd.Index, own: pd.Index) -> Array:
    """Match by row; by the latest time not after; by the same label; or by calendar year."""
    dated, own_dated = (isinstance(each, pd.DatetimeIndex) for each in (times, own))
    unlabelled = any(each.equals(pd.RangeIndex(len(each))) for each in (own, times))
    if own.equals(times) or (unlabelled and len(own) == len(times)):
        return np.arange(len(own))
    if times.is_unique and dated and own_dated and len(times) > 1:
        if (times.tz is None) != (own.tz is None):
            times, own = times.tz_localize(None), own.tz_localize(None)
        order, wanted = times.argsort(), years_of(own)
        known = years_of(times)[order]
        rows = np.searchsorted(known, wanted + 1e-11, "right") - 1
        fresh = (rows >= 0) & (wanted - known[rows] <= 1.1 * np.nanmedian(np.diff(known)))
        return np.where(fresh, order[rows], -1)
    if times.is_unique and not dated and not unlabelled:
        return times.get_indexer(own.year if own_dated else own)
    raise TailcastError(
        f"The covariates' {counted(len(times), 'row')}, first {times[0]}, cannot be matched to the "
        f"data's {len(own):,}, first {own[0]}. Give one row for each, with the same index."
    )
