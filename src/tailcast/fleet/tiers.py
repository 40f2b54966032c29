"""A fleet's levels: the same for all, one for each series, or tiers such as yellow and red."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from tailcast.core.level import Levels, Side
from tailcast.errors import Remedy, TailcastError
from tailcast.model.models import ByName, name_parts

COLOURS = ("green", "yellow", "amber", "orange", "red")  # from the mildest


@dataclass(frozen=True)
class Tiers:
    """The ``common`` levels or else, by each series' name, its ``own``.

    A series' own are a number, a list, or a dict from the ``names`` of tiers to numbers.
    """

    side: Side | None
    common: Levels
    own: ByName[Any] | None = None
    names: tuple[str, ...] = ()

    @classmethod
    def of(cls, above: Any, below: Any, by: Any = None) -> Self:
        """Return the tiers in ``above=`` or ``below=``."""
        given = below if above is None else above
        is_one_side = above is None or below is None
        if not (is_one_side and isinstance(given, Mapping | pd.Series | pd.DataFrame)):
            common = Levels.of(above, below)
            return cls(common[0].side if common else None, common)
        side: Side = "below" if above is None else "above"
        if not isinstance(given, pd.DataFrame):
            return cls(side, Levels(), _by_name(given.items()))
        table = _by_series(given, by)
        _check_colours(table, side)
        rows = zip(table.index, table.to_dict("records"), strict=True)
        set_ones = ((name, {k: v for k, v in row.items() if pd.notna(v)}) for name, row in rows)
        return cls(side, Levels(), _by_name(set_ones), tuple(table.columns))

    def has_own(self, name: Hashable) -> bool:
        """Return whether a series is given a level by name."""
        given = self.own.get(name) if self.own else None
        return bool(given) if self.names else given is not None

    def of_series(self, name: Hashable) -> tuple[Levels, dict[str, float]]:
        """Return a series' levels, and the level of each of its named tiers."""
        if self.own is None:
            return self.common, {}
        if not self.has_own(name):
            raise TailcastError(f"{self.side} gives no level for this series. Add one for it.")
        given = self.own[name]
        named = given if self.names else {}
        values = list(named.values()) or given
        return Levels.of(*((values, None) if self.side == "above" else (None, values))), named


def _by_name(pairs: Any) -> ByName[Any]:
    levels: dict[tuple[str, ...], tuple[Hashable, Any]] = {}
    for name, own in pairs:
        _, first = levels.setdefault(name_parts(name), (name, own))
        if repr(first) != repr(own):  # NaN is not equal to itself
            raise TailcastError(
                f"The table of levels gives {name!r} more than one level. Keep one row for it."
            )
    return ByName(levels.values())


def _by_series(table: pd.DataFrame, by: Any) -> pd.DataFrame:
    """Return numbers indexed by the series' names, which may still be in the first columns."""
    keys = [key for key in (by if isinstance(by, list | tuple) else [by]) if key in table]
    if not keys and isinstance(table.index, pd.RangeIndex):
        keys = list(table.select_dtypes(exclude="number"))
    table = (table.set_index(keys) if keys else table).rename(columns=str)
    try:
        if table.empty or not table.columns.is_unique:
            raise ValueError(f"its columns are {list(table)}, with {len(table)} rows")
        return table.astype(float)
    except (ValueError, TypeError) as error:
        raise TailcastError(
            f"A table of tiers needs one row a series and one column of numbers a tier ({error})."
        ) from error


def _check_colours(table: pd.DataFrame, side: Side) -> None:
    """Refuse tiers whose red is the mildest throughout: they were meant for the other side."""
    columns = [name for colour in COLOURS for name in table if name.strip().lower() == colour]
    if len(columns) < 2:
        return
    rises = (table[columns[-1]] - table[columns[0]]).dropna()
    if len(rises) and (rises < 0 if side == "above" else rises > 0).all():
        remedy = Remedy("For high values, give {above}.", above=...)
        if side == "above":
            remedy = Remedy(
                "For low values, give {below}, with {outcome}.", below=..., outcome="min"
            )
        raise TailcastError(
            f"Every {columns[-1]} level is {'under' if side == 'above' else 'over'} the "
            f"{columns[0]}, but the event is a value {side} them.",
            remedy,
        )
