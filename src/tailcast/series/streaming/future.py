"""A stream's future: the columns that are known ahead."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.series.axis.binning import columns_on_grid
from tailcast.series.axis.placing import place
from tailcast.series.record import Schema
from tailcast.series.streaming.cursor import Cursor


class Future:
    """A stream's store of values known ahead: the rows as given, and the same on the grid."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._rows: pd.DataFrame | None = None
        self._first = 0
        self._grid = np.empty((0, len(schema.known_ahead)))

    def add(self, table: Any) -> None:
        """Take in a table of the known-ahead columns. Its values replace those given before."""
        schema = self._schema
        names = schema.known_ahead
        codes = schema.codes[-len(names) :]
        only = replace(schema, target=names[0], covariates=names[1:], known_ahead=(), codes=codes)
        self.keep(*replace(only, limits=()).rows_of(table))

    def keep(self, index: pd.Index, columns: list[Array]) -> None:
        """Take in rows as ``Schema.rows_of`` gives them."""
        stamps = index.total_seconds() if isinstance(index, pd.TimedeltaIndex) else index
        rows = pd.DataFrame(dict(enumerate(columns)), stamps)
        rows = rows.to_timestamp() if isinstance(index, pd.PeriodIndex) else rows
        rows = rows.tz_convert("UTC") if getattr(index, "tz", None) else rows
        self._rows = rows if self._rows is None else rows.combine_first(self._rows)

    def settle(self, cursor: Cursor, slot: int) -> None:
        """Forget the rows of the steps before ``slot``, and put the rest on the grid."""
        if self._rows is None:
            return
        ends = pd.Index([cursor.time_of(slot - 1), cursor.time_of(slot)])
        ends = ends.tz_convert("UTC") if cursor.axis.calendar.zone else ends
        rows = self._rows[self._rows.index > ends[0]]
        self._rows = rows = rows.reindex(rows.index.union(ends[1:]))
        # The slot's own time stands as the one observed row, which ties the grid to the stream.
        target = np.where(rows.index == ends[1], 0.0, np.nan)
        placement = place(cursor.axis, rows.index, target, self._schema.target)
        self._first = slot - int(placement.clock_rows[placement.kept][0])
        self._grid = columns_on_grid(list(np.array(rows).T), placement, placement.clock_rows)

    def between(self, first: int, count: int) -> Array:
        """Return the values of consecutive slots; NaN where none is known."""
        window = np.full((count, self._grid.shape[1]), np.nan)
        skipped = max(self._first - first, 0)
        known = self._grid[first + skipped - self._first :][: max(count - skipped, 0)]
        window[skipped : skipped + len(known)] = known
        return window
