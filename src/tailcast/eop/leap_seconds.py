"""TAI−UTC, which steps by one second at each leap second."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from tailcast._support.types import Array
from tailcast.eop.dates import as_mjd

FIRST_MJD = 41317  # 1 January 1972, when TAI−UTC became 10 s. Before, UTC stepped by fractions.
NOTICE_DAYS = 170  # IERS Bulletin C announces a leap second nearly six months ahead

# The first day after each leap second up to 2017; each added one second. From IERS Bulletin C.
_DAYS = (
    *(41499, 41683, 42048, 42413, 42778, 43144, 43509, 43874, 44239, 44786, 45151, 45516, 46247),
    *(47161, 47892, 48257, 48804, 49169, 49534, 50083, 50630, 51179, 53736, 54832, 56109, 57204),
    57754,
)


def tai_minus_utc(mjd: ArrayLike) -> Array:
    """Return TAI−UTC in seconds at these Modified Julian Dates; NaN before 1972.

    UT1−TAI, which has no jumps, is UT1−UTC less this. Leap seconds later than 2017 come from
    ``astropy-iers-data``, if it is installed.

    >>> tai_minus_utc([41316, 41317, 57753, 57754])
    array([nan, 10., 36., 37.])
    """
    days, seconds = _table()
    mjd = as_mjd(mjd)
    return np.append(np.nan, seconds)[np.searchsorted(days, np.nan_to_num(mjd), side="right")]


@cache
def _table() -> tuple[Array, Array]:
    days, seconds = np.array([FIRST_MJD, *_DAYS]), 10.0 + np.arange(len(_DAYS) + 1)
    try:
        from astropy_iers_data import IERS_LEAP_SECOND_FILE
    except ImportError:
        return days, seconds
    listed = np.loadtxt(IERS_LEAP_SECOND_FILE, usecols=(0, 4))
    later = listed[listed[:, 0] > days[-1]]
    return np.append(days, later[:, 0]), np.append(seconds, later[:, 1])
