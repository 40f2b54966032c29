"""An archive of another model's runs: each row has a time of issue, and a time that it is for."""

from dataclasses import replace

import pandas as pd

from tailcast.errors import Remedy, TailcastError
from tailcast.reading.bad_rows import timed_rows
from tailcast.reading.dialect import Dialect
from tailcast.reading.options import Options
from tailcast.series.columns.names import listed, match_column
from tailcast.series.dates.counts import count_of
from tailcast.series.runs.archive import ISSUED, TIME, names_lead
from tailcast.series.time_columns.assembly import time_numbers
from tailcast.series.time_columns.finding import find_time_columns
from tailcast.series.times.durations import duration
from tailcast.series.times.zones import in_zone


def with_times(
    cells: pd.DataFrame, dialect: Dialect, options: Options
) -> tuple[pd.DataFrame, pd.Index, pd.Index]:
    """Return the other cells, the time of issue, and the time that it is for, of each timed row."""
    name = str(match_column(options.issued, cells, "column of issue"))
    cells, issued = _times(cells, dialect, options, name)
    if options.time is None and (leads := list(filter(names_lead, cells))):
        stamps = find_time_columns(cells.drop(columns=leads), None, dialect.units)
        options = options if stamps else replace(options, time=leads[0])
    if isinstance(options.time, str) and names_lead(options.time):
        lead = cells[match_column(options.time, cells, "time column")]
        return cells.drop(columns=lead.name), issued, _after(issued, lead, dialect)
    others, time = _times(cells.reset_index(drop=True), dialect, options, options.time)
    return others, issued if len(others) == len(issued) else issued[others.index], time


def as_archive(frame: pd.DataFrame, tz: object, delay: object) -> pd.DataFrame:
    """Return the rows of files with both times as columns, in the zone ``tz``."""
    frame = frame.rename_axis(TIME).reset_index()
    issued = pd.Index(frame.pop(ISSUED))
    if tz is not None or delay is not None:
        if not isinstance(issued, pd.DatetimeIndex):
            raise TailcastError(
                "A zone or a delay needs dates, but the runs are issued at numbers."
            )
        if tz is not None:
            issued = _in_zone(issued, tz)
            frame[TIME] = _in_zone(pd.Index(frame[TIME]), tz)
        if delay is not None:
            issued += pd.Timedelta(seconds=duration(delay, "delay").seconds)
    frame.insert(0, ISSUED, issued)
    return frame


def _in_zone(stamps: pd.DatetimeIndex, tz: object) -> pd.DatetimeIndex:
    """Place each distinct stamp once: the order of an archive's rows says nothing of the clocks."""
    places, distinct = pd.factorize(stamps, sort=True)
    return in_zone(distinct, tz).take(places, fill_value=pd.NaT)


def _times(
    cells: pd.DataFrame, dialect: Dialect, options: Options, named: object
) -> tuple[pd.DataFrame, pd.Index]:
    """Take the times out of the named columns or else the likeliest, and drop rows with none."""
    timing = find_time_columns(cells, named, dialect.units)  # type: ignore[arg-type]
    if timing is None:
        raise TailcastError(
            f"No column says what time a row is for, among {listed(cells)}.",
            Remedy("Name it, or that of the lead, with {time}.", time=...),
        )
    times, _ = replace(timing, order=options.dates or timing.order).read(cells)
    if times.hasnans:
        kept = timed_rows(cells, times, timing.columns)
        cells, times = cells[kept], times[kept]
    if dialect.zone and isinstance(times, pd.DatetimeIndex) and times.tz is None:
        times = _in_zone(times, dialect.zone)
    return cells.drop(columns=timing.columns), times


def _after(issued: pd.Index, lead: pd.Series, dialect: Dialect) -> pd.Index:
    values = time_numbers(lead)
    if not isinstance(issued, pd.DatetimeIndex):
        return issued + values
    name = str(lead.name)
    count = count_of(values[:1], name, "s" if lead.dtype.kind == "m" else dialect.units.get(name))
    if count.kind != "elapsed":
        raise TailcastError(f'The lead {name!r} has no unit. Head it as in "{name} (h)".')
    return issued + pd.to_timedelta(values * count.unit, unit="us")
