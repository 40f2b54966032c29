"""Times spread over several columns: year, month and day; a date and its time of day."""

import re
from itertools import takewhile

import numpy as np

from tailcast._support.types import Array
from tailcast.series import headings
from tailcast.series.cells import Kind
from tailcast.series.time_columns.survey import Survey

_RANGES = {
    "year": (0, 2300),
    "quarter": (1, 4),
    "month": (1, 12),
    "day": (1, 31),
    "yearday": (1, 366),
    "hour": (0, 24),
    "minute": (0, 59),
    "second": (0, 60.999),
}
_MOST_IDENTIFIERS = 3  # columns before the year
_DOTTED_CLOCK = re.compile(r"[012]?\d\.[0-5]\d\.[0-5]\d")


def date_parts(survey: Survey) -> dict[str, str]:
    """Return the column of the year and of each finer part; none if there is no year."""
    if not (year := _part(survey, "year", [])):
        return {}
    if month := _part(survey, "month", [year]):
        if not (day := _part(survey, "day", [year, month])):
            return {"year": year, "month": month}
        return {"year": year, "month": month, "day": day} | time_of_day(survey, [year, month, day])
    if quarter := _part(survey, "quarter", [year]):
        return {"year": year, "quarter": quarter}
    if yearday := _part(survey, "yearday", [year]):
        return {"year": year, "yearday": yearday} | time_of_day(survey, [year, yearday])
    return {}


def time_of_day(survey: Survey, date: list[str]) -> dict[str, str]:
    """Return the columns that hold the time of day for these columns of a date."""
    if survey.kinds[date[0]] is Kind.DATE and survey.has_clock(date[0]):
        return {}
    dotted = [n for n in survey.of_kind(Kind.DATE) if n not in date and is_dotted_clock(survey, n)]
    durations = [name for name in survey.kinds if _is_clock_duration(survey, name)]
    clocks = survey.of_kind(Kind.CLOCK) + dotted + durations
    for name in sorted(clocks, key=lambda name: not headings.names_time(name)):
        # Beside dates that do not repeat, a clock may be a value, such as the time of sunrise.
        is_stamp = name in survey.chosen or headings.names_time(name) or headings.is_unnamed(name)
        if is_stamp or survey.repeats(*date):
            return {"clock": name}
    roles: dict[str, str] = {}
    for part in ("hour", "minute", "second"):
        if not (found := _part(survey, part, [*date, *roles.values()])):
            break
        roles[part] = found
    return roles or _odd_clock(survey, date)


def is_dotted_clock(survey: Survey, name: str) -> bool:
    """Tell whether a column may hold times of day such as 18.00.00, which look like dates."""
    cells = survey.cells(name) if survey.sample[name].dtype.kind != "M" else []
    return sum(bool(_DOTTED_CLOCK.fullmatch(cell)) for cell in cells) > 0.9 * len(cells) > 0


def _is_clock_duration(survey: Survey, name: str) -> bool:
    """Tell whether a column of durations is said to hold times of day, and so no values."""
    if survey.sample[name].dtype.kind != "m":
        return False
    is_named = headings.names_time(name) or headings.names_part(name, "hour")
    return is_named or name in survey.chosen


def _odd_clock(survey: Survey, date: list[str]) -> dict[str, str]:
    """Return the column that holds the whole time of day as one number, if the dates need one."""
    bare = [name for name in _following(survey, date) if _is_bare(survey, name)]
    for name in survey.of_kind(Kind.NUMBER):
        is_likely = name in bare or name in survey.chosen or headings.names_part(name, "hour")
        if is_likely and name not in date and survey.repeats(*date):
            role = _odd_hours(values := survey.numbers(name))
            # Under no heading, numbers that are not round are more likely values, or stations.
            is_round = len(np.unique(values)) > 3 and (values % 5 == 0).all()
            if role and (is_round or name not in bare):
                return {role: name}
    return {}


def _following(survey: Survey, coarser: list[str]) -> list[str]:
    """Return where the next part may stand: after the coarser ones, or after a station's number."""
    names = list(survey.kinds)
    if coarser:
        return names[names.index(coarser[-1]) + 1 :][:1]
    constant = takewhile(lambda name: survey.distinct(name) == 1, names[:_MOST_IDENTIFIERS])
    return names[: len(list(constant)) + 1]


def _is_bare(survey: Survey, name: str) -> bool:
    """Tell whether a column has no heading, and leaves another after it to hold the values."""
    return headings.is_unnamed(name) and name != list(survey.kinds)[-1]


def _part(survey: Survey, part: str, coarser: list[str]) -> str | None:
    """Return the column that holds a part of the date, by its heading or else by its place."""
    names = list(survey.kinds)
    places = [names.index(name) for name in coarser]
    following = _following(survey, coarser)
    for name in (name for name in (*following, *names) if name not in coarser):
        if is_named := headings.names_part(name, part):
            # Short headings, such as "mm", "min" and "HR", have other meanings too.
            is_clear = len(name) > 3 and not headings.names_time(name)
            is_clear |= not coarser or name.lower() in ("day", "doy", "tag", "dia")
            is_beside = any(abs(names.index(name) - place) == 1 for place in places)
            likely = is_clear or is_beside or survey.repeats(*coarser)
        elif name in following and part != "quarter":
            is_needed = not coarser or survey.repeats(*coarser)
            likely = len(survey.chosen) > 1 or (_is_bare(survey, name) and is_needed)
            likely = likely and (part != "yearday" or _counts_days(survey, name))
        else:
            continue
        if likely and _is_in_range(survey, name, part, short_years=is_named):
            return name
    return None


def _counts_days(survey: Survey, name: str) -> bool:
    """Tell whether a column's first numbers mostly stay, or change by one."""
    if survey.kinds[name] is not Kind.NUMBER:
        return False
    steps = np.abs(np.diff(survey.numbers(name)[:300]))
    return len(steps) > 2 and bool(np.isin(steps, (0, 1)).mean() > 0.9)


def _is_in_range(survey: Survey, name: str, part: str, *, short_years: bool) -> bool:
    if survey.kinds[name] not in (Kind.NUMBER, Kind.TEXT):
        return False
    values = survey.numbers(name)
    least, most = _RANGES[part]
    least = 1000 if part == "year" and not short_years else least
    fits = (values >= least) & (values <= most) & ((values % 1 == 0) | (part == "second"))
    return len(values) > survey.sample[name].count() / 2 and bool(fits.mean() >= 0.98)


def _odd_hours(values: Array) -> str | None:
    """Return the role of hours written as 1830, as 183000, as 18.5 or as 0.77 of a day."""
    if not len(values) or values.min() < 0:
        return None
    if (values % 1 == 0).all():
        role = "hhmm" if values.max() <= 2400 else "hhmmss"
        return role if values.max() <= 240_000 and (values % 100 < 60).all() else None
    if values.max() <= 1:
        return "day fraction"
    fives = values * 12  # 18.30 is no whole number of five minutes: it is not 18.3 hours
    return "hour" if values.max() <= 24 and (abs(fives - fives.round()) < 0.08).all() else None
