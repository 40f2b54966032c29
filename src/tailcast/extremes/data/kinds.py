"""What kind of record a table is, which decides what an absent row means.

In a ``series`` it is a gap. In a list of ``peaks``, such as floods or wet days, it is calm weather.
Of yearly ``maxima``, each row stands for one year.
"""

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extremes.data.intake import DataMatrix
from tailcast.extremes.data.observed import Record, Timeline
from tailcast.extremes.data.years import are_years, years_of

RECORDS: tuple[Record, ...] = ("series", "peaks", "maxima")

_MOST_BARE_MAXIMA = 500  # more undated values than this are hardly one a year
_SLIPS = 0.05  # the share of yearly values that may be filed under a neighbour's year
_IN_A_ROW = 0.6  # of yearly values, the share that follow one in the year before, at least
_SCATTERED = 0.45  # of sparse peaks, at most
_GAPS_A_YEAR = 4  # with fewer, absent rows are outages or seasons
_IF_GAPS = Remedy("If the absent rows were not observed, say {record}.", record="series")
_IF_CALM = Remedy("If the absent rows were dry or calm, say {record}.", record="peaks")


def clock_of(table: DataMatrix, sign: int, per_year: float | None, record: object) -> Timeline:
    """Return the clock of ascending rows. Undated ones are by default a series."""
    if record is None and not isinstance(table.times, pd.DatetimeIndex):
        record = "series"
    return Timeline.of(table.times, per_year, kind_of_record(table, sign, per_year, record))


def arranged(table: DataMatrix, record: Record) -> DataMatrix:
    """Return the rows ascending. Extremes that are listed by year alone may share one."""
    times = table.times
    if record == "series" or (record == "peaks" and not _by_year_alone(times)):
        return table.in_order()
    order = np.argsort(years_of(times), kind="stable")
    order = order[times.notna()[order]] if record == "peaks" else order
    return table._replace(values=table.values[order], times=times[order])


def kind_of_record(table: DataMatrix, sign: int, per_year: float | None, given: object) -> Record:
    """Return the kind that was given, or that the rows show. Ask if they could be of two."""
    if given is not None:
        return checks.one_of("record", given, RECORDS)
    seen = ~np.isnan(table.values).all(axis=1) & table.times.notna()
    times = table.times[seen]
    name = table.columns.name(0) if table.columns.single else "The data"
    if not isinstance(times, pd.DatetimeIndex):
        return _undated_kind(times, name, per_year)
    times = times if times.is_monotonic_increasing else times.sort_values()
    waits = np.diff(years_of(times[:2000]))
    wait = np.median(waits[waits > 0]) if waits.any() else 1
    if wait > 0.3:  # years
        months = (12 * times.year + times.month).to_numpy()
        if _are_yearly(months, name, _by_year_alone(times)):
            return "maxima"
    clock = Timeline.of(times)
    if not (wait > 0.6 or clock.events or _lacks_calm(table, seen, clock, sign)):
        return "series"
    notify(
        f"The rows look like a list of peaks or of wet days, so all {np.ptp(years_of(times)):.1f} "
        "years that they span count as observed.",
        _IF_GAPS,
    )
    return "peaks"


def _undated_kind(labels: pd.Index, name: str, per_year: float | None) -> Record:
    if per_year is not None:
        return "maxima" if per_year == 1 else "series"
    if len(labels) > _MOST_BARE_MAXIMA:
        raise TailcastError(
            f"{name} has {len(labels):,} values and no dates, so a year's length is unknown.",
            Remedy("Give {per_year}: 365.25 for daily values, 1 for yearly ones.", per_year=...),
        )
    if are_years(labels) and not _are_yearly(12 * np.sort(labels), name, year_only=True):
        notify("Many years have several rows, so the rows were taken as a list of peaks.")
        return "peaks"
    return "maxima"


def _by_year_alone(times: pd.Index) -> bool:
    if isinstance(times, pd.DatetimeIndex):
        return bool(times.month.nunique() == times.day.nunique() == 1)
    return are_years(times)


def _are_yearly(months: Array, name: str, year_only: bool) -> bool:
    """Return whether ascending months fall one to a year, of years that start in some month."""
    if len(months) < 8:  # too few for any fit, which will say so
        return True
    steps = np.diff((months + np.arange(12)[:, None]) // 12)
    best = steps[np.argmax((steps == 1).sum(axis=1) - 2 * (steps == 0).sum(axis=1))]
    in_a_row = np.mean(best == 1)
    if np.mean(best == 0) > (3 * _SLIPS if year_only else _SLIPS):
        return False
    if in_a_row >= _IN_A_ROW:
        return True
    if in_a_row < _SCATTERED and not year_only:
        return False
    raise TailcastError(
        f"{name} has {len(months):,} values in {best.sum() + 1:,.0f} years.",
        Remedy("If the other years were not observed, say {record}.", record="maxima"),
        Remedy("If the other years had no peak worth listing, say {record}.", record="peaks"),
    )


def _lacks_calm(table: DataMatrix, seen: Array, clock: Timeline, sign: int) -> bool:
    """Return whether a series is cut off below some level, as one of wet days is.

    It then has many short gaps, and its values crowd against their least one, which is not 0.
    """
    waits = np.diff(clock.positions)
    if not table.columns.single or len(waits) < 100:
        return False
    spans = clock.spans(slice(None))[:-1]
    short = waits < clock.year / 4  # longer gaps are outages or seasons
    share = spans[short].sum() / waits[short].sum() if short.any() else 1
    if share > 0.8 or np.sum(spans < waits) < _GAPS_A_YEAR * waits.sum() / clock.year:
        return False
    values = sign * table.values[seen, 0]
    least, near, tenth, fifth = np.quantile(values, [0, 0.01, 0.1, 0.2])
    if least == 0 or tenth - least > 1.3 * (fifth - tenth):
        return False
    if abs(least) > near - least or np.sum(values == least) > 2:  # a whole series would reach 0
        return True
    if share > 0.6 or not seen.all():  # gaps are the safe reading, and empty rows say so
        return False
    raise TailcastError(
        f"{table.columns.name(0)} has rows for only {share:.0%} of its time.", _IF_GAPS, _IF_CALM
    )
