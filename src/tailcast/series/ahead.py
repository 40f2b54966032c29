"""The future of the columns that are known ahead."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.series.binning import columns_on_grid
from tailcast.series.clock import Clock
from tailcast.series.names import match_column, meant_columns
from tailcast.series.placing import place
from tailcast.series.record import Schema
from tailcast.series.stamps import kind_of


def with_ahead(data: pd.DataFrame, ahead: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Return the data with these columns of ``ahead`` added. Where both have a value, it wins."""
    if not names:
        raise TailcastError("Values known ahead were given, but no known_ahead column is named.")
    kinds = [(kind_of(t.index) == "dates", not getattr(t.index, "tz", None)) for t in (data, ahead)]
    if kinds[0] != kinds[1]:
        raise TailcastError(
            f"The data's times are like {data.index[0]}, but those known ahead are like "
            f"{ahead.index[0]}. Give both the same kind of time, each with a zone or neither."
        )
    if getattr(data.index, "tz", None):
        ahead = ahead.tz_convert(data.index.tz)
    joined = data.reindex(data.index.union(ahead.index))
    for name in names:
        later = ahead[match_column(name, ahead.columns, "known_ahead column")]
        own = next(iter(meant_columns(name, data.columns)), name)
        joined[own] = later.reindex(joined.index).fillna(joined.get(own, np.nan))
    joined.attrs = data.attrs
    return joined


class Future:
    """A stream's store of values known ahead: the rows as given, and the same on the grid."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._rows: pd.DataFrame | None = None
        self._first, self._grid = 0, np.empty((0, len(schema.known_ahead)))

    def add(self, table: Any) -> None:
        """Take in a table of the known-ahead columns. Its values replace those given before."""
        schema = self._schema
        names, codes = schema.known_ahead, schema.codes[-len(schema.known_ahead) :]
        only = replace(schema, target=names[0], covariates=names[1:], known_ahead=(), codes=codes)
        self.keep(*only.rows_of(table))

    def keep(self, index: pd.Index, columns: list[Array]) -> None:
        """Take in rows as ``Schema.rows_of`` gives them."""
        stamps = index.total_seconds() if isinstance(index, pd.TimedeltaIndex) else index
        rows = pd.DataFrame(dict(enumerate(columns)), stamps)
        rows = rows.to_timestamp() if isinstance(index, pd.PeriodIndex) else rows
        rows = rows.tz_convert("UTC") if getattr(index, "tz", None) else rows
        self._rows = rows if self._rows is None else rows.combine_first(self._rows)

    def settle(self, clock: Clock, slot: int) -> None:
        """Forget the rows of the steps before ``slot``, and put the rest on the grid."""
        if self._rows is None:
            return
        ends = pd.Index([clock.time(slot - 1), clock.time(slot)])
        ends = ends.tz_convert("UTC") if clock.axis.calendar.zone else ends
        rows = self._rows[self._rows.index > ends[0]]
        self._rows = rows = rows.reindex(rows.index.union(ends[1:]))
        # The slot's own time stands as the one observed row, which ties the grid to the stream.
        target = np.where(rows.index == ends[1], 0.0, np.nan)
        placement = place(clock.axis, rows.index, target, self._schema.target)
        self._first = slot - int(placement.clock_rows[placement.kept][0])
        self._grid = columns_on_grid(list(np.array(rows).T), placement, placement.clock_rows)

    def between(self, first: int, count: int) -> Array:
        """Return the values of consecutive slots; NaN where none is known."""
        window = np.full((count, self._grid.shape[1]), np.nan)
        skipped = max(self._first - first, 0)
        known = self._grid[first + skipped - self._first :][: max(count - skipped, 0)]
        window[skipped : skipped + len(known)] = known
        return window
