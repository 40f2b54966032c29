"""A line of text, tried as the header of a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

import numpy as np

from tailcast.reading.text.rows import SPACES, Row
from tailcast.series import headings
from tailcast.series.cells import Kind, kind_of
from tailcast.series.dates.fields import ORDERS, split_dates
from tailcast.series.dates.shapes import shape_of

CONVINCING = 0.9  # the merit of a line that names every column


@dataclass(frozen=True)
class Header:
    """A line's cells placed over the columns.

    ``merit`` is 0 if the line cannot be the header, about 1 if it names each column, and 1.5 if
    one name is that of the times. ``glued`` are the columns among which spaces split one date.
    """

    names: Sequence[str]
    merit: float
    glued: range

    @property
    def is_units(self) -> bool:
        return _share_of_units(self.names) >= 0.5


def as_header(row: Row, typical: Sequence[Row], kinds: Sequence[Kind]) -> Header:
    """Try a line over ``typical`` rows of data, whose columns hold ``kinds``."""
    names = row.cells
    glued = range(0)
    if len(names) == len(kinds) - 1 and _has_row_names(row, typical):
        names = ["", *names]
    elif row.separator == SPACES:
        names, glued = _over_spaces(row, typical, len(kinds))
    return Header(names, _merit(names, row, kinds), glued)


def split_date(row: Row) -> range:
    """Return the longest run of cells, near the start of a row, that together are one date."""
    for run in (range(start, start + length) for length in range(6, 1, -1) for start in range(3)):
        if run.stop >= row.width:
            continue
        last = row.cells[run[-1]]
        ends_in_value = kind_of(last) is Kind.NUMBER and not re.fullmatch(r"[-+]?\d{4}", last)
        if not ends_in_value and _is_date(" ".join(row.cells[run.start : run.stop])):
            return run
    return range(0)


def stacked(names: Sequence[str], upper: Sequence[str]) -> Sequence[str]:
    """Return names that repeat joined to the line above, if that tells them apart.

    >>> stacked(["Date", "Out", "Temp", "Temp"], ["", "Temp", "Hi", "Low"])
    ['Date', 'Temp Out', 'Hi Temp', 'Low Temp']
    >>> stacked(["Date", "min", "max", "min", "max"], ["", "Oslo", "", "Bergen", ""])
    ['Date', 'Oslo min', 'Oslo max', 'Bergen min', 'Bergen max']
    """

    def repeat(cells: Sequence[str]) -> bool:
        return len(set(filter(None, cells))) < sum(map(bool, cells))

    if repeat(names) and len(upper) == len(names):
        spanning = [next(filter(None, upper[n::-1]), "") for n in range(len(upper))]
        for tops in (upper, spanning):
            joined = [
                f"{top} {name}".strip() if name and not headings.names_time(name) else name
                for top, name in zip(tops, names, strict=True)
            ]
            if not repeat(joined):
                return joined
    return names


def _is_date(text: str) -> bool:
    """Tell a date from what only has the shape of one, such as a station's number and a year."""
    if not (shape := shape_of(text)) or not shape.has_date:
        return False
    fields = split_dates(np.array([text], object))
    return not all(np.isnat(fields.times(order)[0]) for order in ORDERS)


def _has_row_names(row: Row, typical: Sequence[Row]) -> bool:
    """Recognise R's ``write.table``, which numbers the rows and gives that column no heading."""
    return '"' in row.line and all(re.match(r'"\d+"', each.line) for each in typical)


def _over_spaces(row: Row, typical: Sequence[Row], width: int) -> tuple[list[str], range]:
    """Split a line into as many names as there are columns, although names may hold spaces."""
    with_units = re.findall(r"\S+(?: [(\[][^()\[\]]*[)\]])?", " ".join(row.cells))
    far_apart = re.split(r"\s{2,}|\t", row.line.strip("#% \t"))
    glued = split_date(typical[0])
    for names in (with_units, row.cells, far_apart):
        if len(names) == width:
            return names, range(0)
        own = len(names) - width + len(glued)  # the headings over the split date
        if 0 < own < len(glued) and not any(
            map(headings.names_time, names[glued.start + own :][:1])
        ):
            date = " ".join(names[glued.start : glued.start + own])
            pieces = [date, *(f"{date}, piece {place}" for place in glued[1:])]
            return [*names[: glued.start], *pieces, *names[glued.start + own :]], glued
    # Some rows may end in a remark. Later rows may fill more columns: that is believed of names
    # in capitals, but not of a sentence.
    fits = row.width == median_low(each.width for each in typical)
    fits |= row.width > width and sum(map(str.isupper, row.cells)) > row.width / 2
    return (row.cells if fits else []), range(0)


def _merit(names: Sequence[str], row: Row, kinds: Sequence[Kind]) -> float:
    wanted = [
        names[n] if n < len(names) else "" for n, k in enumerate(kinds) if k is not Kind.EMPTY
    ]
    given = [name for name in wanted if name]
    covered = (len(given) + (not wanted[0])) / len(wanted)  # pandas leaves its index unnamed
    if not given or covered <= 0.5 or row.line.lower().startswith(("sep=", "```")):
        return 0
    if row.is_comment and len(wanted) == 1 and len(given[0].split()) > 2:
        return 0
    timed = any(headings.names_time(name) or headings.names_part(name, "year") for name in given)
    found = [kind_of(name) for name in given]
    numbers = found.count(Kind.NUMBER) / len(given)
    spoilt = len(wanted) == 1 and given[0][0] in "<>0123456789"  # a first value such as "12 est"
    times = (found.count(Kind.DATE) + found.count(Kind.CLOCK)) / len(given)
    if numbers + times >= (0.5 if row.is_comment and not timed else 0.999):
        return 0
    absent = found.count(Kind.ABSENT) / len(given)
    faults = (
        0.6 * _share_of_units(given) + 0.5 * numbers + 1.5 * times + 0.2 * absent + 0.5 * spoilt
    )
    return max(0.01, covered * (1 + len(set(given)) / len(given)) / 2 + 0.5 * timed - faults)


def _share_of_units(cells: Sequence[str]) -> float:
    filled = [cell for cell in cells if cell]
    return sum(map(headings.is_unit, filled)) / max(1, len(filled))
