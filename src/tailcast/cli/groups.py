"""Options that several commands share are declared once, as the fields of a dataclass.

A command's parameter of that type stands for all of them, and ``Annotated[Group, Without("a")]``
for all but ``--a``.
"""

import functools
import inspect
import shlex
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any, get_args


class Without:
    """The options of a group that a command does not offer."""

    def __init__(self, *names: str) -> None:
        self.names = names


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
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

    def run(**values: Any) -> None:
        built = {
            name: group(**{option: values.pop(option) for option in offered})
            for name, (group, offered) in groups.items()
        }
        command(**built, **values)

    functools.update_wrapper(run, command, assigned=("__name__", "__doc__"))
    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])
    run.__dict__["__signature__"] = signature
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run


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
    words = ["tailcast", name, *map(str, typed.pop("files", []))]
    for option, value in typed.items():
        flag = f"--{option.replace('_', '-')}"
        for each in value if isinstance(value, list) else [value]:
            if each is True:
                words.append(flag)
            elif each is not None and each is not False:
                text = repr(each).removesuffix(".0") if isinstance(each, float) else str(each)
                words += [flag, text]
    return shlex.join(words)
