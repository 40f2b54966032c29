"""A forecast's answers as one long table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tailcast.core.level import Levels
from tailcast.core.running.horizons import Horizon, labels_of


def long_table(
    windows: Sequence[pd.DataFrame],
    horizons: Sequence[Horizon],
    levels: Levels,
    chances: Sequence[pd.Series | pd.DataFrame],
    limits: Mapping[str, pd.Series | pd.DataFrame],
) -> pd.DataFrame:
    """Return the rows by origin, then level, then horizon.

    There is a table of ``windows`` for each horizon, and one of ``chances`` for each level.
    """
    origins = len(windows[0])
    shape = origins, max(len(levels.each), 1), len(windows)
    origin, level, horizon = np.indices(shape).reshape(3, -1)
    columns: dict[str, Any] = {}
    if levels.is_list:
        columns["level"] = np.array([each.value for each in levels.each])[level]
    if horizons:
        columns["horizon"] = labels_of(horizons)[horizon]
    for name, times in pd.concat(windows).iloc[horizon * origins + origin].items():
        columns[f"window_{name}"] = times.array
    if chances:
        by_level = [each.to_numpy().reshape(origins, -1) for each in chances]
        columns["probability"] = np.stack(by_level, axis=1).ravel()
    for name, limit in limits.items():
        columns[name] = limit.to_numpy().reshape(origins, -1)[origin, horizon]
    return pd.DataFrame(columns, windows[0].index[origin].rename("origin"))
