"""Ten years of wave heights at one buoy."""

from importlib.resources import as_file, files

import pandas as pd

CREDIT = (
    "Data: NOAA National Data Buoy Center; dataset A of the environmental contour benchmark, "
    "as packaged in virocon 2.4.0."
)


def waves() -> pd.DataFrame:
    """Return hourly significant wave heights in metres, 1996 to 2005; missing hours are left out.

    The source is named in ``tc.datasets.CREDIT``.
    """
    with as_file(files("tailcast.datasets") / "waves_ndbc_a.csv.xz") as path:
        table = pd.read_csv(path, index_col=0, parse_dates=True)
    table.attrs["units"] = {"hs": "m"}
    return table
