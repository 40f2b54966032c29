"""Where a table stands among a file's first lines.

One rule: most lines are the table's, and show what each column holds. Its body is the first run of
such lines, its header the best line above that, and its data all that holds values below the
header. Whatever stands above the header, or above a label such as ``[Values]``, is never data.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median_low

from tailcast.reading.text.header import CONVINCING, as_header, is_no_data, stacked
from tailcast.reading.text.rows import COMMENT, SPACES, Row
from tailcast.series.cells import VALUES, Kind

_REACH = 12  # the names stand at most this many lines of text above the data
_RUN = 4  # lines; fewer may be details, such as the station's place
_SAMPLED = 40  # lines
_SECTION = re.compile(r'"?\[[\w ]{4,}\][\s,;"]*')
_LABEL = re.compile(r'"?[\w ]+:[\s,;"]*')


@dataclass(frozen=True)
class Layout:
    """Some ``typical`` rows of a table, the ``kinds`` of cell in its columns, and its place.

    ``start`` lines stand above the data. ``merit`` is the header's, and 0 if there is none.
    """

    typical: Sequence[Row]
    kinds: Sequence[Kind]
    start: int = 0
    names: Sequence[str] = ()
    units: Sequence[str] = ()
    merit: float = 0

    @property
    def separator(self) -> str:
        return self.typical[0].separator

    @property
    def width(self) -> int:
        return median_low(row.width for row in self.typical)

    def under_numbers(self, row: Row) -> list[Kind]:
        return [row.kind(place) for place, kind in enumerate(self.kinds) if kind is Kind.NUMBER]

    def may_hold(self, row: Row) -> bool:
        """Tell whether a row may be data, though its time be mistyped or its value a flag."""
        found = self.under_numbers(row)
        is_flag = len(self.kinds) == 1 and Kind.ABSENT in found and row.cells[0] not in ("-", "mm")
        fits = Kind.TEXT not in found or row.width in (self.width, len(self.kinds))
        has_values = fits and found.count(Kind.NUMBER) > found.count(Kind.TEXT)
        return not row.is_comment and (is_flag or has_values)

    def holds(self, row: Row) -> bool:
        """Tell whether a row is surely data."""
        if Kind.DATE in self.kinds:
            is_prose = row.separator == SPACES and row.width > len(self.kinds) + 2
            is_other = row.is_comment or row.kinds.count(Kind.DATE) > self.kinds.count(Kind.DATE)
            return row.kind(self.kinds.index(Kind.DATE)) is Kind.DATE and not (is_prose or is_other)
        found = self.under_numbers(row)
        is_value = self.may_hold(row) and Kind.NUMBER in found and found[0] is not Kind.TEXT
        is_detail = row.separator == SPACES and 2 * row.width < self.width
        return (is_value and not is_detail) or (
            row.width > 0 and row.cells[0].lower() in ("na", "nan")
        )


def find_layout(rows: Sequence[Row]) -> Layout | None:
    """Return the layout of the table that most rows belong to, if there is one."""
    if not (typical := _typical([rows[n] for n in sampled([row.line for row in rows])])):
        return None
    kinds = [_column_kind(typical, place) for place in range(max(row.width for row in typical))]
    table = Layout(typical, kinds)
    body = _body(rows, table)
    above = [n for n in range(_top(rows[:body], table), body) if rows[n].width]
    reach = [n for n in above if not table.may_hold(rows[n])][-_REACH : -_REACH + 1]
    tried = (n for n in above if n >= max(reach, default=0) and not table.holds(rows[n]))
    headers = {n: as_header(rows[n], typical, kinds) for n in tried}
    merits = {}
    rivals = 0  # a convincing line counts against those above it
    for n, header in reversed(headers.items()):
        if header.merit > 0:
            merits[n] = header.merit - 0.3 * rivals
        rivals += header.merit >= CONVINCING and not header.is_units
    if not merits:
        start = next((n for n in above if table.holds(rows[n])), body)
        if is_no_data(rows[start], [row for row in typical if row is not rows[start]]):
            cells = rows[start].cells
            are_names = rows[start].width == table.width > 1 and all(map(str.isdecimal, cells))
            return replace(table, start=start + 1, names=cells if are_names else ())
        return replace(table, start=start)
    names = headers[max(merits, key=merits.__getitem__)].names
    best = next(n for n in headers if headers[n].names == names)  # it may be repeated
    below = [n for n in above if n > best]
    start = next((n for n in below if table.may_hold(rows[n]) or table.holds(rows[n])), body)
    units = next(
        (headers[n].names for n in headers if best < n < start and headers[n].is_units), ()
    )
    names = stacked(names, rows[best - 1].cells if best else ())
    return replace(table, start=start, names=names, units=units, merit=headers[best].merit)


def sampled(lines: Sequence[str]) -> list[int]:
    """Return the places of some lines that may be data, from all over."""
    maybe = re.compile(rf'(?!\s*"?{COMMENT})\D*\d').match
    for stride in (len(lines) // (2 * _SAMPLED) + 1, 1):
        if len(kept := [n for n in range(0, len(lines), stride) if maybe(lines[n])]) > _SAMPLED / 2:
            break
    wanted = max(3, min(_SAMPLED, 100_000 // len(lines[kept[-1]]))) if kept else 1
    return kept[:: -(len(kept) // wanted + 1)][::-1]


def _typical(sample: Sequence[Row]) -> list[Row]:
    """Return the rows of the commonest build, where a row counts for more the more it holds."""

    def build(row: Row) -> tuple[int | None, bool]:
        date = row.first(Kind.DATE)
        return (row.first(*VALUES, Kind.ABSENT) if date is None else date), date is None

    weights: Counter[tuple[int | None, bool]] = Counter()
    for row in sample:
        values = sum(kind in VALUES for kind in row.kinds) + row.kinds.count(Kind.DATE)
        weights[build(row)] += 100 * values**2 * min(row.width, 3) // max(1, row.width)
    commonest = max(weights, key=weights.__getitem__, default=None)
    return [row for row in sample if build(row) == commonest and row.first(*VALUES) is not None]


def _column_kind(rows: Sequence[Row], place: int) -> Kind:
    counts = Counter(row.kind(place) for row in rows)
    counts[Kind.NUMBER] *= 3  # flags may outnumber the values
    filled = [kind for kind in (*VALUES, Kind.TEXT) if counts[kind]]
    return max(filled, key=counts.__getitem__, default=Kind.EMPTY)


def _body(rows: Sequence[Row], table: Layout) -> int:
    """Return where the first full run of data starts or, in a short table, the longest."""
    runs: list[list[int]] = [[]]
    for n, row in enumerate(rows):
        if table.holds(row):
            runs[-1].append(n)
        elif row.width and not row.is_comment and not table.may_hold(row):
            runs.append([])
        if len(runs[-1]) == (_RUN if len(table.kinds) > 1 else 1):
            break
    return (max(runs, key=len) or [rows.index(table.typical[0])])[0]


def _top(rows: Sequence[Row], table: Layout) -> int:
    """Return the line after the last [Section], or after the last "Label:" that follows details."""
    top = 0
    has_details = False
    for n, row in enumerate(rows if len(table.kinds) > 1 else ()):
        if _SECTION.fullmatch(row.line) or (has_details and _LABEL.fullmatch(row.line)):
            top = n + 1
        has_details = has_details or table.holds(row)
    return top
