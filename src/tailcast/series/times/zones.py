"""Time zones and clock changes. No zone is ever invented.

The hour that repeats in autumn is told apart by the order of the rows. Stamps in the hour that
spring skips are dropped. A model with a zone refuses stamps with none, unless it was given ``tz=``.
"""

import difflib
import re
import zoneinfo
from datetime import UTC, timedelta, timezone, tzinfo

import numpy as np
import pandas as pd

from tailcast._support.types import Mask
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify

_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?", re.IGNORECASE)


def zone_named(name: object) -> tzinfo:
    """Return the zone of a name such as "Europe/Paris", "UTC" or "+01:00"."""
    if isinstance(name, tzinfo):
        return name
    text = str(name).strip()
    if text.upper() in ("UTC", "Z"):
        return UTC
    if offset := _OFFSET.fullmatch(text):
        east = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(east if offset[1] == "+" else -east)
    try:
        return zoneinfo.ZoneInfo(text)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        known = sorted(zoneinfo.available_timezones())
    near = [zone for zone in known if zone.lower().endswith(text.lower().replace(" ", "_"))]
    near = near or difflib.get_close_matches(text, known, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    raise TailcastError(
        f"tz is {name!r}, which is no time zone.{hint} "
        'Give a name such as "Europe/Paris" or "UTC", or an offset such as "+01:00".'
    )


def name_of(zone: tzinfo) -> str:
    """Return the name that ``zone_named`` turns back into this zone."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):  # zoneinfo, pytz
        return str(name)
    if (offset := zone.utcoffset(None)) is not None:
        return timezone(offset).tzname(None)
    if name := re.search(r"zoneinfo/(.+)'", repr(zone)):  # dateutil
        return name[1]
    raise TailcastError(
        f"The zone {zone!r} has no name.", Remedy("Give one, such as {tz}.", tz="Europe/Paris")
    )


def zone_without_dates(tz: object) -> TailcastError:
    """Return the refusal of a zone for rows that are indexed by numbers."""
    return TailcastError(
        f"The zone is {tz!r}, but the data have no dates. Leave it out.",
        Remedy("Or name their column with {time}.", time=...),
    )


def zone_of(index: pd.Index) -> str:
    """Return the name of an index's zone; empty if it has none."""
    return name_of(index.tz) if getattr(index, "tz", None) else ""


def wall_clock(index: pd.Index, zone: str) -> pd.DatetimeIndex:
    """Return dates as the zone's clocks showed them."""
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    return index if index.tz is None else index.tz_convert(zone_named(zone)).tz_localize(None)


def from_wall_clock(times: pd.DatetimeIndex, zone: str) -> pd.DatetimeIndex:
    """Return the first instant at which the zone's clocks reached each time."""
    if not zone:
        return times
    summer = np.ones(len(times), bool)
    return times.tz_localize(zone_named(zone), ambiguous=summer, nonexistent="shift_forward")


def in_zone(times: pd.DatetimeIndex, tz: object) -> pd.DatetimeIndex:
    """Return stamps in a zone: zoned ones converted, bare ones read as its local time.

    Pass them in the order they were written, which tells apart the two runs of the hour that
    repeats when clocks go back. A stamp in the hour that clocks skip becomes NaT, with a notice.
    """
    zone = zone_named(tz)
    if times.tz is not None:
        return times.tz_convert(zone)
    zoned = times.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    unclear = zoned.isna() & times.notna()
    if not unclear.any():
        return zoned
    known = times.dropna()
    summer = np.ones(len(times), bool)
    summer[unclear] = _first_run(times[unclear], newest_first=known[0] > known[-1])
    daily = (known == known.normalize()).all()  # some zones skip midnight itself
    zoned = times.tz_localize(
        zone, ambiguous=summer, nonexistent="shift_forward" if daily else "NaT"
    )
    if len(skipped := times[zoned.isna() & unclear]):
        notify(
            f"Clocks in {name_of(zone)} skipped {counted(len(skipped), 'stamp')} of the data, "
            f"first {skipped[0]}.",
            Remedy("If the logger ignores summer time, give its offset, as in {tz}.", tz="+01:00"),
        )
    return zoned


def instants_of(stamp: pd.Timestamp, tz: object) -> list[pd.Timestamp]:
    """Return ``in_zone`` for one bare stamp: both runs of the hour that repeats, in order."""
    runs = [stamp.tz_localize(zone_named(tz), summer, "NaT") for summer in (True, False)]
    if runs[0] is pd.NaT:
        raise TailcastError(f"Clocks in {tz} skipped {stamp}. Check the zone.")
    return runs


def on_clock_change_nights(times: pd.DatetimeIndex) -> bool:
    """Return whether local times all lie in the small hours of Sundays, as clock changes do."""
    return bool(((times.day_of_week == 6) & (times.hour <= 3)).all())


def _first_run(times: pd.DatetimeIndex, *, newest_first: bool) -> Mask:
    """Return which stamps come before their night's clock goes back."""
    order = slice(None, None, -1 if newest_first else 1)
    stamps = pd.Series(times[order])
    behind = stamps < stamps.groupby(stamps.dt.normalize()).cummax()
    return ~(stamps.duplicated() | behind).to_numpy()[order]
