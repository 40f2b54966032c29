"""The US Geological Survey's RDB files: daily values, instantaneous values and annual peaks.

Below the names stands a row of field widths, such as ``5s 15s 20d``. Instantaneous values are in
local time, with each row's zone in ``tz_cd``. A historic peak may have 00 for its day or month.
See https://waterdata.usgs.gov/nwis/?tab_delimited_format_info; a file of peaks lists its codes.
"""

import re
from dataclasses import replace

import pandas as pd

from tailcast._support.words import counted
from tailcast.errors import notify
from tailcast.reading.dialect import Dialect, set_apart

_PEAK_UNITS = {"peak_va": "ft3/s", "gage_ht": "ft", "ag_gage_ht": "ft"}
_PARTIAL_DATES = {"-00-00": ("-01-01", "month"), "-00": ("-01", "day")}
_OUTSIDE_RECORD = {"7": "historic", "O": "opportunistic"}
_DOUBTFUL = {"3": "followed a dam failure", "4": "was less than given", "8": "was more than given"}
# A series in the legend: "#  69928  00060  00003  Discharge, cubic feet per second (Mean)".
_LEGEND = re.compile(r"#\s+(\d+)\s+(\d{5})\s+(?:(\d{5})\s+)?[^,]+,(?:.*,)?\s*([^,(]*[^,(\s])")


def recognise(dialect: Dialect) -> Dialect | None:
    names = {name.lower(): name for name in dialect.names}
    if not {"agency_cd", "site_no"} <= names.keys():
        return None
    legend = (_LEGEND.match(line.strip('",;\t')) for line in dialect.preamble)
    units = {"_".join(filter(None, entry.groups()[:3])): entry[4] for entry in legend if entry}
    labels = {name for key, name in names.items() if key.endswith(("_cd", "_no", "_tm"))}
    dialect = replace(
        dialect, units=units, labels=frozenset(labels), decimal=dialect.decimal or "."
    )
    if "peak_dt" in names:
        dialect = dialect.renamed(list(names))
        return replace(
            dialect, format="USGS peaks", units=_PEAK_UNITS, time=("peak_dt",), amend=_peaks
        )
    return replace(
        dialect, format=f"USGS {'instantaneous' if 'tz_cd' in names else 'daily'} values"
    )


def _peaks(cells: pd.DataFrame) -> pd.DataFrame:
    """Complete partial dates, and keep peaks from outside the gauged years apart."""
    for written, (meant, part) in _PARTIAL_DATES.items():
        dates = cells["peak_dt"].astype(str)
        if (partial := dates.str.endswith(written)).any():
            cells["peak_dt"] = dates.mask(partial, dates.str.removesuffix(written) + meant)
            notify(f"Peaks of an unknown {part}, stamped on the first: {partial.sum()}.")
    codes = cells.reindex(columns=["peak_cd"])["peak_cd"].astype(str)
    for code, kind in _OUTSIDE_RECORD.items():
        if (rows := codes.str.contains(code)).any():
            set_apart(cells, ["peak_va", "gage_ht"], rows, kind)
            notify(
                f"Kept {counted(rows.sum(), f'{kind} peak')} (code {code}) out of the ordinary "
                f"years, in the column peak_va_{kind}."
            )
    for code, meaning in _DOUBTFUL.items():
        if count := codes.str.contains(code).sum():
            notify(f"In {counted(count, 'year')} the peak {meaning} (code {code}). It was kept.")
    return cells
