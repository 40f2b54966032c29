"""A fleet's models, and the one file that holds them."""

import json
import os
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from tailcast._support.jsonable import as_json
from tailcast._support.types import Array
from tailcast._support.words import counted, in_columns, printable
from tailcast.errors import TailcastError
from tailcast.model.archive import Archive, damaged, packed, read_archive, unpacked, write_archive
from tailcast.model.fitted import Model, arrays_of, model_of

_FLEET = "fleet"  # in a file, in place of the method


T = TypeVar("T")


class ByName(Mapping[Hashable, T]):
    """Something of each series, found by its name however a table or a file spells that.

    ``("Cork", 2)`` is also found as ``"Cork/2"``, and the reverse, unless that could be two names.

    >>> named = ByName([(("a/b", "c"), 1), (("a", "b/c"), 2), (("Cork", 2.0), 3)])
    >>> named["a", "b/c"], named["Cork/2"], "a/b/c" in named
    (2, 3, False)
    """

    def __init__(self, pairs: Iterable[tuple[Hashable, T]] = ()) -> None:
        self._given = dict(pairs)
        self._by_text: dict[str, dict[tuple[str, ...], T]] = {}
        for name, own in self._given.items():
            self._by_text.setdefault(name_text(name), {})[name_parts(name)] = own

    def __getitem__(self, name: Hashable) -> T:
        parts = name_parts(name)
        for form in ("NFC", "NFD"):  # in a file's name, macOS may part an accent from its letter
            if "/".join(parts) not in self._by_text:
                parts = tuple(unicodedata.normalize(form, part) for part in parts)
        alike = self._by_text["/".join(parts)]
        if len(alike) == 1 and min(len(parts), *map(len, alike)) == 1:
            return next(iter(alike.values()))
        return alike[parts]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._given)

    def __len__(self) -> int:
        return len(self._given)


class Models(ByName[Model]):
    """What ``tc.fleet.fit`` learnt: a mapping from each series' name to its ``Model``.

    ``errors`` maps the name of each series that could not be fitted to the reason, and
    ``notices`` those of others to what their fits dropped or repaired. A file keeps the former.
    """

    def __init__(
        self,
        models: Mapping[Hashable, Model],
        errors: Mapping[Hashable, str] | None = None,
        notices: Mapping[Hashable, str] | None = None,
    ) -> None:
        super().__init__(models.items())
        self.errors = dict(errors or {})
        self.notices = dict(notices or {})
        if not self:
            raise TailcastError("A fleet needs at least one model.")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all the models to one file, whole or not at all. ``tc.load`` reads it back."""
        methods, arrays = zip(*map(arrays_of, self.values()), strict=True)
        roster = {"models": list(zip(self, methods, strict=True)), "errors": [*self.errors.items()]}
        text = np.frombuffer(as_json(roster).encode(), np.uint8)
        write_archive(path, _FLEET, {"roster": text, **packed(arrays)})

    def describe(self) -> str:
        """Return how many they are, and what the first forecasts."""
        return f"{counted(len(self), 'model')}, such as of {first_of(self).describe()}"

    def to_dict(self) -> dict[str, Any]:
        """Return the first model's question, the series' names, and the ``errors``."""
        errors = {name_text(name): error for name, error in self.errors.items()}
        inputs = {name_text(name): model.schema.covariates for name, model in self.items()}
        told = {"inputs": inputs} if any(inputs.values()) else {}
        return first_of(self).to_dict() | {"series": list(self), **told, "errors": errors}

    def __repr__(self) -> str:
        failed = f"; {len(self.errors):,} more failed: see .errors" if self.errors else ""
        return printable(f"<{self.describe()}{failed}>")


def first_of(saved: Model | Models) -> Model:
    """Return a lone model, or a fleet's first: the others ask the same of their own series."""
    return next(iter(saved.values())) if isinstance(saved, Models) else saved


def inputs_text(saved: Model | Models) -> str:
    """Return a table of the inputs that were chosen, or named for a fleet; or else no text."""
    models = saved if isinstance(saved, Models) else {saved.schema.target: saved}
    rows = []
    for name, model in models.items():
        gains = {one.name: f" ({one.gain:.0%})" for one in model.candidates or ()}
        if used := [own + gains.get(own, "") for own in model.schema.covariates]:
            rows.append([name_text(name), ", ".join(used)])
    were_chosen = any(model.candidates is not None for model in models.values())
    if were_chosen and not rows:
        return "No input helped on held-out blocks, so none is used."
    if not (rows and (were_chosen or isinstance(saved, Models))):
        return ""
    heading = "inputs (the share of the error that each saves)" if were_chosen else "inputs"
    return in_columns([["series", heading], *rows], "<<")


def name_text(name: object) -> str:
    """Return a series' name as text. It may be 7 in one table, and 7.0 or "7" in another.

    >>> name_text(7.0), name_text(("Cork", 2))
    ('7', 'Cork/2')
    """
    if isinstance(name, tuple | list):
        return "/".join(map(name_text, name))
    if hasattr(name, "isoformat"):
        return name.isoformat()
    return str(name).removesuffix(".0") if isinstance(name, float) else str(name)


def name_parts(name: object) -> tuple[str, ...]:
    """Return the text of each key in a series' name. Unlike ``name_text``, it tells all apart."""
    return tuple(map(name_text, name if isinstance(name, tuple | list) else [name]))


def load(path: str | os.PathLike[str]) -> Model | Models:
    """Return the model, or a fleet's models, that ``save`` or ``tailcast fit`` wrote.

    Loading never runs code. A truncated, foreign or oversized file is refused, and so is one in a
    later format.
    """
    archive = read_archive(path)

    def model(method: str, arrays: dict[str, Array]) -> Model:
        return model_of(Archive(method, arrays, archive.version), path)

    if archive.method != _FLEET:
        return model(archive.method, archive.arrays)
    try:
        roster = json.loads(archive.arrays["roster"].tobytes())
        pairs = zip(roster["models"], unpacked(archive.arrays), strict=True)
        models = {_name(name): model(method, arrays) for (name, method), arrays in pairs}
        return Models(models, {_name(name): str(error) for name, error in roster["errors"]})
    except TailcastError:
        raise
    except (LookupError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise damaged(path, f"{error!r:.200}") from error


def _name(saved: Any) -> Hashable:
    return tuple(saved) if isinstance(saved, list) else saved
