"""The lines of data as a table of floats and text, before any meaning is read into them."""

import io
import re
from importlib.util import find_spec
from typing import Any

import pandas as pd

from tailcast.errors import TailcastError, notify
from tailcast.reading import limits
from tailcast.reading.dialect import Dialect
from tailcast.reading.sources import arrow_file
from tailcast.reading.text.aligned import filled
from tailcast.reading.text.rows import COMMENT, NO_SEPARATOR, SPACES, Row
from tailcast.series.cells import BLANKS, Kind, kind_of

_TAIL = 1 << 18  # bytes, that show how a line ends
_LONG = 200_000  # bytes; below this, loading PyArrow's parser costs more than it saves
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|\+00:00)?)?")


def read_body(text: bytes, dialect: Dialect, start: int = 0, stamps: int = 1) -> pd.DataFrame:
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
        body, width = filled(bytes(body), dialect.headed)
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
    *above, last = (Row(line, dialect.separator) for line in lines)
    is_short = len(last.cells) < above[-1].width and len(above[-1].cells) >= dialect.headed
    usual = set(map(_decimals, above))
    is_fewer = len(above) >= 10 and _decimals(last) < min(usual)
    is_cut = is_fewer and (len(usual) == 1 or _decimals(last) == 0)
    if is_short or is_cut or last.line.count('"') % 2:
        notify(f"Dropped the last line, which is cut short: {last.line[:80]!r}.")
        return body[: len(body) - len(tail) + tail.rfind(b"\n") + 1]
    return body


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
    limits.check_table(lines if is_regular else marks.count(b"\n"), width)
    return width, is_regular and first.count(separator) == width - 1
