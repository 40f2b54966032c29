"""The lines of data as a table of floats and text, before any meaning is read into them."""

import re
from dataclasses import replace

import pandas as pd

from tailcast.errors import notify
from tailcast.reading import limits
from tailcast.reading.dialect import Dialect
from tailcast.reading.text import aligned
from tailcast.reading.text.parsers import parse
from tailcast.reading.text.rows import COMMENT, SPACES, Row, unwrapped


def read_body(text: bytes, start: int, dialect: Dialect) -> pd.DataFrame:
    """Return the cells of the lines from ``start`` on."""
    if len(text) * len(dialect.names) > limits.LIMITS["cells"] or len(text) > limits.LIMITS["rows"]:
        limits.check_table(text.count(b"\n", start), len(dialect.names))
    text, start = _tidied(text, start, dialect)
    if dialect.spans:
        return parse(aligned.cut(text[start:], dialect.spans), 0, replace(dialect, separator="\t"))
    frame = parse(text, start, dialect)
    if dialect.separator == SPACES and frame[dialect.names[dialect.headed - 1]].isna().any():
        frame = parse(aligned.filled(text[start:], dialect.headed), 0, dialect)
    if dialect.glued:
        first, *rest = (dialect.names[place] for place in dialect.glued)
        frame[first] = frame[first].str.cat([frame.pop(name) for name in rest], " ", na_rep="")
    return frame


def _tidied(text: bytes, start: int, dialect: Dialect) -> tuple[bytes, int]:
    """Return the text less its comments and a half-written last line, with repairs made."""
    if dialect.wrapper:
        lines = text[start:].decode(errors="replace").split("\n")
        text, start = "\n".join(unwrapped(line, dialect.wrapper) for line in lines).encode(), 0
    if any(text.find(mark, start) >= 0 for mark in (b"#", b"%", b"`")):
        text, start = re.sub(rf"\n[ \t]*{COMMENT}.*".encode(), b"", b"\n" + text[start:]), 1
    for pattern, replacement, notice in dialect.repairs:
        (text, count), start = re.subn(pattern, replacement, text[start:]), 0
        if count:
            notify(notice.format(count))
    end = text.rfind(b"\n", start) + 1
    if 0 < end < len(text) and not dialect.spans:
        before = text[max(start, text.rfind(b"\n", start, end - 1) + 1) : end]
        last, previous = (
            Row(line.decode(errors="replace").rstrip("\r\n"), dialect.separator)
            for line in (text[end:], before)
        )
        is_short = len(last.cells) < previous.width and len(previous.cells) >= dialect.headed
        if last.width and (is_short or last.line.count('"') % 2):
            notify(f"Dropped the last line, which is cut short: {last.line[:80]!r}.")
            text = text[:end]
    return text, start
