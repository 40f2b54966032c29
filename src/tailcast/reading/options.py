"""What a user may say about a file that does not speak for itself."""

import codecs
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from tailcast._support import checks
from tailcast.errors import TailcastError
from tailcast.series.columns.names import meant_columns
from tailcast.series.dates.written import ORDERS, Order


@dataclass(frozen=True)
class Options:
    """The options of ``tc.read`` that apply to each file alone."""

    time: str | Sequence[str] | None = None
    missing: Any = None
    keys: tuple[str, ...] = ()  # the columns of by= and where=
    dates: Order | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    issued: str | None = None
    sep: str | None = None
    header: int | None = None
    delay: str | None = None

    def __post_init__(self) -> None:
        if self.dates is not None:
            checks.one_of("dates", self.dates, ORDERS)
        if self.decimal not in (None, ".", ","):
            raise TailcastError(f'decimal is {self.decimal!r}, but must be "." or ",".')
        if self.separator and not re.fullmatch(r'(?![\w"])[\t -~]', self.separator):
            raise TailcastError(f'sep is {self.sep!r}, but must be one mark, such as ";" or "tab".')
        if self.header is not None:
            checks.count("The header's line", self.header, least=0)
        try:
            codecs.lookup(self.encoding or "utf-8")
        except (LookupError, TypeError):
            raise TailcastError(
                f'encoding is {self.encoding!r}, but must name one, such as "cp1251".'
            ) from None

    @property
    def separator(self) -> str:
        """The mark that ``sep`` names; empty if it is to be sniffed."""
        named = {None: "", "tab": "\t", r"\t": "\t", "space": " ", r"\s+": " "}
        return named.get(self.sep, str(self.sep))

    def unused(self, formats: Collection[str]) -> list[str]:
        """Return the options that were given, but mean nothing for files of these formats."""
        sheets = [kind for kind in formats if " in sheet " in kind]
        texts = set(formats) - {*sheets, "Parquet", "NetCDF"}
        lined = [kind for kind in texts if not kind.startswith(("JSON", "Prometheus"))]
        uses = {"sheet": sheets, "encoding": texts, "sep": lined, "header": lined + sheets}
        return [name for name in uses if getattr(self, name) is not None and not uses[name]]

    def is_key(self, name: str) -> bool:
        """Tell whether a column tells series apart, and so holds labels."""
        return any(
            meant_columns(part, [name]) for key in self.keys for part in (key, *key.split(","))
        )
