"""Rows in time order, one for each stamp."""

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.series.times.zones import on_clock_change_nights

MOST_CONFLICTS = 0.01  # of the stamps; a single conflict is never too many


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
    frame = frame.sort_index(kind="stable")
    return merge_repeats(frame, frame.index[1:] == frame.index[:-1])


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
    labels = [name for name, column in frame.items() if 1 < column.nunique() <= most_rows]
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
