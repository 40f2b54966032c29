"""Write api.md and commands.md from the code's own signatures and help texts."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import typer

import tailcast as tc
from tailcast.cli.app import COMMANDS, build

PAGES = {
    "methods": "methods.md",
    "scores": "verification.md",
    "extremes": "extremes.md",
    "extrapolation": "extrapolation.md",
    "signal": "signal.md",
    "eop": "earth-orientation.md",
    "fleet": "fleets.md",
}


def api() -> Iterator[str]:
    yield "# API\n\nEvery public name. `help(name)` gives its options, formulas and sources."
    yield from names(tc, "tc")
    for name in tc.__all__:
        if isinstance(package := getattr(tc, name), ModuleType):
            yield from names(package, f"tc.{name}", PAGES.get(name))


def names(package: ModuleType, title: str, page: str | None = None) -> Iterator[str]:
    yield f"\n## {title}\n" + (f"\nSee [{page}]({page}).\n" if page else "")
    yield "| Name | Summary |\n|---|---|"
    for name in sorted(package.__all__, key=lambda name: (name[0].isupper(), name)):
        if inspect.isclass(thing := getattr(package, name)) and not hasattr(thing, "traits"):
            yield row(f"`{name}`", summary(thing) + members(thing))
        elif callable(thing):
            yield row(f"`{name}({arguments(thing)})`", summary(thing))


def summary(thing: object) -> str:
    return " ".join(inspect.getdoc(thing).split("\n\n")[0].split()).replace("``", "`")


def members(kind: type) -> str:
    own = {name for base in kind.__mro__ if "tailcast" in base.__module__ for name in vars(base)}
    public = sorted(name for name in own if not name.startswith("_"))
    return " Has " + ", ".join(f"`.{name}`" for name in public) + "." if public else ""


def arguments(function: object) -> str:
    def shown(each: inspect.Parameter) -> str:
        if each.kind == each.VAR_KEYWORD:
            return "..."
        if each.default is each.empty or each.default is None:
            return each.name + ("=" if each.kind == each.KEYWORD_ONLY or not each.default else "")
        return f"{each.name}={each.default!r}"

    return ", ".join(map(shown, inspect.signature(function).parameters.values()))


def commands() -> Iterator[str]:
    program = typer.main.get_command(build(COMMANDS))
    options = {name: dict(map(option, program.commands[name].params)) for name in COMMANDS}
    shared = [pair for pair in options["backtest"].items() if users(options, pair) >= 4]
    yield "# Commands\n\nResults go to standard output; notices and progress go to standard error."
    yield "A mistake in the data or the options exits with status 2.\n\n## Shared options\n"
    yield "| Option | Meaning |\n|---|---|"
    yield from (row(*pair) for pair in shared)
    for name in COMMANDS:
        yield f"\n## tailcast {name}\n\n{inspect.cleandoc(program.commands[name].help)}"
        if common := [flag for flag, text in options[name].items() if (flag, text) in shared]:
            yield f"\nShared options: {', '.join(common)}."
        if own := [row(*pair) for pair in options[name].items() if pair not in shared]:
            yield "\n".join(["\n| Option | Meaning |\n|---|---|", *own])


def option(parameter) -> tuple[str, str]:
    flag = parameter.opts[0] if parameter.opts[0].startswith("-") else parameter.metavar
    default = "" if parameter.default in (None, False) else f" Default: {parameter.default}."
    return f"`{flag or parameter.name.upper()}`", (parameter.help or "") + default


def users(options: dict[str, dict[str, str]], pair: tuple[str, str]) -> int:
    return sum(pair in own.items() for own in options.values())


def row(*cells: str) -> str:
    return "| " + " | ".join(re.sub(r"\|", r"\|", cell) for cell in cells) + " |"


def pages() -> dict[Path, str]:
    made = {"api.md": api(), "commands.md": commands()}
    return {Path(__file__).parent / name: "\n".join(lines) + "\n" for name, lines in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
