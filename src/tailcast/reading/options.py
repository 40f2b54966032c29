"""What a user may say about a file that does not speak for itself."""

import codecs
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

    def __post_init__(self) -> None:
        if self.dates is not None:
            checks.one_of("dates", self.dates, ORDERS)
        if self.decimal not in (None, ".", ","):
            raise TailcastError(f'decimal is {self.decimal!r}, but must be "." or ",".')
        try:
            codecs.lookup(self.encoding or "utf-8")
        except (LookupError, TypeError):
            raise TailcastError(
                f'encoding is {self.encoding!r}, but must name one, such as "cp1251".'
            ) from None

    def unused(self, formats: Collection[str]) -> list[str]:
        """Return the options that were given, but mean nothing for files of these formats."""
        sheets = [kind for kind in formats if " in sheet " in kind]
        texts = set(formats) - {*sheets, "Parquet", "NetCDF"}
        uses = {"sheet": sheets, "encoding": texts}
        return [name for name, users in uses.items() if getattr(self, name) and not users]

    def is_key(self, name: str) -> bool:
        """Tell whether a column tells series apart, and so holds labels."""
        return any(
            meant_columns(part, [name]) for key in self.keys for part in (key, *key.split(","))
        )
