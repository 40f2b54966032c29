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
from typing import NamedTuple

import numpy as np

from tailcast.errors import Remedy, TailcastError
from tailcast.reading.text.rows import COMMENT, SPACES, Row
from tailcast.series import headings
from tailcast.series.cells import VALUES, Kind, kind_of, readings

_REACH = 12  # the names stand at most this many lines of text above the data
_RUN = 4  # lines; fewer may be details, such as the station's place
_SAMPLED = 40  # lines
_SECTION = re.compile(r'"?\[[\w ]{4,}\][\s,;"]*')
_LABEL = re.compile(r'"?[\w ]+:[\s,;"]*')
_CONVINCING = 0.9  # the merit of a line that names every column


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


def find_layout(rows: Sequence[Row], header_line: int | None = None) -> Layout | None:
    """Return the layout of the table that most rows belong to, if there is one.

    ``header_line`` counts from 1. The data then lie below it; with 0, they have no header.
    """
    lower = rows[header_line or 0 :]
    sample = [lower[n] for n in sampled([row.line for row in lower])]
    typical = _typical(sample)
    if 15 * len(typical) <= len(sample):  # a title may hold a number, where no row splits
        return None
    kinds = [_column_kind(typical, place) for place in range(max(row.width for row in typical))]
    table = Layout(typical, kinds)
    if header_line is not None:
        return _below_line(rows, table, header_line)
    body = _body(rows, table)
    above = [n for n in range(_top(rows[:body], table), body) if rows[n].width]
    reach = [n for n in above if not table.may_hold(rows[n])][-_REACH : -_REACH + 1]
    tried = (n for n in above if n >= max(reach, default=0) and not table.holds(rows[n]))
    headers = {n: _as_header(rows[n], typical, kinds) for n in tried}
    merits = {}
    rivals = 0  # a convincing line counts against those above it
    for n, header in reversed(headers.items()):
        if header.merit > 0:
            merits[n] = header.merit - 0.3 * rivals
        rivals += header.merit >= _CONVINCING and not header.is_units
    if not merits:
        start = next((n for n in above if table.holds(rows[n])), body)
        if _is_no_data(rows[start], [row for row in typical if row is not rows[start]]):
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
    names = _stacked(names, rows[best - 1].cells if best else ())
    return replace(table, start=start, names=names, units=units, merit=headers[best].merit)


def _below_line(rows: Sequence[Row], table: Layout, line: int) -> Layout:
    """Return the layout of a table whose header's line is given. Units may follow that."""
    below = range(line, len(rows))
    start = next((n for n in below if table.may_hold(rows[n]) or table.holds(rows[n])), line)
    between = [_as_header(row, table.typical, table.kinds) for row in rows[line:start] if row.width]
    if not line:
        if any(header.merit > 1 for header in between):
            raise TailcastError(
                "It has headings, but 0 says that it has none: lines count from 1.",
                Remedy("Give their line, as in {header}.", header=start),
            )
        return replace(table, start=start)
    names = _as_header(rows[line - 1], table.typical, table.kinds).names or rows[line - 1].cells
    units = next((header.names for header in between if header.is_units), ())
    return replace(table, start=start, names=names, units=units, merit=1)


def sampled(lines: Sequence[str]) -> list[int]:
    """Return the places of some lines that may be data, from all over."""
    maybe = re.compile(rf'(?!\s*"?{COMMENT})\D*\d').match
    for stride in (len(lines) // (2 * _SAMPLED) + 1, 1):
        kept = [n for n in range(0, len(lines), stride) if maybe(lines[n])]
        if len(kept) > _SAMPLED / 2:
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


class Header(NamedTuple):
    """A line's cells placed over the columns.

    ``merit`` is 0 if the line cannot be the header, about 1 if it names each column, and 1.5 if
    one name is that of the times.
    """

    names: Sequence[str]
    merit: float
    is_units: bool


def _as_header(row: Row, typical: Sequence[Row], kinds: Sequence[Kind]) -> Header:
    """Try a line over ``typical`` rows of data, whose columns hold ``kinds``."""
    names = row.cells
    is_numbered = '"' in row.line and all(re.match(r'"\d+"', other.line) for other in typical)
    if is_numbered and len(names) == len(kinds) - 1:  # R gives its row numbers no heading
        names = ["", *names]
    elif row.separator == SPACES:
        names = _over_spaces(row, typical, len(kinds))
    padded = [*names, *[""] * len(kinds)]
    wanted = [name for name, kind in zip(padded, kinds, strict=False) if kind is not Kind.EMPTY]
    given = [name for name in wanted if name]
    covered = (len(given) + (not wanted[0])) / len(wanted)  # pandas leaves its index unnamed
    if not given or covered <= 0.5 or row.line.lower().startswith(("sep=", "```")):
        return Header(names, 0, any(names) and all(map(headings.is_unit, filter(None, names))))
    share = {kind: [*map(kind_of, given)].count(kind) / len(given) for kind in Kind}
    units = sum(map(headings.is_unit, given)) / len(given)
    times = share[Kind.DATE] + share[Kind.CLOCK]
    timed = any(headings.names_time(name) or headings.names_part(name, "year") for name in given)
    is_doubtful = not timed and (row.is_comment or row.width != len(kinds))
    is_remark = row.is_comment and len(wanted) == 1 and len(given[0].split()) > 2
    if is_remark or share[Kind.NUMBER] + times >= (0.5 if is_doubtful else 0.999):
        return Header(names, 0, is_units=False)
    spoilt = len(wanted) == 1 and given[0][0] in "<>0123456789"  # a first value such as "12 est"
    faults = 0.6 * units + 0.5 * (share[Kind.NUMBER] + spoilt) + 1.5 * times
    faults += 0.2 * share[Kind.ABSENT] + 0.5 * (1 - len(set(given)) / len(given))
    return Header(names, max(0.01, covered + 0.5 * timed - faults), is_units=units >= 0.5)


def _is_no_data(row: Row, below: Sequence[Row]) -> bool:
    """Tell whether a first line of numbers, such as depths, codes or a count of rows, is no data.

    Most of its cells then differ from all below in having decimals, and one lies far from its
    column or they all ascend. Or it starts very far above a first column that ascends.
    """
    width = median_low([other.width for other in below] or [0])
    below = [other for other in below if other.kinds[:width] == [Kind.NUMBER] * width]
    if len(below) < 10 or set(row.kinds[: row.width]) != {Kind.NUMBER}:
        return False
    cells = [*row.cells, *[""] * width][:width]
    first = np.array([np.fmin(*readings(cell)) for cell in cells])
    values = np.array([[np.fmin(*readings(c)) for c in other.cells[:width]] for other in below])
    low, high = values.min(axis=0), values.max(axis=0)
    is_counted = bool((np.diff(values[:, 0]) >= 0).all())
    if is_counted and first[0] > high[0] + 100 * (high[0] - low[0] + 1) and width > 1:
        return True
    unlike = [
        not cell or all(_has_decimals(other.cells[k]) != _has_decimals(cell) for other in below)
        for k, cell in enumerate(cells)
    ]
    is_far = (np.abs(first - (low + high) / 2) > 1.5 * (high - low)).any()
    if width == 1:  # pandas heads it 0; any other number may be an extreme
        return bool(cells == ["0"] and unlike[0] and is_far and not is_counted)
    ascends = not is_counted and all(unlike) and (np.diff(first) > 0).all()
    return bool(sum(unlike) > width / 2 and ((is_far and first.any()) or ascends))


def _has_decimals(cell: str) -> bool:
    return "." in cell or "," in cell


def _stacked(names: Sequence[str], upper: Sequence[str]) -> Sequence[str]:
    """Return names that repeat joined to the line above, if that tells them apart.

    >>> _stacked(["Date", "Out", "Temp", "Temp"], ["", "Temp", "Hi", "Low"])
    ['Date', 'Temp Out', 'Hi Temp', 'Low Temp']
    >>> _stacked(["Date", "min", "max", "min", "max"], ["", "Oslo", "", "Bergen", ""])
    ['Date', 'Oslo min', 'Oslo max', 'Bergen min', 'Bergen max']
    """

    def repeat(cells: Sequence[str]) -> bool:
        return len(set(filter(None, cells))) < sum(map(bool, cells))

    if repeat(names) and len(upper) == len(names):
        spanning = [next(filter(None, upper[n::-1]), "") for n in range(len(upper))]
        for tops in (upper, spanning):
            joined = [
                f"{top} {name}".strip() if name and not headings.names_time(name) else name
                for top, name in zip(tops, names, strict=True)
            ]
            if not repeat(joined):
                return joined
    return names


def _over_spaces(row: Row, typical: Sequence[Row], width: int) -> list[str]:
    """Split a line into as many names as there are columns, although names may hold spaces."""
    with_units = re.findall(r"\S+(?: [(\[][^()\[\]]*[)\]])?", " ".join(row.cells))
    far_apart = re.split(r"\s{2,}|\t", row.line.strip("#% \t"))
    at = typical[0].first(Kind.DATE)
    for names in (with_units, row.cells, far_apart):
        if len(names) == width:
            return names
        if at is not None and len(names) == width + 1 and " " in typical[0].cells[at]:
            return [*names[:at], " ".join(names[at : at + 2]), *names[at + 2 :]]  # Date Time
    # Some rows may end in a remark. Later rows may fill more columns: that is believed of names
    # in capitals, but not of a sentence.
    fits = row.width == median_low(other.width for other in typical)
    fits |= row.width > width and sum(map(str.isupper, row.cells)) > row.width / 2
    return row.cells if fits else []
