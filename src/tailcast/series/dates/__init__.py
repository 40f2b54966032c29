"""Dates and times, however they are written."""

from tailcast.series.dates.parsing import parse_times

__all__ = ["parse_times"]
