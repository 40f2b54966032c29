"""Finding the rows that a user's typed times mean."""

from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.series.axis.axis import Axis
from tailcast.series.times.stamps import kind_of
from tailcast.series.times.zones import in_zone


def locate(labels: Any, index: pd.Index, axis: Axis) -> Array:
    """Return the position in an ascending index of each label, or of the stamp in its slot."""
    try:
        asked = _as_stamps(labels if pd.api.types.is_list_like(labels) else [labels], index)
    except (ValueError, TypeError, OverflowError):
        asked = pd.Index([])
    if not len(asked) or asked.hasnans:
        raise TailcastError(
            f"{labels!r:.80} is no time of these data, which run from {index[0]} to {index[-1]}."
        )
    found = index.get_indexer(asked)
    if (found < 0).any():
        nearest = index.get_indexer(asked, method="nearest")
        same = np.abs(axis.calendar.steps_from_slot(asked, index[nearest])) <= axis.tolerance
        if not same.all():
            k = int(np.argmin(same))
            raise TailcastError(
                f"There is no origin at {asked[k]}. The nearest is {index[nearest[k]]}, and the "
                f"data run from {index[0]} to {index[-1]}."
            )
        found = nearest
    return found


def _as_stamps(labels: Any, index: pd.Index) -> pd.Index:
    labels = labels if isinstance(labels, pd.Index) else pd.Index(list(labels))
    if isinstance(index, pd.PeriodIndex):
        return pd.PeriodIndex(labels, freq=index.freq)
    if isinstance(index, pd.TimedeltaIndex):
        return pd.to_timedelta(labels)
    if (labels.dtype.kind in "iuf") == (kind_of(index) == "dates") and labels.dtype.kind != "O":
        raise TypeError("numbers are not dates")
    if kind_of(index) != "dates":
        return pd.to_numeric(labels)
    times = pd.DatetimeIndex(labels)
    if index.tz is None and times.tz is not None:
        raise TypeError("no zone is invented")
    return times if index.tz is None else in_zone(times, index.tz)
