"""Reading a table of text: a whole file, or the lines of a feed as they come."""

from tailcast.series.reading.body import read_body
from tailcast.series.reading.dialect import Dialect
from tailcast.series.reading.encoding import as_text
from tailcast.series.reading.options import Options
from tailcast.series.reading.sniffing import sniff
from tailcast.series.reading.table import Table, interpret


def read_text(data: bytes, options: Options) -> Table:
    """Read a file's bytes. The result's ``dialect`` serves to read lines that follow them."""
    text = as_text(data, options.encoding)
    dialect, start = sniff(text, options)
    return interpret(read_body(text, start, dialect), dialect, options)


def read_more(lines: bytes, dialect: Dialect, options: Options) -> Table:
    """Read whole lines of data in a dialect already learned, deciding nothing anew.

    A call costs a few milliseconds however few the lines, so pass all that have arrived.
    """
    return interpret(read_body(as_text(lines, options.encoding), 0, dialect), dialect, options)
