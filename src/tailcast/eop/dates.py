"""Time scales: Modified Julian Dates (days since 17 November 1858, 0h UTC), and leap seconds."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tailcast._support.types import Array
from tailcast.errors import TailcastError

_ZERO = pd.Timestamp("1858-11-17")
_RANGE = (-30_000, 130_000)  # the years 1776 to 2214

FIRST_MJD = 41317  # 1 January 1972, when TAI−UTC became 10 s. Before, UTC stepped by fractions.
NOTICE_DAYS = 170  # IERS Bulletin C announces a leap second nearly six months ahead

# The first day after each leap second up to 2017; each added one second. From IERS Bulletin C.
_LEAP_DAYS = (
    *(41499, 41683, 42048, 42413, 42778, 43144, 43509, 43874, 44239, 44786, 45151, 45516, 46247),
    *(47161, 47892, 48257, 48804, 49169, 49534, 50083, 50630, 51179, 53736, 54832, 56109, 57204),
    57754,
)


def as_mjd(times: Any) -> Array:
    """Return dates, or numbers that can be Modified Julian Dates, as floats.

    >>> as_mjd(pd.Timestamp("2023-02-25")), as_mjd([60000, 60000.5]).tolist()
    (array(60000.), [60000.0, 60000.5])
    """
    given = pd.Index(times if isinstance(times, pd.Index | pd.Series) else np.ravel(times))
    if isinstance(given, pd.PeriodIndex):
        given = given.to_timestamp()
    if given.inferred_type in ("date", "datetime", "datetime64"):
        given = (pd.to_datetime(given, utc=True).tz_localize(None) - _ZERO) / pd.Timedelta("1D")
    if given.dtype.kind not in "iuf" or given.min() < _RANGE[0] or given.max() > _RANGE[1]:
        raise not_mjd(given)
    return given.to_numpy(float).reshape(np.shape(times))


def not_mjd(times: pd.Index) -> TailcastError:
    return TailcastError(
        f"The times run from {times[0]} to {times[-1]}, but must be dates or Modified Julian "
        "Dates, such as 60000 for 25 February 2023. An MJD is the Julian Date less 2400000.5."
    )


def dates_of(mjd: Any) -> Any:
    """Return Modified Julian Dates as times in UTC, with no zone attached."""
    return _ZERO + pd.to_timedelta(mjd, unit="D")


def age_in_days(mjd: float) -> int:
    """Return the whole days from a Modified Julian Date to now."""
    return int((pd.Timestamp.now("UTC").tz_localize(None) - dates_of(mjd)).days)


def with_dates(forecast: pd.DataFrame) -> dict[str, Any]:
    """Return a forecast's origin and its age, and the forecast with a column of dates."""
    mjd = int(forecast.index[0]) - 1
    table = forecast.copy()
    table.insert(0, "date", dates_of(forecast.index).date)
    date = dates_of(mjd).date()
    return {"origin": date, "origin_mjd": mjd, "age_days": age_in_days(mjd), "forecast": table}


def tai_minus_utc(mjd: ArrayLike) -> Array:
    """Return TAI−UTC in seconds at these Modified Julian Dates; NaN before 1972.

    UT1−TAI, which has no jumps, is UT1−UTC less this. Leap seconds later than 2017 come from
    ``astropy-iers-data``, if it is installed.

    >>> tai_minus_utc([41316, 41317, 57753, 57754])
    array([nan, 10., 36., 37.])
    """
    days, seconds = _leap_seconds()
    mjd = as_mjd(mjd)
    return np.append(np.nan, seconds)[np.searchsorted(days, np.nan_to_num(mjd), side="right")]


@cache
def _leap_seconds() -> tuple[Array, Array]:
    days = np.array([FIRST_MJD, *_LEAP_DAYS])
    seconds = 10.0 + np.arange(len(days))
    try:
        from astropy_iers_data import IERS_LEAP_SECOND_FILE
    except ImportError:
        return days, seconds
    listed = np.loadtxt(IERS_LEAP_SECOND_FILE, usecols=(0, 4))
    later = listed[listed[:, 0] > days[-1]]
    return np.append(days, later[:, 0]), np.append(seconds, later[:, 1])
