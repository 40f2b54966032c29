"""An archive of another model's runs: each row has a time of issue, and a time that it is for."""

import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from tailcast.errors import Remedy, TailcastError, collect_notices
from tailcast.reading.bad_rows import timed_rows
from tailcast.reading.dialect import Dialect
from tailcast.reading.options import Options
from tailcast.series.cells import Kind, kind_of
from tailcast.series.columns.names import listed, match_column, meant_columns, without_unit
from tailcast.series.headings import unit_in
from tailcast.series.runs.layouts import (
    ISSUED,
    TIME,
    has_numbered_headings,
    leads_as_rows,
    names_lead,
    valid_times,
)
from tailcast.series.time_columns.assembly import time_numbers
from tailcast.series.time_columns.finding import find_time_columns
from tailcast.series.times.durations import duration
from tailcast.series.times.zones import in_zone

_REFERENCE = re.compile(
    r"(forecast)?(ref(erence)?|init(ial(i[sz]ation)?)?|base|analysis)(date)?(time)?"
)


def with_times(
    cells: pd.DataFrame, dialect: Dialect, options: Options
) -> tuple[pd.DataFrame, pd.Index, pd.Index]:
    """Return the other cells, the time of issue, and the time that it is for, of each timed row."""
    name = str(match_column(options.issued, cells, "column of issue"))
    if options.delay is None and _REFERENCE.fullmatch(without_unit(name)):
        raise ask_for_delay(name)
    named = options.time
    others = cells.drop(columns=name)
    seeks_lead = named is None or (names_lead(named) and not meant_columns(named, others))
    if seeks_lead and not any(map(names_lead, others)) and has_numbered_headings(others):
        cells = cells if _has_dates(others, dialect) else leads_as_rows(cells)
    cells, issued = _times(cells, dialect, options, name)
    lead, unit = _lead_column(cells, dialect, named, issued)
    if lead is not None:
        return cells.drop(columns=lead), issued, valid_times(issued, cells[lead], unit)
    others, time = _times(cells.reset_index(drop=True), dialect, options, named)
    return others, issued if len(others) == len(issued) else issued[others.index], time


def ask_for_delay(name: str) -> TailcastError:
    """Return the refusal of a reference time that is given as the time of issue."""
    return TailcastError(
        f"{name!r} is each run's reference time, which is hours before the run was published.",
        Remedy("If a run is at hand at once, say {delay}.", delay="0h"),
        Remedy("Otherwise say how much later, as in {delay}.", delay="5h"),
    )


def _has_dates(cells: pd.DataFrame, dialect: Dialect) -> bool:
    """Tell whether some columns hold the time. A later search gives any notices and refusals."""
    with collect_notices(silent=True), suppress(TailcastError):
        return find_time_columns(cells, None, dialect.units) is not None
    return True


def _lead_column(
    cells: pd.DataFrame, dialect: Dialect, named: object, issued: pd.Index
) -> tuple[Hashable | None, str | None]:
    """Return the column of leads and its unit, unless the rows' times are given outright.

    A name such as "hors (h)" finds the column "hors", and states its unit.
    """
    leads = list(filter(names_lead, cells))
    if named is None:
        if not leads or _has_dates(cells.drop(columns=leads), dialect):
            return None, None
        return leads[0], dialect.units.get(str(leads[0]))
    found = meant_columns(named, cells) or meant_columns(without_unit(named), cells)
    if not found:
        return None, None
    unit = unit_in(str(named)) or dialect.units.get(str(found[0]))
    if found[0] not in leads:
        column = cells[found[0]]
        is_date = any(kind_of(str(cell)) is Kind.DATE for cell in column.dropna().iloc[:20])
        if issued.dtype.kind != "M" or is_date or (time_numbers(column) > 1000).all():  # or years
            return None, None
    return found[0], unit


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
