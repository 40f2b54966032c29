"""Reading a table of text: a whole file, or the lines of a feed as they come."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from typing import Any

import pandas as pd

from tailcast.errors import Remedy, TailcastError, notify
from tailcast.reading import capacity
from tailcast.reading.dialect import Dialect
from tailcast.reading.options import Options
from tailcast.reading.sources import arrow_file
from tailcast.reading.table import FileTable, interpret
from tailcast.reading.text.rows import COMMENT, NO_SEPARATOR, SPACES, Row
from tailcast.reading.text.sniffing import sniff
from tailcast.series.cells import BLANKS, VALUES, Kind, kind_of
from tailcast.series.columns.values import as_number

# Guessing among code pages goes wrong on tables, which hold few letters: "°C" becomes Chinese.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_TAIL = 1 << 18  # bytes, that show how a line ends
_LONG = 200_000  # bytes; below this, loading PyArrow's parser costs more than it saves
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|\+00:00)?)?")
_CELL = re.compile(rb'"[^"]*"|\S+')


_growing = ContextVar("growing", default=False)


@contextmanager
def growing_files(are_growing: bool) -> Iterator[None]:
    """While a logger may be writing the files, read no line that has yet to end."""
    token = _growing.set(are_growing)
    try:
        yield
    finally:
        _growing.reset(token)


def read_text(data: bytes, options: Options) -> FileTable:
    """Read a file's bytes. The result's ``dialect`` serves to read lines that follow them."""
    text = as_utf8(data, options.encoding)
    dialect, start = sniff(text, options)
    cells = _read_body(text, dialect, start, stamps=1 if options.issued is None else 2)
    return interpret(cells, dialect, options)


def read_more(lines: bytes, dialect: Dialect, options: Options) -> FileTable:
    """Read whole lines of data in a dialect already learned, deciding nothing anew.

    A call costs a few milliseconds however few the lines, so pass all that have arrived.
    """
    return interpret(_read_body(as_utf8(lines, options.encoding), dialect), dialect, options)


def as_utf8(data: bytes, encoding: str | None = None) -> bytes:
    """Return text as UTF-8 whose lines end in LF or CRLF."""
    if encoding or not data.isascii():
        from charset_normalizer import from_bytes

        matches = from_bytes(
            data, cp_isolation=[encoding] if encoding else _ENCODINGS, threshold=100
        )
        if not matches:
            raise TailcastError(
                f"It is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. If it is a "
                "table, save it as UTF-8.",
                Remedy("Or name its encoding, as in {encoding}.", encoding="cp932"),
            )
        match = min(matches, key=lambda decoding: decoding.encoding != "utf_8")
        data = str(match).removeprefix("\ufeff").encode()
    data = data.replace(b"\0", b"").rstrip(b"\x1a")  # loggers pad with NUL; DOS ends with Ctrl-Z
    has_bare_returns = b"\r" in data and re.search(rb"\r(?!\n)", data)
    return re.sub(rb"\r+\n|\r", b"\n", data) if has_bare_returns else data


def _read_body(text: bytes, dialect: Dialect, start: int = 0, stamps: int = 1) -> pd.DataFrame:
    """Return the cells of the lines from ``start`` on. Any past the dialect's get columns too.

    A row is expected to have so many ``stamps``: two, in an archive of runs.
    """
    body: bytes | memoryview = memoryview(text)[start:]  # a copy costs a tenth of the time
    for rewrite in dialect.rewrites:
        lines = str(body, "utf-8").split("\n")
        body = "\n".join([line and rewrite(line) for line in lines]).encode()
    if any(text.find(mark, start) >= 0 for mark in (b"#", b"%", b"`")):
        body = re.sub(rf"\n[ \t]*{COMMENT}.*".encode(), b"", b"\n" + body)[1:]
    body = _without_unfinished_line(memoryview(body), dialect)
    if dialect.separator == SPACES:
        body, width = _with_blanks(bytes(body), dialect.headed)
        is_regular = False
    else:
        width, is_regular = _shape(memoryview(body), dialect)
    names = [*dialect.names, *(f"cell {n + 1}" for n in range(len(dialect.names), width))]
    example = dict(zip(names, Row(dialect.example, dialect.separator).cells, strict=False))
    times = [name for name in example if _ISO.fullmatch(example[name])]
    # The parser reads these fastest itself; if one is spoilt, all stay text.
    times = [name for name in times if name not in dialect.labels][:stamps]
    texts = (dialect.text | dialect.labels) - set(times)
    options: dict[str, Any]
    # NA is no value among numbers, but among labels it is Namibia.
    if by_arrow := is_regular and len(body) > _LONG and find_spec("pyarrow"):
        texts |= {name for name in times if ":" not in example[name]}
        has_labels = any(kind_of(example.get(name, "")) is not Kind.DATE for name in texts)
        # A first row of words keeps PyArrow from taking 007 for a number.
        kinds = dict.fromkeys(texts, "text") | {n: example[n] for n in times if n not in texts}
        first = dialect.separator.join(kinds.get(name, "0") for name in names)
        file = arrow_file(f"{first}\n".encode(), body)
        options = {"engine": "pyarrow", "na_values": [""] if has_labels else BLANKS}
    else:
        file = io.BytesIO(body)
        options = {
            "na_values": {name: [""] if name in texts else BLANKS for name in names},
            "dtype": dict.fromkeys(texts, "O"),
            "parse_dates": times,
            "date_format": "ISO8601",
            "index_col": False,
            "skipinitialspace": True,
            "low_memory": False,
        }
    try:
        cells = pd.read_csv(
            file,
            sep=r"\s+" if dialect.separator == SPACES else dialect.separator,
            names=names,
            keep_default_na=False,
            decimal=dialect.decimal or ".",
            skip_blank_lines=dialect.separator != NO_SEPARATOR,
            **options,
        )
    except pd.errors.ParserError as error:
        odd = next((line for line in bytes(body).split(b"\n") if line.count(b'"') % 2), b"")
        raise TailcastError(
            f"A quotation mark is never closed, in {odd.decode()[:80]!r}. Remove it, or close it."
        ) from error
    if not by_arrow:
        return cells
    cells = cells.iloc[1:].reset_index(drop=True)
    dated = (name for name, dtype in cells.dtypes.items() if dtype.kind == "M")
    return cells.assign(**{name: cells[name].dt.as_unit("us") for name in dated})


def _without_unfinished_line(body: memoryview, dialect: Dialect) -> memoryview:
    """Drop a last line with no line end, if it has fewer cells or decimals than those above it."""
    tail = bytes(body[-_TAIL:])
    lines = tail.decode(errors="replace").replace("\r", "").split("\n")[-50:]
    if len(lines) < 2 or not lines[-1].strip():
        return body
    finished = body[: len(body) - len(tail) + tail.rfind(b"\n") + 1]
    if _growing.get():
        notify("The last line has no line end, so it is left until it has one.")
        return finished
    *above, last = (Row(line, dialect.separator) for line in lines)
    is_short = len(last.cells) < above[-1].width and len(above[-1].cells) >= dialect.headed
    usual = set(map(_decimals, above))
    is_fewer = len(above) >= 10 and _decimals(last) < min(usual)
    is_cut = is_fewer and (len(usual) == 1 or _decimals(last) == 0)
    if is_short or is_cut or last.line.count('"') % 2:
        notify(f"Dropped the last line, which is cut short: {last.line[:80]!r}.")
        return finished
    if len(above) > 3 and _lacks_digits(last, above[1:][-10:]):
        notify(
            f"The last line, {last.line[:80]!r}, has no line end, and its last number is far "
            "under those above it. It was kept, but may still be being written."
        )
    return body


def _lacks_digits(last: Row, above: list[Row]) -> bool:
    """Tell whether a row ends in a whole number that is under half of each one above it."""
    ends = [row.cells[-1] if row.cells else "" for row in (last, *above)]
    own, *others = (abs(as_number(end)) for end in ends)
    return ends[0].lstrip("-").isdecimal() and all(2 * own < other for other in others)


def _decimals(row: Row) -> int:
    found = re.search(r"[.,](\d+)$", "".join(row.cells[-1:]))
    return len(found[1]) if found else 0


def _shape(body: memoryview, dialect: Dialect) -> tuple[int, bool]:
    """Return the most cells in a line or the header, and whether all lines are strictly alike.

    PyArrow takes only such lines: it pads no short one, and sees no quote after a space.
    """
    separator = dialect.separator.encode()
    others = bytes(set(range(256)) - {*separator, *b'"\n'})
    pieces = (bytes(body[at : at + _TAIL]) for at in range(0, len(body), _TAIL))
    marks = b"".join(piece.translate(None, others) for piece in pieces)
    marks += b"" if bytes(body[-1:]) == b"\n" else b"\n"
    first = marks[: marks.find(b"\n") + 1]
    lines = len(marks) // len(first)
    is_regular = marks == first * lines
    if b'"' in first:
        is_regular &= b'"' not in first.replace(b'""', b"") and b' "' not in bytes(body)
    marks = first if is_regular else re.sub(rb'"[^"\n]*"?', b"", marks)
    width = len(dialect.names)
    if marks.count(separator) >= width and (is_regular or separator * width in marks):
        width = max(line.count(separator) for line in marks.split(b"\n")) + 1
    capacity.check_table(lines if is_regular else marks.count(b"\n"), width)
    return width, is_regular and first.count(separator) == width - 1


def _with_blanks(body: bytes, width: int) -> tuple[bytes, int]:
    """Return lines with "" in the blanks, so that no value shifts; and the most cells in one."""
    lines = body.splitlines()
    counts = [len(_CELL.findall(line) if b'"' in line else line.split()) for line in lines]
    capacity.check_table(len(lines), max([width, *counts]))
    short = [n for n, count in enumerate(counts) if 1 < count < width]
    full = [line for line, count in zip(lines, counts, strict=True) if short and count == width]
    columns = list(zip(*map(_places, full[:: len(full) // 200 + 1]), strict=True))
    # A column is aligned if all its cells end, or all start, at the same place.
    edges = {
        (side, places[0][side]): column
        for column, places in enumerate(columns)
        for side in (0, 1)
        if len({place[side] for place in places}) == 1
    }
    for n in short if full else ():
        lines[n] = _spread(lines[n], edges, width)
    return b"\n".join(lines), max(counts, default=0)


def _places(line: bytes) -> list[tuple[int, int]]:
    return [cell.span() for cell in _CELL.finditer(line)]


def _spread(line: bytes, edges: dict[tuple[int, int], int], width: int) -> bytes:
    cells = _CELL.findall(line)
    kinds = [kind_of(cell.decode(errors="replace")) for cell in cells]
    if kinds[0] not in VALUES and 2 * sum(kind in VALUES for kind in kinds) < len(cells) + 2:
        return line  # a note, not data
    places = [edges.get((1, end), edges.get((0, start), -1)) for start, end in _places(line)]
    if -1 not in places and places == sorted(set(places)):
        by_place = dict(zip(places, cells, strict=True))
        return b" ".join(by_place.get(place, b'""') for place in range(width))
    if len(cells) == 2 and kinds[1] is not Kind.NUMBER:
        return line  # a date and a time, with no values
    raise TailcastError(
        f"The line {line.decode(errors='replace').strip()[:80]!r} has {len(cells)} cells where "
        f"others have {width}, and its spaces do not show which are missing. Write NaN in the gaps."
    )
