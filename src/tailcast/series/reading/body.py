"""The lines of data as a table of floats and text, before any meaning is read into them."""

import io
import re
from importlib.util import find_spec
from itertools import pairwise

import pandas as pd

from tailcast._support.threads import spans, thread_map
from tailcast.errors import TailcastError, notify
from tailcast.series.reading import aligned, limits
from tailcast.series.reading.cells import BLANKS
from tailcast.series.reading.dialect import Dialect
from tailcast.series.reading.rows import COMMENT, NO_SEPARATOR, SPACES, Row, unwrapped

_ARROW_FROM = 200_000  # bytes; below this, loading its parser costs more than it saves
_PIECE = 1 << 22  # bytes
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(Z|\+00:00)?)?")


def read_body(text: bytes, start: int, dialect: Dialect) -> pd.DataFrame:
    """Parse the lines from ``start`` on. Cells past the dialect's columns get columns of their own."""
    if len(text) * len(dialect.names) > limits.LIMITS["cells"] or len(text) > limits.LIMITS["rows"]:
        limits.check_table(text.count(b"\n", start), len(dialect.names))
    text, start = _tidied(text, start, dialect)
    if dialect.spans:
        return _by_pandas(aligned.cut(text[start:], dialect.spans), 0, dialect, "\t")
    frame = None
    if len(text) > _ARROW_FROM and dialect.separator != SPACES and find_spec("pyarrow"):
        frame = _by_arrow(memoryview(text)[start:], dialect)
    if frame is None:
        frame = _by_pandas(text, start, dialect, dialect.separator)
    if dialect.separator == SPACES and frame[dialect.names[-1]].isna().any():
        frame = _by_pandas(aligned.filled(text[start:], len(dialect.names)), 0, dialect, SPACES)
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


def _by_arrow(body: memoryview, dialect: Dialect) -> pd.DataFrame | None:
    """Parse a clean table on all cores; None if it is not clean."""
    import pyarrow as pa
    from pyarrow import csv

    types = dict.fromkeys(dialect.names, pa.float64())
    types |= dict.fromkeys(dialect.text | dialect.labels, pa.string())
    cells = dict(zip(dialect.names, Row(dialect.example, dialect.separator).cells, strict=False))
    for name in dialect.text:
        if iso := _ISO.fullmatch(cells.get(name, "")):
            types[name] = pa.timestamp("us", "UTC" if iso[1] else None)
    try:
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(body)),
            csv.ReadOptions(column_names=dialect.names),
            csv.ParseOptions(
                delimiter=dialect.separator, ignore_empty_lines=len(dialect.names) > 1
            ),
            csv.ConvertOptions(
                column_types=types, null_values=BLANKS, decimal_point=dialect.decimal or "."
            ),
        )
    except pa.ArrowInvalid:
        return None
    frame = table.to_pandas(split_blocks=True)
    for name in (name for name in dialect.names if types[name] == pa.string()):
        if frame[name].str.startswith(' "').any():  # only pandas sees quotes after a space
            return None
        frame[name] = frame[name].mask(frame[name] == "")
    return frame


def _by_pandas(text: bytes, start: int, dialect: Dialect, separator: str) -> pd.DataFrame:
    texts = dialect.text | dialect.labels | {dialect.names[place] for place in dialect.glued}

    def parse(piece: bytes, width: int) -> pd.DataFrame:
        names = [*dialect.names, *(f"cell {n + 1}" for n in range(len(dialect.names), width))]
        # A first line of full width keeps pandas from taking surplus cells for an index.
        ruler = separator.join(["x"] * width).encode() + b"\n"
        return pd.read_csv(
            io.BytesIO(ruler + piece),
            sep=r"\s+" if separator == SPACES else separator,
            header=0,
            names=names,
            dtype=dict.fromkeys(texts, object),
            na_values={name: [""] if name in texts else list(BLANKS) for name in names},
            keep_default_na=False,
            decimal=dialect.decimal or ".",
            skipinitialspace=True,
            skip_blank_lines=separator != NO_SEPARATOR,
            low_memory=False,
            encoding_errors="replace",
        )

    def work(ends: tuple[int, int]) -> pd.DataFrame:
        piece = text[slice(*ends)]
        lines = piece.split(b"\n", 1)[:1]
        try:
            if _widest(lines, separator) <= len(dialect.names):
                return parse(piece, len(dialect.names))
        except pd.errors.ParserError:
            pass
        width = max(len(dialect.names), _widest(lines := piece.split(b"\n"), separator))
        limits.check_table(len(lines), width)
        try:
            return parse(piece, width)
        except pd.errors.ParserError as error:
            odd = next((line for line in lines if line.count(b'"') % 2), b"")
            raise TailcastError(
                f"A quotation mark is never closed, in {odd[:80].decode(errors='replace')!r}. "
                "Remove it, or close it."
            ) from error

    pieces = thread_map(work, pairwise(_cuts(text, start)))
    return pieces[0] if len(pieces) == 1 else pd.concat(pieces, ignore_index=True)


def _widest(lines: list[bytes], separator: str) -> int:
    return max(
        len(line.split(None if separator == SPACES else separator.encode())) for line in lines
    )


def _cuts(text: bytes, start: int) -> list[int]:
    """Return places at which to share the text among the cores: line ends outside quotes."""
    cuts, quoted = [start], b'"' in text
    for span in spans(len(text) - start, least=_PIECE // 8, most=_PIECE)[1:]:
        cut = text.find(b"\n", start + span.start) + 1
        if cuts[-1] < cut < len(text) and not (quoted and text.count(b'"', cuts[-1], cut) % 2):
            cuts.append(cut)
    return [*cuts, len(text)]
