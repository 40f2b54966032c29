"""How one file is written."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from tailcast.series.time_columns.assembly import TimeColumns


@dataclass(frozen=True)
class Dialect:
    """All that a file's first lines teach about reading the rest of it.

    Attributes
    ----------
    names
        One for each column; "column 3" where the header gives none.
    headed
        How many of the columns the header covers.
    preamble
        The lines above the data, header included.
    example
        A line of data.
    decimal
        The decimal mark, if the first lines show it.
    text
        The columns not to be parsed as numbers at once: dates, labels, numbers still in doubt.
    labels
        The columns that stay text, although they may look like numbers.
    glued
        The columns among which spaces have split one date.
    spans
        Each column's characters, where their place alone tells the columns apart.
    wrapper
        The separator of a spreadsheet that has saved each whole line as one cell.
    amend
        What the publisher's flags do to the cells, before they are read.
    codes
        By column, the numbers that the publisher uses as codes, and the value that each means.
    synonyms
        What the publisher's other files call a column.
    words
        What the publisher writes for a missing value.
    zone
        The zone that the publisher gives times in.
    time
        The time columns that the publisher prescribes.
    time_columns, is_settled
        How the times are read, and whether that and the ``labels`` have been learned from data.
    """

    names: tuple[str, ...]
    headed: int
    format: str
    separator: str = ""
    preamble: tuple[str, ...] = ()
    example: str = ""
    units: Mapping[str, str] = field(default_factory=dict)
    decimal: str | None = None
    text: frozenset[str] = frozenset()
    labels: frozenset[str] = frozenset()
    glued: range = range(0)
    spans: tuple[tuple[int, int], ...] = ()
    wrapper: str | None = None
    amend: Callable[[pd.DataFrame], pd.DataFrame] | None = None
    codes: Mapping[str, Mapping[float, float]] = field(default_factory=dict)
    synonyms: Mapping[str, str] = field(default_factory=dict)
    words: tuple[str, ...] = ()
    zone: str | None = None
    time: tuple[str, ...] = ()
    time_columns: TimeColumns | None = None
    is_settled: bool = False

    def renamed(self, names: Sequence[str]) -> Self:
        """Return the dialect with other names for its first columns."""
        names = distinct([*names[: len(self.names)], *[""] * (len(self.names) - len(names))])
        new = dict(zip(self.names, names, strict=True))
        text, labels = (frozenset(new[name] for name in old) for old in (self.text, self.labels))
        units = {new[name]: unit for name, unit in self.units.items() if name in new}
        return replace(self, names=names, headed=len(names), text=text, labels=labels, units=units)


def set_apart(cells: pd.DataFrame, names: Sequence[str], rows: pd.Series, kind: str) -> None:
    """Move some rows' values to columns such as ``x_predicted``, so that nothing is fit to them."""
    for name in cells.columns.intersection(names):
        cells[f"{name}_{kind}"] = cells[name].where(rows)
        cells[name] = cells[name].mask(rows)


def distinct(names: Sequence[str]) -> tuple[str, ...]:
    """Return names with none empty and no two alike.

    >>> distinct(["", "flow", "flow"])
    ('column 1', 'flow (1)', 'flow (2)')
    """
    counts = Counter(names)
    seen = Counter[str]()

    def unique(place: int, name: str) -> str:
        seen[name] += 1
        if not name:
            return f"column {place}"
        return f"{name} ({seen[name]})" if counts[name] > 1 else name

    result = tuple(unique(place, name) for place, name in enumerate(names, 1))
    return result if len(set(result)) == len(result) else distinct(result)
