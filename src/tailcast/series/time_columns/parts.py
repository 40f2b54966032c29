"""Times spread over several columns: each part may be followed by a finer one."""

import re
from itertools import takewhile

import numpy as np
import pandas as pd

from tailcast.series import headings
from tailcast.series.cells import Kind
from tailcast.series.dates.written import midnights
from tailcast.series.time_columns.assembly import RANGES, time_numbers
from tailcast.series.time_columns.survey import Survey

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


def with_finer_parts(survey: Survey, roles: dict[str, str]) -> dict[str, str]:
    """Return the roles of some time columns, and of all that refine them. None start at a year."""
    coarser = list(roles.values())
    following = _following(survey, roles)
    others = sorted(survey.kinds, key=lambda name: not headings.names_time(name))
    for part in _FINER.get(["", *roles][-1], ()):
        for name in others if part == "clock" else [*following, *survey.kinds]:
            is_meant = name not in coarser and _is_meant(survey, name, part, coarser, following)
            if is_meant and _holds(survey, name, part):
                return with_finer_parts(survey, roles | {part: name})
    return roles


def is_dotted_clock(survey: Survey, name: str) -> bool:
    """Tell whether a column may hold times of day such as 18.00.00, which look like dates."""
    is_text = survey.kinds[name] is Kind.DATE and survey.sample[name].dtype.kind != "M"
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
        is_beside = any(abs(names.index(name) - names.index(each)) == 1 for each in coarser)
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
    if survey.sample[name].dtype.kind == "m":  # a value, unless it is said to be the time
        is_named = headings.names_time(name) or headings.names_part(name, "hour")
        return part == "clock" and (is_named or name in survey.chosen)
    if part == "clock":
        return survey.kinds[name] is Kind.CLOCK or is_dotted_clock(survey, name)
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
