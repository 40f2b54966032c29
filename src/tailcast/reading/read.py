"""The front door: files as one table."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from tailcast._support import checks
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, collect_notices, notify
from tailcast.reading.bad_rows import NoTable
from tailcast.reading.formats.netcdf import read_netcdf
from tailcast.reading.formats.parquet import read_parquet
from tailcast.reading.formats.records import read_json
from tailcast.reading.formats.workbook import read_workbook
from tailcast.reading.joining import join_runs, one_record, side_by_side, with_own_headings
from tailcast.reading.options import Options
from tailcast.reading.runs import as_archive
from tailcast.reading.sources import File, Source, about, contents
from tailcast.reading.table import FileTable
from tailcast.reading.text.delimited import read_text
from tailcast.series.columns.missing import Codes, suspected_codes, warn_of_suspected
from tailcast.series.columns.names import match_column, matching_columns
from tailcast.series.dates.parsing import AmbiguousDates
from tailcast.series.dates.written import Order
from tailcast.series.headings import names_identifier

# How each kind of file starts.
_READERS = {
    rb"PAR1": read_parquet,
    rb"CDF[\x01\x02\x05]|\x89HDF": read_netcdf,
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": read_workbook,
    rb'(?:(?:#|//|```).*\n)*\s*(?:\{\s*["}]|\[\s*[][{])': read_json,
}
_NOT_TABLES = {
    rb"\s*<(?i:!doctype|html|head|body|\?xml|h1|title|table|div|!--)": "a web page or XML",
    rb"%PDF": "a PDF document",
    rb"version https://git-lfs": "a Git LFS pointer (run git lfs pull)",
    rb'"TOB[123]"': "a Campbell binary table (convert it to TOA5)",
    rb"(?:.*\n)? ?\d{12}[^\s,;|]{28}": "made of fixed-width fields with nothing between them",
    rb"[A-Z]{2}\w{9}\d{6}[A-Z]\w{3}[ -]": "a GHCN .dly file, with a month on each line",
}


def read(
    paths: Source | Iterable[Source],
    *,
    join: bool = False,
    time: str | Sequence[str] | None = None,
    issued: str | None = None,
    delay: str | None = None,
    tz: str | None = None,
    missing: Any = None,
    by: str | Sequence[str] | None = None,
    where: Mapping[str, Any] | None = None,
    dates: Order | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    header: int | None = None,
) -> pd.DataFrame:
    """Read one record from files as they were downloaded or saved.

    A file's kind is told from its content: delimited text, a publisher's format, a spreadsheet,
    Parquet, NetCDF or JSON; compressed or not. What is ambiguous is refused, naming the option that
    settles it, and what is dropped or repaired is counted in a ``TailcastWarning``.

    Parameters
    ----------
    paths
        A path, a pattern such as ``"buoy_*.txt"``, an open file, ``"-"`` for standard input, or a
        list of these. They may come in any order, and overlap.
    join
        Put the files side by side, on the times of them all. A heading that several have takes
        each file's name: ``limoux`` for a file's only values, and otherwise ``limoux_level``.
        Whole days or months beside finer rows are stamped at their end, when they were known.
    time
        The column or columns that hold the times, if they are not found unaided.
    issued, delay
        For an archive of another model's runs: the column of each run's time, and how long after
        that it was at hand. ``time`` may then name a lead, and state its unit: ``"hors (h)"``.
        A reference time needs a ``delay``, if only "0h". The result is for ``forecasts=``.
    tz
        The zone of times that state none. Times that state one are converted to it.
    missing
        Codes for a missing value, beyond those of the format and -999 and its kin: a list, or a
        mapping from columns to lists. ``[]`` says that suspected codes are real values.
    by
        The column or columns that tell several series apart. Times then repeat, once for each.
    where
        Takes one series of several, such as ``{"site": "007"}``. Those columns are left out.
    dates
        "day-first", "month-first" or "year-first", where the dates themselves do not tell.
    decimal
        "." or ",", where the numbers themselves do not tell.
    sheet
        A workbook's sheet; by default the one with the most rows of numbers.
    encoding
        For text in neither Unicode nor Windows-1252.
    sep
        The separator, if it is not found unaided: one character, "tab", or " " for any spaces.
    header
        The line or the sheet's row that holds the headings, counted from 1; 0 if there are none.

    Returns
    -------
    DataFrame
        On the file's own stamps, ascending; on row numbers if it has none. Numbers are floats in
        the file's units, NaN where missing; text stays text. ``attrs`` holds "source", "format",
        "units", "codes" (counts by column), "notices" and, if it was given, "missing".

    Notes
    -----
    ``1.234`` and ``1,234`` follow the column's other cells, or else the file's other columns. If
    none tells, the mark is the decimal one where that is customary (a comma between semicolons,
    otherwise a point) and no cell such as ``987`` suggests thousands. Anything else is refused.

    Rows with an unreadable time are dropped; over 1% of them, and more than two, are refused. A
    last line with no line end is dropped if it has fewer cells or decimals than those above it.
    Two-digit years are one run that ends at most ten years from now. ``CST`` is American.

    A table with a column for each month becomes a row for each. NetCDF is in UTC, and its fill
    values are missing. JSON takes any zone that the document states, and separate tables, such as
    ``observed`` and ``forecast``, are told apart by the column ``series``. An archive's notes and
    metadata are left out. A last value that may be cut short, as ``13`` under ``130``, gets a
    notice.

    A file may have 2 GiB once decompressed, 100 million rows, 20,000 columns and 500 million cells.
    A table that starts after line 1,500 needs ``header``.

    Examples
    --------
    >>> import io
    >>> read(io.StringIO("Datum;Pegel\\n30.01.2024;1,5\\n31.01.2024;-\\n"))["Pegel"].tolist()
    [1.5, nan]
    """
    missing = _plain_codes(missing)
    if not isinstance(where or {}, Mapping):
        raise TailcastError(f'where is {where!r}, but must be like {{"site": "007"}}.')
    keys = [*(by if isinstance(by, list | tuple) else [by] if by else []), *(where or ())]
    options = Options(
        time,
        missing,
        tuple(map(str, keys)),
        dates,
        decimal,
        sheet,
        encoding,
        issued,
        sep,
        header,
        delay,
    )
    checks.flag("join", join)
    if join and issued is not None:
        raise TailcastError("An archive's files go one below the other, and are not joined.")
    if delay is not None and issued is None:
        raise TailcastError(
            "A delay is for an archive of runs.",
            Remedy("Name its column with {issued}.", issued=...),
        )
    with collect_notices() as notices:
        tables = _tables(contents(paths), options, join=join)
        headings = {name for table in tables.values() for name in table.frame}
        formats = dict.fromkeys(table.dialect.format for table in tables.values())
        for name in options.unused(formats):
            notify(
                f"The {name} has no effect on this format: {', '.join(formats)}.",
                Remedy(f"Leave out {{{name}}}.", **{name: ...}),
            )
        if issued is not None:
            frame = as_archive(join_runs(tables, where or {}), tz, delay)
        elif join:
            tables = with_own_headings(tables, options)
            frame = side_by_side(tables, tz, by, where or {})
        else:
            frame = one_record(tables, tz, by, where or {})
        _warn_of_codes(frame, missing)
    for name in missing if isinstance(missing, dict) else ():
        match_column(name, sorted({*frame, *headings}), "column with codes")

    codes: dict[str, Counter[str]] = {}
    for table in tables.values():
        for name, counts in table.codes.items():
            codes.setdefault(name, Counter()).update(counts)
    dialects = [table.dialect for table in tables.values()]
    frame.attrs = {
        **{key: frame.attrs[key] for key in frame.attrs.keys() & {"conflicts"}},
        "source": list(tables),
        "format": ", ".join(formats),
        "units": {
            n: unit for dialect in dialects for n, unit in dialect.units.items() if n in frame
        },
        "codes": {name: dict(counts) for name, counts in codes.items() if counts and name in frame},
        "notices": notices,
    } | ({} if missing is None else {"missing": missing})
    return frame


def _tables(files: Iterable[File], options: Options, *, join: bool) -> dict[str, FileTable]:
    """Read each file. One whose dates are ambiguous takes their order from the others."""
    tables: dict[str, FileTable | None] = {}
    undecided = {}
    notes = []
    archived = []
    for file in files:
        name = f"{file.name} ({len(tables) + 1})" if file.name in tables else file.name
        if file.is_archived:
            archived.append(name)
        try:
            tables[name] = _table(name, file.data, options)
        except AmbiguousDates as error:
            tables[name] = None  # keeps its place in the order
            undecided[name] = (file.data, error)
        except NoTable as error:
            if not file.is_archived:
                raise
            notes.append(error)
    for note in notes:
        if not tables:
            raise note
        notify(note.message.after("Left out a file of the archive. "))
    timings = (table.dialect.time_columns for table in tables.values() if table)
    orders = {timing.order for timing in timings if timing and timing.order}
    for name, (data, refusal) in undecided.items():
        if len(orders) != 1:
            raise refusal
        tables[name] = _table(name, data, replace(options, dates=next(iter(orders))))
    found = {name: table for name, table in tables.items() if table}
    longest = max(found.values(), key=lambda table: len(table.frame))
    for name in archived if not join else ():
        if name in found and _is_aside(found[name], longest):
            notify(f"Left out a short file of the archive that has other columns: {name}.")
            del found[name]
    return found


def _is_aside(table: FileTable, main: FileTable) -> bool:
    """Tell whether a table is a note on the main one, such as the station's history."""
    values = [name for name in table.frame.select_dtypes("number") if not names_identifier(name)]
    is_other = not any(matching_columns(name, main.frame) for name in values)
    return is_other and 10 * len(table.frame) < len(main.frame)


def _table(name: str, data: bytes, options: Options) -> FileTable:
    head = data[:1000].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")  # in any Unicode
    readers = (reader for start, reader in _READERS.items() if re.match(start, head))
    with about(name):
        for start, kind in _NOT_TABLES.items():
            if re.match(start, head):
                raise TailcastError(f"It is {kind}. Give a table, such as CSV, xlsx or Parquet.")
        return next(readers, read_text)(data, options)


def _warn_of_codes(frame: pd.DataFrame, missing: Any) -> None:
    """Tell once of each value that looks like a code, however many columns hold it."""
    holders: dict[float, dict[str, int]] = {}
    for name, column in frame.items():
        if column.dtype.kind == "f" and not Codes.of(missing, name).trusted:
            for code, count in suspected_codes(column.to_numpy()).items():
                holders.setdefault(code, {})[name] = count
    for code, counts in holders.items():
        first, *others = counts
        like = f", like {counted(len(others), 'other column')}," if others else ""
        warn_of_suspected({code: counts[first]}, first + like)


def _plain_codes(missing: Any) -> list[float | str] | dict[str, Any] | None:
    """Return ``missing=`` checked, and as lists that can be kept in ``attrs``."""
    if isinstance(missing, Mapping):
        return {str(name): _plain_codes(codes) for name, codes in missing.items()}
    codes = Codes.of(missing)
    return None if missing is None else [*codes.numbers, *codes.words]
