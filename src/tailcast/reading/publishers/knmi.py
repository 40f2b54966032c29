"""The Royal Netherlands Meteorological Institute's daily and hourly station files.

Hours run from 1 to 24 UT, and name the hour's end. Rain and sunshine of under half a unit are
written as -1, and read as 0. The legend at the top of each file defines these codes and the units.
"""

import math
import re
from dataclasses import replace

from tailcast.reading.dialect import Dialect

_CODES: dict[str, dict[float, float]] = {
    **{name: {-1: 0.0} for name in ("RH", "RHX", "SQ")},
    "DD": {990: math.nan},  # a variable wind
    "SX": dict.fromkeys([997, 998, 999], math.nan),  # broken or drifted snow
}
_ENTRY = re.compile(r'[#"\s]*(\w+)\s*[=:](.*)')
_UNIT = re.compile(r"\bin \(?(0\.1 [^\s);,]+(?: Celsius)?|J/cm2|degrees|percents)")


def recognise(dialect: Dialect) -> Dialect | None:
    names = {name.upper().lstrip("# "): name for name in dialect.names}
    if not {"STN", "YYYYMMDD"} <= names.keys():
        return None
    # The legend gives Dutch, then English; an entry may run on to a second line.
    entries = re.sub(r"/\s*\n", "/", "\n".join(dialect.preamble)).splitlines()
    legend = {entry[1]: _UNIT.findall(entry[2]) for entry in map(_ENTRY.match, entries) if entry}
    hour = names.get("HH") or names.get("H")
    return replace(
        dialect,
        format=f"KNMI {'hourly' if hour else 'daily'}",
        units={name: units[-1] for name, units in legend.items() if units},
        codes={names[name]: codes for name, codes in _CODES.items() if name in names},
        time=(names["YYYYMMDD"], *([hour] if hour else [])),
        zone="UTC" if hour else None,
    )
