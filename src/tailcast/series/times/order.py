"""Rows in time order, one for each stamp."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.series.times.stamps import usual_gap
from tailcast.series.times.zones import on_clock_change_nights

MOST_CONFLICTS = 0.01  # of the stamps; a single conflict is never too many
_MOST_NOTED = 20  # conflicts, whose values are kept in the table's attrs


def is_in_order(index: pd.Index) -> bool:
    """Return whether stamps ascend, with none repeated and none missing."""
    return index.is_monotonic_increasing and index.is_unique and not index.hasnans


def in_order(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the rows ascending by their index, one for each stamp, less those with no stamp.

    Rows that share a stamp merge: each column keeps its last value that is not missing.
    """
    if is_in_order(frame.index):
        return frame
    if (unstamped := frame.index.isna()).any():
        notify(f"Dropped {counted(int(unstamped.sum()), 'row')} with no time.")
        frame = frame[~unstamped]
    if frame.index.is_monotonic_decreasing and _lack_fractions(frame[::-1]):
        frame = frame[::-1]
    if _lack_fractions(frame):
        return _spread(frame)
    frame = frame.sort_index(kind="stable")
    return merge_repeats(frame, frame.index[1:] == frame.index[:-1])


def _lack_fractions(frame: pd.DataFrame) -> bool:
    """Tell whether rows are one series that comes more often than its stamps' seconds or minutes.

    Several series would have a key column, or lie nearer to their own last value than to the row
    above. Rows that are only written twice do not differ.
    """
    index = frame.index
    if not isinstance(index, pd.DatetimeIndex) or not index.is_monotonic_increasing:
        return False
    counts = index.value_counts(sort=False)
    usual = int(counts.median())
    if usual < 2 or len(counts) < 10 or usual_gap(counts.index) not in (1, 60):
        return False
    if _key_columns(frame, counts.max()):
        return False
    values = frame.select_dtypes("number").to_numpy(float)
    near, far = (np.nansum(np.abs(values[lag:] - values[:-lag]), axis=0) for lag in (1, usual))
    is_inside = index[1:] == index[:-1]
    differ = np.nansum(np.abs(np.diff(values, axis=0))[is_inside], axis=0) > 0.2 * near
    return bool(differ.any() and (near <= 1.5 * far).all())


def _spread(frame: pd.DataFrame) -> pd.DataFrame:
    """Spread the rows of each stamp evenly over the second or minute that it ends."""
    tick = usual_gap(frame.index.unique())
    rows = pd.Series(0, frame.index).groupby(level=0)
    early = tick * (rows.cumcount(ascending=False) / rows.transform("size")).to_numpy()
    word = "second" if tick == 1 else "minute"
    notify(f"Several rows share each {word}'s stamp, so they were spread evenly over that {word}.")
    return frame.set_axis(frame.index.as_unit("us") - (early * 1e6).round().astype("m8[us]"))


def _key_columns(frame: pd.DataFrame, most_rows: int) -> list[Hashable]:
    """Return the columns with so few values that they may tell apart the rows of one stamp."""
    return [name for name, column in frame.items() if 1 < column.nunique() <= most_rows]


def merge_repeats(frame: pd.DataFrame, repeats: Array) -> pd.DataFrame:
    """Merge each row into the next one where ``repeats`` says that they share a time."""
    if not repeats.any():
        return frame
    is_last = np.append(~repeats, True)
    shared = ~is_last | np.append(False, repeats)
    place = np.cumsum(is_last) - is_last  # of each row, in the result
    groups = frame[shared].groupby(place[shared])
    differing = frame[shared].select_dtypes("number").groupby(place[shared]).nunique() > 1
    merged = frame[is_last].copy()
    conflicts = merged.index[differing.index[differing.any(axis=1)]]
    mostly_merged = len(conflicts) > 0 and len(frame) > 10 * len(merged)
    if len(conflicts) > max(1, MOST_CONFLICTS * len(merged)) or mostly_merged:
        raise _too_many(conflicts, frame, groups.size().max())
    latest = groups.last()
    for column in range(frame.shape[1]):
        merged.iloc[latest.index, column] = latest.iloc[:, column].array
    if 0 < len(conflicts) <= _MOST_NOTED:  # for return levels, which want the more extreme peak
        least, most = (ends[differing.any(axis=1)] for ends in (groups.min(True), groups.max(True)))
        merged.attrs["conflicts"] = {
            str(name): list(zip(conflicts.astype(str), least[name], most[name], strict=True))
            for name in differing
        }
    if len(conflicts):
        notify(
            f"Rows conflict at {counted(len(conflicts), 'time')}, first at {conflicts[0]}: the "
            f"last row of each was kept.",
            *_clock_hint(conflicts, merged.index),
        )
    if agreeing := len(latest) - len(conflicts):
        notify(f"Rows repeat with equal values at {counted(agreeing, 'time')}: each counts once.")
    return merged


def _too_many(conflicts: pd.Index, frame: pd.DataFrame, most_rows: int) -> TailcastError:
    labels = _key_columns(frame, most_rows)
    by = str(labels[0]) if labels else "COLUMN"
    if isinstance(conflicts, pd.DatetimeIndex):
        other_cause = Remedy("If not, the stamps may lack their time of day.")
    else:
        other_cause = Remedy(
            "If the index is not the rows' times, name them with {time}.", time=...
        )
    return TailcastError(
        f"Rows conflict at {counted(len(conflicts), 'time')}, first at {conflicts[0]}: they share "
        f"a stamp but differ in value, and over {MOST_CONFLICTS:.0%} do. Are there several "
        "stations in one table? Then select one.",
        Remedy("Or run each, as a fleet, with {by}.", by=by),
        other_cause,
    )


def _clock_hint(conflicts: pd.Index, stamps: pd.Index) -> list[Remedy]:
    bare = isinstance(stamps, pd.DatetimeIndex) and stamps.tz is None
    if bare and not stamps.is_normalized and on_clock_change_nights(conflicts):
        return [
            Remedy("If the clocks went back then, name the zone with {tz} to keep both.", tz=...)
        ]
    return []
