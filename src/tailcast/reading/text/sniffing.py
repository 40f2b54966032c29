"""Learning a dialect from a file's first lines."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate

import numpy as np

from tailcast.errors import Remedy, TailcastError, notify
from tailcast.reading import capacity
from tailcast.reading.across import refuse_times_across
from tailcast.reading.bad_rows import NoTable
from tailcast.reading.dialect import Dialect, distinct
from tailcast.reading.options import Options
from tailcast.reading.publishers.registry import as_published
from tailcast.reading.text.layout import Layout, find_layout, sampled
from tailcast.reading.text.rows import NO_SEPARATOR, SPACES, Row
from tailcast.series import headings
from tailcast.series.cells import VALUES, Kind, decimal_mark, kind_of
from tailcast.series.dates.written import ORDERS, WrittenTimes

HEAD_LINES = 1500  # within which the table starts
_HEAD_BYTES = 1 << 21
_MARKS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", SPACES: "space"}
_SEPARATOR = Remedy("If its separator is unusual, name it with {sep}.", sep=...)
_SEPARATORS = ("\t", ";", "|", ",", SPACES, NO_SEPARATOR)  # the rarer in text, the earlier


def sniff(text: bytes, options: Options) -> tuple[Dialect, int]:
    """Return the dialect of UTF-8 text, and the place where its data start."""
    raw = _first_lines(text, HEAD_LINES + (options.header or 0))
    head = b"\0".join(raw).decode()  # the text itself has no NUL
    lines = head.replace("\r", "").replace("\n", " ").split("\0")
    rewrites = []
    if not options.sep and (unwrap := _unwrapper(lines)):
        lines = list(map(unwrap, lines))
        rewrites.append(unwrap)
    layout = _best_layout(lines, options)
    if layout is None:
        first = next((line.strip() for line in lines if line.strip()), None)
        found = f"It holds no rows of numbers: it starts {first[:80]!r}" if first else "It is empty"
        advice = [_SEPARATOR] if first else []
        raise NoTable(f"{found}. Check the download or the export.", *advice)
    if quote := _date_quoter(layout.typical[0]):
        other = _best_layout(list(map(quote, lines)), options) or layout
        words = layout.kinds.count(Kind.TEXT)
        has_loose_words = words > (other.kinds.count(Kind.TEXT) if layout.names else 0)
        if (other.merit > layout.merit and other.names != layout.names) or has_loose_words:
            layout = other if other.names else _numbered_as_written(other)
            rewrites.append(quote)
    start = sum(len(line) + 1 for line in raw[: layout.start])
    return dialect_of(layout, lines, options, rewrites), start


def dialect_of(
    layout: Layout,
    lines: Sequence[str],
    options: Options,
    rewrites: Sequence[Callable[[str], str]] = (),
) -> Dialect:
    """Return the dialect of a table that is laid out so, with what its publisher defines."""
    mark = layout.separator
    for line in lines[: layout.start + 1][-5:] if layout.kinds.count(Kind.DATE) != 1 else ():
        refuse_times_across(Row(line, mark).cells)
    width = max(len(layout.names), *(len(row.cells) for row in layout.typical))
    given = [unicodedata.normalize("NFC", " ".join(name.split())) for name in layout.names]
    names = distinct([name if name.strip(",;") else "" for name in given], width)
    numeric = {
        name: [row.cells[place] for row in layout.typical if place < len(row.cells)]
        for place, name in enumerate(names)
        if place >= len(layout.kinds) or layout.kinds[place] in (Kind.NUMBER, Kind.EMPTY)
    }
    shown = (next(filter(None, map(decimal_mark, c)), None) for c in [*numeric.values()][:50])
    votes = Counter(filter(None, shown))
    decimal = options.decimal or max(sorted(votes), key=votes.__getitem__, default=None)
    labels = {name for name, cells in numeric.items() if _is_padded_id(name, cells, options)}
    plain = {name for name, cells in numeric.items() if _is_plain(cells, decimal, mark)}
    units = {name: unit.strip("()[]") for name, unit in zip(names, layout.units, strict=False)}
    kind = "single column" if mark == NO_SEPARATOR else f"{_MARKS.get(mark, mark)}-separated table"
    dialect = Dialect(
        separator=mark,
        names=names,
        headed=len(layout.names) or len(names),
        preamble=tuple(lines[: layout.start]),
        example=max(layout.typical, key=lambda row: row.width).line,
        format=kind,
        units={name: unit for name, unit in units.items() if unit.strip("-–")},
        decimal=decimal,
        text=frozenset(names) - plain,
        labels=frozenset(labels),
        rewrites=tuple(rewrites),
    )
    dialect = as_published(dialect)
    if options.header is None and all(map(headings.is_unnamed, dialect.names)):
        _warn_of_unused_header(dialect)
    return dialect


def _warn_of_unused_header(dialect: Dialect) -> None:
    """Say so if the line above a table with no headings names a time, as a header would."""
    above = next((line.strip() for line in reversed(dialect.preamble) if line.strip()), "")
    names = re.split(r"[\s,;|]+", above.strip("#% "))
    if len(names) > 1 and headings.hints_at_time(names[0]):
        notify(
            f"The line {above[:80]!r} does not split into the table's {len(dialect.names)} "
            "columns, so they are numbered.",
            Remedy("If it holds their names, give {header} and {sep}.", header=..., sep=...),
        )


def _numbered_as_written(layout: Layout) -> Layout:
    """Name the columns of a table with no header, counting each word of its date as one."""
    words = (len(cell.split()) or 1 for cell in max(layout.typical, key=lambda r: r.width).cells)
    return replace(layout, names=[f"column {n}" for n in accumulate(words, initial=1)][:-1])


def _first_lines(text: bytes, count: int) -> list[bytes]:
    """Return the first lines. A heading in quotes that runs over several counts as one."""
    *lines, rest = text[:_HEAD_BYTES].split(b"\n", count)
    if not lines and len(text) > _HEAD_BYTES:
        raise TailcastError(
            f"Its first line is over {_HEAD_BYTES:,} bytes long. Give each time a line of its own."
        )
    if len(text) <= _HEAD_BYTES and len(lines) < count:
        lines.append(rest)
    odd = [n for n, line in enumerate(lines[:80]) if line.count(b'"') % 2 and line[:1] != b"#"]
    for start, end in reversed(list(zip(odd[::2], odd[1::2], strict=False))):
        if re.search(rb'(^|[,;\t])"[^"]+$', lines[start]):
            lines[start : end + 1] = [b"\n".join(lines[start : end + 1])]
    return lines


def _is_plain(cells: Sequence[str], decimal: str | None, separator: str) -> bool:
    """Tell whether a column can be parsed at once, with no fear of taking 1.234 for a decimal."""
    marked = [cell for cell in cells if "." in cell or "," in cell]
    proven = decimal is not None and decimal in map(decimal_mark, marked)
    if not marked:
        return decimal is not None or separator == ","
    if decimal != "," and separator in (",", SPACES) and all("," not in cell for cell in marked):
        return len(marked) == sum(kind_of(cell) is Kind.NUMBER for cell in cells) or proven
    return proven


def _is_padded_id(name: str, cells: Sequence[str], options: Options) -> bool:
    """Tell whether a column holds identifiers such as 02177000, which must keep their zeros."""
    padded = any(re.fullmatch(r"0\d+", cell) for cell in cells)
    return padded and (headings.names_identifier(name) or options.is_key(name))


def _best_layout(lines: Sequence[str], options: Options) -> Layout | None:
    """Return the layout under the separator that turns the lines into dates and numbers.

    Where several do, as with ``1,5``, the header decides.
    """
    if options.separator:
        return find_layout([Row(line, options.separator) for line in lines], options.header)
    below = lines[options.header or 0 :]
    sample = [below[n] for n in sampled(below)]
    capacity.check("columns", 1 + max(map("".join(sample[-1:]).count, "\t;|,")))
    present = "".join([*sample, SPACES, NO_SEPARATOR])
    marks = [mark for mark in _SEPARATORS if mark in present]
    score = cache(partial(_digits_in_values, sample))
    digits = _digits(present)  # no score is higher, so the usual file needs only its first
    unnamed = []
    for mark in marks:
        if score(mark) <= 0.6 * digits and score(mark) <= 0.6 * max(map(score, marks)):
            continue
        layout = find_layout([Row(line, mark) for line in lines], options.header)
        if layout and not (mark == "\t" and _only_aligned(layout)):
            is_named = layout.names and Kind.NUMBER not in layout.kinds[len(layout.names) :]
            if mark == "\t" and not is_named:  # the header may have spaces where rows have tabs
                spaced = find_layout([Row(line, SPACES) for line in lines], options.header)
                return spaced if spaced and spaced.merit > 1 else layout
            if is_named or mark in ";|":
                return layout
            unnamed.append(layout)
    if len(unnamed) > 1 and unnamed[0].separator == ",":
        is_ragged = len({line.count(",") for line in sample}) > 1 and not unnamed[0].names
        return unnamed[1] if options.decimal == "," or is_ragged else unnamed[0]
    return next(iter(unnamed), None)


def _unwrapper(lines: Sequence[str]) -> Callable[[str], str] | None:
    """Return what restores a line, if a spreadsheet took each for one cell and padded it."""
    sample = [lines[n] for n in sampled(lines)]
    if not any(line.endswith((",", ";", "\t", '"')) for line in sample):
        return None
    for mark in ",;\t":
        changed = [line for line in sample if _unwrapped(line, mark) != line]
        whole = [_unwrapped(line, mark) for line in changed if Row(line, mark).width == 1]
        is_whole_row = sum(kind_of(line) is Kind.TEXT for line in whole) > 0.6 * len(sample)
        if is_whole_row and not any(line.endswith((";", "\t")) for line in whole):
            return partial(_unwrapped, mark=mark)
    return None


def _date_quoter(row: Row) -> Callable[[str], str] | None:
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
    return _digits("".join(cell for cell in cells if kind_of(cell) in VALUES))


def _digits(text: str) -> int:
    return sum(map(str.isdecimal, text))


def _only_aligned(layout: Layout) -> bool:
    """Tell whether runs of tabs were typed to line the columns up, and mark no empty cells."""
    named = [bool(name) for name in layout.names]
    filled = [[bool(cell) for cell in row.cells[: row.width]] for row in layout.typical]
    is_full = Kind.TEXT not in layout.kinds and all(sum(row) == sum(named) for row in filled)
    return is_full and any(row != named[: len(row)] for row in filled)
