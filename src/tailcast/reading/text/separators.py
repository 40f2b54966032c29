"""How a file's lines split into cells."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from tailcast.reading import limits
from tailcast.reading.text.layout import Layout, find_layout, sampled
from tailcast.reading.text.rows import NO_SEPARATOR, SPACES, Row
from tailcast.series.cells import VALUES, Kind, kind_of
from tailcast.series.dates.written import ORDERS, WrittenTimes

_SEPARATORS = ("\t", ";", "|", ",", SPACES, NO_SEPARATOR)  # the rarer in text, the earlier


def best_layout(lines: Sequence[str], decimal: str | None) -> Layout | None:
    """Return the layout under the separator that turns the lines into dates and numbers.

    Where several do, as with ``1,5``, the header decides.
    """
    sample = [lines[n] for n in sampled(lines)]
    limits.check("columns", 1 + max(map("".join(sample[-1:]).count, "\t;|,")))
    present = "".join([*sample, SPACES, NO_SEPARATOR])
    scores = {mark: _digits_in_values(sample, mark) for mark in _SEPARATORS if mark in present}
    unnamed = []
    for mark in (mark for mark in scores if scores[mark] > 0.6 * max(scores.values())):
        layout = find_layout([Row(line, mark) for line in lines])
        if layout and not (mark == "\t" and _only_aligned(layout)):
            is_named = layout.names and Kind.NUMBER not in layout.kinds[len(layout.names) :]
            if is_named or mark in "\t;|":
                return layout
            unnamed.append(layout)
    if len(unnamed) > 1 and unnamed[0].separator == ",":
        is_ragged = len({line.count(",") for line in sample}) > 1 and not unnamed[0].names
        return unnamed[1] if decimal == "," or is_ragged else unnamed[0]
    return next(iter(unnamed), None)


def unwrapper(lines: Sequence[str]) -> Callable[[str], str] | None:
    """Return what restores a line, if a spreadsheet took each for one cell and padded it."""
    sample = [lines[n] for n in sampled(lines)]
    for mark in ",;\t":
        changed = [line for line in sample if _unwrapped(line, mark) != line]
        whole = [_unwrapped(line, mark) for line in changed if Row(line, mark).width == 1]
        is_whole_row = sum(kind_of(line) is Kind.TEXT for line in whole) > 0.6 * len(sample)
        if is_whole_row and not any(line.endswith((";", "\t")) for line in whole):
            return partial(_unwrapped, mark=mark)
    return None


def date_quoter(row: Row) -> Callable[[str], str] | None:
    """Return what puts a line's date in quotes, if spaces split this one's: 10 Mar 2021 12:00."""
    runs = ((start, start + length) for length in range(6, 1, -1) for start in range(3))
    for start, stop in (run for run in runs if run[1] < row.width and row.separator == SPACES):
        last = row.cells[stop - 1]
        if kind_of(last) is not Kind.NUMBER or re.fullmatch(r"[-+]?\d{4}", last):
            written = WrittenTimes(np.array([" ".join(row.cells[start:stop])]))
            if not all(np.isnat(written.times(order)[0]) for order in ORDERS):
                date = re.compile(
                    rf"^(\s*(?:\S+\s+){{{start}}})(\S+(?:\s+\S+){{{stop - start - 1}}})"
                )
                return partial(date.sub, _quoted_date)
    return None


def _quoted_date(match: re.Match[str]) -> str:
    return f'{match[1]}"{match[2]}"' if kind_of(match[2]) is Kind.DATE else match[0]


def _unwrapped(line: str, mark: str) -> str:
    line = line.rstrip("\r").rstrip(mark)
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', line)
    return quoted[1].replace('""', '"') if quoted else line


def _digits_in_values(lines: Sequence[str], mark: str) -> int:
    """Count the digits that lie in dates and numbers, on the lines that a separator splits."""
    rows = (Row(line, mark) for line in lines)
    cells = (cell for row in rows if row.cells[1:] or mark == NO_SEPARATOR for cell in row.cells)
    return len(re.sub(r"\D+", "", "".join(cell for cell in cells if kind_of(cell) in VALUES)))


def _only_aligned(layout: Layout) -> bool:
    """Tell whether runs of tabs were typed to line the columns up, and mark no empty cells."""
    named = [bool(name) for name in layout.names]
    filled = [[bool(cell) for cell in row.cells[: row.width]] for row in layout.typical]
    is_full = Kind.TEXT not in layout.kinds and all(sum(each) == sum(named) for each in filled)
    return is_full and any(each != named[: len(each)] for each in filled)
