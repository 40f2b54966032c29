"""Finding the column that a user means.

A name need not have its heading's case or unit: ``"price"`` finds ``Price [EUR/MWh]``.
"""

import difflib
import re
import unicodedata
from collections.abc import Hashable, Iterable

from tailcast.errors import TailcastError

_MOST_LISTED = 40
_LAST_BRACKETS = re.compile(r"(?<=.)(\([^()]*\)|\[[^][]*\])$")


def plain_name(name: object) -> str:
    """Return a name without its case, spaces and underscores."""
    return "".join(unicodedata.normalize("NFKC", str(name)).casefold().replace("_", " ").split())


def matching_columns(name: object, columns: Iterable[Hashable]) -> list[Hashable]:
    """Return the columns of exactly this name or, if there is none, of nearly this name."""
    columns = list(columns)
    exact = [column for column in columns if str(column) == str(name)]
    return exact or [column for column in columns if plain_name(column) == plain_name(name)]


def without_unit(name: object) -> str:
    """Return a plain name, less the brackets at its end."""
    return _LAST_BRACKETS.sub("", plain_name(name))


def meant_columns(name: object, columns: Iterable[Hashable]) -> list[Hashable]:
    """Return the matching columns or, if there is none, those of this name and then a unit."""
    columns = list(columns)
    with_unit = (column for column in columns if without_unit(column) == plain_name(name))
    return matching_columns(name, columns) or list(with_unit)


def match_column(name: object, columns: Iterable[Hashable], role: str = "column") -> Hashable:
    """Return the one column that ``name`` means, despite case, spaces and a unit left out.

    >>> match_column("wave height", ["time", "Wave Height "])
    'Wave Height '
    """
    columns = list(columns)
    matches = meant_columns(name, columns)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise TailcastError(
            f"The {role} {name!r} could be any of {len(matches)} columns: {listed(matches)}. "
            "Give the exact name, or rename them so that they differ."
        )
    by_plain = {plain_name(column): column for column in columns}
    plain = plain_name(name)
    near = [other for other in by_plain if plain and other.startswith(plain)]
    near = near or difflib.get_close_matches(plain, by_plain, n=1)
    hint = f" Did you mean {str(by_plain[near[0]])!r}?" if near else ""
    raise TailcastError(
        f"The {role} {name!r} is not in the data.{hint} The columns are: {listed(columns)}."
    )


def match_columns(names: object, columns: Iterable[Hashable], role: str) -> list[Hashable]:
    """Return the columns that a name, a list of names or "A,B" mean; none for None."""
    columns = list(columns)
    if names is None:
        return []
    if not isinstance(names, list | tuple):
        names = [names] if meant_columns(names, columns) else str(names).split(",")
    return list(dict.fromkeys(match_column(name, columns, role) for name in names))


def listed(columns: Iterable[object]) -> str:
    """Return names for a message: all of them, unless they would fill the screen."""
    names = [str(column) for column in columns]
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return (", ".join(names[:_MOST_LISTED]) or "none") + more
