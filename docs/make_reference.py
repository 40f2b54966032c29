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
from tailcast.cli.backtest_options import Costs, WalkOptions
from tailcast.cli.commands.backtest import AlarmOptions
from tailcast.cli.fit_options import FitFlags, RunOptions
from tailcast.cli.fleet_options import FleetOptions
from tailcast.cli.options import Source
from tailcast.cli.outputs import Outputs
from tailcast.cli.prometheus_options import PrometheusOptions

Options = dict[str, str]  # each flag's help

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
# The members that get a line of their own. A result's fields are in its class's docstring.
MEMBERS = {
    "Model": "forecast stream save describe inputs",
    "Forecast": "above below quantile table windows curve at explain caveats by_limit "
    "first_crossing barriers",
    "Stream": "update expect probability",
    "Backtest": "scores alarm against episodes outcomes at reliability distribution_scores pit "
    "coverage still_right",
    "Fit": "return_level return_period design_level parameters goodness_of_fit",
}
# The options that several commands share, under their headings.
GROUPS = {
    "Reading": [Source],
    "Prometheus": [PrometheusOptions],
    "The question": [FitFlags],
    "Outside forecasts": [RunOptions],
    "Fleets": [FleetOptions],
    "Replays": [WalkOptions],
    "Alarms": [Costs, AlarmOptions],
    "Output": [Outputs],
}
API_OPENING = """# API

```python
import tailcast as tc

help(tc.fit)  # every option, with formulas and sources
```

Every public name follows, with its required arguments. `help` on a class gives all its members."""
COMMANDS_OPENING = """# Commands

```sh
tailcast forecast waves.csv --horizon 12h --above 4 --json
tailcast forecast --help
```

Results go to standard output, and notices to standard error.
A mistake in the data or the options exits with status 2.

## Shared options"""


def api() -> Iterator[str]:
    yield API_OPENING
    top = public(tc)
    yield from section("tc", top)
    for name, package in top.items():
        if isinstance(package, ModuleType):
            page = PAGES.get(name)
            yield from section(f"[tc.{name}]({page})" if page else f"tc.{name}", public(package))
    needed = {
        f"{module}.{name}": getattr(importlib.import_module(module), name)
        for module, names in FOR_METHODS.items()
        for name in names
    }
    yield from section("[For writing a method](architecture.md#adding-a-method)", needed)


def public(package: ModuleType) -> dict[str, object]:
    names = sorted(package.__all__, key=lambda name: (name[0].isupper(), name))
    return {name: getattr(package, name) for name in names}


def section(title: str, things: dict[str, object]) -> Iterator[str]:
    yield f"\n## {title}\n"
    for name, thing in things.items():
        if isinstance(thing, str):
            yield f"- `{name}`: “{thing}”"
        elif not isinstance(thing, ModuleType):
            yield entry(name, thing)
            for member in MEMBERS.get(name, "").split():
                yield "  " + entry(f".{member}", getattr(thing, member))


def entry(name: str, thing: object) -> str:
    """Return a name, a function's required arguments, and the docstring's first paragraph."""
    if inspect.isfunction(thing):
        name += f"({', '.join(required(thing))})"
    summary = " ".join(inspect.getdoc(thing).split("\n\n")[0].split()).replace("``", "`")
    return f"- `{name}`: {re.sub('^Return (.)', lambda found: found[1].upper(), summary)}"


def required(function: object) -> Iterator[str]:
    for name, parameter in inspect.signature(function).parameters.items():
        if name == "self" or parameter.default is not parameter.empty:
            continue
        if parameter.kind == parameter.KEYWORD_ONLY:
            yield f"{name}="
        elif parameter.kind != parameter.VAR_KEYWORD:
            yield name


def commands() -> Iterator[str]:
    program = typer.main.get_command(build(COMMANDS))
    yield COMMANDS_OPENING
    shared: dict[str, Options] = {}
    for title, kinds in GROUPS.items():
        names = {field.name for kind in kinds for field in dataclasses.fields(kind)}
        parameters = program.commands["backtest"].params
        shared[title] = dict(option(found) for found in parameters if found.name in names)
        yield f"\n### {title}\n\n{listed(shared[title])}"
    described = {pair for group in shared.values() for pair in group.items()}
    for name in COMMANDS:
        command = program.commands[name]
        offered = dict(map(option, command.params))
        yield f"\n## tailcast {name}\n\n{inspect.cleandoc(command.help)}"
        taken = [part_taken(title, group, offered) for title, group in shared.items()]
        if any(taken):
            yield f"\nShared options: {'; '.join(filter(None, taken))}."
        own = {flag: text for flag, text in offered.items() if (flag, text) not in described}
        if own:
            yield f"\n{listed(own)}"


def option(parameter) -> tuple[str, str]:
    flag = parameter.opts[0] if parameter.opts[0].startswith("-") else parameter.metavar
    default = "" if parameter.default in (None, False) else f" Default: {parameter.default}."
    return f"`{re.sub(r'[][]', '', flag or parameter.name.upper())}`", (
        parameter.help or ""
    ) + default


def listed(options: Options) -> str:
    return "\n".join(f"- {flag}: {text}" for flag, text in options.items())


def part_taken(title: str, group: Options, offered: Options) -> str:
    """Name the part of a group that a command takes, by what it has or by what it lacks."""
    has = [flag for flag, text in group.items() if offered.get(flag) == text]
    lacks = [flag for flag in group if flag not in offered]
    link = f"[{title}](#{title.lower().replace(' ', '-')})"
    if len(has) <= len(lacks) + 1:
        return ", ".join(has)
    return f"{link}, without {', '.join(lacks)}" if lacks else link


def pages() -> dict[Path, str]:
    made = {"api.md": api(), "commands.md": commands()}
    return {Path(__file__).parent / name: "\n".join(lines) + "\n" for name, lines in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
