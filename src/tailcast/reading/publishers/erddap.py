"""ERDDAP's .csv and .csvp tables.

The first gives units on a second line, the other in brackets after each name. Times are ISO 8601
in UTC, and a missing value is NaN. See the tabledap documentation of any ERDDAP server.
"""

from dataclasses import replace

from tailcast.reading.dialect import Dialect


def recognise(dialect: Dialect) -> Dialect | None:
    time = "time" if dialect.units.get("time") == "UTC" else "time (UTC)"
    if time not in dialect.names or (time != "time" and ":00Z" not in dialect.example):
        return None
    return replace(dialect, format="ERDDAP", time=(time,), zone="UTC")
