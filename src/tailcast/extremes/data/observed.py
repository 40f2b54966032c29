"""A record as its observed values, and how much time each of them stands for.

In a ``series`` an absent row is a gap. In a list of ``peaks``, such as floods or wet days, it is
calm weather. Of yearly ``maxima``, each row stands for one year. Nothing is put on a grid, so
irregular stamps and a change of logger cost no data.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self, TypeAlias, get_args

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extremes.data.intake import DataMatrix
from tailcast.extremes.data.years import are_years, days_of, years_of
from tailcast.series.absences import IF_CALM, IF_GAPS, lacks_calm
from tailcast.series.grid import DAYS_PER_YEAR
from tailcast.series.times.durations import DAY, Duration, as_count, duration
from tailcast.series.times.stamps import IndexKind, index_kind, since

RecordKind: TypeAlias = Literal["series", "peaks", "maxima"]

_STRETCH = 128  # values that share a cadence
_EVENT_DAYS = 5  # a usual wait at which irregular rows are no longer a series with gaps
_LONGEST_CALM = 15  # mean waits: a list that is silent for longer, and for a year, has a gap
_FEWEST_SEASONS = 3  # in fewer years, gaps may fall at one time of year by chance
_LONGEST_WEEKEND = 5.1  # days from one trading day to the next
_MOST_BARE_MAXIMA = 500  # more undated values than this are hardly one a year
_SLIPS = 0.05  # the share of yearly values that may be filed under a neighbour's year
_IN_A_ROW = 0.6  # of yearly values, the share that follow one in the year before, at least
_SCATTERED = 0.45  # of sparse peaks, at most
_MOSTLY_ABSENT = 0.45  # the share of the time that has rows: half, less some room for chance
_MANY_GAPS = 20


@dataclass(frozen=True)
class Timeline:
    """Each row's position, in days if the rows are dated and else in the index's own units."""

    positions: Array
    kind: IndexKind
    year: float  # in those units; NaN if unknown
    trading: bool = False
    record: RecordKind = "series"

    @classmethod
    def of(
        cls, times: pd.Index, per_year: float | None = None, record: RecordKind | None = None
    ) -> Self:
        """Return the clock of ascending times. Undated rows come ``per_year`` to a year."""
        if record == "maxima":
            return cls(np.arange(len(times), dtype=float), "count", 1, record=record)
        if isinstance(times, pd.DatetimeIndex):
            if per_year is not None:
                raise TailcastError(
                    f"per_year is {per_year}, but the dates say how long a year is. Leave it out."
                )
            days = days_of(times)
            waits = np.diff(days[:2000])
            daily = len(days) > 20 and 0.9 < np.median(waits) < 1.1
            trading = bool(daily and (times.day_of_week < 5).all())
            record = record or ("peaks" if _are_events(waits) else "series")
            return cls(days, "dates", DAYS_PER_YEAR, trading, record)
        positions, year = since(times, 0), np.nan
        if per_year is not None:
            year = checks.positive("per_year", per_year) * _usual(positions)
        elif record == "peaks" and are_years(times):
            year = 1
        return cls(positions, index_kind(times), year, record=record or "series")

    @property
    def events(self) -> bool:
        """Whether the rows are a list of peaks, with unrecorded calm between them."""
        return self.record == "peaks"

    def spans(self, rows: Array | slice) -> Array:
        """Return the time that each of these rows stands for: up to the next one, less any gap.

        A gap is a wait of 1.5 steps or more. Under a day, the step is that of the rows nearby.
        Closed markets are no gap.
        """
        waits = np.diff(self.positions[rows])
        if not len(waits):
            return np.zeros(len(self.positions[rows]))
        if self.events:
            outage = waits > np.fmax(_LONGEST_CALM * waits.mean(), self.year)
            usual = waits[~outage].mean()
            return np.append(np.where(outage, usual, waits), usual)
        if self.trading:
            return np.append(np.where(waits < _LONGEST_WEEKEND, waits, 1.0), 1.0)
        if waits.max() < 1.5 * waits.min():
            return np.append(waits, waits[-1])
        sample = waits[:: 1 + len(waits) // 4001]
        short = np.quantile(sample, 1 / 16, method="lower")
        if self.kind == "count" or (self.kind == "dates" and short > 0.9):
            step = np.median(sample[sample < 1.5 * short])
            return np.append(np.where(waits < 1.5 * step, waits, step), step)
        cadence, limit = _cadence(waits)
        if self.kind == "dates":  # values that are days apart miss whole storms
            cadence, limit = np.minimum(cadence, 1), np.minimum(limit, 1.5)
        return np.append(np.where(waits < limit, waits, cadence), cadence[-1])

    def length(self, span: object, step: float, name: str = "separation") -> float:
        """Return a user's span, a duration or a count of steps, in the clock's units."""
        if (count := as_count(span)) is not None:
            if checks.number(name, count) < 0:
                raise TailcastError(f"{name} is {span}, but must be 0 or more.")
            return count * step
        if self.kind == "count":
            raise TailcastError(
                f"{name} is {span!r}, but the series has no dates. Give a count of steps."
            )
        return duration(span, name).seconds / (DAY if self.kind == "dates" else 1)

    def words(self, length: float) -> str:
        if self.kind == "count" or not length:
            return f"{length:g} step{'' if length == 1 else 's'}"
        return Duration(round(length * (DAY if self.kind == "dates" else 1), 3)).words()


@dataclass(frozen=True)
class Observed:
    """One column's observed values, signed so that the tail of interest is the upper one."""

    values: Array
    seen: Array | slice  # the table's rows that hold them
    clock: Timeline

    @classmethod
    def of(cls, column: Array, clock: Timeline, sign: int = 1) -> Self:
        seen = observed_rows(column)
        return cls(column[seen] if sign > 0 else -column[seen], seen, clock)

    def rows(self, places: Array) -> Array:
        """Return the table's row of each of these values."""
        return places if isinstance(self.seen, slice) else self.seen[places]

    @cached_property
    def positions(self) -> Array:
        return self.clock.positions[self.seen]

    @cached_property
    def spans(self) -> Array:
        return self.clock.spans(self.seen)

    @cached_property
    def step(self) -> float:
        return _usual(self.positions)

    @cached_property
    def years(self) -> float:
        """The observed time, in which a record's own season is a year; NaN if there are none."""
        return float(self.spans.sum() / self.clock.year / self.season)

    @cached_property
    def season(self) -> float:
        """The share of the calendar that the record keeps to, such as 0.25 for winters; or 1."""
        positions, spans = self.positions, self.spans
        if self.clock.kind != "dates" or not len(spans) or spans.sum() >= 0.9 * np.ptp(positions):
            return 1.0
        first, last = positions[[0, -1]] // DAYS_PER_YEAR
        days = (first + np.arange(365 * (last - first + 1) + 1) / 365) * DAYS_PER_YEAR
        rows = np.maximum(np.searchsorted(positions, days, "right") - 1, 0)
        so_far = (np.cumsum(spans) - spans)[rows] + np.clip(days - positions[rows], 0, spans[rows])
        by_day = np.diff(so_far).reshape(-1, 365).sum(axis=0)
        usual = np.median(by_day[by_day >= by_day.max() / 4])
        if usual < _FEWEST_SEASONS - 0.5 or np.mean(by_day < usual / 10) < 1 / 12:
            return 1.0
        return float(by_day.mean() / usual)

    def warn_of_season(self) -> None:
        if self.season < 1:
            notify(
                f"The record keeps to {12 * self.season:.1f} months of each year. The levels are "
                "those of that season, and of the year only if its extremes fall in it."
            )


def _are_events(waits: Array) -> bool:
    """Return whether rows come many days apart, and to no timetable."""
    if len(waits) < 8 or np.median(waits) < _EVENT_DAYS:
        return False
    short, long = np.quantile(waits, [0.1, 0.5])
    return bool(long > 1.25 * short)


def _cadence(waits: Array) -> tuple[Array, Array]:
    """Return the usual wait near each, and the wait that is a gap there."""
    stretches = np.pad(waits, (0, -len(waits) % _STRETCH), "symmetric").reshape(-1, _STRETCH)
    stretches.sort(axis=1)
    least, low, middle, high = (stretches[:, k * _STRETCH // 16] for k in (1, 4, 8, 14))
    # Regular stamps repeat their shortest wait. Irregular ones wait several times their median.
    regular = least > 0.8 * low
    both = np.where(regular, [low, 1.5 * low], [middle, 3 * high])
    cadence, limit = np.repeat(both, _STRETCH, axis=1)[:, : len(waits)]
    return cadence, limit


def observed_rows(column: Array) -> Array | slice:
    """Return the rows that are not NaN; as a slice if that is all of them, which copies nothing."""
    gaps = np.isnan(column)
    return np.flatnonzero(~gaps) if gaps.any() else slice(None)


def _usual(positions: Array) -> float:
    """Return the mean wait between rows, gaps apart, from a sample of them."""
    stride = 1 + len(positions) // 1001
    waits = np.sort(positions[1::stride] - positions[:-1:stride])
    waits = waits[waits > 0]  # peaks that are listed by year may share one
    return float(waits[waits < 1.5 * waits[len(waits) // 4]].mean()) if len(waits) else 1.0


def clock_of(table: DataMatrix, sign: int, per_year: float | None, record: object) -> Timeline:
    """Return the clock of ascending rows. Undated ones are by default a series."""
    if record is None and not isinstance(table.times, pd.DatetimeIndex):
        record = "series"
    return Timeline.of(table.times, per_year, kind_of_record(table, sign, per_year, record))


def arranged(table: DataMatrix, record: RecordKind) -> DataMatrix:
    """Return the rows ascending. Extremes that are listed by year alone may share one."""
    times = table.times
    if record == "series" or (record == "peaks" and not _by_year_alone(times)):
        return table.in_order()
    order = np.argsort(years_of(times), kind="stable")
    order = order[times.notna()[order]] if record == "peaks" else order
    return table._replace(values=table.values[order], times=times[order])


def kind_of_record(
    table: DataMatrix, sign: int, per_year: float | None, given: object
) -> RecordKind:
    """Return the kind that was given, or that the rows show. Ask if they could be of two."""
    if given is not None:
        return checks.one_of("record", given, get_args(RecordKind))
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
        IF_GAPS,
    )
    return "peaks"


def _undated_kind(labels: pd.Index, name: str, per_year: float | None) -> RecordKind:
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
    if not table.columns.single:
        return False
    waits, spans = np.diff(clock.positions), clock.spans(slice(None))[:-1]
    values, name = sign * table.values[seen, 0], table.columns.name(0)
    if lacks_calm(values, waits, spans, clock.year, name=name, has_empty_rows=not seen.all()):
        return True
    short = waits < clock.year / 4  # longer gaps are outages or seasons
    spans, waits = spans[short], waits[short]
    if np.sum(spans < waits) >= _MANY_GAPS and spans.sum() < _MOSTLY_ABSENT * waits.sum():
        raise TailcastError(
            f"{name} has values for only {spans.sum() / waits.sum():.0%} of its time, in spells.",
            Remedy("If it was filtered, as to one sector, give all of it, with {by}.", by=...),
            IF_GAPS,
            IF_CALM,
        )
    return False
