"""Finding the columns that hold a table's times."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.series import headings
from tailcast.series.cells import Kind, kind_of
from tailcast.series.columns.names import match_columns
from tailcast.series.dates.counts import TimeCount, count_of
from tailcast.series.dates.written import ZONE_HOURS, Order, WrittenTimes, midnights
from tailcast.series.time_columns.assembly import RANGES, TimeColumns, time_numbers

_ROWS = 300  # from the top, and as many from all over
OTHER_TIME_COLUMN = Remedy("Or name another column with {time}.", time=...)

_LEADING = 8  # columns, among which times are looked for under any heading
_UTC = re.compile(
    r"(?<![a-z])(?:utc|gmt)(?![a-z])\s*(?:([-+−–]) ?(\d\d?)(?::?(\d\d)|([.,]\d\d?))?)?"
)
_WITH_SUMMER = {
    r"cet\W+cest|mez\W+mesz": "Europe/Brussels",
    r"eet\W+eest": "Europe/Athens",
    r"wet\W+west|gmt\W+bst": "Europe/London",
}
_PATTERNS: dict[str, Order] = {
    r"\b(d+.m+.y|tt.mm.j|jj.mm.a)": "day-first",
    r"\bm+.d+.y": "month-first",
    r"\byy.mm.d": "year-first",
}
_ODD_CLOCKS = ("day fraction", "hhmm", "hhmmss")
_FINER = {
    "": ("year",),
    "year": ("month", "quarter", "yearday"),
    "month": ("day",),
    **dict.fromkeys(["date", "count", "day", "yearday"], ("clock", "hour", *_ODD_CLOCKS)),
    "hour": ("minute",),
    "minute": ("second",),
}
_MOST_IDENTIFIERS = 3  # columns before the year
_ZONE_HEADING = re.compile("UTC|GMT|CET|[ECMPHL]ST")
_DOTTED_CLOCK = re.compile(r"[012]?\d\.[0-5]\d\.[0-5]\d")


class Survey:
    """A table, some of its rows, and what each column mostly holds.

    ``chosen`` are the time columns that the user or the publisher has named.
    """

    def __init__(self, frame: pd.DataFrame, chosen: list[str]) -> None:
        rows = np.arange(0, len(frame), len(frame) // _ROWS + 1)
        self.frame = frame
        self.chosen = chosen
        self.sample = frame.iloc[np.union1d(np.arange(min(_ROWS, len(frame))), rows)]
        self.dtypes = frame.dtypes.to_dict()
        self.kinds = {str(name): _kind(column) for name, column in self.sample.items()}

    def of_kind(self, kind: Kind) -> list[str]:
        return [name for name, found in self.kinds.items() if found is kind]

    def cells(self, name: str) -> list[str]:
        """Return a column's sampled cells as text, less the empty ones."""
        return [str(cell).strip() for cell in self.sample[name].dropna().tolist()]

    def numbers(self, name: str) -> Array:
        """Return a column's sampled numbers, less what is no number."""
        values = time_numbers(self.sample[name])
        return values[np.isfinite(values)]

    def distinct(self, *names: str) -> int:
        """Count the different stamps that some columns give."""
        columns = (self.sample[name] for name in names)
        cells = (
            map(str, column) if column.dtype.kind == "O" else column.array for column in columns
        )
        return len(set(zip(*cells, strict=True)))

    def repeats(self, *names: str) -> bool:
        """Tell whether many rows agree in these columns: the time then has finer parts."""
        return self.distinct(*names) < 0.9 * self.sample[names[0]].count()

    def has_clock(self, name: str) -> bool:
        """Tell whether a column of dates holds times of day that differ."""
        column = self.sample[name].dropna()
        if column.dtype.kind != "M":
            clocks = WrittenTimes(np.asarray(column.array, object)).clock
        else:
            wall = pd.DatetimeIndex(column).tz_localize(None).to_numpy()
            clocks = wall - wall.astype("M8[D]")
        return len(np.unique(clocks[~np.isnat(clocks)])) > 1


def _kind(column: pd.Series) -> Kind:
    if pd.isna(column.array).all():
        return Kind.EMPTY
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return Kind.DATE
    if column.dtype.kind in "iufm":
        return Kind.NUMBER
    cells = column.dropna().tolist()
    kinds = [kind_of(str(cell)) for cell in cells[:: len(cells) // 40 + 1]]
    commonest = max((Kind.DATE, Kind.CLOCK, Kind.NUMBER, Kind.TEXT), key=kinds.count)
    return commonest if commonest in kinds else Kind.EMPTY


def find_time_columns(
    frame: pd.DataFrame, named: str | Sequence[str] | None, units: Mapping[str, str]
) -> TimeColumns | None:
    """Return how the table tells its times; None if it has none. ``named`` is ``time=``."""
    chosen = [str(name) for name in match_columns(named, frame, "time column")]
    survey = Survey(frame[chosen] if len(chosen) > 1 else frame, chosen)
    if (found := _best(survey, units)) is None:
        _explain(survey)
        return None
    if unused := [name for name in chosen if name not in found.columns]:
        raise TailcastError(
            f"The time column {unused[0]!r} does not hold dates, times or their parts. "
            "Name a date and a time of day, or year, month, day and hour in that order."
        )
    said = " ".join(f"{name} {units.get(name, '')}" for name in found.columns).lower()
    order = next((order for form, order in _PATTERNS.items() if re.search(form, said)), None)
    stated = _UTC.search(said)
    zone = _offset(*stated.groups()) if stated else None
    zone = next((name for pair, name in _WITH_SUMMER.items() if re.search(pair, said)), zone)
    roles = {**found.roles, **_zone_column(frame, survey, found)}
    return replace(found, roles=roles, order=order, zone=zone)


def _offset(sign: str | None, hours: str, minutes: str | None, fraction: str | None) -> str:
    """Return the zone of a heading such as "UTC", "UTC+5:30" or "UTC+5.5"."""
    if sign is None:
        return "UTC"
    if fraction:
        minutes = {"5": "30", "50": "30", "75": "45", "0": "00"}.get(fraction[1:], fraction[1:])
    return f"{'+' if sign == '+' else '-'}{hours}:{minutes or '00'}"


def _best(survey: Survey, units: Mapping[str, str]) -> TimeColumns | None:
    """Prefer written dates, then numbers that are dates, then parts, then mere counts."""
    written = _written(survey)
    if written and (survey.chosen or headings.hints_at_time(written.columns[0])):
        return written
    if written and not survey.repeats(*written.columns):
        return written
    counts = _counted(survey, units)
    for found in counts:
        if found.count.is_dated and found.count.kind != "years":
            return found
    parts = _with_finer_parts(survey, {})
    if len(parts) > 1 and set(survey.chosen) <= set(parts.values()):
        return TimeColumns(parts)
    counts.sort(key=lambda found: survey.repeats(*found.columns))
    clocks = [name for name in survey.of_kind(Kind.CLOCK) if name in (survey.chosen or [name])]
    others = [*counts, *(TimeColumns({"clock": name}) for name in clocks)]
    return written or next(iter(others), None)


def _written(survey: Survey) -> TimeColumns | None:
    """Find the column of dates that tells most rows apart, and its time of day."""
    dates = survey.of_kind(Kind.DATE)
    if survey.chosen and survey.kinds[survey.chosen[0]] is not Kind.CLOCK:
        dates = [name for name in dates if name in survey.chosen]
    if len(dates) > 1:
        dates = [name for name in dates if not _is_dotted_clock(survey, name)] or dates[:1]
    found = [_with_finer_parts(survey, {"date": name}) for name in dates]
    for place, name in enumerate(dates):
        if len(found[place]) > 1 and survey.has_clock(name):
            found[place] = {"date": name}
    if len(found) > 1:
        counts = [survey.distinct(*roles.values()) for roles in found]
        found = [roles for roles, n in zip(found, counts, strict=True) if n >= 0.9 * max(counts)]
        found = [roles for roles in found if not headings.names_end(roles["date"])] or found
        found.sort(key=lambda roles: not headings.names_time(roles["date"]))
    named = [roles for roles in found if headings.names_time(roles["date"])]
    if len(found) > 1 and len(named) != 1:
        notify(
            f"Several columns hold times: {found[0]['date']!r} was used.",
            Remedy("{time} names another.", time=...),
        )
    return TimeColumns(found[0]) if found else None


def _counted(survey: Survey, units: Mapping[str, str]) -> list[TimeColumns]:
    """Find the columns of numbers that count time, the likeliest first."""
    numeric = survey.of_kind(Kind.NUMBER)
    hinted = [n for n in numeric if headings.hints_at_time(n) or headings.names_part(n, "year")]
    hinted.sort(key=lambda name: (not headings.names_time(name), headings.names_end(name)))
    found = []
    for name in dict.fromkeys(survey.chosen[:1] or hinted + numeric[:_LEADING]):
        if name not in numeric:
            continue
        values = survey.numbers(name)
        count = count_of(values, name, units.get(name))
        is_sure = name in survey.chosen or headings.names_time(name) or name.lower() == "seconds"
        is_sure |= name in hinted and count.kind == "packed"
        is_sure |= count.kind == "years" and headings.names_year(name)
        is_sure |= name in hinted and count.kind == "epoch" and _is_ordered(values)
        is_first = name == numeric[0] and count.is_dated and "record" not in name.lower()
        is_likely = name in hinted or count.kind == "packed" or is_first
        is_likely |= count.kind == "epoch" and headings.is_unnamed(name)
        roles = {"count": name}
        if count.kind in ("packed", "calendar") and (values % 1 == 0).all() and values.max() < 1e8:
            roles = _with_finer_parts(survey, roles)
        is_sure |= len(roles) > 1 and survey.distinct(name) == 1  # all on one day
        if is_sure or (is_likely and _is_steady(time_numbers(survey.frame[name]), count)):
            found.append(TimeColumns(roles, count))
    return found


def _is_ordered(values: Array) -> bool:
    """Tell whether numbers mostly run one way, though they repeat or come unevenly."""
    steps = np.diff(values)
    against = int(np.minimum(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)))
    return bool(np.count_nonzero(steps) > max(10, 20 * against))


def _is_steady(values: Array, count: TimeCount) -> bool:
    """Tell whether numbers rise or fall throughout, mostly by one step. Days may repeat."""
    steps = np.diff(values[np.isfinite(values)][:10_000])
    if count.kind == "packed" and np.nanmedian(values) > 1e7:
        steps = steps[steps != 0]
    if len(steps) < 2 or (step := np.median(steps)) == 0:
        return False
    allowed = max(len(steps) // 100, min(1, len(steps) // 20))  # such as a number in a footer
    return bool(
        (steps * step <= 0).sum() <= allowed and (abs(steps / step - 1) < 0.15).mean() > 0.6
    )


def _zone_column(frame: pd.DataFrame, survey: Survey, found: TimeColumns) -> dict[str, str]:
    for name in frame:
        is_named = bool({"tz", "timezone", "zone", "zeitzone"} & set(headings.words(name)))
        if is_named and frame[name].dtype.kind == "O":
            zones = frame[name].iloc[:100].astype(str).str.strip().str.lower()
            timed = len(found.roles) > 1 or survey.has_clock(found.columns[0])
            if timed and zones.isin(list(ZONE_HOURS)).mean() > 0.5:
                return {"zone": name}
    return {}


def _explain(survey: Survey) -> None:
    """Speak up if a table without readable times seems meant to have them."""
    for name in survey.chosen or survey.of_kind(Kind.TEXT) + survey.of_kind(Kind.EMPTY):
        cells = survey.cells(name)
        example = next((c for c in cells if kind_of(c) is survey.kinds[name]), "")[:60]
        if name in survey.chosen or headings.names_time(name):
            raise TailcastError(
                f"Column {name!r} holds {repr(example) if example else 'nothing'}, which is not a "
                "date with a year. Write dates like 2024-01-31 14:30.",
                OTHER_TIME_COLUMN,
            )
        if re.search(r"\d\W+\w*\d", example) and not survey.repeats(name):
            notify(
                f"No times were found ({example!r} in column {name!r} is no date), "
                "so each row is taken as the step after the row above."
            )
    for name in survey.of_kind(Kind.NUMBER)[:_LEADING]:
        years = np.unique(survey.numbers(name))
        are_years = ((years > 1600) & (years < 2100)).all() and (np.diff(years) == 1).all()
        if are_years and len(years) > (0 if headings.is_unnamed(name) else 1):
            notify(
                "No times were found, so each row is taken as the step after the row above.",
                Remedy(
                    f"If {name!r} holds years, name it and the month and day, in that order, with "
                    "{time}.",
                    time=...,
                ),
            )


def _with_finer_parts(survey: Survey, roles: dict[str, str]) -> dict[str, str]:
    """Return the roles of some time columns, and of all that refine them. None start at a year."""
    coarser = list(roles.values())
    following = _following(survey, roles)
    clocks = [
        name for name in survey.kinds if name not in coarser and _holds(survey, name, "clock")
    ]
    undated = [name for name in (*following, *survey.kinds) if survey.kinds[name] is not Kind.DATE]
    clocks.sort(key=lambda name: not headings.names_time(name))
    for part in _FINER.get(["", *roles][-1], ()):
        for name in clocks if part == "clock" else undated:
            is_meant = name not in coarser and _is_meant(survey, name, part, coarser, following)
            if is_meant and _holds(survey, name, part):
                return _with_finer_parts(survey, roles | {part: name})
    return roles


def _is_dotted_clock(survey: Survey, name: str) -> bool:
    """Tell whether a column may hold times of day such as 18.00.00, which look like dates."""
    is_text = survey.kinds[name] is Kind.DATE and survey.dtypes[name].kind != "M"
    cells = survey.cells(name) if is_text else []
    return sum(bool(_DOTTED_CLOCK.fullmatch(cell)) for cell in cells) > 0.9 * len(cells) > 0


def _following(survey: Survey, roles: dict[str, str]) -> list[str]:
    """Return where the next part may stand: after the coarser ones, or after a station's number."""
    names = list(survey.kinds)
    if not roles:
        constant = takewhile(lambda name: survey.distinct(name) == 1, names[:_MOST_IDENTIFIERS])
        return names[: len(list(constant)) + 1]
    after = names[names.index([*roles.values()][-1]) + 1 :]
    if list(roles) == ["year"] and len(after) > 3:  # the day of the year, then month and day too
        year, yearday, month, day = (
            time_numbers(survey.sample[n]) for n in (roles["year"], *after[:3])
        )
        if np.mean(pd.DatetimeIndex(midnights(year, month, day)).day_of_year == yearday) > 0.98:
            return after[1:2]
    return after[:1]


def _is_meant(survey: Survey, name: str, part: str, coarser: list[str], after: list[str]) -> bool:
    """Tell whether a column's heading or its place marks it as this part.

    Beside dates that do not repeat, a doubtful one is a value: the time of sunrise, "min" or "mm".
    """
    names = list(survey.kinds)
    if part == "clock":
        is_clear = name in survey.chosen or headings.names_time(name) or headings.is_unnamed(name)
    elif part in ("hour", *_ODD_CLOCKS) and _ZONE_HEADING.fullmatch(name):
        is_clear = name in survey.chosen
    elif headings.names_part(name, "hour" if part in _ODD_CLOCKS else part):
        is_beside = any(abs(names.index(name) - names.index(other)) == 1 for other in coarser)
        is_clear = len(name) > 3 or name.lower() in ("day", "doy", "tag", "dia")
        is_clear = is_beside or (is_clear and not headings.names_time(name))
        is_clear = name in survey.chosen or (is_clear and part not in _ODD_CLOCKS)
    else:
        is_clear = len(survey.chosen) > 1
        is_bare = headings.is_unnamed(name) and name != names[-1]  # the last holds the values
        if name not in after or part == "quarter" or not (is_clear or is_bare):
            return False
    return is_clear or not coarser or survey.repeats(*coarser)


def _holds(survey: Survey, name: str, part: str) -> bool:
    """Tell whether a column's cells can be this part. With no heading, more is asked of them."""
    if survey.dtypes[name].kind == "m":  # a value, unless it is said to be the time
        is_named = headings.names_time(name) or headings.names_part(name, "hour")
        return part == "clock" and (is_named or name in survey.chosen)
    if part == "clock":
        return survey.kinds[name] is Kind.CLOCK or _is_dotted_clock(survey, name)
    if survey.kinds[name] not in (Kind.NUMBER, Kind.TEXT):
        return False
    values = survey.numbers(name)
    least, most = RANGES[part]
    fits = (values >= least) & (values <= most)
    is_whole = values % 1 == 0
    is_bare = headings.is_unnamed(name) and name not in survey.chosen
    if part == "hour" and values.max(initial=0) > 1 and not is_bare:
        fits &= abs(values * 12 - (values * 12).round()) < 0.08  # 18.5 is an hour, 18.30 is not
    elif part not in ("second", "day fraction"):
        fits &= is_whole
    if part == "year" and not headings.names_part(name, part):
        fits &= values >= 1000
    elif part == "yearday" and is_bare:
        fits &= len(values) > 3 and np.isin(np.abs(np.diff(values[:300])), (0, 1)).mean() > 0.9
    elif part in _ODD_CLOCKS:  # numbers that are not round are more likely values, or stations
        fits &= values % 100 < 60
        fits &= not is_bare or (len(np.unique(values)) > 3 and (values % 5 == 0).all())
    return len(values) > survey.sample[name].count() / 2 and bool(fits.mean() >= 0.98)
