"""Write api.md and commands.md from the code's own signatures and help texts."""

import dataclasses
import importlib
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
# What a method of one's own is written against, by module.
FOR_METHODS = {
    "tailcast.core.protocols": [
        "Method",
        "Predictor",
        "Distribution",
        "HasQuantiles",
        "HasPaths",
        "Traits",
    ],
    "tailcast.core.question": ["Question"],
    "tailcast.core.level": ["Level"],
    "tailcast.core.labels": ["outcomes", "path_outcomes"],
    "tailcast.series.grid": ["Grid"],
}
# Members that only the package's own layers call.
INTERNAL = {
    "Analysis": {"rounded"},
    "Backtest": {"baselines", "level", "outside", "trial"},
    "Forecast": {"chance", "chances", "gather", "training", "part_at", "rows"},
    "Model": {
        "derivation",
        "fitted_horizons",
        "forecast_at",
        "levels",
        "lists_horizons",
        "predictor",
        "record_of",
        "runner",
        "training",
        "was_fitted_with",
    },
    "Panteleev": {"apply"},
    "Stream": {"answer", "by_level", "has_passed", "take"},
    "Tikhonov": {"apply"},
}
LONGEST_DEFAULT = 45  # characters


def api() -> Iterator[str]:
    yield "# API\n\nEvery public name. `help(name)` gives its options, formulas and sources."
    top = public(tc)
    yield from section("tc", top)
    for name, package in top.items():
        if isinstance(package, ModuleType):
            page = PAGES.get(name)
            yield from section(f"tc.{name}", public(package), page and f"See [{page}]({page}).")
    needed = {
        f"{module}.{name}": getattr(importlib.import_module(module), name)
        for module, names in FOR_METHODS.items()
        for name in names
    }
    guide = "See [architecture.md](architecture.md#adding-a-method)."
    yield from section("For writing a method", needed, guide)


def public(package: ModuleType) -> dict[str, object]:
    names = sorted(package.__all__, key=lambda name: (name[0].isupper(), name))
    return {name: getattr(package, name) for name in names}


def section(title: str, things: dict[str, object], note: str | None = None) -> Iterator[str]:
    yield f"\n## {title}\n" + (f"\n{note}\n" if note else "")
    yield "| Name | Summary |\n|---|---|"
    for name, thing in things.items():
        if inspect.isclass(thing) and not hasattr(thing, "traits"):
            yield row(f"`{name}`", summary(thing) + members(thing))
        elif callable(thing):
            yield row(f"`{name}({arguments(thing)})`", summary(thing) + result(thing))
        elif not isinstance(thing, ModuleType):
            yield row(f"`{name}`", f"“{thing}”")


def result(function: object) -> str:
    """List the members of a result whose class has no public name of its own."""
    kind = inspect.signature(function).return_annotation
    packages = [tc, *(each for each in public(tc).values() if isinstance(each, ModuleType))]
    if not inspect.isclass(kind) or any(kind.__name__ in each.__all__ for each in packages):
        return ""
    return members(kind, every_field=True).replace(" Has ", " The result has ")


def summary(thing: object) -> str:
    return " ".join(inspect.getdoc(thing).split("\n\n")[0].split()).replace("``", "`")


def members(kind: type, every_field: bool = False) -> str:
    """List the methods and properties, and the fields that are described or that a method reads."""
    own = {name for base in kind.__mro__ if "tailcast" in base.__module__ for name in vars(base)}
    if dataclasses.is_dataclass(kind):
        fields = {field.name for field in dataclasses.fields(kind)}
        quoted_or_listed = re.findall(
            r"``(\w+)|^([\w, ]+)\n    ", inspect.getdoc(kind), re.MULTILINE
        )
        described = set(re.findall(r"\w+", str(quoted_or_listed)))
        own |= fields if every_field or kind.__module__ in FOR_METHODS else fields & described
    names = sorted(name for name in own - INTERNAL.get(kind.__name__, set()) if name[0] != "_")
    return " Has " + ", ".join(f"`.{name}`" for name in names) + "." if names else ""


def arguments(function: object) -> str:
    def shown(each: inspect.Parameter) -> str:
        if each.kind == each.VAR_KEYWORD:
            return "..."
        if each.default is each.empty or each.default is None:
            return each.name + ("=" if each.kind == each.KEYWORD_ONLY or not each.default else "")
        default = repr(each.default)
        return f"{each.name}={default if len(default) <= LONGEST_DEFAULT else '…'}"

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
