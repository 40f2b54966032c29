"""Earth orientation data: the packaged series, and checks of a user's own."""

from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.extras import require
from tailcast._support.types import Array
from tailcast.eop.dates import age_in_days, as_mjd, dates_of, not_mjd
from tailcast.errors import TailcastError, notify
from tailcast.series.columns.names import listed
from tailcast.series.table import as_frame, by_time
from tailcast.series.times.order import in_order
from tailcast.signal.sampled import Sampled, sample

COLUMNS = ("x", "y", "ut1_utc")
STALE_DAYS = 14  # the package is renewed weekly
_MJD_OF_1900 = 15_020
_GREATEST = {"x": (2.0, "arcseconds"), "y": (2.0, "arcseconds"), "ut1_utc": (1.5, "seconds")}


def latest() -> pd.DataFrame:
    """Return the observed ``x``, ``y`` and ``ut1_utc`` in ``astropy-iers-data``, by MJD.

    They are the final C04 series from 1962 on, then the rapid values of Bulletin A. Nothing is
    downloaded: if they are over two weeks old, a notice says so.
    """
    from tailcast.reading.read import read

    package = require("astropy_iers_data", extra="eop", purpose="Earth orientation with no file")
    final, rapid = (daily(read(path)) for path in (package.IERS_B_FILE, package.IERS_A_FILE))
    table = pd.concat([final, rapid.loc[final.index[-1] + 1 :]])
    age = age_in_days(table.index[-1])
    if age > STALE_DAYS:
        notify(
            f"The packaged Earth orientation data end on {dates_of(table.index[-1]):%Y-%m-%d}, "
            f"{age:,} days ago. For newer ones: pip install --upgrade astropy-iers-data"
        )
    return table


def daily(history: Any) -> pd.DataFrame:
    """Return a row for each day up to the last that has every column, with NaN in gaps."""
    table = _by_mjd(history)
    days = np.rint(table.index.to_numpy(float))
    off = np.abs(table.index - days) > 0.01
    if off.any():
        raise TailcastError(
            f"The history has a value at MJD {table.index[off][0]:.3f}, but a forecast needs one "
            "for 0h UTC of each day, as in the IERS series C04 and finals."
        )
    table = table.set_axis(days.astype(np.int64))
    table = table[~table.index.duplicated(keep="last")]
    whole = table.index[table.notna().all(axis=1)]
    if not len(whole):
        raise TailcastError(f"No day of the history has all of {listed(table.columns)}.")
    return table.reindex(pd.Index(np.arange(table.index[0], whole[-1] + 1), name="mjd"))


def pole_of(data: Any) -> Sampled:
    """Return ``x − iy`` on a regular axis of Modified Julian Dates."""
    table = _by_mjd(data, ("x", "y")).dropna()
    return sample((table["x"] - 1j * table["y"]).rename("the pole"), {"missing": []})


def _by_mjd(data: Any, wanted: tuple[str, ...] = COLUMNS) -> pd.DataFrame:
    """Return the observed values of the wanted columns that there are, in order of time."""
    frame = as_frame(data).rename(columns=lambda name: str(name).lower().replace("-", "_"))
    names = [name for name in wanted if name in frame]
    if not names or ("x" in names) != ("y" in names):
        raise TailcastError(
            f"The data's columns are {listed(frame.columns)}, but Earth orientation needs x and y"
            f"{', or ut1_utc, or all three' if 'ut1_utc' in wanted else ''}."
        )
    if repeated := [name for name in ("mjd", *names) if list(frame).count(name) > 1]:
        raise TailcastError(f"The data have {listed(repeated)} more than once. Keep one of each.")
    frame = by_time(frame, "mjd" if "mjd" in frame else None)
    table = pd.DataFrame({name: _checked(frame[name]) for name in names}, _mjd_index(frame.index))
    return in_order(table.dropna(how="all"))


def _mjd_index(index: pd.Index) -> pd.Index:
    mjd = pd.Index(as_mjd(index), name="mjd")
    unnamed = index.dtype.kind in "iuf" and str(index.name).lower() != "mjd"
    if unnamed and (mjd.min() == 0 or mjd.max() < _MJD_OF_1900):  # row numbers, or years
        raise not_mjd(index)
    return index.rename("mjd") if index.dtype.kind in "iu" else mjd


def _checked(column: pd.Series) -> Array:
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    greatest, unit = _GREATEST[column.name]
    wrong = ~(np.abs(values) < greatest) & column.notna().to_numpy()
    if wrong.any():
        raise TailcastError(
            f"{column.name} is {column[wrong].iloc[0]} at {column.index[wrong][0]}, but must be in "
            f"{unit}, between {-greatest:g} and {greatest:g}. Convert it, or set it to NaN."
        )
    return values
