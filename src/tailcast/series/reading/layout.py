"""Where the names, the units and the data stand among a file's first lines."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tailcast.series.dates.shapes import shape_of
from tailcast.series.reading import headings
from tailcast.series.reading.cells import SPREADSHEET_ERRORS, VALUES, Kind, kind_of

SPACES = " "  # the separator that stands for any run of spaces and tabs
NO_SEPARATOR = "\x1f"  # for a single column
COMMENT = rf"(?!{SPREADSHEET_ERRORS})(?:#|//|%(?![,;\t])|```)"
_REACH = 12  # the names stand at most this many lines of text above the data


@dataclass(frozen=True)
class Row:
    """One line, split. A comment's marker is left out of its cells."""

    line: str
    separator: str

    @cached_property
    def is_comment(self) -> bool:
        return bool(re.match(rf'\s*"?{COMMENT}', self.line))

    @cached_property
    def cells(self) -> list[str]:
        line = re.sub(r'^\s*("?)(?:#+|//|%) *', r"\1", self.line) if self.is_comment else self.line
        if self.separator == SPACES:
            return [cell.strip('"') for cell in re.findall(r'"[^"]+"(?!\S)|[^ \t]+', line)]
        if '"' not in line or len(line) > csv.field_size_limit():
            return [cell.strip() for cell in line.split(self.separator)]
        cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
        return [cell.strip() for cell in cells]

    @cached_property
    def kinds(self) -> list[Kind]:
        return [kind_of(cell) for cell in self.cells]

    @cached_property
    def width(self) -> int:
        """The number of cells, less the empty ones at the end."""
        return max((place + 1 for place, cell in enumerate(self.cells) if cell), default=0)

    def kind(self, place: int) -> Kind:
        return self.kinds[place] if place < len(self.cells) else Kind.EMPTY

    def first(self, *kinds: Kind) -> int | None:
        return next((place for place, kind in enumerate(self.kinds) if kind in kinds), None)


@dataclass(frozen=True)
class Layout:
    """A table's place in a file.

    Attributes
    ----------
    start
        The number of lines above the data.
    typical
        Some rows of data.
    kinds
        What each column mostly holds.
    names, units
        As many as the header gives; none if there is no header.
    glued
        The columns among which spaces have split one date, such as ``10 Mar 2021 12:00``.
    """

    start: int
    typical: Sequence[Row]
    kinds: Sequence[Kind]
    names: Sequence[str] = ()
    units: Sequence[str] = ()
    glued: range = range(0)

    @property
    def is_named(self) -> bool:
        """Whether the header reaches over every column of numbers."""
        return bool(self.names) and Kind.NUMBER not in self.kinds[len(self.names) :]


def find_layout(lines: Sequence[str], sample: Sequence[Row]) -> Layout | None:
    """Return the layout of the table that most of the sampled rows belong to, if there is one."""
    if not (typical := _typical(sample)):
        return None
    kinds = [_column_kind(typical, place) for place in range(max(row.width for row in typical))]
    separator = typical[0].separator
    rows = [Row(line, separator) for line in lines]
    start = _first_data_row(rows, typical, kinds)
    above = [n for n in range(start) if rows[n].width][-_REACH:]
    headers = {n: _fitted(rows[n], typical, kinds) for n in above}
    merits = {n: _merit(headers[n][0], rows[n], kinds) for n in above}
    best = max(reversed(above), key=merits.__getitem__, default=None)
    if best is None or merits[best] <= 0:
        worded = separator == SPACES and Kind.TEXT in kinds
        return Layout(start, typical, kinds, glued=_split_date(typical[0]) if worded else range(0))
    below = [n for n in above if n > best]
    names, glued = headers[best]
    units = next((headers[n][0] for n in below if _share_of_units(headers[n][0]) >= 0.5), [])
    # A first row whose time is mistyped is still data: it must be counted, not skipped.
    start = next((n for n in below if _has_numbers(rows[n], kinds)), start)
    return Layout(start, typical, kinds, names, units, glued)


def _typical(sample: Sequence[Row]) -> list[Row]:
    """Return the rows of the commonest build, where a row counts for more the more it holds."""
    weights: Counter[tuple[int | None, bool]] = Counter()

    def build(row: Row) -> tuple[int | None, bool]:
        date = row.first(Kind.DATE)
        return (row.first(*VALUES, Kind.ABSENT) if date is None else date), date is None

    for row in sample:
        values = sum(kind in VALUES for kind in row.kinds) + row.kinds.count(Kind.DATE)
        weights[build(row)] += values**2 / max(1, row.width) * min(row.width, 3)
    commonest = max(weights, key=weights.__getitem__, default=None)
    return [row for row in sample if build(row) == commonest and row.first(*VALUES) is not None]


def _column_kind(rows: Sequence[Row], place: int) -> Kind:
    counts = Counter(row.kind(place) for row in rows)
    counts[Kind.NUMBER] *= 3  # flags may outnumber the values
    filled = [kind for kind in (*VALUES, Kind.TEXT) if counts[kind]]
    return max(filled, key=counts.__getitem__, default=Kind.EMPTY)


def _has_numbers(row: Row, kinds: Sequence[Kind]) -> bool:
    found = [row.kind(place) for place, kind in enumerate(kinds) if kind is Kind.NUMBER]
    timed = any(map(str.isdigit, row.cells[0] if row.cells else ""))
    return timed and not row.is_comment and found.count(Kind.NUMBER) > found.count(Kind.TEXT)


def _is_data(row: Row, kinds: Sequence[Kind]) -> bool:
    if row.is_comment or not row.width:
        return False
    for time in (Kind.DATE, Kind.CLOCK):
        if time in kinds:
            return row.kind(kinds.index(time)) in (time, Kind.DATE) and (
                row.separator != SPACES or row.kinds.count(Kind.TEXT) <= kinds.count(Kind.TEXT) + 2
            )
    found = [row.kind(place) for place, kind in enumerate(kinds) if kind is Kind.NUMBER]
    if Kind.TEXT in found[:1] or 2 * found.count(Kind.TEXT) > len(found):
        return False
    return Kind.NUMBER in found or all(map(str.isupper, row.cells)) or "nan" in row.line.lower()


def _first_data_row(rows: Sequence[Row], typical: Sequence[Row], kinds: Sequence[Kind]) -> int:
    """Return where the data start: past any few lines of details that only look like data.

    Such lines are followed by a header better than any above them.
    """

    def best_merit(some: Sequence[Row]) -> float:
        others = (row for row in some if not _is_data(row, kinds))
        return max(
            (_merit(_fitted(row, typical, kinds)[0], row, kinds) for row in others), default=0
        )

    starts = (n for n, row in enumerate(rows) if _is_data(row, kinds))
    for start in starts:
        ahead = rows[start : start + _REACH]
        if len(kinds) == 1 or all(_is_data(row, kinds) for row in ahead[:4]):
            return start
        if best_merit(ahead) <= max(0.9, best_merit(rows[max(0, start - _REACH) : start])):
            return start
    return len(rows)


def _fitted(row: Row, typical: Sequence[Row], kinds: Sequence[Kind]) -> tuple[list[str], range]:
    """Return a line's cells placed over the columns, and the columns that share one heading."""
    cells, unglued = row.cells, range(0)
    if len(cells) == len(kinds) - 1 and '"' in row.line and typical[0].line.startswith('"'):
        if all(each.cells[0].isdigit() for each in typical):  # R gives its row names no heading
            return ["", *cells], unglued
    if row.separator != SPACES:
        return cells, unglued
    text = " ".join(cells)
    ways = [
        re.findall(r"\S+(?: [(\[][^()\[\]]*[)\]])?", text),  # a unit belongs to the name before it
        cells,
        re.split(r"\s{2,}|\t", row.line.strip("#% \t")),
    ]
    if all(map(headings.is_unit, cells)):
        ways.pop(0)
    glued = _split_date(typical[0])
    shortest = min(each.width for each in typical)
    for names in ways:
        if len(names) == len(kinds):
            return names, unglued
        own = len(names) - len(kinds) + len(glued)  # the headings over the split date
        if 0 < own < len(glued):
            date = " ".join(names[glued.start : glued.start + own])
            pieces = [date, *(f"{date}, piece {place}" for place in glued[1:])]
            return [*names[: glued.start], *pieces, *names[glued.start + own :]], glued
    fits = len(cells) > shortest and sum(map(str.isupper, cells)) > len(cells) / 2
    return (cells if fits else []), unglued


def _split_date(row: Row) -> range:
    """Return the longest run of cells, near the start of a row, that together are one date."""
    runs = (range(start, start + length) for length in range(6, 1, -1) for start in range(3))
    for run in runs:
        text = " ".join(row.cells[run.start : run.stop])
        ends_in_value = row.kind(run[-1]) is Kind.NUMBER and not re.fullmatch(
            r"[-+]?\d{4}", row.cells[run[-1]]
        )
        if run.stop < row.width and not ends_in_value and (shape := shape_of(text)):
            if shape.has_date:
                return run
    return range(0)


def _merit(names: Sequence[str], row: Row, kinds: Sequence[Kind]) -> float:
    """Score a line as the header: about 1 if it names every column; 0 if it cannot be one."""
    wanted = [place for place, kind in enumerate(kinds) if kind is not Kind.EMPTY]
    given = [names[place] for place in wanted if place < len(names) and names[place]]
    unnamed_index = len(wanted) > 1 and len(names) > 1 and not names[wanted[0]]
    covered = (len(given) + unnamed_index) / len(wanted)
    if covered <= 0.5 or not given or row.line.lower().startswith(("sep=", "```")):
        return 0
    if row.is_comment and len(wanted) == 1 and len(given[0].split()) > 2:
        return 0
    timed = any(headings.names_time(name) or headings.names_part(name, "year") for name in given)
    values = sum(kind_of(name) in VALUES for name in given) / len(given)
    if values == 1 or (values >= 0.5 and not timed and row.is_comment):
        return 0
    distinct = len(set(given)) / len(given)
    return max(0.01, covered * distinct + 0.5 * timed - 0.6 * _share_of_units(given) - values / 2)


def _share_of_units(cells: Sequence[str]) -> float:
    filled = [cell for cell in cells if cell]
    return sum(map(headings.is_unit, filled)) / max(1, len(filled))
