"""Finding the columns that hold a table's times."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.series import headings
from tailcast.series.cells import Kind, kind_of
from tailcast.series.columns.names import match_columns
from tailcast.series.dates.counts import TimeCount, count_of
from tailcast.series.dates.words import ZONE_HOURS
from tailcast.series.dates.written import Order
from tailcast.series.time_columns.assembly import TimeColumns, time_numbers
from tailcast.series.time_columns.parts import is_dotted_clock, with_finer_parts
from tailcast.series.time_columns.survey import Survey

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
    zone = _offset(*stated.groups()) if (stated := _UTC.search(said)) else None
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
    if dated := [each for each in counts if each.count.is_dated and each.count.kind != "years"]:
        return dated[0]
    parts = with_finer_parts(survey, {})
    if len(parts) > 1 and set(survey.chosen) <= set(parts.values()):
        return TimeColumns(parts)
    counts.sort(key=lambda each: survey.repeats(*each.columns))
    clocks = [name for name in survey.of_kind(Kind.CLOCK) if name in (survey.chosen or [name])]
    return next(
        filter(None, [written, *counts, *(TimeColumns({"clock": c}) for c in clocks)]), None
    )


def _written(survey: Survey) -> TimeColumns | None:
    """Find the column of dates that tells most rows apart, and its time of day."""
    dates = survey.of_kind(Kind.DATE)
    if survey.chosen and survey.kinds[survey.chosen[0]] is not Kind.CLOCK:
        dates = [name for name in dates if name in survey.chosen]
    if len(dates) > 1:
        dates = [name for name in dates if not is_dotted_clock(survey, name)] or dates[:1]
    found = [{"date": name} for name in dates]
    found = [r if survey.has_clock(r["date"]) else with_finer_parts(survey, r) for r in found]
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
            roles = with_finer_parts(survey, roles)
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
