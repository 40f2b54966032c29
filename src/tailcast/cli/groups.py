"""How commands declare their options, so that none is ever dropped in silence.

Options that several commands share are declared once, as the fields of a dataclass. A command's
parameter of that type stands for all of them, and ``Annotated[Group, Without("a")]`` for all but
``--a``. An option may be repeated if its type is a list; any other is refused if it is given two
values. One that has an effect only in some modes says so with ``Needs`` or ``NotWith``.
"""

import copy
import functools
import inspect
import shlex
from collections.abc import Callable, Collection
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from typer.models import OptionInfo

from tailcast.errors import TailcastError


class _Names:
    def __init__(self, *names: str) -> None:
        self.names = names


class Without(_Names):
    """The options of a group that a command does not offer."""


class Needs(_Names):
    """Marks an option that has no effect without one of these."""


class NotWith(_Names):
    """Marks an option that has no effect beside any of these."""


def with_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """Show Typer the fields of each dataclass parameter, and hand the command the dataclass."""
    groups: dict[str, tuple[Any, list[str]]] = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        group, without = get_args(parameter.annotation)[:2] or (parameter.annotation, Without())
        if isinstance(group, type) and is_dataclass(group):
            options = inspect.signature(group).parameters
            offered = [option for option in options if option not in without.names]
            groups[name] = group, offered
            flat += [options[option] for option in offered]
        else:
            flat.append(parameter)

    def run(**typed: Any) -> Any:
        values = {option.name: _value(option, typed[option.name]) for option in flat}
        chosen = [
            option for option in flat if typed[option.name] and values[option.name] is not None
        ]
        for option in chosen:
            _check_mode(option, [other.name for other in chosen], values)
        built = {
            name: group(**{own: values.pop(own) for own in offered})
            for name, (group, offered) in groups.items()
        }
        return command(**built, **values)

    functools.update_wrapper(run, command, assigned=("__name__", "__doc__"))
    shown = [_as_shown(option).replace(kind=option.KEYWORD_ONLY) for option in flat]
    run.__dict__["__signature__"] = inspect.Signature(shown)
    run.__annotations__ = {option.name: option.annotation for option in shown}
    return run


def flag(name: str) -> str:
    """Return the option that stands for an argument of the library."""
    return f"--{name.replace('_', '-')}"


def _single_type(option: inspect.Parameter) -> Any:
    """Return the type of an option that takes one value; None for any other parameter."""
    kind, info = get_args(option.annotation)[:2]
    if get_origin(kind) in (Union, UnionType):
        (kind,) = set(get_args(kind)) - {NoneType}
    is_single = isinstance(info, OptionInfo) and kind is not bool and get_origin(kind) is not list
    return kind if is_single else None


def _as_shown(option: inspect.Parameter) -> inspect.Parameter:
    """Have Typer keep every value of a single option, where it would keep only the last."""
    kind = _single_type(option)
    if kind is None:
        return option
    info = copy.copy(get_args(option.annotation)[1])
    info.metavar = info.metavar or f"<{kind.__name__}>"
    shown: Any = Annotated[list[kind] | None, info]  # type: ignore[valid-type]
    if option.default is option.empty:
        return option.replace(annotation=shown)
    if option.default is not None:
        info.help += f" Default: {option.default}."
    return option.replace(annotation=shown, default=None)


def _value(option: inspect.Parameter, typed: Any) -> Any:
    if _single_type(option) is None:
        return typed
    values = list({repr(value): value for value in typed or [option.default]}.values())
    if len(values) > 1:
        raise repeated(option.name, values)
    return values[0]


def repeated(name: str, values: list[Any]) -> TailcastError:
    """Return the refusal of several values for an option that takes one."""
    return TailcastError(
        f"{flag(name)} takes one value, but was given "
        f"{' and '.join(map(_spelt, values))}. Keep one, or run the command once for each."
    )


def _check_mode(
    option: inspect.Parameter, chosen: Collection[str], offered: Collection[str]
) -> None:
    for rule in get_args(option.annotation)[2:]:
        others = [flag(name) for name in rule.names if name in chosen]
        if isinstance(rule, NotWith) and others:
            raise TailcastError(f"{flag(option.name)} does not go with {others[0]}. Leave one out.")
        if isinstance(rule, Needs) and not others:
            needed = " or ".join(flag(name) for name in rule.names if name in offered)
            raise TailcastError(f"{flag(option.name)} needs {needed}, and has no effect without.")


def _spelt(value: object) -> str:
    if isinstance(value, dict):
        return ",".join(f"{name}={_spelt(own)}" for name, own in value.items())
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def given(*groups: Any) -> dict[str, Any]:
    """Return the options that were set. They are named as the library's arguments are."""
    return {
        field.name: value
        for group in groups
        for field in fields(group)
        if (value := getattr(group, field.name)) != field.default
    }


def command_line(name: str, *groups: Any, **options: object) -> str:
    """Spell out a command from its option groups and other options, less those left unset.

    >>> print(command_line("backtest", above=4.0, known_ahead=["tide"], report="my page.html"))
    tailcast backtest --above 4 --known-ahead tide --report 'my page.html'
    """
    typed: dict[str, Any] = given(*groups) | options
    words = ["tailcast", name, *map(str, typed.pop("files", None) or ())]
    for option, value in typed.items():
        for item in value if isinstance(value, list) else [value]:
            if item is True:
                words.append(flag(option))
            elif item is not None and item is not False:
                words += [flag(option), _spelt(item)]
    return shlex.join(words)
