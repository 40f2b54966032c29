"""The command that repeats a run, for its report."""

import shlex
from dataclasses import fields
from typing import Any


def command_line(name: str, *groups: Any, **options: object) -> str:
    """Spell out a command from its option groups and other options, less those left unset.

    >>> print(command_line("backtest", above=4.0, known_ahead=["tide"], report="my page.html"))
    tailcast backtest --above 4 --known-ahead tide --report 'my page.html'
    """
    given = {
        field.name: value
        for group in groups
        for field in fields(group)
        if (value := getattr(group, field.name)) != field.default
    }
    words = ["tailcast", name, *map(str, given.pop("files", []))]
    for option, value in (given | options).items():
        flag = f"--{option.replace('_', '-')}"
        for each in value if isinstance(value, list) else [value]:
            if each is True:
                words.append(flag)
            elif each is not None and each is not False:
                text = repr(each).removesuffix(".0") if isinstance(each, float) else str(each)
                words += [flag, text]
    return shlex.join(words)
