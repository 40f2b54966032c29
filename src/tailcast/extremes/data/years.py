"""Times as numbers: days since 1970, and decimal years."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import TailcastError
from tailcast.series.grid import DAYS_PER_YEAR


def days_of(index: pd.DatetimeIndex) -> Array:
    """Return days since 1970; in UTC if the times have a zone, so that they never run back."""
    return index.asi8 / (np.timedelta64(1, "D") / np.timedelta64(1, index.unit))


def years_from(days: Array) -> Array:
    """Return decimal years of equal length, which stay within a day or so of the calendar's."""
    return 1970 + days / DAYS_PER_YEAR


def years_of(index: pd.Index) -> Array:
    """Return an index of times as decimal years, and one of numbers as it is."""
    if isinstance(index, pd.DatetimeIndex):
        return np.where(index.isna(), np.nan, years_from(days_of(index)))
    return pd.to_numeric(index.to_flat_index(), errors="coerce").to_numpy(float, na_value=np.nan)


def are_years(labels: pd.Index) -> bool:
    """Return whether labels are the numbers of years, rather than of rows."""
    numbers = years_of(labels)
    return bool(len(numbers) and ((numbers >= 1000) & (numbers <= 3000) & (numbers % 1 == 0)).all())


def year_of(time: Any) -> float:
    """Return a user's time as a decimal year.

    >>> year_of(2050), round(year_of("2050-07-02"), 2)
    (2050.0, 2050.5)
    """
    if isinstance(time, Real):
        return checks.number("A time", time)
    try:
        return checks.number("at", years_of(pd.DatetimeIndex([pd.Timestamp(time)]))[0])
    except (ValueError, TypeError) as error:
        raise TailcastError(
            f'A time is {time!r}, but must be a year or a date, such as "2050-01-01".'
        ) from error
