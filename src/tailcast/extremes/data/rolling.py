"""A series as its means over a moving window, such as the 7-day flow."""

from typing import Any

import numpy as np
import pandas as pd

from tailcast.errors import Remedy, TailcastError
from tailcast.extremes.data.intake import DataMatrix
from tailcast.extremes.data.observed import RecordKind, Timeline

_COMPLETE = 0.9  # the share of a window that must be observed, by default
_MOST_STEPS = 50_000_000


def rolled(
    table: DataMatrix,
    window: Any,
    record: RecordKind,
    coverage: float | None,
    *,
    sums: bool = False,
) -> tuple[DataMatrix, int]:
    """Return the mean of the window that ends at each step, and the steps in a window.

    A window that is less observed than ``coverage`` has no mean. ``sums`` are of what was observed,
    however little. Between listed wet days, the values are 0.
    """
    times = table.times
    clock = Timeline.of(times)
    waits = np.diff(clock.positions)
    if record == "maxima" or not len(waits) or (record == "peaks" and not 0 < waits.min() < 1.1):
        raise TailcastError(
            f"A window of {window} needs the whole series, but the rows are extremes already."
        )
    step = float(waits.min() if record == "peaks" else np.median(waits))
    length = clock.length(window, step, "rolling")
    steps = round(length / step)
    if not 1 <= steps <= np.sum(waits) / step or abs(length / step - steps) > 0.05 * steps**0.5:
        raise TailcastError(
            f"The window is {window}, but must be a whole number of steps of {clock.words(step)}, "
            "within the record's length."
        )
    frame = pd.DataFrame(table.values, None if clock.trading else clock.positions / step)
    if record == "peaks":
        frame, times = _with_dry_steps(frame, times, step)
    # pandas rolls by time, over gaps.
    ticks = np.rint((frame.index - frame.index[0]) * 1e6).to_numpy(np.int64).view("m8[us]")
    least = 1 if sums else np.ceil((_COMPLETE if coverage is None else coverage) * steps)
    windows = frame.set_axis(ticks).rolling(pd.Timedelta(steps - 0.5, "s"), max(int(least), 1))
    found = windows.sum().where(frame.notna().to_numpy()) if sums else windows.mean()
    if found.isna().all(axis=None):
        raise TailcastError(
            f"No window of {window} has {least:.0f} of its {steps} steps observed.",
            Remedy("Lower {coverage}.", coverage=...),
        )
    # Running sums leave rounding errors, which would set equal windows apart.
    largest = np.nanmax(np.abs(table.values)) or 1
    means = found.to_numpy().round(11 - int(np.log10(largest)))
    return DataMatrix(means, times, table.columns), steps


def _with_dry_steps(
    frame: pd.DataFrame, times: pd.Index, step: float
) -> tuple[pd.DataFrame, pd.Index]:
    places = np.rint(frame.index - frame.index[0]).astype(int)
    if places[-1] > _MOST_STEPS:
        raise TailcastError("The rows keep to no step, so they have no windows. Resample them.")
    whole = frame.set_axis(places).reindex(range(places[-1] + 1), fill_value=0.0)
    offsets = whole.index * step
    dated = isinstance(times, pd.DatetimeIndex)
    return whole, times[0] + (pd.to_timedelta(offsets, "D").round("s") if dated else offsets)
