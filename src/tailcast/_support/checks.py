"""Checks of single arguments, made once, at the door."""

import difflib
import inspect
import math
from collections.abc import Callable, Iterable
from numbers import Integral, Real
from typing import TypeVar

from tailcast.errors import TailcastError

Choice = TypeVar("Choice", bound=str)


def number(name: str, value: object) -> float:
    """Return a finite number as a float."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise TailcastError(f"{name} is {value!r}, but must be a finite number, such as 4.5.")
    return float(value)


def positive(name: str, value: object) -> float:
    """Return a number above 0."""
    checked = number(name, value)
    if checked <= 0:
        raise TailcastError(f"{name} is {value}, but must be above 0.")
    return checked


def fraction(name: str, value: object) -> float:
    """Return a number strictly between 0 and 1."""
    checked = number(name, value)
    if not 0 < checked < 1:
        raise TailcastError(f"{name} is {value}, but must lie between 0 and 1: 0.9 means 90%.")
    return checked


def count(name: str, value: object, *, least: int = 1) -> int:
    """Return a whole number of ``least`` or more."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise TailcastError(f"{name} is {value!r}, but must be a whole number, {least} or more.")
    return int(value)


def flag(name: str, value: object) -> bool:
    """Return True or False, of Python or NumPy. Text such as "no" would count as true."""
    if repr(value) not in ("True", "False", "np.True_", "np.False_"):
        raise TailcastError(f"{name} is {value!r}, but must be True or False.")
    return bool(value)


def one_of(name: str, value: object, choices: Iterable[Choice]) -> Choice:
    """Return the choice that ``value`` names; a miss suggests the nearest."""
    choices = list(choices)
    for choice in choices:
        if isinstance(value, str) and value == choice:
            return choice
    near = difflib.get_close_matches(str(value).lower(), choices, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    raise TailcastError(f"{name} is {value!r}, but must be one of: {', '.join(choices)}.{hint}")


def keywords(options: Iterable[str], *takers: Callable[..., object]) -> None:
    """Refuse a misspelt option at once, and not in the name of the function that it goes on to."""
    parameters = (p for taker in takers for p in inspect.signature(taker).parameters.values())
    known = dict.fromkeys(p.name for p in parameters if p.kind is p.KEYWORD_ONLY)
    for name in options:
        one_of("An option", name, known)
