"""Finding the columns that hold a table's times."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import TailcastError, notify
from tailcast.series.dates.ordering import Order
from tailcast.series.dates.shapes import shape_of
from tailcast.series.dates.words import ZONE_HOURS
from tailcast.series.names import match_column, matching_columns
from tailcast.series.reading import headings
from tailcast.series.reading.cells import Kind, kind_of
from tailcast.series.reading.counts import Count, refuse_undated
from tailcast.series.reading.stamps import Stamps, numbers

_RANGES = {
    "year": (0, 9999),
    "quarter": (1, 4),
    "month": (1, 12),
    "day": (1, 31),
    "yearday": (1, 366),
    "hour": (0, 24),
    "minute": (0, 59),
    "second": (0, 60.999),
}
_NEXT = {"year": ("month", "quarter", "yearday"), "month": ("day",), "hour": ("minute",)}
_NEXT |= {"minute": ("second",)}
_SAMPLED = 300  # rows
_LEADING = 8  # columns, among which times are looked for under any heading
_UTC = re.compile(r"(?<![a-z])(?:utc|gmt)(?![a-z])\s*([-+]\d\d?(?::?\d\d)?)?", re.IGNORECASE)
_PATTERNS: dict[str, Order] = {"d+.m+.y": "day-first", "m+.d+.y": "month-first"}
_PATTERNS |= {"y+.m+.d": "year-first", "tt.mm.j": "day-first", "jj.mm.a": "day-first"}


def find_stamps(
    frame: pd.DataFrame, named: str | Sequence[str] | None, units: Mapping[str, str]
) -> Stamps | None:
    """Return how the table tells its times; None if it has none. ``named`` is ``time=``."""
    if named is not None and (isinstance(named, str) or not isinstance(named, Sequence)):
        named = [named] if matching_columns(named, frame) else str(named).split(",")
    chosen = [str(match_column(name, frame, "time column")) for name in named or ()]
    search = _Search(frame[chosen] if len(chosen) > 1 else frame, chosen, units)
    stamps = search.dated() or search.counted(dated=True) or search.in_parts()
    stamps = stamps or search.counted(dated=False) or search.clocked()
    if stamps is None:
        search.explain()
        return None
    if unused := [name for name in chosen if name not in stamps.columns]:
        raise TailcastError(
            f"time= names {unused[0]!r}, which does not hold dates, times or their parts. "
            "Name a date and a time of day, or year, month, day and hour in that order."
        )
    roles = dict(stamps.roles)
    if len(roles) > 1 or search.has_clock(stamps.columns[0]):
        roles |= _Search(frame, [], units).zone()
    said = " ".join(f"{name} {units.get(name, '')}" for name in stamps.columns)
    orders = (order for form, order in _PATTERNS.items() if re.search(rf"\b{form}", said.lower()))
    zone = _UTC.search(said)
    return replace(stamps, roles=roles, order=next(orders, None), zone=zone and (zone[1] or "UTC"))


@dataclass(frozen=True)
class _Search:
    frame: pd.DataFrame
    chosen: list[str]
    units: Mapping[str, str]

    @cached_property
    def sample(self) -> pd.DataFrame:
        """The first rows, and others from all over."""
        rows = np.arange(0, len(self.frame), len(self.frame) // _SAMPLED + 1)
        return self.frame.iloc[np.union1d(np.arange(min(_SAMPLED, len(self.frame))), rows)]

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {str(name): _kind(column) for name, column in self.sample.items()}

    def of_kind(self, kind: Kind) -> list[str]:
        return [name for name, found in self.kinds.items() if found is kind]

    def has_clock(self, name: str) -> bool:
        cells = self.sample[name].dropna()
        if cells.dtype.kind == "M":
            return bool((cells != cells.dt.normalize()).any())
        shapes = ((cell, shape_of(cell)) for cell in map(str, cells.unique()))
        clocks = (
            cell.encode()[s.digits["hour"].start :] for cell, s in shapes if s and s.has_clock
        )
        return len(set(clocks)) > 1

    def repeats(self, *names: str) -> bool:
        return bool(self.sample[list(names)].dropna().duplicated().any())

    def dated(self) -> Stamps | None:
        """Find a column of dates, and the time of day that goes with it."""
        dates = self.of_kind(Kind.DATE)
        if self.chosen and self.kinds[self.chosen[0]] is not Kind.CLOCK:
            dates = [name for name in dates if name in self.chosen]
        dates = [name for name in dates if not self._is_dotted_clock(name, dates)]
        if not dates:
            return None
        found = [{"date": name} | self._time_of_day([name]) for name in dates]
        distinct = [len(self.sample[list(roles.values())].drop_duplicates()) for roles in found]
        full = [roles for roles, n in zip(found, distinct, strict=True) if n >= 0.9 * max(distinct)]
        best, *others = [roles for roles in full if not headings.names_end(roles["date"])] or full
        if others:
            notify(f"Several columns hold times: {best['date']!r} was used. time= names another.")
        if (
            not self.chosen
            and not headings.hints_at_time(best["date"])
            and self.repeats(*best.values())
        ):
            return self.counted(dated=True) or self.in_parts() or Stamps(best)
        return Stamps(best)

    def counted(self, *, dated: bool) -> Stamps | None:
        """Find a column of numbers that count time: from a known date, or else from anywhere."""
        if len(self.kinds) == 1 and not self.chosen:
            return None
        numeric = self.of_kind(Kind.NUMBER)
        hinted = [n for n in numeric if headings.hints_at_time(n) or headings.names_part(n, "year")]
        ranked = sorted(hinted, key=lambda name: not headings.names_time(name)) + numeric[:_LEADING]
        for name in (
            [name for name in self.chosen[:1] if name in numeric] if self.chosen else ranked
        ):
            values = numbers(self.frame[name])
            count = Count.of(values, name, self.units.get(name))
            if dated and count.kind in ("years", "elapsed", "plain"):
                continue
            sure = name in self.chosen or headings.names_time(name)
            sure |= name in hinted and count.kind == "packed"
            sure |= count.kind == "years" and headings.words(name)[-1:] == ["year"]
            likely = (
                name in hinted or count.kind == "packed" or (count.is_dated and name == numeric[0])
            )
            if sure or (likely and _is_steady(values)):
                if not count.is_dated:
                    refuse_undated(values, name)
                daily = count.is_dated and count.kind != "epoch" and self._is_daily(count, values)
                return Stamps({"count": name} | (self._time_of_day([name]) if daily else {}), count)
        return None

    def in_parts(self) -> Stamps | None:
        """Find the year, month and day in columns of their own."""
        year = self._part("year", [])
        if year is None or (self.chosen and year not in self.chosen):
            return None
        roles, last = {"year": year}, "year"
        while found := [
            (p, n) for p in _NEXT.get(last, ()) if (n := self._part(p, [*roles.values()]))
        ]:
            last = found[0][0]
            roles[last] = found[0][1]
        if last in ("day", "yearday"):
            roles |= self._time_of_day(list(roles.values()))
        elif last == "year" and not self.chosen and self.repeats(year):
            finer = _Search(self.frame.drop(columns=year), [], self.units)
            return finer.counted(dated=False)
        return Stamps(roles) if len(roles) > 1 else None

    def clocked(self) -> Stamps | None:
        """Find times of day that have no date."""
        clocks = [name for name in self.of_kind(Kind.CLOCK) if name in (self.chosen or [name])]
        return Stamps({"clock": clocks[0]}) if clocks and len(self.kinds) > 1 else None

    def zone(self) -> dict[str, str]:
        for name in self.of_kind(Kind.TEXT):
            if {"tz", "timezone", "zone", "zeitzone"} & set(headings.words(name)):
                if str(self.sample[name].dropna().mode()[0]).strip().lower() in ZONE_HOURS:
                    return {"zone": name}
        return {}

    def explain(self) -> None:
        """Speak up if a table without readable times seems meant to have them."""
        for name in self.chosen or self.of_kind(Kind.TEXT):
            example = next(iter(self.frame[name].dropna()), "")
            if name in self.chosen or headings.names_time(name):
                raise TailcastError(
                    f"Column {name!r} holds {str(example)[:60]!r}, which is not a date with a "
                    "year. Write dates like 2024-01-31 14:30, or name another column with time=."
                )
            if re.search(r"\d.*\W\d", str(example)) and not self.repeats(name):
                notify(
                    f"No times were found ({str(example)[:60]!r} in column {name!r} is no date), "
                    "so each row is taken as the step after the row above."
                )

    def _time_of_day(self, date: list[str]) -> dict[str, str]:
        if self.kinds[date[0]] is Kind.DATE and self.has_clock(date[0]):
            return {}
        dotted = [name for name in self.of_kind(Kind.DATE) if self._is_dotted_clock(name, date)]
        clocks = sorted(self.of_kind(Kind.CLOCK) + dotted, key=lambda n: not headings.names_time(n))
        repeats = self.repeats(*date)
        for name in clocks:
            if repeats or name in self.chosen or headings.names_time(name) or _is_unnamed(name):
                return {"clock": name}
        roles: dict[str, str] = {}
        for part in ("hour", "minute", "second"):
            if (name := self._part(part, [*date, *roles.values()])) is None:
                break
            roles[part] = name
        if roles or not repeats:
            return roles
        for name in (n for n in self.of_kind(Kind.NUMBER) if headings.names_part(n, "hour")):
            if name not in date and (role := _odd_hours(_known(self.sample[name]))):
                return {role: name}
        return {}

    def _part(self, part: str, coarser: list[str]) -> str | None:
        """Return the column that holds a part of the date, by its heading or else by its place."""
        names = list(self.kinds)
        following = names[names.index(coarser[-1]) + 1 :][:1] if coarser else names[:1]
        for name in (name for name in (*following, *names) if name not in coarser):
            if headings.names_part(name, part):
                # Short headings, such as "mm", "min" and "HR", have other meanings too.
                is_clear = len(name) > 3 or name.lower() in ("day", "doy", "yr", "tag", "dia")
                is_clear &= not headings.names_time(name)
                beside = not coarser or any(
                    abs(names.index(name) - names.index(c)) == 1 for c in coarser
                )
                likely = is_clear or beside or self.repeats(*coarser)
            elif name in following and part not in ("quarter", "yearday"):
                unnamed = _is_unnamed(name) and name != names[-1]
                likely = len(self.chosen) > 1 or (
                    unnamed and (not coarser or self.repeats(*coarser))
                )
            else:
                continue
            if likely and _is_part(self.sample[name], part, headings.names_part(name, part)):
                return name
        return None

    def _is_dotted_clock(self, name: str, dates: list[str]) -> bool:
        """Tell 18.00.00 beside a date from a second date."""
        cells = self.sample[name].dropna().astype(str)
        dotted = cells.str.fullmatch(r"\s*[012]?\d\.[0-5]\d\.[0-5]\d\s*").mean() > 0.9
        others = [other for other in dates if other != name]
        return bool(
            dotted and others and (dates[0] != name or cells.str.contains(r"\.00").mean() > 0.5)
        )

    def _is_daily(self, count: Count, values: Array) -> bool:
        known = values[np.isfinite(values)][:_SAMPLED]
        return count.kind != "years" and bool(((known % 1 == 0) & (known < 1e8)).all())


def _kind(column: pd.Series) -> Kind:
    """Return what a column mostly holds."""
    if column.dtype.kind in "iufM":
        empty = column.isna().all()
        return Kind.EMPTY if empty else Kind.DATE if column.dtype.kind == "M" else Kind.NUMBER
    cells = column.dropna()
    kinds = [kind_of(str(cell)) for cell in cells.iloc[:: len(cells) // 40 + 1]]
    kinds = [kind for kind in kinds if kind not in (Kind.EMPTY, Kind.ABSENT)]
    return (
        max((Kind.DATE, Kind.CLOCK, Kind.NUMBER, Kind.TEXT), key=kinds.count)
        if kinds
        else Kind.EMPTY
    )


def _known(column: pd.Series) -> Array:
    values = numbers(column) if column.dtype.kind != "M" else np.empty(0)
    return values[np.isfinite(values)]


def _is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column \d+", name))


def _is_part(column: pd.Series, part: str, is_named: bool) -> bool:
    values, (least, most) = _known(column), _RANGES[part]
    fits = (values >= least) & (values <= most) & ((values % 1 == 0) | (part == "second"))
    if part == "year":
        fits &= (values >= 1000) & (values <= 2300) | (is_named & (values < 1000))
    return len(values) > column.count() / 2 and bool(fits.mean() >= 0.98)


def _odd_hours(values: Array) -> str | None:
    """Return the role of hours written as 1830, as 18.5 or as 0.77 of a day."""
    if not len(values) or values.min() < 0:
        return None
    if (values % 1 == 0).all():
        return "hhmm" if values.max() <= 2400 and (values % 100 < 60).all() else None
    if values.max() <= 1:
        return "day fraction"
    minutes = values % 1 * 60
    in_fives = (np.abs(minutes - 5 * np.round(minutes / 5)) < 0.4).all()
    return "hour" if values.max() <= 24 and in_fives else None


def _is_steady(values: Array) -> bool:
    """Tell whether numbers rise or fall throughout, mostly by one step."""
    steps = np.diff(values[np.isfinite(values)])
    if len(steps) < 2 or (step := np.median(steps)) == 0:
        return False
    return bool(
        (steps * step > 0).mean() >= 0.99 and (np.abs(steps / step - 1) < 0.15).mean() > 0.6
    )
