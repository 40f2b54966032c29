"""A model as the named arrays of its file, and back."""

import os
from dataclasses import fields, make_dataclass
from types import UnionType
from typing import Any, get_type_hints

from tailcast.core.arrays import from_arrays, to_arrays
from tailcast.errors import TailcastError
from tailcast.methods import registry
from tailcast.model.archive import damaged, read_archive, write_archive
from tailcast.model.fitted import Model
from tailcast.series.zones import zone_named


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a model of a built-in method."""
    _check_path(path)
    # The method of the model's own name comes first, which spares importing the others.
    for name in sorted(registry.CLASSES, key=lambda name: name != model.traits.name):
        if isinstance(model.predictor, _predictor_class(name)):
            parts = {field.name: getattr(model, field.name) for field in fields(model)}
            write_archive(path, name, to_arrays(_layout(name)(**parts)))
            return
    raise TailcastError(
        f"{model.traits.name} is not a built-in method, so its model cannot be saved: a file holds "
        "plain arrays and a method's name, never code or a pickle. Use a built-in method."
    )


def load(path: str | os.PathLike[str]) -> Model:
    """Return the model that ``Model.save`` or ``tailcast fit`` wrote. Loading never runs code.

    A truncated, foreign or oversized file is refused, and so is one in a later format.
    """
    _check_path(path)
    method, arrays = read_archive(path)
    if method not in registry.CLASSES:
        raise TailcastError(
            f"The model file {path} is of the method {method!r:.60}, which this tailcast lacks. "
            "Upgrade tailcast, or fit the model anew."
        )
    layout = _layout(method)
    try:
        model = Model(**vars(from_arrays(layout, arrays)))
        calendar = model.schema.axis.calendar
        if not calendar.step > 0 or (calendar.zone and not zone_named(calendar.zone)):
            raise ValueError(f"its step is {calendar.step}")
    except (LookupError, ValueError, TypeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise damaged(path, cause) from error
    return model


def _predictor_class(method: str) -> type | UnionType:
    return get_type_hints(registry.resolve(method).fit)["return"]


def _layout(method: str) -> Any:
    """Return ``Model`` with its predictor's class, which the code decides and not the file."""
    hints = get_type_hints(Model) | {"predictor": _predictor_class(method)}
    return make_dataclass("Saved", [(field.name, hints[field.name]) for field in fields(Model)])


def _check_path(path: object) -> None:
    if not isinstance(path, str | os.PathLike):
        raise TailcastError(
            f'The path is {path!r:.80}; give a file name, such as "waves.tailcast".'
        )
