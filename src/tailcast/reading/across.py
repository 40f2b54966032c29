"""Tables whose time runs across the columns."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from tailcast.errors import TailcastError, notify
from tailcast.series.cells import Kind, kind_of
from tailcast.series.dates.words import month_number
from tailcast.series.time_columns.assembly import time_numbers

_FEWEST = 8  # headings that are times


def months_as_rows(cells: pd.DataFrame) -> pd.DataFrame | None:
    """Return a table of one row a year as one row a month; None if it has no column a month."""
    months = {name: n for name in cells if (n := month_number(name.rstrip(".")))}
    if len(months) != 12 or any(
        kind_of(str(cell)) is Kind.DATE for cell in cells.iloc[:1].to_numpy().flat
    ):
        return None
    before = list(cells.columns[: cells.columns.get_loc(next(iter(months)))])
    years = [
        name for name in before if 1000 < np.median(np.nan_to_num(time_numbers(cells[name]))) < 2300
    ]
    if not years or list(months.values()) != list(range(1, 13)):
        raise TailcastError(
            "It has a column for each month, but not from January on, after a column of years. "
            "Give each time a row of its own."
        )
    rows = cells.rename(columns={years[-1]: "year", **months})
    labels = [name for name in before if name != years[-1]]
    notify("The table has a column for each month, which became a row for each month.")
    rows = rows[~np.isnan(time_numbers(rows["year"]))]
    return rows.melt([*labels, "year"], range(1, 13), "month").astype({"month": int})


def refuse_times_across(cells: Sequence[str]) -> None:
    """Refuse a header that ends in a run of dates or of years."""
    last = [cell for cell in cells if cell][-_FEWEST:]
    years = [int(cell) for cell in last if re.fullmatch(r"(19|20)\d\d", cell)]
    are_years = len(years) == _FEWEST and set(np.diff(years)) in ({1}, {-1})
    if are_years or len({cell for cell in last if kind_of(cell) is Kind.DATE}) == _FEWEST:
        raise TailcastError(
            f"Its times run across the columns ({', '.join(last[:3])} and so on). "
            "Transpose it, so that each time has a row of its own."
        )
