"""Delimited lines as floats and text, by PyArrow or by pandas, on all cores.

A long file is first tried as a clean one, whose ISO dates need never become Python strings.
"""

import io
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from itertools import pairwise

import numpy as np
import pandas as pd

from tailcast._support.threads import spans, thread_map
from tailcast.errors import TailcastError
from tailcast.reading import limits
from tailcast.reading.dialect import Dialect
from tailcast.reading.text.rows import NO_SEPARATOR, SPACES, Row
from tailcast.series.cells import BLANKS
from tailcast.series.dates.fields import NAT, NO_ZONE, Form, split
from tailcast.series.dates.ordering import times_in

_LONG = 200_000  # bytes; below this, loading PyArrow's parser costs more than it saves
_PIECE = 1 << 22  # bytes
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(Z|\+00:00)?)?")


class _NotClean(Exception):
    """Something in the lines needs the slower, more forgiving way."""


def parse(text: bytes, start: int, dialect: Dialect) -> pd.DataFrame:
    """Parse the lines from ``start`` on. Cells past the dialect's columns get columns too."""
    if len(text) > _LONG and not dialect.glued:
        with suppress(_NotClean):
            if dialect.separator != SPACES and find_spec("pyarrow"):
                return _by_arrow(memoryview(text)[start:], dialect, _iso_columns(dialect))
            return _by_pandas(text, start, dialect, _iso_columns(dialect))
    return _by_pandas(text, start, dialect, {})


def _iso_columns(dialect: Dialect) -> dict[str, str | None]:
    """Return the columns that start with an ISO date, each with its zone: UTC or none."""
    cells = zip(dialect.names, Row(dialect.example, dialect.separator).cells, strict=False)
    matches = {name: _ISO.fullmatch(cell) for name, cell in cells if name in dialect.text}
    return {name: "UTC" if match[1] else None for name, match in matches.items() if match}


def _by_arrow(body: memoryview, dialect: Dialect, iso: Mapping[str, str | None]) -> pd.DataFrame:
    import pyarrow as pa
    from pyarrow import csv

    texts = (dialect.text | dialect.labels) - iso.keys()
    types = {name: pa.string() if name in texts else pa.float64() for name in dialect.names}
    types |= {name: pa.timestamp("us", zone) for name, zone in iso.items()}
    try:
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(body)),
            csv.ReadOptions(column_names=dialect.names),
            csv.ParseOptions(delimiter=dialect.separator, ignore_empty_lines=len(types) > 1),
            csv.ConvertOptions(
                column_types=types, null_values=BLANKS, decimal_point=dialect.decimal or "."
            ),
        )
    except pa.ArrowInvalid as error:
        raise _NotClean from error
    frame = table.to_pandas(split_blocks=True)
    for name in texts:
        if frame[name].str.startswith(' "').any():  # only pandas sees quotes after a space
            raise _NotClean
        frame[name] = frame[name].mask(frame[name] == "")
    return frame


def _by_pandas(
    text: bytes, start: int, dialect: Dialect, iso: Mapping[str, str | None]
) -> pd.DataFrame:
    texts = dialect.text | dialect.labels | {dialect.names[place] for place in dialect.glued}
    types = dict.fromkeys(texts, "O") | dict.fromkeys(iso, "S40")

    def work(ends: tuple[int, int]) -> pd.DataFrame:
        frame = _piece(text[slice(*ends)], dialect, types)
        for name, zone in iso.items():
            frame[name] = _iso_times(frame[name], zone)
        return frame

    pieces = thread_map(work, pairwise(_cuts(text, start)))
    return pieces[0] if len(pieces) == 1 else pd.concat(pieces, ignore_index=True)


def _piece(piece: bytes, dialect: Dialect, types: Mapping[str, str]) -> pd.DataFrame:
    """Parse some lines: as wide as the dialect says or, failing that, as the widest of them."""
    width, mark = len(dialect.names), dialect.separator.encode().strip(b" ") or None
    with suppress(pd.errors.ParserError):
        return _at_width(piece, dialect, types, width)
    lines = piece.split(b"\n")
    width = max(width, *(len(line.split(mark)) for line in lines))
    limits.check_table(len(lines), width)
    try:
        return _at_width(piece, dialect, types, width)
    except pd.errors.ParserError as error:
        odd = next((line for line in lines if line.count(b'"') % 2), b"")
        raise TailcastError(
            f"A quotation mark is never closed, in {odd[:80].decode(errors='replace')!r}. "
            "Remove it, or close it."
        ) from error


def _at_width(piece: bytes, dialect: Dialect, types: Mapping[str, str], width: int) -> pd.DataFrame:
    names = [*dialect.names, *(f"cell {n + 1}" for n in range(len(dialect.names), width))]
    # A first row of just this width keeps pandas from taking surplus cells for an index.
    ruler = dialect.separator.join(['""'] * width).encode() + b"\n"
    frame = pd.read_csv(
        io.BytesIO(ruler + piece),
        sep=r"\s+" if dialect.separator == SPACES else dialect.separator,
        names=names,
        dtype=types,
        na_values={name: [""] if name in types else list(BLANKS) for name in names},
        keep_default_na=False,
        decimal=dialect.decimal or ".",
        skipinitialspace=True,
        skip_blank_lines=dialect.separator != NO_SEPARATOR,
        low_memory=False,
        encoding_errors="replace",
    )
    return frame.iloc[1:]


def _iso_times(column: pd.Series, zone: str | None) -> pd.DatetimeIndex:
    cells = np.asarray(column, "S40")
    fields = split(cells)
    times = times_in(None, fields)
    is_iso = (fields.form == Form.DATE) & ~fields.short_year & (times != NAT)
    if not ((is_iso & (fields.zone == (0 if zone else NO_ZONE))) | (cells == b"")).all():
        raise _NotClean
    return pd.DatetimeIndex(times.view("M8[us]"), tz=zone)


def _cuts(text: bytes, start: int) -> list[int]:
    """Return places at which to share the text among the cores: line ends outside quotes."""
    cuts, quoted = [start], b'"' in text
    for span in spans(len(text) - start, least=_PIECE // 8, most=_PIECE)[1:]:
        cut = text.find(b"\n", start + span.start) + 1
        if cuts[-1] < cut < len(text) and not (quoted and text.count(b'"', cuts[-1], cut) % 2):
            cuts.append(cut)
    return [*cuts, len(text)]
