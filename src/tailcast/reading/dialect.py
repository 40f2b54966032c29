"""How one file is written."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from tailcast.series.time_columns.assembly import TimeColumns


@dataclass(frozen=True)
class Dialect:
    """All that a file's first lines teach about reading the rest of it."""

    names: tuple[str, ...]  # "column 3" where the header gives none
    headed: int  # how many of the columns the header covers
    format: str
    separator: str = ""
    preamble: tuple[str, ...] = ()  # the lines above the data, header included
    example: str = ""  # a line of data
    rewrites: tuple[Callable[[str], str], ...] = ()  # of each line, before it is split
    units: Mapping[str, str] = field(default_factory=dict)
    decimal: str | None = None
    text: frozenset[str] = frozenset()  # not parsed at once: dates, labels, numbers in doubt
    labels: frozenset[str] = frozenset()  # text, although they may look like numbers

    # What a publisher defines.
    codes: Mapping[str, Mapping[float, float]] = field(default_factory=dict)  # and their meanings
    codes_are_bounds: bool = False  # whether any higher value counts as the code
    words: tuple[str, ...] = ()  # for a missing value
    synonyms: Mapping[str, str] = field(default_factory=dict)  # headings in its other files
    zone: str | None = None
    time: tuple[str, ...] = ()
    key: str | None = None  # a column that surely tells series apart
    amend: Callable[[pd.DataFrame], pd.DataFrame] | None = None  # what its flags do to the cells

    # What the data have taught.
    time_columns: TimeColumns | None = None
    is_settled: bool = False  # whether that and the labels are known

    def renamed(self, names: Sequence[str]) -> Self:
        """Return the dialect with other names for its first columns."""
        names = distinct(names[: len(self.names)], len(self.names))
        new = dict(zip(self.names, names, strict=True))
        text, labels = (frozenset(new[name] for name in old) for old in (self.text, self.labels))
        return replace(self, names=names, headed=len(names), text=text, labels=labels)


def set_apart(cells: pd.DataFrame, names: Sequence[str], rows: pd.Series, kind: str) -> None:
    """Move some rows' values to columns such as ``x_predicted``, so that nothing is fit to them."""
    for name in cells.columns.intersection(names):
        cells[f"{name}_{kind}"] = cells[name].where(rows)
        cells[name] = cells[name].mask(rows)


def distinct(names: Sequence[str], width: int = 0) -> tuple[str, ...]:
    """Return at least ``width`` names, with none empty and no two alike.

    >>> distinct(["", "flow", "flow"])
    ('column 1', 'flow (1)', 'flow (2)')
    """
    counts = Counter(names)
    seen = Counter[str]()
    result = []
    for place, name in enumerate([*names, *[""] * (width - len(names))], 1):
        seen[name] += 1
        numbered = f"{name} ({seen[name]})" if counts[name] > 1 else name
        result.append(numbered if name else f"column {place}")
    return tuple(result) if len(set(result)) == len(result) else distinct(result)
