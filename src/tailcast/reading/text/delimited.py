"""Reading a table of text: a whole file, or the lines of a feed as they come."""

import re

from tailcast.errors import Remedy, TailcastError
from tailcast.reading.dialect import Dialect
from tailcast.reading.options import Options
from tailcast.reading.table import FileTable, interpret
from tailcast.reading.text.body import read_body
from tailcast.reading.text.sniffing import sniff

# Guessing among code pages goes wrong on tables, which hold few letters: "°C" becomes Chinese.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def read_text(data: bytes, options: Options) -> FileTable:
    """Read a file's bytes. The result's ``dialect`` serves to read lines that follow them."""
    text = as_utf8(data, options.encoding)
    dialect, start = sniff(text, options)
    cells = read_body(text, dialect, start, stamps=1 if options.issued is None else 2)
    return interpret(cells, dialect, options)


def read_more(lines: bytes, dialect: Dialect, options: Options) -> FileTable:
    """Read whole lines of data in a dialect already learned, deciding nothing anew.

    A call costs a few milliseconds however few the lines, so pass all that have arrived.
    """
    return interpret(read_body(as_utf8(lines, options.encoding), dialect), dialect, options)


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
        match = min(matches, key=lambda each: each.encoding != "utf_8")
        data = str(match).removeprefix("\ufeff").encode()
    data = data.replace(b"\0", b"").rstrip(b"\x1a")  # loggers pad with NUL; DOS ends with Ctrl-Z
    has_bare_returns = b"\r" in data and re.search(rb"\r(?!\n)", data)
    return re.sub(rb"\r+\n|\r", b"\n", data) if has_bare_returns else data
