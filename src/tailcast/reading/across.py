"""Tables whose time runs across the columns."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from tailcast._support.types import Mask
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.series.cells import Kind, kind_of
from tailcast.series.dates.written import month_number
from tailcast.series.headings import is_unnamed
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
    years = [name for name in before if _are_years(cells[name]).mean() > 0.5]
    if not years or list(months.values()) != list(range(1, 13)):
        raise TailcastError(
            "It has a column for each month, but not from January on, after a column of years. "
            "Give each time a row of its own."
        )
    rows = cells.rename(columns={years[-1]: "year", **months})
    labels = [name for name in before if name != years[-1]]
    notify("The table has a column for each month, which became a row for each month.")
    rows = rows[_are_years(rows["year"])]
    return rows.melt([*labels, "year"], range(1, 13), "month").astype({"month": int})


def refuse_unheaded_months(cells: pd.DataFrame) -> None:
    """Refuse rows of a year and twelve numbers with no headings, which may be months or places."""
    if cells.shape[1] not in (13, 14) or not all(map(is_unnamed, cells)):
        return
    years = time_numbers(cells.iloc[:, 0])[_are_years(cells.iloc[:, 0])]
    if len(years) > max(2, len(cells) / 2) and np.mean(np.diff(years) == 1) > 0.6:
        raise TailcastError(
            "Its rows hold a year and a number for each month, it seems, but it has no headings. "
            'Put the line "Year Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec" above the rows.',
            Remedy(
                "Name any code for a missing value, such as -99.99, with {missing}.", missing=...
            ),
        )


def _are_years(column: pd.Series) -> Mask:
    numbers = time_numbers(column)
    return (numbers > 1000) & (numbers < 2300)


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
