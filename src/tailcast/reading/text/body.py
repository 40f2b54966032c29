"""The lines of data as a table of floats and text, before any meaning is read into them."""

import io
import re

import pandas as pd

from tailcast.errors import TailcastError, notify
from tailcast.reading import limits
from tailcast.reading.dialect import Dialect
from tailcast.reading.text.aligned import filled
from tailcast.reading.text.rows import COMMENT, NO_SEPARATOR, SPACES, Row
from tailcast.series.cells import BLANKS

_TAIL = 1 << 18  # bytes, that show how a line ends
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|\+00:00)?)?")


def read_body(body: bytes, dialect: Dialect) -> pd.DataFrame:
    """Return the cells of lines of data. Cells past the dialect's columns get columns too."""
    for rewrite in dialect.rewrites:
        body = "\n".join([line and rewrite(line) for line in body.decode().split("\n")]).encode()
    if any(mark in body for mark in (b"#", b"%", b"`")):
        body = re.sub(rf"\n[ \t]*{COMMENT}.*".encode(), b"", b"\n" + body)[1:]
    body = _without_unfinished_line(body, dialect)
    if dialect.separator == SPACES:
        body, width = filled(body, dialect.headed)
    else:
        width = _widest(body, dialect)
    names = [*dialect.names, *(f"cell {n + 1}" for n in range(len(dialect.names), width))]
    example = zip(names, Row(dialect.example, dialect.separator).cells, strict=False)
    times = [name for name, cell in example if _ISO.fullmatch(cell) and name not in dialect.labels]
    times = times[:1]  # pandas reads these fastest itself; if one is spoilt, all stay text
    texts = (dialect.text | dialect.labels) - set(times)
    try:
        return pd.read_csv(
            io.BytesIO(body),
            sep=r"\s+" if dialect.separator == SPACES else dialect.separator,
            names=names,
            index_col=False,
            dtype=dict.fromkeys(texts, "O"),
            parse_dates=times,
            date_format="ISO8601",
            # NA is no value among numbers, but among labels it is Namibia.
            na_values={name: [""] if name in texts else BLANKS for name in names},
            keep_default_na=False,
            decimal=dialect.decimal or ".",
            skip_blank_lines=dialect.separator != NO_SEPARATOR,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        odd = next((line for line in body.split(b"\n") if line.count(b'"') % 2), b"")
        raise TailcastError(
            f"A quotation mark is never closed, in {odd.decode()[:80]!r}. Remove it, or close it."
        ) from error


def _without_unfinished_line(body: bytes, dialect: Dialect) -> bytes:
    """Drop a last line with no line end, if it has fewer cells or decimals than those above it."""
    lines = body[-_TAIL:].decode(errors="replace").replace("\r", "").split("\n")[-50:]
    if len(lines) < 2 or not lines[-1].strip():
        return body
    *above, last = (Row(line, dialect.separator) for line in lines)
    is_short = len(last.cells) < above[-1].width and len(above[-1].cells) >= dialect.headed
    usual = set(map(_decimals, above))
    is_fewer = len(above) >= 10 and _decimals(last) < min(usual)
    is_cut = is_fewer and (len(usual) == 1 or _decimals(last) == 0)
    if is_short or is_cut or last.line.count('"') % 2:
        notify(f"Dropped the last line, which is cut short: {last.line[:80]!r}.")
        return body[: body.rfind(b"\n") + 1]
    return body


def _decimals(row: Row) -> int:
    found = re.search(r"[.,](\d+)$", "".join(row.cells[-1:]))
    return len(found[1]) if found else 0


def _widest(body: bytes, dialect: Dialect) -> int:
    """Return the number of cells in the widest line, or in the header."""
    separator = dialect.separator.encode()
    marks = body.translate(None, bytes(set(range(256)) - {*separator, *b'"\n'}))
    marks = re.sub(rb'"[^"\n]*"?', b"", marks) if b'"' in marks else marks
    width = len(dialect.names)
    if separator * width in marks:
        width = max(map(len, marks.split(b"\n"))) + 1
    limits.check_table(marks.count(b"\n"), width)
    return width
