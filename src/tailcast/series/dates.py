"""A column of dates and times, however it is written."""

import pandas as pd

from tailcast.errors import TailcastError


def parse_times(column: pd.Series, *, dayfirst: bool | None = None) -> pd.Index:
    """Return a column of text or date objects as a ``DatetimeIndex``; NaT where a cell is empty."""
    if column.dtype.kind == "M":
        return pd.DatetimeIndex(column)
    try:
        return pd.DatetimeIndex(pd.to_datetime(column.astype(str), dayfirst=bool(dayfirst)))
    except ValueError as error:
        raise TailcastError(f"Column {column.name!r} does not hold dates: {error}") from error
