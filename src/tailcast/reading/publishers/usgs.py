"""The US Geological Survey's RDB files: daily values, instantaneous values and annual peaks.

Below the names stands a row of field widths, such as ``5s 15s 20d``. Instantaneous values are in
local time, with each row's zone in ``tz_cd``. A historic peak may have 00 for its day or month.
See https://waterdata.usgs.gov/nwis/?tab_delimited_format_info.
"""

import re
from dataclasses import replace

from tailcast.reading.dialect import Dialect

_PEAK_UNITS = {"peak_va": "ft3/s", "gage_ht": "ft", "ag_gage_ht": "ft"}
_PARTIAL_DATES = (
    (r"\b(\d{4})-00-00\b", r"\1-01-01", "Peaks of an unknown month, stamped 1 January: {}."),
    (r"\b(\d{4}-\d\d)-00\b", r"\1-01", "Peaks of an unknown day, stamped on the 1st: {}."),
)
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
        return replace(
            dialect,
            format="USGS peaks",
            units=_PEAK_UNITS,
            time=(names["peak_dt"],),
            repairs=_PARTIAL_DATES,
        )
    return replace(
        dialect, format=f"USGS {'instantaneous' if 'tz_cd' in names else 'daily'} values"
    )
