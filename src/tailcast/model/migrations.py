"""How the arrays of an older model file become those of today's format.

An array is named by its dotted path of fields, and a union's ``kind`` holds a class's name. A new
field needs no migration, if its default is what older files meant.
"""

from collections.abc import Callable, Mapping

import numpy as np

from tailcast._support.types import Array

VERSION = 3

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

_DROPPED_FROM_2 = ("predictor", "limit_predictors", "seen", "chosen", "habits")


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


def _from_version_2(old: Mapping[str, Array]) -> dict[str, Array]:
    """Lay the predictors out by series and horizon, each as a pair: without runs, and with them.

    Version 2 saved the target's apart from the limits'. Each was a lone predictor; or with a list
    of horizons, one for each; or with ``forecasts``, a pair for each.
    """
    listed = min(int(old.get("fitted_horizons.length", 0)), len(old))
    is_guided = "schema.forecasts.value.interval" in old
    horizons = max(listed, 1)
    limits = min(int(old.get("limit_predictors.length", 0)), len(old))
    is_lone_union = "predictor.kind" in old  # its class is then saved once, beside a limit's None
    sources = ["predictor", *(f"limit_predictors.{k}.value" for k in range(limits))]
    added: dict[str, object] = {"predictors.length": len(sources)}
    moves: dict[str, str] = {}
    for series, source in enumerate(sources):
        target = f"predictors.{series}"
        if series and str(old[f"limit_predictors.{series - 1}.kind"]) == "NoneType":
            added[f"{target}.length"] = 0
            continue
        if is_guided:
            moves[source] = target
            continue
        added[f"{target}.length"] = horizons
        for k in range(horizons):
            added |= {f"{target}.{k}.length": 2, f"{target}.{k}.1.kind": "NoneType"}
            if listed:
                moves[f"{source}.{k}"] = f"{target}.{k}.0"
            elif is_lone_union:
                moves[source.removesuffix(".value")] = f"{target}.0.0"
            else:
                moves[source] = f"{target}.0.0"
    added["lists_horizons"] = listed > 0 and "chosen.value" not in old
    if not listed:
        steps = int(old["question.horizon"])
        added |= {"fitted_horizons.length": 1, "fitted_horizons.0.steps": steps}
        added["fitted_horizons.0.name"] = str(steps)
        moves["seen"] = "fitted_horizons.0.seen"
    if "habits.value.low" in old:
        added["training.kind"] = "TrainingStatistics"
        moves["habits.value"] = "training.value"
    new = {path: np.array(value) for path, value in added.items()}
    for path, array in old.items():
        source = next((start for start in moves if f"{path}.".startswith(f"{start}.")), "")
        if source:
            new[moves[source] + path.removeprefix(source)] = array
        elif path.partition(".")[0] not in _DROPPED_FROM_2:
            new.setdefault(path, array)
    return new


_TO_NEXT_VERSION: dict[int, Callable[[Mapping[str, Array]], dict[str, Array]]] = {
    1: lambda arrays: renamed(arrays, _FIELDS_OF_1, _CLASSES_OF_1),
    2: _from_version_2,
}
