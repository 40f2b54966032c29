"""A user's table on a regular time axis."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError
from tailcast.series.absences import ask_if_peaks, step_of_peaks, with_zero_rows
from tailcast.series.axis.axis import Axis, Binning
from tailcast.series.axis.binning import (
    columns_on_grid,
    refuse_mixed_reports,
    target_on_grid,
    unfinished_row,
    warn_of_thin_steps,
)
from tailcast.series.axis.placing import Placement, labels_of, place
from tailcast.series.axis.spacing import IrregularTimes, find_axis, paced_by_rows
from tailcast.series.calendars.model_days import ModelDays, labelled_dates
from tailcast.series.columns.limits import APPROACH, Limit, warn_of_uncounted, with_approach
from tailcast.series.columns.missing import Codes, refuse_suspected
from tailcast.series.columns.names import match_column, meant_columns
from tailcast.series.columns.roles import choose_for_several
from tailcast.series.columns.values import numbers, refuse_huge, with_classes
from tailcast.series.grid import Grid
from tailcast.series.headings import unit_ratio
from tailcast.series.runs.provider import Provider
from tailcast.series.table import UNNAMED, as_frame, by_time
from tailcast.series.times.order import in_order, is_in_order
from tailcast.series.times.stamps import index_kind, like_index, since
from tailcast.series.times.zones import in_zone, name_of, zone_named, zone_of

WITH_ZONE = " that states its zone"  # ends the format of JSON whose stamps themselves state none
_LEAD_IN = 10_000  # steps before the target's first value, whose rows a forecast still labels


@dataclass(frozen=True)
class Schema:
    """The columns and the axis that a model was fitted on, and how its data were read.

    ``codes`` has one entry for each of ``columns``. ``unit`` is the target's, if a file gave it.
    With ``limits`` the target is no column but the nearest approach to any of them, and each one's
    own approach goes before the covariates in a grid.
    """

    target: str
    covariates: tuple[str, ...]
    known_ahead: tuple[str, ...]
    axis: Axis
    codes: tuple[Codes, ...]
    time: str | None = None
    tz: str | None = None
    unit: str = ""
    limits: tuple[Limit, ...] = ()
    other_units: tuple[tuple[str, str], ...] = ()  # by name, of the other columns that have one
    forecasts: Provider | None = None
    reads_zones: bool = False  # and model calendars, which 0.1.0 left off some files' times

    @property
    def measured(self) -> tuple[str, ...]:
        """The columns that the target comes from."""
        return tuple(limit.column for limit in self.limits) or (self.target,)

    @property
    def width(self) -> int:
        """The number of a grid's covariates."""
        return len(self.limits) + len(self.covariates)

    @property
    def columns(self) -> tuple[str, ...]:
        """The target, the covariates, and the columns known ahead."""
        return (*self.measured, *self.covariates, *self.known_ahead)

    def unit_of(self, column: str) -> str:
        """Return a column's unit; empty if no file gave one."""
        return self.unit if column == self.target else dict(self.other_units).get(column, "")

    def reading(self, time: str | None, tz: str | None, missing: Any) -> Self:
        """Return the schema for data with another column of times, zone, or further codes."""
        pairs = zip(self.columns, self.codes, strict=True)
        codes = tuple(own | Codes.of(missing, name) for name, own in pairs)
        zone = self.tz if tz is None else name_of(zone_named(tz))
        return replace(self, time=time or self.time, tz=zone, codes=codes)

    def record(self, data: Any) -> "Record":
        """Put any stretch of data on this axis. No row changes what an earlier step holds."""
        return self.on_axis(*self.rows_of(data))

    def rows_of(self, data: Any) -> tuple[pd.Index, list[Array]]:
        """Return the data's ascending stamps, and the numbers of the target and the others."""
        frame = as_frame(data, self.measured[0])
        has_time = self.time is not None and meant_columns(self.time, frame.columns)
        timed = by_time(frame, self.time if has_time else None, keep=self.columns)
        # A model that was fitted on row numbers keeps to them, though the numbers could be dates.
        by_rows = self.time is None and self.axis.calendar.kind == "count" != index_kind(
            timed.index
        )
        frame = frame if by_rows and frame.select_dtypes(exclude="number").empty else timed
        if isinstance(frame.index, pd.DatetimeIndex):
            frame = by_time(self._as_once_read(frame), tz=self.tz)
        self._check_stamps(frame.index)
        if self.columns == (UNNAMED,) and frame.shape[1] == 1:
            names = list(frame.columns)
        else:
            names = [match_column(name, frame.columns, "model's column") for name in self.columns]
        self._check_units(names, frame.attrs.get("units", {}))
        index, columns = _ordered_numbers(frame, names, self.codes)
        return _rows_that_count(index, with_approach(self.limits, columns), self.axis, _LEAD_IN)

    def on_axis(
        self, index: pd.Index, columns: list[Array], placement: Placement | None = None
    ) -> "Record":
        """Return the record of rows as ``rows_of`` gives them."""
        placement = placement or place(self.axis, index, columns[0], self.target)
        split = 1 + self.width
        target = target_on_grid(columns[0], placement)
        covariates = columns_on_grid(columns[1:split], placement, placement.rows)
        for k in range(len(self.limits)):
            approach = np.where(np.isnan(columns[0]), np.nan, columns[1 + k])
            covariates[:, k] = target_on_grid(approach, placement)
        ahead = columns_on_grid(columns[split:], placement, placement.clock_rows)
        labels, rows = labels_of(placement, index)
        pending = np.nan
        latest = self.rows_past(columns) - 1
        unfinished = unfinished_row(placement, index, latest)
        if unfinished is not None:
            pending = float(target[unfinished])
            target[unfinished] = np.nan
            if 0 < unfinished == rows[-1]:
                labels, rows = labels[:-1], rows[:-1]
        first = placement.first
        calendar = placement.axis.calendar
        days = calendar.days(np.arange(first, first + len(target)))
        slot = first if calendar.is_fixed else None
        grid = Grid(target, covariates, ahead, days, self.axis.step_days, slot)
        return Record(self, grid, labels, rows, placement.axis, first, pending)

    def rows_past(self, columns: list[Array]) -> int:
        """Return how many rows' times have come. Later ones only carry what is known ahead."""
        if not self.known_ahead:
            return len(columns[0])
        seen = np.flatnonzero(~np.isnan(columns[: -len(self.known_ahead)]).all(axis=0))
        return int(seen[-1]) + 1 if len(seen) else 0

    def _as_once_read(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return a file's rows with no zone, if the release that fitted the model left it off."""
        kind = frame.attrs.get("format")
        if str(kind).endswith(WITH_ZONE) and not self.axis.calendar.zone:
            return frame.tz_localize(None)
        if self.reads_zones or self.axis.calendar.zone or not kind:
            return frame
        if frame.index.tz is None:
            is_stretched = kind == "NetCDF" and len(frame) > 1 and ModelDays.find(frame.index, "")
            return frame.set_axis(labelled_dates(frame.index)) if is_stretched else frame
        was_bare = kind == "NetCDF" or name_of(frame.index.tz) != "UTC"
        return frame.tz_localize(None) if was_bare else frame

    def _check_units(self, names: list[Hashable], units: Mapping[Hashable, str]) -> None:
        """Refuse a column whose prefix has changed, as a dashboard's export does from MB to GB."""
        for own, name in zip(self.columns, names, strict=True):
            fitted, given = self.unit_of(own), units.get(name)
            if fitted and given and unit_ratio(given, fitted) not in (None, 1):
                raise TailcastError(
                    f"{name} is in {given}, but the model was fitted on {fitted}. Convert it, or "
                    "fit again."
                )

    def _check_stamps(self, index: pd.Index) -> None:
        dated = index_kind(index) == "dates"
        if dated != (self.axis.calendar.kind == "dates"):
            fitted, given = ("numbers", "dates") if dated else ("dates", "numbers")
            raise TailcastError(
                f"The model was fitted on rows indexed by {fitted}, but these are indexed by "
                f"{given}, first {index[0]}. Give them the same kind of index."
            )
        self.check_zone(getattr(index, "tz", None) is not None)

    def check_zone(self, zoned: bool) -> None:
        """Refuse stamps with no zone for a model that has one, and the reverse."""
        zone = self.axis.calendar.zone
        if zone and not zoned:
            raise TailcastError(
                f"The model was fitted on times in the zone {zone}, but these have no zone, and "
                "none is assumed.",
                Remedy("Name theirs with {tz} when reading them.", tz=...),
            )
        if zoned and not zone:
            raise TailcastError(
                "The model was fitted on times with no zone, but these have one. Convert them "
                "to the same clock, and drop the zone.",
                Remedy("Or fit it with {tz}.", tz=...),
            )


@dataclass(frozen=True, eq=False)
class Record:
    """A grid, with the labels that results carry and the ascending grid row of each label.

    ``axis`` is the schema's, shifted if these data keep another phase. Grid row 0 is its slot
    ``first``. ``pending`` is the target so far in a last step that awaits more values.
    If only some steps are origins, ``stride`` is the mean count of steps from one to the
    next, and ``longest_stride`` the greatest.
    """

    schema: Schema
    grid: Grid
    index: pd.Index
    rows: Array
    axis: Axis
    first: int
    pending: float = np.nan
    stride: float = 1.0
    longest_stride: int = 1

    def times(self, rows: Array) -> pd.Index:
        """Return the times of grid rows, those past the end included."""
        slots = self.first + np.asarray(rows, np.int64)
        return like_index(self.axis.calendar.times(slots), self.index)

    def with_covariates(self, names: Sequence[str]) -> Self:
        """Return the record with only these of its covariates."""
        schema = self.schema
        if tuple(names) == schema.covariates:
            return self
        places = {name: k for k, name in enumerate(schema.covariates, len(schema.limits))}
        columns = [*range(len(schema.limits)), *(places[name] for name in names)]
        kept = [*schema.measured, *names, *schema.known_ahead]
        codes = tuple(map(dict(zip(schema.columns, schema.codes, strict=True)).__getitem__, kept))
        units = tuple(pair for pair in schema.other_units if pair[0] in kept)
        schema = replace(schema, covariates=tuple(names), codes=codes, other_units=units)
        grid = replace(self.grid, covariates=self.grid.covariates.take(columns, axis=1))
        return replace(self, schema=schema, grid=grid)

    def locate(self, labels: Any) -> Array:
        """Return the positions in ``index`` of a time or times, as users type them."""
        index = self.index
        try:
            asked = _as_stamps(labels if pd.api.types.is_list_like(labels) else [labels], index)
        except (ValueError, TypeError, OverflowError):
            asked = pd.Index([])
        span = f"from {index[0]} to {index[-1]}"
        if not len(asked) or asked.hasnans:
            raise TailcastError(f"{labels!r:.80} is no time of these data, which run {span}.")
        found = self.find(asked)
        if (found < 0).any():
            lost = asked[found < 0][:1]
            (nearest,) = index[index.get_indexer(lost, method="nearest")]
            raise TailcastError(
                f"There is no origin at {lost[0]}. The nearest is {nearest}, and the data run "
                f"{span}."
            )
        return found

    def find(self, stamps: pd.Index) -> Array:
        """Return the position in ``index`` of the step that each stamp is on, or else -1."""
        index, axis = self.index, self.axis
        try:
            asked = _as_stamps(stamps, index)
        except (ValueError, TypeError, OverflowError):
            return np.full(len(stamps), -1)
        if asked.dtype == index.dtype and index.is_monotonic_increasing:  # spares a hash table
            found = index.searchsorted(asked).clip(max=len(index) - 1)
            found[index[found] != asked] = -1
        else:
            found = index.get_indexer(asked)
        lost = np.flatnonzero((found < 0) & asked.notna())
        if len(lost):
            nearest = index.get_indexer(asked[lost], method="nearest")
            away = np.abs(axis.calendar.steps_from_slot(asked[lost], index[nearest]))
            found[lost] = np.where(away <= axis.tolerance, nearest, -1)
        return found


def prepare(
    data: Any,
    *,
    target: str | None = None,
    covariates: Sequence[str] | str | None = None,
    known_ahead: Sequence[str] | str | None = None,
    step: int | float | str | None = None,
    binning: Binning = "mean",
    coverage: float = 0.0,
    limits: Sequence[Limit] = (),
    time: str | None = None,
    tz: str | None = None,
    missing: Any = None,
    record: str | None = "series",
    every_row: bool = False,
) -> Record:
    """Work out a table's schema, and put the table on its axis.

    The arguments are those of ``tc.fit``; ``binning`` is what a coarser step keeps of the target,
    and a step's mean needs ``coverage`` of its values. For ``every_row`` to keep a step of its own,
    empty rows at the start stay, and a spacing that changes takes the finer step. Where
    ``record`` is None, rows that may be a list of peaks are refused.
    """
    measured: list[Any] = [limit.column for limit in limits] or [target]
    given = as_frame(data, measured[0])
    moved_by_read = "source" in given.attrs and not meant_columns(time, given.columns)
    used = np.hstack([np.array(names, object) for names in (measured, covariates, known_ahead)])
    frame = by_time(given, None if moved_by_read else time, tz, keep=used)
    mains, others, ahead = choose_for_several(frame, measured, covariates, known_ahead)
    for name in missing if isinstance(missing, Mapping) else ():
        match_column(name, frame.columns, "column with codes")
    names = [*mains, *others, *ahead]
    read_with = given.attrs.get("missing")
    codes = tuple(Codes.of(missing, name) | Codes.of(read_with, name) for name in names)
    codes = tuple(map(with_classes, codes, (frame[match_column(n, frame.columns)] for n in names)))
    index, read = _ordered_numbers(frame, names, codes)
    units = {name: str(given.attrs.get("units", {}).get(name) or "") for name in names}
    pairs = zip(limits, mains, strict=False)
    limits = tuple(replace(limit, column=str(name), unit=units[name]) for limit, name in pairs)
    main = APPROACH if limits else mains[0]
    columns = with_approach(limits, read)
    observed = ~np.isnan(columns[0])
    count = int(np.count_nonzero(observed))
    if count < 2:
        raise TailcastError(
            f"{' with '.join(map(str, mains))} is empty or too short: it has "
            f"{counted(count, 'observed value')} in "
            f"{counted(len(index), 'row')}. Name another column, or give more data."
        )
    for name, values, its_codes in zip(names, read, codes, strict=True):
        refuse_huge(values, str(name), index)
        refuse_suspected(values, str(name), its_codes)
    if limits:
        warn_of_uncounted(columns[0], columns[1 : 1 + len(limits)])
    named_zone = None if tz is None else name_of(zone_named(tz))
    zone = named_zone or zone_of(index)
    if record is None:
        ask_if_peaks(index, columns[0], str(main), zone)
    if binning == "sum" and step is not None:
        refuse_mixed_reports(frame, frame[mains[0]].notna().to_numpy(), str(main), zone)
    find = partial(find_axis, index, observed, binning=binning, zone=zone, target=str(main))
    if record != "peaks":
        axis = find(step=step, finest=every_row)
    else:
        try:
            axis = find(step=step, finest=True)
        except IrregularTimes:
            axis = find(step=step_of_peaks(index[observed], zone), finest=True)
        axis = _of_peaks(axis, limits)
    axis = replace(axis, coverage=coverage) if axis.binning == "mean" else axis
    index, columns = _rows_that_count(index, columns, axis, _LEAD_IN if every_row else 1)
    schema = Schema(
        target=str(main),
        covariates=tuple(map(str, others)),
        known_ahead=tuple(map(str, ahead)),
        axis=paced_by_rows(axis, index) if others and not observed.all() else axis,
        codes=codes,
        time=None if time is None else str(time),
        tz=named_zone,
        unit=units.get(main, ""),
        limits=limits,
        other_units=tuple((str(name), units[name]) for name in (*others, *ahead) if units[name]),
        reads_zones=True,
    )
    placement = place(schema.axis, index, columns[0], schema.target)
    placed = schema.on_axis(index, columns, placement)
    warn_of_thin_steps(placed.grid.target, placement)
    return placed


def _of_peaks(axis: Axis, limits: Sequence[Limit]) -> Axis:
    """Return the axis on which an absent row is 0. No bin then waits for a full count of values."""
    if limits or axis.binning not in (None, "max", "sum"):
        raise TailcastError(
            "A list of peaks takes no limits, and a coarser step keeps only its maxima or totals. "
            "Write out the zeros."
        )
    return replace(axis, absent_is_zero=True, grain=0.0, pace=0.0, timetable=None)


def _rows_that_count(
    index: pd.Index, columns: list[Array], axis: Axis, lead_in: int
) -> tuple[pd.Index, list[Array]]:
    """Drop rows from ``lead_in`` steps before the target's first value, and a timetable's empty.

    A list of peaks gains its calm rows instead.
    """
    if axis.absent_is_zero:
        index, columns = with_zero_rows(index, columns, axis)
    if not axis.skips_empty_rows and not np.isnan(columns[0][0]):
        return index, columns
    times = since(index, 0)
    kept = times > times[np.isnan(columns[0]).argmin()] - lead_in * axis.calendar.spacing
    empty = np.isnan(columns).all(axis=0)
    if axis.skips_empty_rows and not empty.all():
        kept &= ~empty
    return index[kept], [column[kept] for column in columns]


def _ordered_numbers(
    frame: pd.DataFrame, names: list[Hashable], codes: Sequence[Codes]
) -> tuple[pd.Index, list[Array]]:
    index = frame.index
    columns = []
    for name, its_codes in zip(names, codes, strict=True):
        column = frame[match_column(name, frame.columns)]
        columns.append(numbers(column, str(name), its_codes))
    if is_in_order(index):
        return index, columns
    if index.isna().all():
        raise TailcastError(
            "No row has a time.", Remedy("Name the column of times with {time}.", time=...)
        )
    # The other columns come along only to name the one that tells stations apart.
    labels = frame.drop(columns=names).select_dtypes(exclude="floating").astype(object)
    table = pd.DataFrame(dict(zip(names, columns, strict=True)), index)
    table = in_order(pd.concat([table, labels], axis=1))
    return table.index, [np.array(table[name]) for name in names]


def _as_stamps(labels: Any, index: pd.Index) -> pd.Index:
    labels = labels if isinstance(labels, pd.Index) else pd.Index(list(labels))
    if isinstance(index, pd.PeriodIndex):
        return pd.PeriodIndex(labels, freq=index.freq)
    if isinstance(index, pd.TimedeltaIndex):
        return pd.to_timedelta(labels)
    if (labels.dtype.kind in "iuf") == (index_kind(index) == "dates") and labels.dtype.kind != "O":
        raise TypeError("numbers are not dates")
    if index_kind(index) != "dates":
        return pd.to_numeric(labels)
    times = pd.DatetimeIndex(labels)
    if index.tz is None and times.tz is not None:
        raise TypeError("no zone is invented")
    return times if index.tz is None else in_zone(times, index.tz)
