"""A wide table's series: one a column."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from tailcast.errors import TailcastError
from tailcast.fleet.members import Fleet
from tailcast.model.models import name_text
from tailcast.series.columns.names import listed, meant_columns
from tailcast.series.columns.values import holds_numbers
from tailcast.series.table import by_time

EACH_COLUMN = "column"


def columns_of(
    table: pd.DataFrame,
    options: Mapping[str, Any],
    shared: Sequence[object],
    own: Mapping[str, Sequence[object]],
) -> Fleet:
    """Return each column of numbers, followed by the other columns that it is forecast from.

    Those are the ``shared`` ones, and its ``own``. A column that is an input is no series, unless
    it has an entry in ``own`` too.
    """
    for name in ("target", "limits"):
        if options.get(name) is not None:
            raise TailcastError(f"In a wide table each column is a target. Leave out {name}=.")
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()]
        raise TailcastError(f"Several columns are named {listed(repeated)}. Rename them.")
    table = by_time(table, None if "source" in table.attrs else options.get("time"))
    about = table.attrs
    table = table.copy(deep=False)
    table.attrs = {}  # pandas would copy every column's unit for each column
    numeric = [name for name, cells in table.items() if holds_numbers(cells) or cells.isna().all()]
    found = {name: _found(name, table.columns) for name in chain(shared, *own.values())}
    inputs = {column for columns in found.values() for column in columns}
    names = [name for name in numeric if name_text(name) in own or name not in inputs]
    if not names:
        raise TailcastError(f"No column holds a series. The columns are: {listed(table.columns)}.")

    def series(name: Hashable) -> pd.DataFrame:
        others = (found[each] for each in (*shared, *own.get(name_text(name), ())))
        part = pd.DataFrame({column: table[column] for column in chain([name], *others)})
        unit = about.get("units", {}).get(name)
        part.attrs = {"units": {name: unit}, "missing": about.get("missing")}
        return part

    return Fleet(pd.Index(names, name=EACH_COLUMN, tupleize_cols=False), map(series, names))


def _found(name: Any, columns: pd.Index) -> list[Hashable]:
    return [name] if name in columns else meant_columns(name, columns)
