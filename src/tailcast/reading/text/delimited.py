"""Reading a table of text: a whole file, or the lines of a feed as they come."""

from tailcast.reading.dialect import Dialect
from tailcast.reading.options import Options
from tailcast.reading.table import Table, interpret
from tailcast.reading.text.body import read_body
from tailcast.reading.text.encoding import as_text
from tailcast.reading.text.sniffing import sniff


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
