"""NOAA's National Data Buoy Center: historical, real-time and continuous-wind files.

Times are UTC. Real-time files write MM for a missing value. Historical ones fill the field with
nines, so the code depends on the column: 99 is no wave height, but a true wind direction.
See https://www.ndbc.noaa.gov/measdes.shtml.
"""

import math
from dataclasses import replace

from tailcast.series.reading.dialect import Dialect

# Each column's unit, and its codes.
_COLUMNS: dict[str, tuple[str, tuple[float, ...]]] = {
    **dict.fromkeys(["WDIR", "MWD", "GDR"], ("degT", (999,))),
    **dict.fromkeys(["WSPD", "GST"], ("m/s", (99,))),
    **dict.fromkeys(["DPD", "APD"], ("sec", (99,))),
    **dict.fromkeys(["ATMP", "WTMP", "DEWP", "OTMP"], ("degC", (99, 999))),
    "WVHT": ("m", (99,)),
    "PRES": ("hPa", (9999,)),
    "PTDY": ("hPa", (99,)),
    "VIS": ("nmi", (99,)),
    "TIDE": ("ft", (99,)),
    "GTIME": ("hhmm", (9999,)),
    "SAL": ("psu", (99,)),
    "HEIGHT": ("m", (9999,)),
}
# Headings before 2007, so that old and new years join.
_RENAMED = {"WD": "WDIR", "DIR": "WDIR", "SPD": "WSPD", "GSP": "GST", "GMN": "GTIME"}
_RENAMED |= {"BAR": "PRES", "BARO": "PRES"}


def recognise(dialect: Dialect) -> Dialect | None:
    upper = [name.upper().removesuffix(" (1)") for name in dialect.names]
    known = {
        name: _RENAMED.get(each, each) for name, each in zip(dialect.names, upper, strict=True)
    }
    known = {name: each for name, each in known.items() if each in _COLUMNS}
    dated = {"MM", "DD", "HH"} <= set(upper) and bool({"YY", "YYYY"} & set(upper))
    # With its dates rewritten, a file is still known by a set of headings that no one else uses.
    if not (dated and known) and not {"WVHT", "DPD", "APD", "MWD"} <= set(known.values()):
        return None
    if len(set(known.values())) < len(known):
        return None
    columns = known.values()
    return replace(
        dialect.renamed([known.get(name, name) for name in dialect.names]),
        format="NDBC",
        units={**dialect.units}
        | {
            name: _COLUMNS[name][0]
            for name in columns
            if name not in dialect.units or _COLUMNS[name][0] in ("degT", "nmi")
        },
        codes={name: dict.fromkeys(_COLUMNS[name][1], math.nan) for name in columns},
        words=("MM",),
        zone="UTC" if dated else None,
    )
