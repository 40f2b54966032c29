"""The UK National River Flow Archive's annual maxima, in WINFAP's .AM files.

``[AM Rejected]`` lists ranges of water years that are unfit for use. A water year starts at 09:00
on 1 October, and is named for that year.
"""

import re
from dataclasses import replace
from functools import partial

import pandas as pd

from tailcast._support.words import counted
from tailcast.errors import notify
from tailcast.reading.dialect import Dialect, set_apart
from tailcast.series.dates.parsing import read_dates


def recognise(dialect: Dialect) -> Dialect | None:
    head = "\n".join(dialect.preamble).upper()
    if "[AM VALUES]" not in head:
        return None
    ranges = re.findall(r"(\d{4})\W+(\d{4})", head.partition("[AM REJECTED]")[2].partition("[")[0])
    rejected = [year for first, last in ranges for year in range(int(first), int(last) + 1)]
    return replace(
        dialect.renamed(["date", "flow", "stage"]),
        format="NRFA annual maxima",
        units={"flow": "m3/s", "stage": "m"},
        amend=partial(_without, rejected),
    )


def _without(rejected: list[int], cells: pd.DataFrame) -> pd.DataFrame:
    cells = cells[~cells["date"].astype(str).str.upper().eq("[END]")].copy()
    dates, _ = read_dates(cells["date"], "day-first")
    if not dates.dropna().is_normalized:  # a bare date is already that of the water day
        dates -= pd.Timedelta(hours=9)
    rows = (dates.year - (dates.month < 10)).isin(rejected)
    if rows.any():
        set_apart(cells, ["flow", "stage"], rows, "rejected")
        notify(f"The file rejects {counted(rows.sum(), 'peak')}, now in the column flow_rejected.")
    return cells
