"""The layouts that archives come in, as one row for each run, member and time."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from tailcast.errors import Remedy, TailcastError
from tailcast.series.columns.names import listed, meant_columns, without_unit
from tailcast.series.dates.counts import count_of
from tailcast.series.time_columns.assembly import time_numbers

ISSUED, TIME, MEMBER, QUANTILE = KEYS = ("issued", "time", "member", "quantile")
LEAD = "lead"
MOST_COLUMNS = 20


_LEAD = re.compile(r"(lead(time)?|step|horizon|forecast(lead|period|hour))(h|hours?|days?)?")
# A heading's one number, and the words on either side: "hs_plus6h", "q0.9", "member 3 (m)".
_NUMBERED = re.compile(r"(?P<stem>.*?)(?P<number>\d+(?:[.,]\d+)?)(?P<end>[^\d(]*(?:\(.*\))?)")
_SAYS_LEAD = re.compile(r"(?i)(?:^|[\W_])(t?\s*\+|(?:lead|plus|step|horizon|ahead|fh?|t)[\W_]*)$")
_SAYS_MEMBER = re.compile(r"(?i)(?:^|[\W_])(member|mem|ens(emble)?|realization|m|pf)[\W_]*$")
_SAYS_QUANTILE = re.compile(r"(?i)(?:^|[\W_])(quantile|percentile|q|p)[\W_]*$")


def names_lead(name: object) -> bool:
    """Return whether a heading is that of the time from a run's issue to what it forecasts.

    >>> [names_lead(name) for name in ("Lead time (h)", "step", "forecast_hour", "period")]
    [True, True, True, False]
    """
    return bool(_LEAD.fullmatch(without_unit(name)))


def valid_times(issued: pd.Index, lead: pd.Series, unit: str | None = None) -> pd.Index:
    """Return the times that rows are for. A lead is a duration, or a number that has a unit."""
    name = str(lead.name)
    values = time_numbers(lead)
    if lead.dtype.kind == "O" and np.isnan(values).all():  # such as "6h", or "0 days 06:00:00"
        places, texts = pd.factorize(lead, use_na_sentinel=False)
        lead = pd.Series(pd.to_timedelta(texts.astype(str), errors="coerce")[places])
        values = time_numbers(lead)
    if np.isnan(values).all():
        raise TailcastError(f"The lead {name!r} holds no number, and no duration such as 6h.")
    if not isinstance(issued, pd.DatetimeIndex):
        return issued + values
    count = count_of(np.ones(1), name, "s" if lead.dtype.kind == "m" else unit)
    if count.kind != "elapsed":
        raise TailcastError(
            f'The lead {name!r} has no unit. Put one in its headings, as in "{name} (h)".',
            Remedy("Or state it as the file is read, as in {time}.", time=f"{name} (h)"),
        )
    return issued + pd.to_timedelta(values * count.unit, unit="us")


def has_numbered_headings(table: pd.DataFrame) -> bool:
    return bool(_families(table))


def leads_as_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table of one column a lead with one row a lead. Any other stays as it is.

    >>> leads_as_rows(pd.DataFrame({"hs+3h": [1.5], "hs+6h": [2.0]})).to_dict("list")
    {'hs': [1.5, 2.0], 'lead [h]': [3.0, 6.0]}
    """
    families = _families(table)
    if not families:
        return table
    units = {_unit_of_lead(stem, end) for stem, end in families}
    if len(units) > 1:
        raise TailcastError(f"The leads in the headings have several units: {listed(table)}.")
    unit = units.pop()
    named = {_measured(_SAYS_LEAD, *words, unit): family for words, family in families.items()}
    return _stacked(table, named, f"{LEAD} [{unit}]" if unit else LEAD)


def members_as_rows(table: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """Return a table of one column a member, or a quantile, with one row for each.

    Numbered headings may as well be those of several gauges. They are members if they say so, if
    they number one of the ``names``, or if they are too many for anything else.
    """
    members, quantiles = {}, {}
    for (stem, end), family in _families(table).items():
        numbers = sorted(family)
        counts_on = numbers[0] <= 1 and set(np.diff(numbers)) == {1}
        name = _measured(_SAYS_MEMBER, stem, end)
        is_said = _SAYS_MEMBER.search(stem) or not stem + end or meant_columns(name, names)
        is_quantile = _SAYS_QUANTILE.search(stem) or end == "%" or not stem + end
        if counts_on and (is_said or len(family) > MOST_COLUMNS):
            members[name] = family
        elif is_quantile and not counts_on and 0 < numbers[0] < numbers[-1] < 100:
            quantiles[_measured(_SAYS_QUANTILE, stem, end)] = family
    families, key = (members, MEMBER) if members else (quantiles, QUANTILE)
    if not families or {MEMBER, QUANTILE} & set(table):
        return table
    for name, family in families.items():
        if name in table:  # an ensemble's control run, or the median
            middle = 50 if max(family) > 1 else 0.5
            family.setdefault(-1 if members else middle, name)
    return _stacked(table, families, key)


def _families(table: pd.DataFrame) -> dict[tuple[str, str], dict[float, Hashable]]:
    """Return the headings that differ only in a number, by that number, under their other words."""
    families: dict[tuple[str, str], dict[float, Hashable]] = defaultdict(dict)
    for name in table:
        if parts := _NUMBERED.fullmatch(str(name)):
            families[parts["stem"], parts["end"]][float(parts["number"].replace(",", "."))] = name
    return {words: family for words, family in families.items() if len(family) > 1}


def _unit_of_lead(stem: str, end: str) -> str:
    """Return the unit that stands after a heading's number or before it: "+6h", "hour_6"."""
    after, before = re.findall(r"[^\W_]+", end)[:1], re.findall(r"[^\W_]+", stem)[-1:]
    words = [*after, *(word for word in before if len(word) > 3)]  # h1 may be a horizon
    words = ["days" if word.lower() == "day" else word for word in words]
    return next((w for w in words if count_of(np.ones(1), LEAD, w).kind == "elapsed"), "")


def _measured(word: re.Pattern[str], stem: str, end: str, unit: str = "") -> str:
    """Return what a family of headings measures: their words, less the number's own."""
    words = re.findall(r"[^\W_]+", f"{word.sub('', stem)} {end.partition('(')[0]}")
    return "_".join(w for w in words if w not in (unit, unit.removesuffix("s"))) or "value"


def _stacked(
    table: pd.DataFrame, families: dict[str, dict[float, Hashable]], key: str
) -> pd.DataFrame:
    """Return one row for each row and number, and one column for each family."""
    others = table.drop(columns=[name for family in families.values() for name in family.values()])
    parts = []
    for number in sorted({number for family in families.values() for number in family}):
        own = {name: table[f[number]] for name, f in families.items() if number in f}
        parts.append(others.assign(**own, **{key: number}))
    rows = pd.concat(parts, ignore_index=True)
    rows.attrs = table.attrs
    return rows
