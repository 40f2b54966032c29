"""How the arrays of an older model file become those of today's format.

An array is named by its dotted path of fields, and a union's ``kind`` holds a class's name. A new
field needs no migration, if its default is what older files meant.
"""

from collections.abc import Callable, Mapping

import numpy as np

from tailcast._support.types import Array

VERSION = 2

# Each run of fields in version 1, and what it is now; None if it is no longer saved. Start a run
# with enough parents to tell it from other fields: "history.likeness". Lines apply in turn.
_FIELDS_OF_1: dict[str, str | None] = {
    "traits": None,
    "predictor.likeness": "predictor.embedding",
    "predictor.lessons": "predictor.departures",
    "history.likeness": "history.autocorrelation",
    "predictor.reading": "predictor.readout",
}

# Each class that is a member of a union in version 1, and its name now.
_CLASSES_OF_1: dict[str, str] = {
    "Trading": "Timetable",
}


def migrated(arrays: Mapping[str, Array], version: int) -> dict[str, Array]:
    """Return the arrays of a file of this format version, as ``VERSION`` would hold them."""
    for older in range(version, VERSION):
        arrays = _TO_NEXT_VERSION[older](arrays)
    return dict(arrays)


def renamed(
    arrays: Mapping[str, Array], fields: Mapping[str, str | None], classes: Mapping[str, str]
) -> dict[str, Array]:
    """Return the arrays under their fields' new names, with their unions' new class names."""
    return {
        path: np.array(classes.get(str(array), array)) if path.endswith(".kind") else array
        for old_path, array in arrays.items()
        if (path := _new_path(old_path, fields))
    }


def _new_path(path: str, fields: Mapping[str, str | None]) -> str | None:
    dotted = f".{path}."
    for old, new in fields.items():
        if new is None and f".{old}." in dotted:
            return None
        dotted = dotted.replace(f".{old}.", f".{new}.")
    return dotted.strip(".")


_TO_NEXT_VERSION: dict[int, Callable[[Mapping[str, Array]], dict[str, Array]]] = {
    1: lambda arrays: renamed(arrays, _FIELDS_OF_1, _CLASSES_OF_1),
}
