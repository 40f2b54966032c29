"""Where a table stands among a file's first lines: its separator, names, units and first row."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from tailcast.reading import limits
from tailcast.reading.text.header import CONVINCING, Header, as_header, split_date, stacked
from tailcast.reading.text.rows import COMMENT, NO_SEPARATOR, SPACES, Row
from tailcast.series.cells import VALUES, Kind

_REACH = 12  # the names stand at most this many lines of text above the data
_SEPARATORS = ("\t", ";", "|", ",", SPACES, NO_SEPARATOR)  # the rarer in text, the earlier
_SAMPLED = 40  # lines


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
    def separator(self) -> str:
        return self.typical[0].separator

    @property
    def is_named(self) -> bool:
        """Whether the header reaches over every column of numbers."""
        return bool(self.names) and Kind.NUMBER not in self.kinds[len(self.names) :]


def find_layout(rows: Sequence[Row], sample: Sequence[Row]) -> Layout | None:
    """Return the layout of the table that most of the sampled rows belong to, if there is one."""
    if not (typical := _typical(sample)):
        return None
    kinds = [_column_kind(typical, place) for place in range(max(row.width for row in typical))]
    start = _first_data_row(rows, typical, kinds)
    above = _headers_above(start, rows, typical, kinds)
    if (best := _best(above)) is None:
        worded = typical[0].separator == SPACES and Kind.TEXT in kinds
        return Layout(start, typical, kinds, glued=split_date(typical[0]) if worded else range(0))
    below = [n for n in above if n > best]
    # First rows whose time is mistyped or whose value is a flag are data: counted, not skipped.
    start = next((n for n in below if _holds_values(rows[n], kinds)), start)
    units = next((above[n].names for n in below if n < start and above[n].is_units), ())
    names = stacked(above[best].names, rows[best - 1].cells if best else ())
    return Layout(start, typical, kinds, names, units, above[best].glued)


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


def _under_numbers(row: Row, kinds: Sequence[Kind]) -> list[Kind]:
    return [row.kind(place) for place, kind in enumerate(kinds) if kind is Kind.NUMBER]


def _is_data(row: Row, kinds: Sequence[Kind]) -> bool:
    """Tell whether a row is surely data."""
    if row.is_comment or not row.width:
        return False
    if Kind.DATE in kinds:
        is_prose = row.separator == SPACES and row.width > len(kinds) + 2
        return row.kind(kinds.index(Kind.DATE)) is Kind.DATE and not is_prose
    found = _under_numbers(row, kinds)
    if Kind.TEXT in found[:1] or 2 * found.count(Kind.TEXT) > len(found):
        return False
    return Kind.NUMBER in found or Kind.CLOCK in row.kinds or row.cells[0].lower() in ("na", "nan")


def _holds_values(row: Row, kinds: Sequence[Kind]) -> bool:
    """Tell whether a row below the header may be data."""
    found = _under_numbers(row, kinds)
    only_flags = (
        len(kinds) == 1 and row.cells[0].lower() not in ("-", "mm") and Kind.ABSENT in found
    )
    return not row.is_comment and (only_flags or found.count(Kind.NUMBER) > found.count(Kind.TEXT))


def _first_data_row(rows: Sequence[Row], typical: Sequence[Row], kinds: Sequence[Kind]) -> int:
    """Return where the data start: past any few lines of details that only look like data.

    Such lines stand between labels that end in a colon, or are followed by a header better than
    any above them.
    """

    def best_merit(some: Sequence[Row]) -> float:
        others = (row for row in some if not _is_data(row, kinds))
        return max((as_header(row, typical, kinds).merit for row in others), default=0)

    for start in (n for n, row in enumerate(rows) if _is_data(row, kinds)):
        ahead = rows[start : start + _REACH]
        behind = rows[max(0, start - _REACH) : start]
        if _is_labelled(behind[::-1], kinds) and _is_labelled(ahead, kinds):
            continue
        if len(kinds) == 1 or all(_is_data(row, kinds) for row in ahead[:4]):
            return start
        if best_merit(ahead) <= max(CONVINCING, best_merit(behind)):
            return start
    return next(n for n, row in enumerate(rows) if row in typical)


def _is_labelled(rows: Sequence[Row], kinds: Sequence[Kind]) -> bool:
    """Tell whether the first row that is no data starts with a label such as "Valid since:"."""
    others = (row for row in rows if not _is_data(row, kinds))
    return any(row.cells[0].endswith(":") for row in islice(others, 1) if row.width)


def _headers_above(
    start: int, rows: Sequence[Row], typical: Sequence[Row], kinds: Sequence[Kind]
) -> dict[int, Header]:
    """Return the lines within reach above the data, by their place, each tried as the header."""
    details = (n for n in reversed(range(start)) if _is_data(rows[n], kinds))
    filled = [n for n in range(next(details, -1) + 1, start) if rows[n].width]
    worded = [n for n in filled if not _holds_values(rows[n], kinds)]
    first = worded[-_REACH] if len(worded) >= _REACH else 0
    return {n: as_header(rows[n], typical, kinds) for n in filled if n >= first}


def _best(headers: dict[int, Header]) -> int | None:
    """Return the place of the header. A convincing line counts against those above it."""
    merits = {}
    rivals = 0
    for place, header in reversed(headers.items()):
        if header.merit > 0:
            merits[place] = header.merit - 0.3 * rivals
        rivals += header.merit >= CONVINCING and not header.is_units
    return max(merits, key=merits.__getitem__, default=None)


def best_layout(lines: Sequence[str], decimal: str | None) -> Layout | None:
    """Return the layout under the separator that turns the lines into dates and numbers.

    Where several do, as with ``1,5``, the header decides.
    """
    sample = sampled(lines)
    for mark in _SEPARATORS if sample else ():
        limits.check("columns", sample[-1].count(mark) + 1 if mark != SPACES else 0)
    present = "".join([*sample, SPACES, NO_SEPARATOR])
    split = {mark: [Row(line, mark) for line in sample] for mark in _SEPARATORS if mark in present}
    scores = {mark: _digits_in_values(rows) for mark, rows in split.items()}
    likely = [mark for mark in split if scores[mark] > 0.6 * max(scores.values())]
    unnamed = []
    for mark in likely:
        if not (layout := find_layout([Row(line, mark) for line in lines], split[mark])):
            continue
        if (layout.is_named or layout.separator in "\t;|") and not _tabs_only_align(layout):
            return layout
        unnamed.append(layout)
    if len(unnamed) > 1 and unnamed[0].separator == ",":
        is_ragged = len({len(row.cells) for row in split[","]}) > 1 and not unnamed[0].names
        return unnamed[1] if decimal == "," or is_ragged else unnamed[0]
    return next(iter(unnamed), None)


def sampled(lines: Sequence[str]) -> list[str]:
    """Return some of the lines that may be data, from all over."""
    maybe = re.compile(rf'(?!\s*"?{COMMENT})\D*\d').match
    for stride in (len(lines) // (2 * _SAMPLED) + 1, 1):
        if len(kept := list(filter(maybe, lines[::stride]))) >= _SAMPLED // 2:
            break
    wanted = max(3, min(_SAMPLED, 100_000 // len(kept[-1]))) if kept else 1
    return kept[:: -(len(kept) // wanted + 1)][::-1]


def _digits_in_values(rows: Sequence[Row]) -> int:
    """Count the digits that lie in dates and numbers, on the lines that the separator splits."""
    split = (row for row in rows if len(row.cells) > 1 or row.separator == NO_SEPARATOR)
    cells = (pair for row in split for pair in zip(row.cells, row.kinds, strict=True))
    return len(re.sub(r"\D+", "", "".join(cell for cell, kind in cells if kind in VALUES)))


def _tabs_only_align(layout: Layout) -> bool:
    """Tell whether runs of tabs were typed to line the columns up, and mark no empty cells."""
    rows = layout.typical
    if layout.separator != "\t":
        return False
    filled = {sum(map(bool, row.cells)) for row in rows}
    if filled != {sum(map(bool, layout.names))}:
        return False
    holes = {tuple(map(bool, row.cells[: row.width])) for row in rows}
    named = tuple(map(bool, layout.names))
    return Kind.TEXT not in layout.kinds and any(each != named[: len(each)] for each in holes)
