"""Predictors as named arrays, and back.

A predictor is a dataclass whose fields are annotated with: arrays; ``bool``, ``int``, ``float``,
``str`` or a ``Literal``; other such dataclasses and named tuples; tuples of these; and unions of
these with each other or ``None``. The annotations alone decide what is built on the way back, so
the arrays cannot make any code run. A field that the arrays lack takes its default, and an array
that no field takes is refused: without it the answers could be wrong.
"""

from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from tailcast._support.types import Array
from tailcast.errors import TailcastError

T = TypeVar("T")

_SCALARS = (bool, int, float, str)
_type_hints = cache(get_type_hints)  # a fleet asks for the same few thousands of times


class UnknownField(LookupError):
    """An array belongs to no field of the class that is being built."""


def to_arrays(value: object) -> dict[str, Array]:
    """Return every number in a predictor, named by its dotted path of fields."""
    arrays: dict[str, Array] = {}
    _flatten(value, type(value), "", arrays)
    return arrays


def from_arrays(kind: type[T], arrays: Mapping[str, Array]) -> T:
    """Return the predictor that ``to_arrays`` took apart."""
    value: T = _build(kind, "", arrays)
    unread = arrays.keys() - to_arrays(value).keys()
    if unread:
        raise UnknownField(min(unread))
    return value


def _flatten(value: Any, hint: Any, path: str, arrays: dict[str, Array]) -> None:
    kind = _class_of(hint)
    if kind is UnionType:
        member = _member_for(value, hint, path)
        arrays[_join(path, "kind")] = np.array(_class_of(member).__name__)
        _flatten(value, member, _join(path, "value"), arrays)
    elif kind is np.ndarray or kind in _SCALARS:
        arrays[path] = np.asarray(value)
    elif kind is tuple:
        arrays[_join(path, "length")] = np.array(len(value))
        for k, item_hint in enumerate(_item_hints(hint, len(value))):
            _flatten(value[k], item_hint, _join(path, k), arrays)
    elif kind is not NoneType:
        for name, field_hint in _field_hints(kind, value, path).items():
            _flatten(getattr(value, name), field_hint, _join(path, name), arrays)


def _build(hint: Any, path: str, arrays: Mapping[str, Array]) -> Any:
    kind = _class_of(hint)
    if kind is UnionType:
        members = {_class_of(member).__name__: member for member in get_args(hint)}
        return _build(members[arrays[_join(path, "kind")].item()], _join(path, "value"), arrays)
    if kind is np.ndarray:
        return arrays[path]
    if kind in _SCALARS:
        return kind(arrays[path].item())
    if kind is tuple:
        hints = _item_hints(hint, min(int(arrays[_join(path, "length")]), len(arrays)))
        return tuple(_build(item, _join(path, k), arrays) for k, item in enumerate(hints))
    if kind is NoneType:
        return None
    named = _field_hints(kind, None, path)
    for name in _with_defaults(kind):
        own = _join(path, name)
        if own not in arrays and not any(key.startswith(f"{own}.") for key in arrays):
            named.pop(name, None)
    return kind(**{name: _build(item, _join(path, name), arrays) for name, item in named.items()})


def _with_defaults(kind: Any) -> list[str]:
    if not is_dataclass(kind):
        return list(kind._field_defaults)
    return [
        field.name
        for field in fields(kind)
        if field.default is not MISSING or field.default_factory is not MISSING
    ]


def _class_of(hint: Any) -> Any:
    origin = get_origin(hint)
    if origin is Literal:
        return type(get_args(hint)[0])
    return UnionType if origin is Union else origin or hint


def _member_for(value: object, union: Any, path: str) -> Any:
    plain = value.item() if isinstance(value, np.generic) else value
    members = {_class_of(member): member for member in get_args(union)}
    for kind in (type(plain), float if isinstance(plain, int) else None):
        if kind in members:
            return members[kind]
    raise _unstorable(value, path)


def _item_hints(hint: Any, length: int) -> tuple[Any, ...]:
    items = get_args(hint)
    return items[:1] * length if items[-1] is Ellipsis else items


def _field_hints(kind: Any, value: object, path: str) -> dict[str, Any]:
    if is_dataclass(kind):
        names = [field.name for field in fields(kind) if field.init]
    else:
        names = getattr(kind, "_fields", [])
    if not (names or is_dataclass(kind)):
        raise _unstorable(value, path)
    hints = _type_hints(kind)
    return {name: hints[name] for name in names}


def _unstorable(value: object, path: str) -> TailcastError:
    return TailcastError(
        f"This model holds a {type(value).__name__} (in {path or 'its predictor'}), which cannot "
        "be stored as plain arrays, and tailcast never pickles. Use a built-in method to save it."
    )


def _join(path: str, name: object) -> str:
    return f"{path}.{name}" if path else str(name)
