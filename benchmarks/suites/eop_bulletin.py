"""Errors of ``tc.eop.forecast`` beside those of past issues of IERS Bulletin A, both against C04.

Each forecast starts from the last 120 days as that issue gave them, and from C04 before that.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from astropy_iers_data import IERS_B_FILE

import tailcast as tc
from benchmarks.harness import SHARED

LEADS = [10, 30, 90, 365]
HEADINGS = {"x": "x (mas)", "y": "y (mas)", "ut1_utc": "UT1 (ms)"}
COLUMNS = list(HEADINGS)


def rows() -> Iterator[dict[str, str]]:
    table = errors()
    ours, theirs = table.loc["tailcast"], table.loc["bulletin"]
    for lead in LEADS:
        cells = {
            heading: f"{ours.loc[lead, name]:.3g} / {theirs.loc[lead, name]:.3g}"
            for name, heading in HEADINGS.items()
        }
        yield {"Lead (days)": str(lead), **cells}
    ratios = np.exp(np.log(ours / theirs).mean()).rename(HEADINGS).map("{:.2f}".format)
    yield {"Lead (days)": "Geometric mean of the ratios", **ratios}


def errors() -> pd.DataFrame:
    """Return mean absolute errors, in mas and ms, by forecaster and lead."""
    table = np.loadtxt(IERS_B_FILE, usecols=(4, 5, 6, 7))
    final = pd.DataFrame(table[:, 1:], pd.Index(table[:, 0].astype(int), name="mjd"), COLUMNS)
    issues = pd.read_parquet(SHARED / "data/eop/bulletin_a.parquet").astype({"mjd": int})
    found = []
    for origin, issue in issues.set_index("mjd").groupby("origin_mjd"):
        known = issue.loc[~issue["predicted"], COLUMNS]
        history = pd.concat([final.loc[: known.index[0] - 1], known])
        days = [int(origin) + lead for lead in LEADS]
        for name, made in (("tailcast", tc.eop.forecast(history, days=365)), ("bulletin", issue)):
            predicted = made.loc[days, COLUMNS]
            if predicted.isna().any(axis=None):
                raise ValueError(f"{name} gave a missing value from MJD {origin}")
            error = 1000 * (predicted - final.reindex(days)).abs()
            found.append(error.assign(forecaster=name, lead=LEADS))
    return pd.concat(found).groupby(["forecaster", "lead"]).mean()
