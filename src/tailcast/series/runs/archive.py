"""A user's table of runs, checked and sorted.

The keys may be columns, levels of the index, or an xarray Dataset's coordinates. ``member`` may
also be called ``number``, ``realization`` or ``ensemble_member``. A ``quantile``, 0.9 or 90, counts
as a member. Text and constant columns are passed over.

An archive is refused if most rows are not after their issue, if only some times have a zone, or if
a run gives two values for one time and member. A run that a stream is given again replaces its
earlier self.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.series.calendars.base import Calendar
from tailcast.series.columns.missing import Codes, refuse_suspected
from tailcast.series.columns.names import (
    listed,
    match_column,
    meant_columns,
    plain_name,
    without_unit,
)
from tailcast.series.columns.values import as_number, holds_numbers, numbers, refuse_huge
from tailcast.series.dates.parsing import parse_times
from tailcast.series.runs.layouts import (
    ISSUED,
    KEYS,
    MEMBER,
    MOST_COLUMNS,
    QUANTILE,
    TIME,
    leads_as_rows,
    members_as_rows,
    names_lead,
    valid_times,
)
from tailcast.series.table import as_frame
from tailcast.series.times.stamps import index_kind, since

_MEMBERS = (MEMBER, "ensemblemember", "realization", "number")  # the last is GRIB's
_QUANTILES = (QUANTILE, "quantilelevel")
_LEAST_AHEAD = 0.25  # of the rows: the first hours of a run are often past when it arrives


@dataclass(frozen=True, eq=False)
class Runs:
    """Rows in the order of ``issued``, ``member`` and ``time``. Times are as ``since`` counts.

    ``values`` has one column for each of ``names``. Where the members are quantiles,
    ``probability`` is that of each row, and ``member`` ascends with it; otherwise it is NaN.
    """

    names: tuple[str, ...]
    issued: Array
    member: Array
    time: Array
    values: Array
    probability: Array

    @classmethod
    def of(
        cls, table: Any, calendar: Calendar, names: Sequence[str] = (), target: str = ""
    ) -> Self:
        """Check a table against the series' calendar. By default, take every column of numbers."""
        frame = table_of_runs(table)
        if not names or not all(meant_columns(name, frame.columns) for name in names):
            frame = members_as_rows(frame, names or [target, without_unit(target)])
        issued, time = (_stamps(frame[key], calendar) for key in (ISSUED, TIME))
        labels = [match_column(name, frame.columns, "forecasts' column") for name in names]
        labels = labels or _value_columns(frame)
        values = np.column_stack([_values(frame, label, issued, not names) for label in labels])
        if (untimed := issued.isna() | time.isna()).any():
            notify(
                f"Left out {counted(int(untimed.sum()), 'row')} of the forecasts that lack a time "
                "or a time of issue."
            )
        is_kept = ~untimed & ~np.isnan(values).all(axis=1)
        kept = slice(None) if is_kept.all() else is_kept
        if not is_kept.any():
            return cls.empty(tuple(map(str, labels)))
        member = np.zeros(len(frame), np.intp)
        probability = np.broadcast_to(np.nan, len(frame))
        if QUANTILE in frame:
            probability = _probabilities(frame)
            member = pd.factorize(probability, sort=True)[0]
        elif MEMBER in frame:
            member = pd.factorize(frame[MEMBER], sort=True, use_na_sentinel=False)[0]
        issued, time = issued[kept], time[kept]
        _refuse_swapped(issued, time)
        rows = cls(
            names=tuple(map(str, labels)),
            issued=since(issued, 0),
            member=member[kept],
            time=since(time, 0),
            values=values[kept],
            probability=probability[kept],
        )
        return rows._in_order(issued, time)

    @classmethod
    def empty(cls, names: tuple[str, ...]) -> Self:
        """Return an archive with no runs."""
        none = np.empty(0)
        return cls(names, none, none.astype(np.intp), none, np.empty((0, len(names))), none)

    @cached_property
    def starts(self) -> Array:
        """The first row of each run, and then the count of rows."""
        later = 1 + np.flatnonzero(self.issued[1:] != self.issued[:-1])
        return np.unique(np.concatenate([[0], later, [len(self.issued)]]))

    @property
    def issues(self) -> Array:
        """When each run was issued."""
        return self.issued[self.starts[:-1]]

    @property
    def probabilities(self) -> Array:
        """The members' probabilities, ascending, if they are quantiles; otherwise none."""
        return np.unique(self.probability[~np.isnan(self.probability)])

    @property
    def starts_path(self) -> Mask:
        """Which rows are the first of one member of one run."""
        return (np.diff(self.issued, prepend=-np.inf) != 0) | (
            np.diff(self.member, prepend=-1) != 0
        )

    def column(self, name: str) -> Array:
        return self.values[:, self.names.index(name)]

    def differenced(self, totals: Sequence[str]) -> Self:
        """Return the runs with these running totals as the amount of each row.

        A first row keeps its total, unless that covers far longer than the next row does.
        """
        if not totals:
            return self
        first = self.starts_path
        is_late = self.time - self.issued > 1.5 * np.diff(self.time, append=np.inf)
        values = self.values.copy()
        for name in totals:
            total = self.column(name)
            amounts = np.where(first, total, np.diff(total, prepend=0))
            values[:, self.names.index(name)] = np.where(first & is_late, np.nan, amounts.clip(0))
        return replace(self, values=values)

    def rows(self, chosen: slice | Array | Mask) -> Self:
        """Return some of the rows."""
        return replace(self, **{name: getattr(self, name)[chosen] for name in _ARRAYS})

    def between(self, first: int, stop: int) -> Self:
        """Return the runs from the place ``first`` up to ``stop``."""
        return self.rows(slice(self.starts[first], self.starts[stop]))

    def updated(self, news: Self) -> Self:
        """Return the runs of both. One that is among the ``news`` replaces its earlier self."""
        old = self.rows(~np.isin(self.issued, news.issues))
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(old, name), getattr(news, name)]) for name in _ARRAYS
        }
        return replace(self, **joined).rows(np.argsort(joined["issued"], kind="stable"))

    def _in_order(self, issued: pd.Index, time: pd.Index) -> Self:
        """Sort the rows, and drop those that repeat. The stamps are for messages."""
        order = np.lexsort((self.time, self.member, self.issued))
        rows = self.rows(order)
        keys = (rows.issued, rows.member, rows.time)
        again = 1 + np.flatnonzero(np.all([key[1:] == key[:-1] for key in keys], axis=0))
        if not len(again):
            return rows
        alike = np.isclose(rows.values[again], rows.values[again - 1], 0, 0, equal_nan=True)
        if len(clashes := order[again[~alike.all(axis=1)]]):
            raise TailcastError(
                f"The run issued at {issued[clashes[0]]} gives different values for "
                f"{time[clashes[0]]}, and {counted(len(clashes), 'row')} in all repeat a time like "
                "that. Give a corrected run its own time of issue, name an ensemble's column "
                '"member", or keep one place.'
            )
        notify(
            f"Left out {counted(len(again), 'row')} of the forecasts that only repeat another, "
            f"first in the run issued at {issued[order[again[0]]]}."
        )
        return rows.rows(np.delete(np.arange(len(order)), again))


_ARRAYS = ("issued", "member", "time", "values", "probability")


def holds_runs(table: Any) -> bool:
    """Return whether a table has a time of issue."""
    frame = _as_table(table)
    return bool(meant_columns(ISSUED, [*frame.columns, *frame.index.names]))


def _as_table(table: Any) -> pd.DataFrame:
    return table.to_dataframe() if hasattr(table, "to_dataframe") else as_frame(table)


def table_of_runs(table: Any, *labels: object) -> pd.DataFrame:
    """Return it with the keys as columns, under their own names, and any other ``labels`` too."""
    frame = _as_table(table)
    known = (*KEYS, *_MEMBERS, *_QUANTILES, *(plain_name(label) for label in labels if label))
    levels = [name for name in frame.index.names if plain_name(name) in known or names_lead(name)]
    levels = [name for name in levels if name not in frame]
    frame = frame.reset_index(levels) if levels else frame
    if meant_columns(ISSUED, frame.columns) and not meant_columns(TIME, frame.columns):
        frame = _with_valid_times(frame)
    if lacking := [key for key in (ISSUED, TIME) if not meant_columns(key, frame.columns)]:
        raise TailcastError(
            f"The forecasts have no column {lacking[0]!r}, only {listed(frame.columns)}. They "
            "need 'issued', when a run became available, and 'time', what it forecasts.",
            Remedy(
                "Rename them, or read their file with {issued} and {time}.", issued=..., time=...
            ),
        )
    names = {match_column(key, frame.columns): key for key in (ISSUED, TIME)}
    for words in (_MEMBERS, _QUANTILES):
        found = [name for word in words for name in frame if plain_name(name) == word]
        names |= dict.fromkeys(found[:1], words[0])
    return frame.rename(columns=names)


def _with_valid_times(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a table that gives leads, in a column or in its headings, with their times."""
    if not any(map(names_lead, frame)):
        frame = leads_as_rows(frame)
    lead = next(filter(names_lead, frame), None)
    if lead is None:
        return frame
    issued = _as_times(frame[match_column(ISSUED, frame.columns)])
    return frame.assign(**{TIME: valid_times(issued, frame[lead])})


def _probabilities(frame: pd.DataFrame) -> Array:
    """Return each row's probability, which is written as 0.9, 90, "90%" or "q90"."""
    places, labels = pd.factorize(frame[QUANTILE], use_na_sentinel=False)
    given = np.array([as_number(str(label).strip("qQpP% ")) for label in labels])
    given = given / 100 if given.max() > 1 else given
    if MEMBER in frame and frame[MEMBER].nunique() > 1:
        raise TailcastError("The forecasts have both members and quantiles. Keep one kind.")
    if not ((given >= 0) & (given <= 1)).all():
        raise TailcastError(
            f"The forecasts' quantiles are {listed(labels)}, but must be like 0.9, or 90 for 90%."
        )
    return given[places]


def _as_times(column: pd.Series) -> pd.Index:
    stamps = pd.Index(column)
    if isinstance(stamps, pd.PeriodIndex):
        return stamps.to_timestamp()
    return stamps if stamps.dtype.kind in "iufm" else parse_times(column)


def _stamps(column: pd.Series, calendar: Calendar) -> pd.Index:
    """Return a column of times, if they are of the series' own kind."""
    if not len(column):
        return pd.Index(column)
    stamps = _as_times(column)
    dated = index_kind(stamps) == "dates"
    if dated != (calendar.kind == "dates"):
        given, own = ("dates", "numbers") if dated else ("numbers", "dates")
        raise TailcastError(
            f"The forecasts' column {column.name!r} holds {given}, first {stamps[0]}, but the "
            f"series is indexed by {own}. Give both the same kind of times."
        )
    zoned = getattr(stamps, "tz", None) is not None
    if zoned and not calendar.zone:
        raise TailcastError(
            f"The forecasts' column {column.name!r} is in the zone {stamps.tz}, but the series' "
            "times have no zone, and none is assumed.",
            Remedy("Name the series' zone with {tz}.", tz=...),
        )
    if calendar.zone and not zoned:
        raise TailcastError(
            f"The series' times are in the zone {calendar.zone}, but the forecasts' column "
            f"{column.name!r} has no zone, and none is assumed.",
            Remedy("Name their zone with {forecasts_tz}.", forecasts_tz=...),
        )
    return stamps


def _value_columns(frame: pd.DataFrame) -> list[Hashable]:
    labels = [name for name in frame if name not in KEYS and not names_lead(name)]
    labels = [name for name in labels if holds_numbers(frame[name]) and frame[name].notna().any()]
    labels = [name for name in labels if (frame[name] != frame[name].iloc[0]).any()]
    if not 0 < len(labels) <= MOST_COLUMNS:
        raise TailcastError(
            f"The forecasts have {counted(len(labels), 'column')} of numbers that vary, among "
            f"{listed(frame.columns)}. Give 1 to {MOST_COLUMNS}; an ensemble's members are "
            'numbered in their headings, or in a column "member".'
        )
    return labels


def _values(frame: pd.DataFrame, label: Hashable, issued: pd.Index, for_fit: bool) -> Array:
    name = f"The forecasts' {label}"
    codes = Codes.of(frame.attrs.get("missing"), label)
    values = numbers(frame[label].set_axis(issued), name, codes)
    refuse_huge(values, name, issued)
    if for_fit:
        refuse_suspected(values, name, codes)
    return values


def _refuse_swapped(issued: pd.Index, time: pd.Index) -> None:
    past = np.flatnonzero(time <= issued)
    if len(past) > (1 - _LEAST_AHEAD) * len(time):
        raise TailcastError(
            f"In {len(past):,} of the forecasts' {counted(len(time), 'row')}, the time is not "
            f"after the time of issue: one issued at {issued[past[-1]]} is for {time[past[-1]]}. "
            "Are the two columns swapped?"
        )
