"""What ``method=`` and ``methods=`` take: names, classes or objects."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from tailcast._support import checks
from tailcast.errors import TailcastError

T = TypeVar("T")


def instance(method: Any, kind: Any, names: Collection[str], class_of: Callable[[str], Any]) -> Any:
    """Return an object of this ``kind`` as it is; a class or a name, with its default options."""
    if isinstance(method, type):
        method = method()
    if isinstance(method, kind):
        return method
    return class_of(checks.one_of("method", method, names))()


def labelled(methods: Any, resolve: Callable[[Any], T], name: Callable[[T], str]) -> dict[str, T]:
    """Return one method, a list or a dict of them, by label. Those that share a name are numbered.

    >>> labelled(["a", "b", "a"], str.upper, str.lower)
    {'a 1': 'A', 'b': 'B', 'a 2': 'A'}
    """
    if isinstance(methods, Mapping):
        by_label = {str(label): resolve(method) for label, method in methods.items()}
    else:
        several = isinstance(methods, Collection) and not isinstance(methods, str)
        chosen = [resolve(method) for method in (methods if several else [methods])]
        names = [name(method) for method in chosen]
        by_label = {}
        for k, (own, method) in enumerate(zip(names, chosen, strict=True), start=1):
            by_label[f"{own} {names[:k].count(own)}" if names.count(own) > 1 else own] = method
    if not by_label:
        raise TailcastError(
            "methods is empty. Name some, or leave it out to compare the usual ones."
        )
    return by_label
