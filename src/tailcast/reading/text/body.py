"""The lines of data as a table of floats and text, before any meaning is read into them."""

import io
import re
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec

import pandas as pd

from tailcast.errors import TailcastError, notify
from tailcast.reading import limits
from tailcast.reading.dialect import Dialect
from tailcast.reading.sources import arrow_stream
from tailcast.reading.text import aligned
from tailcast.reading.text.rows import COMMENT, NO_SEPARATOR, SPACES, Row, unwrapped
from tailcast.series.cells import BLANKS

_LONG = 200_000  # bytes; below this, loading PyArrow's parser costs more than it saves
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|\+00:00)?")
# Before 3.1, pandas lets PyArrow turn 007 into 7 although it was asked for text.
_ARROW_KEEPS_TEXT = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
_C_OPTIONS = {"skipinitialspace": True, "low_memory": False, "index_col": False}


def read_body(text: bytes, start: int, dialect: Dialect) -> pd.DataFrame:
    """Return the cells of the lines from ``start`` on."""
    if len(text) * len(dialect.names) > limits.LIMITS["cells"] or len(text) > limits.LIMITS["rows"]:
        limits.check_table(text.count(b"\n", start), len(dialect.names))
    body = _tidied(text, start, dialect)
    if dialect.spans:
        return _parsed(aligned.cut(bytes(body), dialect.spans), replace(dialect, separator="\t"))
    frame = _parsed(body, dialect)
    if dialect.separator == SPACES and frame[dialect.names[dialect.headed - 1]].isna().any():
        frame = _parsed(aligned.filled(bytes(body), dialect.headed), dialect)
    if dialect.glued:
        first, *rest = (dialect.names[place] for place in dialect.glued)
        frame[first] = frame[first].str.cat([frame.pop(name) for name in rest], " ", na_rep="")
    return frame


def _tidied(text: bytes, start: int, dialect: Dialect) -> memoryview:
    """Return the lines of data, less comments and a half-written last line."""
    if dialect.wrapper:
        lines = text[start:].decode().split("\n")
        text, start = "\n".join(unwrapped(line, dialect.wrapper) for line in lines).encode(), 0
    if any(text.find(mark, start) >= 0 for mark in (b"#", b"%", b"`")):
        text, start = re.sub(rf"\n[ \t]*{COMMENT}.*".encode(), b"", b"\n" + text[start:]), 1
    end = text.rfind(b"\n", start) + 1
    if 0 < end < len(text) and not dialect.spans:
        before = text[max(start, text.rfind(b"\n", start, end - 1) + 1) : end]
        previous = Row(before.decode().rstrip("\r\n"), dialect.separator)
        last = Row(text[end:].decode(), dialect.separator)
        is_short = len(last.cells) < previous.width and len(previous.cells) >= dialect.headed
        if last.width and (is_short or last.line.count('"') % 2):
            notify(f"Dropped the last line, which is cut short: {last.line[:80]!r}.")
            return memoryview(text)[start:end]
    return memoryview(text)[start:]


def _parsed(body: bytes | memoryview, dialect: Dialect) -> pd.DataFrame:
    """Parse lines by pandas' PyArrow engine if they are many and even, or else by its C engine."""
    texts = dialect.text | dialect.labels | {dialect.names[place] for place in dialect.glued}
    example = zip(dialect.names, Row(dialect.example, dialect.separator).cells, strict=False)
    iso_times = {name for name, cell in example if _ISO.fullmatch(cell)} - dialect.labels
    is_padded = dialect.separator == SPACES or f"{dialect.separator} " in dialect.example
    suits_arrow = len(body) > _LONG and not is_padded and (_ARROW_KEEPS_TEXT or texts <= iso_times)
    if suits_arrow and find_spec("pyarrow"):
        with suppress(pd.errors.ParserError):  # it takes no line with more cells, or fewer
            return _read_csv(body, dialect, "pyarrow", texts - iso_times, len(dialect.names))
    try:
        return _read_csv(body, dialect, "c", texts, _widest(bytes(body), dialect))
    except pd.errors.ParserError as error:
        odd = next((line for line in bytes(body).split(b"\n") if line.count(b'"') % 2), b"")
        raise TailcastError(
            f"A quotation mark is never closed, in {odd.decode()[:80]!r}. Remove it, or close it."
        ) from error


def _read_csv(
    body: bytes | memoryview, dialect: Dialect, engine: str, texts: frozenset[str], width: int
) -> pd.DataFrame:
    """Parse lines, leaving ``texts`` as written. Cells past the dialect's columns get columns."""
    surplus = [f"cell {place + 1}" for place in range(len(dialect.names), width)]
    names = {f"c{place}": name for place, name in enumerate([*dialect.names, *surplus])}
    header = dialect.separator.join(names).encode() + b"\n"
    # NA is no value among numbers, but among labels it is Namibia. PyArrow takes one list for all.
    blanks = {key: [""] if name in texts else list(BLANKS) for key, name in names.items()}
    frame = pd.read_csv(
        io.BytesIO(header + body) if engine == "c" else arrow_stream(header, body),
        engine=engine,
        sep=r"\s+" if dialect.separator == SPACES else dialect.separator,
        dtype={key: "O" for key, name in names.items() if name in texts} or None,
        na_values=blanks if engine == "c" else min(blanks.values(), key=len),
        keep_default_na=False,
        decimal=dialect.decimal or ".",
        skip_blank_lines=dialect.separator != NO_SEPARATOR,
        **(_C_OPTIONS if engine == "c" else {}),
    ).rename(columns=names)
    for name in frame.columns[[dtype.kind == "M" for dtype in frame.dtypes]]:
        frame[name] = frame[name].dt.as_unit("us")
    return frame


def _widest(body: bytes, dialect: Dialect) -> int:
    """Return the number of cells in the widest line, or in the header."""
    if dialect.separator == SPACES:
        counts = [len(line.split()) for line in re.sub(rb'"[^"\n]*"', b"_", body).split(b"\n")]
    else:
        others = bytes(set(range(256)) - set(f'{dialect.separator}"\n'.encode()))
        marks = re.sub(rb'"[^"\n]*"?', b"", body.translate(None, others))
        counts = [len(line) + 1 for line in marks.split(b"\n")]
    width = max(len(dialect.names), max(counts))
    limits.check_table(len(counts), width)
    return width
