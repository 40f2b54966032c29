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
_LEGEND = re.compile(r"#\s+(\d+)\s+(\d{5})\s+(?:(\d{5})\s+)?[^,]+,(.*)")
# Its unit stands among other words: "Temperature, water, degrees Celsius, [Upper sensor]".
_UNIT = re.compile(r"[^,(]*\b(feet|inches|\w*meters|degrees|per|percent|units|\w*volts)\b[^,(]*")


def recognise(dialect: Dialect) -> Dialect | None:
    if not {"agency_cd", "site_no"} <= {name.lower() for name in dialect.names}:
        return None
    dialect = dialect.renamed([name.lower() for name in dialect.names])
    labels = frozenset(name for name in dialect.names if name.endswith(("_cd", "_no", "_tm")))
    dialect = replace(dialect, labels=labels, decimal=dialect.decimal or ".")
    if "peak_dt" in dialect.names:
        return replace(
            dialect, format="USGS peaks", units=_PEAK_UNITS, time=("peak_dt",), amend=_peaks
        )
    legend = filter(None, (_LEGEND.match(line.strip('",;\t')) for line in dialect.preamble))
    units = {
        "_".join(filter(None, entry.groups()[:3])): unit[0].strip()
        for entry in legend
        if (unit := _UNIT.search(entry[4]))
    }
    kind = "instantaneous" if "tz_cd" in dialect.names else "daily"
    return replace(dialect, format=f"USGS {kind} values", units=units, amend=_values)


def _values(cells: pd.DataFrame) -> pd.DataFrame:
    """Join the tables of several sites, whose headings differ only in each series' own number."""
    agency = cells["agency_cd"].astype(str).str.lower()
    own = [re.sub(r"^\d+_", "", name) for name in cells]
    for header in cells[agency == "agency_cd"].fillna("").astype(str).itertuples(index=False):
        if any(
            a and re.sub(r"^\d+_", "", a).lower() != b for a, b in zip(header, own, strict=True)
        ):
            return cells  # to be refused as a second table
    cells = cells[~agency.isin(["agency_cd", "5s"])]
    return cells.replace({"tz_cd": {"GST": "ChST"}})  # Guam, not the Gulf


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
            notify(f"In {counted(count, 'year')} the peak {meaning} (code {code}).")
    return cells
