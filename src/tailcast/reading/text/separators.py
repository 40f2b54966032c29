"""Which character separates a file's cells."""

import re
from collections.abc import Sequence

from tailcast.reading import limits
from tailcast.reading.text.layout import Layout, find_layout
from tailcast.reading.text.rows import COMMENT, NO_SEPARATOR, SPACES, Row
from tailcast.series.cells import VALUES, Kind

_SEPARATORS = ("\t", ";", "|", ",", SPACES, NO_SEPARATOR)  # the rarer in text, the earlier
_SAMPLED = 40  # lines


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
