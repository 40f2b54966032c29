"""A line of text, tried as the header of a table."""

import re
from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

import numpy as np

from tailcast.reading.text.rows import SPACES, Row
from tailcast.series import headings
from tailcast.series.cells import Kind, kind_of, readings

CONVINCING = 0.9  # the merit of a line that names every column


class Header(NamedTuple):
    """A line's cells placed over the columns.

    ``merit`` is 0 if the line cannot be the header, about 1 if it names each column, and 1.5 if
    one name is that of the times.
    """

    names: Sequence[str]
    merit: float
    is_units: bool


def as_header(row: Row, typical: Sequence[Row], kinds: Sequence[Kind]) -> Header:
    """Try a line over ``typical`` rows of data, whose columns hold ``kinds``."""
    names = row.cells
    is_numbered = '"' in row.line and all(re.match(r'"\d+"', each.line) for each in typical)
    if is_numbered and len(names) == len(kinds) - 1:  # R gives its row numbers no heading
        names = ["", *names]
    elif row.separator == SPACES:
        names = _over_spaces(row, typical, len(kinds))
    padded = [*names, *[""] * len(kinds)]
    wanted = [name for name, kind in zip(padded, kinds, strict=False) if kind is not Kind.EMPTY]
    given = [name for name in wanted if name]
    covered = (len(given) + (not wanted[0])) / len(wanted)  # pandas leaves its index unnamed
    if not given or covered <= 0.5 or row.line.lower().startswith(("sep=", "```")):
        return Header(names, 0, any(names) and all(map(headings.is_unit, filter(None, names))))
    share = {kind: [*map(kind_of, given)].count(kind) / len(given) for kind in Kind}
    units = sum(map(headings.is_unit, given)) / len(given)
    times = share[Kind.DATE] + share[Kind.CLOCK]
    timed = any(headings.names_time(name) or headings.names_part(name, "year") for name in given)
    is_doubtful = not timed and (row.is_comment or row.width != len(kinds))
    is_remark = row.is_comment and len(wanted) == 1 and len(given[0].split()) > 2
    if is_remark or share[Kind.NUMBER] + times >= (0.5 if is_doubtful else 0.999):
        return Header(names, 0, is_units=False)
    spoilt = len(wanted) == 1 and given[0][0] in "<>0123456789"  # a first value such as "12 est"
    faults = 0.6 * units + 0.5 * (share[Kind.NUMBER] + spoilt) + 1.5 * times
    faults += 0.2 * share[Kind.ABSENT] + 0.5 * (1 - len(set(given)) / len(given))
    return Header(names, max(0.01, covered + 0.5 * timed - faults), is_units=units >= 0.5)


def is_no_data(row: Row, below: Sequence[Row]) -> bool:
    """Tell whether a first line of numbers, such as depths, codes or a count of rows, is no data.

    Most of its cells then differ from all below in having decimals, and one lies far from its
    column or they all ascend. Or it starts very far above a first column that ascends.
    """
    width = median_low([each.width for each in below] or [0])
    below = [each for each in below if each.kinds[:width] == [Kind.NUMBER] * width]
    if len(below) < 10 or set(row.kinds[: row.width]) != {Kind.NUMBER}:
        return False
    cells = [*row.cells, *[""] * width][:width]
    first = np.array([np.fmin(*readings(cell)) for cell in cells])
    values = np.array([[np.fmin(*readings(c)) for c in each.cells[:width]] for each in below])
    low, high = values.min(axis=0), values.max(axis=0)
    is_counted = bool((np.diff(values[:, 0]) >= 0).all())
    if is_counted and first[0] > high[0] + 100 * (high[0] - low[0] + 1) and width > 1:
        return True
    unlike = [
        not cell or all(_has_decimals(each.cells[k]) != _has_decimals(cell) for each in below)
        for k, cell in enumerate(cells)
    ]
    is_far = (np.abs(first - (low + high) / 2) > 1.5 * (high - low)).any()
    if width == 1:  # pandas heads it 0; any other number may be an extreme
        return bool(cells == ["0"] and unlike[0] and is_far and not is_counted)
    ascends = not is_counted and all(unlike) and (np.diff(first) > 0).all()
    return bool(sum(unlike) > width / 2 and ((is_far and first.any()) or ascends))


def _has_decimals(cell: str) -> bool:
    return "." in cell or "," in cell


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


def _over_spaces(row: Row, typical: Sequence[Row], width: int) -> list[str]:
    """Split a line into as many names as there are columns, although names may hold spaces."""
    with_units = re.findall(r"\S+(?: [(\[][^()\[\]]*[)\]])?", " ".join(row.cells))
    far_apart = re.split(r"\s{2,}|\t", row.line.strip("#% \t"))
    at = typical[0].first(Kind.DATE)
    for names in (with_units, row.cells, far_apart):
        if len(names) == width:
            return names
        if at is not None and len(names) == width + 1 and " " in typical[0].cells[at]:
            return [*names[:at], " ".join(names[at : at + 2]), *names[at + 2 :]]  # Date Time
    # Some rows may end in a remark. Later rows may fill more columns: that is believed of names
    # in capitals, but not of a sentence.
    fits = row.width == median_low(each.width for each in typical)
    fits |= row.width > width and sum(map(str.isupper, row.cells)) > row.width / 2
    return row.cells if fits else []
