"""Which of a fleet's ``forecasts`` belong to which series."""

from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import Any

import pandas as pd

from tailcast.errors import TailcastError, notify
from tailcast.model.models import name_text
from tailcast.series.columns.names import listed, meant_columns
from tailcast.series.runs.archive import ISSUED, table_of_runs


def archives_of(forecasts: Any, names: pd.Index) -> Iterator[Any]:
    """Return each series' runs in turn; None for one that has none.

    ``forecasts`` is a mapping from the names to tables, or one table. That is divided by the
    columns that ``names`` came from, and is shared by all if it has none of them.
    """
    if forecasts is None:
        return repeat(None, len(names))
    if isinstance(forecasts, Mapping) and not meant_columns(ISSUED, forecasts):
        own = {name_text(name): table for name, table in forecasts.items()}
        return map(own.get, _found(names, own))
    table = table_of_runs(forecasts, *names.names)
    keys = [key for name in names.names for key in meant_columns(name, table.columns)]
    if not keys:
        return repeat(table, len(names))
    groups = table.groupby(keys, observed=True, sort=False).indices
    rows = {name_text(name): places for name, places in groups.items()}
    values = table.drop(columns=keys)
    return (values.take(rows[name]) if name in rows else None for name in _found(names, rows))


def _found(names: pd.Index, given: Mapping[str, Any]) -> list[str]:
    """Return the names as text, and tell of those that are not ``given``."""
    texts = list(map(name_text, names))
    lacking = [name for name in texts if name not in given]
    if len(lacking) == len(texts):
        raise TailcastError(
            f"The forecasts are for {listed(given)}, but the series are {listed(texts)}."
        )
    if lacking:
        notify(f"The forecasts have no runs for these series, which do without: {listed(lacking)}.")
    return texts
