"""EnergyPlus weather files (EPW).

Eight lines of details stand above fields with no headings. Hours run from 1 to 24, name the hour's
end, and are standard time at the first line's offset from UTC. See the data dictionary in
EnergyPlus's "Auxiliary Programs".
"""

import math
from dataclasses import replace

import pandas as pd

from tailcast.reading.dialect import Dialect
from tailcast.reading.text.rows import Row
from tailcast.series.columns.values import as_number

_TIME = ("year", "month", "day", "hour", "minute")
_RADIATION = ["top_horizontal", "top_normal", "infrared", "global", "direct", "diffuse"]
# Each field's unit, and the value from which on it is missing.
_FIELDS: dict[str, tuple[str, float]] = {
    **dict.fromkeys(["dry_bulb", "dew_point"], ("°C", 99.9)),
    "humidity": ("%", 999),
    "pressure": ("Pa", 999_999),
    **{f"{name}_radiation": ("Wh/m2", 9999) for name in _RADIATION},
    **{f"{name}_illuminance": ("lux", 999_900) for name in _RADIATION[3:]},
    "zenith_luminance": ("cd/m2", 9999),
    "wind_direction": ("degrees", 999),
    "wind_speed": ("m/s", 999),
    **dict.fromkeys(["sky_cover", "opaque_sky_cover"], ("tenths", 99)),
    "visibility": ("km", 9999),
    "ceiling": ("m", 99_999),
    "weather_observed": ("", 9),
    "weather_codes": ("", 999_999_999),
    "precipitable_water": ("mm", 999),
    "aerosol_depth": ("", 0.999),
    "snow_depth": ("cm", 999),
    "days_since_snow": ("days", 99),
    "albedo": ("", 999),
    "precipitation": ("mm", 999),
    "precipitation_period": ("h", 99),
}


def recognise(dialect: Dialect) -> Dialect | None:
    lines = [line.strip('"') for line in dialect.preamble] or [""]
    if not (lines[0].startswith("LOCATION") and any(n.startswith("DATA PERIODS") for n in lines)):
        return None
    location = Row(dialect.preamble[0], dialect.separator).cells
    hours = as_number("".join(location[8:9]).replace(",", "."))
    return replace(
        dialect.renamed([*_TIME, "flags", *_FIELDS]),
        format="EnergyPlus weather",
        units={name: unit for name, (unit, _) in _FIELDS.items() if unit},
        codes={name: {code: math.nan} for name, (_, code) in _FIELDS.items()},
        codes_are_bounds=True,
        time=_TIME,
        zone=f"{math.trunc(hours):+03}:{abs(hours) % 1 * 60:02.0f}" if abs(hours) < 15 else None,
        amend=_within_the_hour,
    )


def _within_the_hour(cells: pd.DataFrame) -> pd.DataFrame:
    """Count minutes from the start of the hour. Hourly files write its end as 0 or as 60."""
    return cells.assign(hour=cells["hour"] - 1, minute=cells["minute"].replace(0, 60))
