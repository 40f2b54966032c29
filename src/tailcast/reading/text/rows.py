"""One line of text as cells."""

import csv
import re
from dataclasses import dataclass
from functools import cached_property

from tailcast.series.cells import SPREADSHEET_ERRORS, Kind, kind_of

SPACES = " "  # the separator that stands for any run of spaces and tabs
NO_SEPARATOR = "\x1f"  # for a single column
COMMENT = rf"(?!{SPREADSHEET_ERRORS})(?:#|//|%(?![,;\t])|```)"
COMMENTED = re.compile(rf'\s*"?{COMMENT}')


@dataclass  # not frozen, which would double the cost of the thousands that a sniff makes
class Row:
    """One line, split, or a sheet's row of ``given`` cells. A comment's marker is no cell."""

    line: str
    separator: str
    given: tuple[str, ...] = ()

    @cached_property
    def is_comment(self) -> bool:
        return bool(COMMENTED.match(self.line))

    @cached_property
    def cells(self) -> list[str]:
        line = self.given[0] if self.given else self.line
        line = re.sub(r'^\s*("?)(?:#+|//|%) *', r"\1", line) if self.is_comment else line
        if self.given:
            return [line, *self.given[1:]]
        if self.separator == SPACES:
            return [cell.strip('"') for cell in re.findall(r'"[^"]+"(?!\S)|[^ \t]+', line)]
        if '"' not in line or len(line) > csv.field_size_limit():
            return [cell.strip() for cell in line.split(self.separator)]
        cells = next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))
        return [cell.strip() for cell in cells]

    @cached_property
    def kinds(self) -> list[Kind]:
        return [kind_of(cell) for cell in self.cells]

    @cached_property
    def width(self) -> int:
        """The number of cells, less the empty ones at the end."""
        return max((place + 1 for place, cell in enumerate(self.cells) if cell), default=0)

    def kind(self, place: int) -> Kind:
        return self.kinds[place] if place < len(self.cells) else Kind.EMPTY

    def first(self, *kinds: Kind) -> int | None:
        return next((place for place, kind in enumerate(self.kinds) if kind in kinds), None)


def lone_row(line: str) -> Row:
    """Split a line that has no others to go by: at tabs, or else semicolons, commas or spaces."""
    return Row(line, next((mark for mark in "\t;," if mark in line), SPACES))
