"""NOAA's National Data Buoy Center: historical, real-time and continuous-wind files.

Times are UTC. Real-time files write MM for a missing value. Historical ones fill the field with
nines, so the code depends on the column: 99 is no wave height, but a true wind direction.
See https://www.ndbc.noaa.gov/measdes.shtml.
"""

import math
from dataclasses import replace

from tailcast.reading.dialect import Dialect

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
    "COND": ("mS/cm", (99, 999)),
    "O2%": ("%", (999,)),
    "O2PPM": ("ppm", (99, 999)),
    "CLCON": ("ug/l", (99, 999)),
    "TURB": ("FTU", (99, 999)),
    "PH": ("", (99,)),
    "EH": ("mv", (99, 999)),
    "HEIGHT": ("m", (9999,)),
}
# Headings before 2007, and today's.
_RENAMED = {"WD": "WDIR", "DIR": "WDIR", "SPD": "WSPD", "GSP": "GST", "GMN": "GTIME"}
_RENAMED |= {"BAR": "PRES", "BARO": "PRES"}
_PECULIAR = {"WVHT", "GDR", "ATMP", "WTMP", "OTMP"}  # headings that others hardly use


def recognise(dialect: Dialect) -> Dialect | None:
    upper = {name: name.upper().removesuffix(" (1)") for name in dialect.names}
    modern = {name: _RENAMED.get(heading, heading) for name, heading in upper.items()}
    headings = set(modern.values())
    known = {name: _COLUMNS[heading] for name, heading in modern.items() if heading in _COLUMNS}
    is_dated = {"MM", "DD", "HH"} <= headings and bool({"YY", "YYYY"} & headings)
    is_own = bool(_PECULIAR & headings) or dialect.units.get("YY") == "yr"
    # With its dates rewritten, a file is still known by its four wave columns.
    if not (is_dated and is_own) and not {"WVHT", "DPD", "APD", "MWD"} <= headings:
        return None
    return replace(
        dialect,
        format="NDBC",
        units={**dialect.units, **{name: unit for name, (unit, _) in known.items() if unit}},
        codes={name: dict.fromkeys(codes, math.nan) for name, (_, codes) in known.items()},
        synonyms={name: modern[name] for name in known if modern[name] != upper[name]},
        words=("MM",),
        zone="UTC" if is_dated else None,
    )
