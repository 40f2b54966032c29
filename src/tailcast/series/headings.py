"""What a column's heading says: its unit, and whether it names a time or a station."""

import re
from functools import lru_cache

import numpy as np

from tailcast.series.dates.written import folded

_BRACKETS = re.compile(r"\(([^()]*)\)|\[([^\[\]]*)\]")
_UNIT = re.compile(
    r"[-–1%‰\"']|[(\[].*[)\]]|[°º].{0,2}|deg(ree)?s?[ _]?\w*|\S{1,8} ?/ ?\S{1,10}"
    r"|[kcmµμunhdMG]?(m|g|s|l|L|Pa|W|Wh|V|A|Hz|J|N|bar|b)(\^?[23²³])?( \S{1,4}-[123])*|[CFK]"
    r"|(?i:ft|feet|in|inch(es)?|mi|nmi|kts?|knots?|mph|kph|cfs|cms|psu|psi|ppm|ppb|ntu|db|sec|min"
    r"|h|hr|yr|mo|dy|mn|days?|seconds?|volts?|met(er|re)s?|percent|celsius|kelvin|eur|usd|[€$£]"
    r"|[kmgtp]?i?b|utc|gmt|unitless|units?|hhmm|yyyy.*|dd.mm.+|10\^.+|mm.dd.+|hh:mm.*|\d+[sdn]|ts|rn|smp|avg|tot)"
)
_PREFIXES = dict(
    zip("nuµμmckKMGT", 10.0 ** np.array([-9, -6, -6, -6, -3, -2, 3, 3, 6, 9, 12]), strict=True)
)
_PREFIXES |= {"": 1.0, "h": 100.0} | {f"{p}i": 1024.0**k for k, p in enumerate("KMGTP", 1)}
_TIME = (
    "time date datetime timestamp stamp epoch unixtime yyyymmdd yyyymm yyyymmddhh yyyymmddhhmm "
    "datum zeit uhrzeit zeitstempel zeitpunkt tijd heure temps horodatage fecha hora tiempo ora "
    "dato tid czas mjd jd дата время 日時 日付 時刻 年月日 年月日時 时间 日期 일시 날짜"
)
_QUALIFIERS = "utc gmt local unix posix elapsed of and s sec secs seconds ms us ns min h in"
_MAYBE_TIME = "t ts dt ds data day days step index period month hour hours seconds sec secs elapsed"
_PARTS = {
    "year": "year yr yyyy yy y jahr annee an ano anno jaar ar rok год 年",
    "quarter": "quarter qtr quartal trimestre",
    "month": "month mnth mon mo mm mn m monat mois mes mese maand manad maned miesiac месяц 月",
    "yearday": "doy dayofyear yday jday julianday julian day",
    "day": "day dd dy da d dom tag jour dia giorno dag dzien день 日",
    "hour": "hour hh hr h hourending he stunde heure hora ora uur time hhmm hrmn zeit uhrzeit 時",
    "minute": "minute minutes min mm mn mi minuto minuut 分",
    "second": "second seconds sec ss sekunde seconde segundo 秒",
}
_SOURCE = re.compile(
    r"(host|server|node|instance|device|sensor|entity|series|metric|location|city)(id|name)?"
)
_STATION = re.compile(
    r"(station|stations|stn|site|buoy|gauge|gage|ticker|symbol)(id|no|name|code)?"
)


def words(name: str) -> list[str]:
    """Return a heading's words in lower case, less what stands in brackets.

    >>> words("Date/Time (UTC)"), words("validTime")
    (['date', 'time'], ['valid', 'time'])
    """
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", _BRACKETS.sub(" ", name))
    return re.findall(r"[^\W_]+", folded(spaced))


def names_time(name: str) -> bool:
    """Tell whether a heading says "time" and no more, as "Date/Time (UTC)" does."""
    rest = set(words(name)) - set(_QUALIFIERS.split())
    return bool(rest) and rest <= set(_TIME.split())


def hints_at_time(name: str) -> bool:
    """Tell whether a heading may be that of the times, as "t" and "MESS_DATUM" may."""
    found = words(name)
    return "".join(found) in _MAYBE_TIME.split() or bool(set(found) & {*_TIME.split(), "year"})


@lru_cache(maxsize=4096)
def names_part(name: str, part: str) -> bool:
    """Tell whether a heading may be that of a part of the date, such as the "month"."""
    kept = [word for word in words(name) if word not in ("utc", "gmt", "local", "lst")]
    return "".join(kept) in _PARTS[part].split()


def names_calendar(name: str) -> bool:
    """Tell whether a heading starts with a part of the date in full, as "Hour Number" does."""
    return words(name)[:1] in [[part] for part in _PARTS]


def names_year(name: str) -> bool:
    """Tell whether a heading is that of years, as "Jahr" and "Water Year" are."""
    return names_part(name, "year") or "year" in words(name)


def is_unnamed(name: str) -> bool:
    """Tell whether a name only stands in for a heading that the file lacks."""
    return bool(re.fullmatch(r"(column|cell|Unnamed:) \d+", name))


def names_end(name: str) -> bool:
    """Tell whether a heading is that of an interval's end."""
    return bool({"end", "to", "until", "stop", "bis", "fin", "tot"} & set(words(name)))


def names_station(name: str) -> bool:
    return bool(_STATION.fullmatch("".join(words(name))))


def names_source(name: str) -> bool:
    return bool(_SOURCE.fullmatch("".join(words(name))))


def names_identifier(name: str) -> bool:
    return names_station(name) or bool({"id", "no", "code", "cd"} & set(words(name)[-1:]))


def is_unit(cell: str) -> bool:
    """Tell whether a cell looks like an entry in a row of units."""
    return len(cell) < 40 and bool(_UNIT.fullmatch(cell))


def unit_ratio(unit: str, other: str) -> float | None:
    """Return how many of the ``other`` make a ``unit``, if they differ only in their prefixes.

    >>> unit_ratio("GiB", "MiB"), unit_ratio("cm", "m"), unit_ratio("ft", "m")
    (1024.0, 0.01, None)
    """
    if unit == other:
        return 1.0
    for prefix, size in _PREFIXES.items():
        base = unit.removeprefix(prefix)
        is_plain = unit.startswith(prefix) and re.fullmatch(r"(?!iB)[A-Za-z]+(/.+)?", base)
        if is_plain and other.endswith(base) and other.removesuffix(base) in _PREFIXES:
            return float(size / _PREFIXES[other.removesuffix(base)])
    return None


def unit_in(name: str) -> str | None:
    """Return the unit that a heading holds in brackets.

    >>> unit_in("Price [€/MWh] daily"), unit_in("hs (m)"), unit_in("CO(GT)")
    ('€/MWh', 'm', None)
    """
    name = re.sub(r"^[A-Z]\w?\(h\)", "", name)  # G(h) is on the horizontal, and no hours
    units = (curved if is_unit(curved) else square for curved, square in _BRACKETS.findall(name))
    return next((unit for unit in units if unit and not unit.isdigit()), None)
