"""Tables whose columns are told apart by their place on the line."""

import re

from tailcast.errors import TailcastError
from tailcast.reading import limits
from tailcast.series.cells import VALUES, Kind, kind_of

_CELL = re.compile(rb'"[^"]*"|\S+')


def filled(body: bytes, width: int) -> tuple[bytes, int]:
    """Return lines with "" in the blanks, so that no value shifts; and the most cells in one."""
    lines = body.splitlines()
    counts = [len(_CELL.findall(line) if b'"' in line else line.split()) for line in lines]
    limits.check_table(len(lines), max([width, *counts]))
    short = [n for n, count in enumerate(counts) if 1 < count < width]
    full = [line for line, count in zip(lines, counts, strict=True) if short and count == width]
    columns = list(zip(*map(_places, full[:: len(full) // 200 + 1]), strict=True))
    # A column is aligned if all its cells end, or all start, at the same place.
    edges = {
        (side, places[0][side]): column
        for column, places in enumerate(columns)
        for side in (0, 1)
        if len({place[side] for place in places}) == 1
    }
    for n in short if full else ():
        lines[n] = _spread(lines[n], edges, width)
    return b"\n".join(lines), max(counts, default=0)


def _places(line: bytes) -> list[tuple[int, int]]:
    return [cell.span() for cell in _CELL.finditer(line)]


def _spread(line: bytes, edges: dict[tuple[int, int], int], width: int) -> bytes:
    cells = _CELL.findall(line)
    kinds = [kind_of(cell.decode(errors="replace")) for cell in cells]
    if kinds[0] not in VALUES and 2 * sum(kind in VALUES for kind in kinds) < len(cells) + 2:
        return line  # a note, not data
    places = [edges.get((1, end), edges.get((0, start), -1)) for start, end in _places(line)]
    if -1 not in places and places == sorted(set(places)):
        by_place = dict(zip(places, cells, strict=True))
        return b" ".join(by_place.get(place, b'""') for place in range(width))
    if len(cells) == 2 and kinds[1] is not Kind.NUMBER:
        return line  # a date and a time, with no values
    raise TailcastError(
        f"The line {line.decode(errors='replace').strip()[:80]!r} has {len(cells)} cells where "
        f"others have {width}, and its spaces do not show which are missing. Write NaN in the gaps."
    )
