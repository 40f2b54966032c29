"""From bytes to UTF-8 text with plain line ends."""

import codecs
import re

from tailcast.errors import TailcastError

# Guessing among code pages goes wrong on tables, which hold few letters: "°C" becomes Chinese.
_USUAL = ["utf_8", "utf_16", "utf_32", "cp1252"]
_NOT_TABLES = {
    rb"\s*<(?i:!doctype|html|head|body|\?xml|h1|title|table|div|!--)": (
        "It is a web page or XML, not a table: perhaps the error page of a failed download."
    ),
    rb'\s*(?:\{\s*["}]|\[\s*[{\[])': "It is JSON, not a table: perhaps a server's error message.",
    rb"%PDF": "It is a PDF document.",
    rb"version https://git-lfs": "It is a Git LFS pointer, not the data: run git lfs pull.",
    rb'"TOB[123]"': "It is a Campbell binary table: convert it to TOA5.",
    rb"[A-Z]{2}\w{9}\d{6}[A-Z]\w{3}[ -]": "It is a GHCN .dly file, with a month on each line.",
    rb"(?s).{0,400}?(?:[\x01-\x08\x0e-\x19].{0,40}?){4}": "It is a binary file of an unknown kind.",
}


def as_text(data: bytes, encoding: str | None) -> bytes:
    """Return a text file as UTF-8 whose lines end in LF or CRLF."""
    text = data if data.isascii() and not encoding else _recoded(data, encoding)
    text = text.removeprefix(codecs.BOM_UTF8)
    for start, what in _NOT_TABLES.items():
        if re.match(start, text[:1000]):
            raise TailcastError(f"{what} Give a table, such as CSV, xlsx or Parquet.")
    text = text.replace(b"\0", b"").rstrip(b"\x1a")  # loggers pad with NUL; DOS ends with Ctrl-Z
    if b"\r" in text and re.search(rb"\r(?!\n)", text):
        text = re.sub(rb"\r+\n|\r", b"\n", text)
    return text


def _recoded(data: bytes, encoding: str | None) -> bytes:
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=[encoding] if encoding else _USUAL, threshold=100)
    if (match := min(matches, key=lambda each: each.encoding != "utf_8", default=None)) is None:
        raise TailcastError(
            f"It is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. If it is a table, "
            'save it as UTF-8, or name its encoding: encoding="cp932" (--encoding cp932).'
        )
    return data if match.encoding == "utf_8" else str(match).encode()
