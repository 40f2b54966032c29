"""One series, a table or a field comes in as a matrix; results go out in the same form."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import Message, TailcastError, notify
from tailcast.series.columns.names import listed


def label_text(label: Any, dimensions: Sequence[Any] = ()) -> str:
    """Return a column's label, a cell's coordinates, or words for a column with no label."""
    if isinstance(label, tuple):
        named = (f"{name or ''} {part}".strip() for name, part in zip_longest(dimensions, label))
        return f"({', '.join(named)})"
    return "the series" if label is None else str(label)


@dataclass(frozen=True)
class Columns:
    """The labels of a matrix's columns. ``grid`` is one time of the field that they come from."""

    labels: pd.Index
    single: bool = False
    grid: Any = None

    def name(self, column: int) -> str:
        return label_text(self.labels[column])

    def wrap(self, values: Array) -> Any:
        """Return one number a column as a number, a Series or a DataArray."""
        if self.single:
            return values[0].item()
        if self.grid is None:
            return pd.Series(values, self.labels)
        return self.grid.copy(data=values.reshape(self.grid.shape))

    def spread(self, values: Array, index: pd.Index) -> Any:
        """Return values of shape (len(index), columns) as a DataFrame, or as a DataArray."""
        if self.grid is None:
            return pd.DataFrame(values, index, self.labels)
        stacked = self.grid.expand_dims({index.name: index.to_numpy()})
        return stacked.copy(data=values.reshape(stacked.shape))

    def table(self, parts: Mapping[str, Array], index: pd.Index) -> Any:
        """Return arrays of shape (columns, len(index)) as a DataFrame, or as a Dataset."""
        if self.single:
            return pd.DataFrame({name: part[0] for name, part in parts.items()}, index)
        if self.grid is not None:
            import xarray as xr

            return xr.Dataset({name: self.spread(part.T, index) for name, part in parts.items()})
        outer = self.labels.to_flat_index().rename(self.labels.name or "column")
        both = pd.MultiIndex.from_product([outer, index])
        return pd.DataFrame({name: part.ravel() for name, part in parts.items()}, both)

    def need_one(self, what: str) -> None:
        if len(self.labels) > 1:
            raise TailcastError(
                f"{what} are for one column, but there are {len(self.labels):,}: "
                f"{listed(self.labels)}. Fit the one that you want by itself."
            )

    def refuse_or_tell(
        self, failed: Mask, why: Callable[[int], str], what: str = "fit", masked: Mask | None = None
    ) -> None:
        """Refuse if every column failed; else say which did. A field's ``masked`` cells pass."""
        told = failed & ~masked if masked is not None and self.grid is not None else failed
        first = int(told.argmax())
        if not (failed.all() or told.any()):
            return
        reason = Message(why(first))
        if failed.all():
            others = " Nor has any other column one." if len(failed) > 1 else ""
            cause = f"There is no {what} for {self.name(first)}: {reason.cause}.{others}"
            raise TailcastError(cause, *reason.remedies)
        names = [self.name(k) for k in np.flatnonzero(told)[:5]]
        more = " and more" if told.sum() > 5 else ""
        notify(
            f"{counted(int(told.sum()), 'column')} of {len(told):,} had no {what} and got NaN: "
            f"{listed(names)}{more}. For {names[0]}, {reason.cause}.",
            *reason.remedies,
        )
