"""A sample of a table's rows, in which to look for the times."""

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.series.cells import Kind, kind_of
from tailcast.series.dates.written import WrittenTimes
from tailcast.series.time_columns.assembly import time_numbers

_ROWS = 300  # from the top, and as many from all over


class Survey:
    """A table, some of its rows, and what each column mostly holds.

    ``chosen`` are the time columns that the user or the publisher has named.
    """

    def __init__(self, frame: pd.DataFrame, chosen: list[str]) -> None:
        rows = np.arange(0, len(frame), len(frame) // _ROWS + 1)
        self.frame = frame
        self.chosen = chosen
        self.sample = frame.iloc[np.union1d(np.arange(min(_ROWS, len(frame))), rows)]
        self.kinds = {str(name): _kind(column) for name, column in self.sample.items()}

    def of_kind(self, kind: Kind) -> list[str]:
        return [name for name, found in self.kinds.items() if found is kind]

    def cells(self, name: str) -> list[str]:
        """Return a column's sampled cells as text, less the empty ones."""
        return [str(cell).strip() for cell in self.sample[name].dropna().tolist()]

    def numbers(self, name: str) -> Array:
        """Return a column's sampled numbers, less what is no number."""
        values = time_numbers(self.sample[name])
        return values[np.isfinite(values)]

    def distinct(self, *names: str) -> int:
        """Count the different stamps that some columns give."""
        columns = (self.sample[name] for name in names)
        cells = (map(str, each) if each.dtype.kind == "O" else each.array for each in columns)
        return len(set(zip(*cells, strict=True)))

    def repeats(self, *names: str) -> bool:
        """Tell whether many rows agree in these columns: the time then has finer parts."""
        return self.distinct(*names) < 0.9 * self.sample[names[0]].count()

    def has_clock(self, name: str) -> bool:
        """Tell whether a column of dates holds times of day that differ."""
        column = self.sample[name].dropna()
        if column.dtype.kind != "M":
            clocks = WrittenTimes(np.asarray(column.array, object)).clock
        else:
            wall = pd.DatetimeIndex(column).tz_localize(None).to_numpy()
            clocks = wall - wall.astype("M8[D]")
        return len(np.unique(clocks[~np.isnat(clocks)])) > 1


def _kind(column: pd.Series) -> Kind:
    if pd.isna(column.array).all():
        return Kind.EMPTY
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return Kind.DATE
    if column.dtype.kind in "iufm":
        return Kind.NUMBER
    cells = column.dropna().tolist()
    kinds = [kind_of(str(cell)) for cell in cells[:: len(cells) // 40 + 1]]
    commonest = max((Kind.DATE, Kind.CLOCK, Kind.NUMBER, Kind.TEXT), key=kinds.count)
    return commonest if commonest in kinds else Kind.EMPTY
