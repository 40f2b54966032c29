"""The list of commands, and how a run starts and ends."""

import atexit
import errno
import gc
import importlib
import shlex
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import typer

from tailcast.cli import terminal
from tailcast.cli.groups import flag, with_groups
from tailcast.errors import Message, TailcastError

# Each is the function ``run`` of the file of that name in commands/. Those files import the
# library only when they run, so that --help is quick.
COMMANDS = [
    "demo",
    "inspect",
    "forecast",
    "backtest",
    "verify",
    "compare",
    "fit",
    "watch",
    "serve",
    "warm-up",
    "methods",
    "return-levels",
    "contours",
    "directions",
    "extrapolate",
    "decompose",
    "eop",
]
USER_ERROR = 2


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, and exit."""
    if arguments is None:
        arguments = sys.argv[1:]
        # Imports make many objects that last; searching them for garbage took a third of a run.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
    named = [name for name in COMMANDS if name in arguments[:1]]
    spelling = terminal.spelling.set(partial(_spelt, named))
    try:
        with terminal.notices_and_progress():
            build(named or COMMANDS)(list(arguments), prog_name="tailcast")
    except TailcastError as error:
        terminal.tell(error.message.after("Error: "))
        sys.exit(USER_ERROR)
    except OSError as error:  # a named file's own failure is a TailcastError
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        with suppress(OSError):  # or Python's last flush would fail on it again
            sys.stdout.close()
        with suppress(OSError):
            terminal.tell(f"Error: Cannot write the output: {error.strerror}.")
        sys.exit(USER_ERROR)
    finally:
        terminal.spelling.reset(spelling)


def build(names: Sequence[str]) -> typer.Typer:
    """Return the program with these commands."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_program)
    for name in names:
        module = importlib.import_module(f"tailcast.cli.commands.{name.replace('-', '_')}")
        app.command(name, short_help=module.run.__doc__.split("\n")[0])(with_groups(module.run))
    return app


@cache
def flags_of(*names: str) -> set[str]:
    """Return these commands' options."""
    program: Any = typer.main.get_command(build(names))
    options = (option for command in program.commands.values() for option in command.params)
    return {flag for option in options for flag in option.opts}


def as_flag(flags: Collection[str], name: str, value: Any) -> str | None:
    """Spell an option for a command that has these flags; None if it lacks this one.

    >>> as_flag(["--per-year"], "per_year", 12), as_flag(["--missing"], "missing", [])
    ('--per-year 12', '--missing none')
    """
    option = flag("header_line" if name == "header" and not isinstance(value, Mapping) else name)
    if option not in flags:
        return None
    if value is ... or value is True:
        return option
    if value is None or value is False:
        return f"no {option}"
    if isinstance(value, Mapping):
        if any(isinstance(item, list) for item in value.values()):  # which no flag takes
            return None
        value = [f"{key}={item}" for key, item in value.items()]
    values = value if isinstance(value, list) else [value]
    return " ".join(f"{option} {shlex.quote(str(item))}" for item in values or ["none"])


def _spelt(commands: list[str], text: str) -> str:
    if not (isinstance(text, Message) and text.remedies):
        return text
    return text.spelt(partial(as_flag, flags_of(*commands)), partial(as_flag, flags_of("fit")))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("tailcast"))
        raise typer.Exit


def _program(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """The chance that a series crosses a level, whether to trust it, and whether to act on it.

    Start with: tailcast demo
    """
