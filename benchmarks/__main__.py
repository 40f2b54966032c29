"""Measure tailcast beside its peers and print the tables; --write puts them in the docs."""

import argparse
import importlib
import pkgutil
import re
import warnings
from pathlib import Path

from benchmarks import suites
from benchmarks.harness import Timing

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "docs" / "benchmarks.md", ROOT / "benchmarks" / "README.md"]
SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def table(suite: str) -> str:
    """Run a suite, printing each row as it comes, and return the table as Markdown."""
    lines: list[str] = []
    for row in importlib.import_module(f"benchmarks.suites.{suite}").rows():
        cells = row.cells() if isinstance(row, Timing) else row
        heading = [] if lines else [list(cells), ["---"] * len(cells)]
        for line in (*heading, cells.values()):
            lines.append(f"| {' | '.join(map(str, line))} |")
            print(lines[-1], flush=True)
    return "\n".join(lines)


def write(suite: str, text: str) -> None:
    """Replace the table that follows the suite's marker, in whichever page holds it."""
    marker = f"<!-- {suite} -->\n"
    for path in PAGES:
        page = path.read_text("utf-8")
        if marker in page:
            page = re.sub(rf"{marker}(\|.*\n)*", lambda _: f"{marker}{text}\n", page)
            path.write_text(page, "utf-8")
            return
    raise SystemExit(f"Neither {PAGES[0]} nor {PAGES[1]} has the line {marker}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite named {', '.join(unknown)}")
    warnings.simplefilter("ignore")
    for suite in arguments.suites or SUITES:
        print(f"\n## {suite}\n")
        text = table(suite)
        if arguments.write:
            write(suite, text)


if __name__ == "__main__":
    main()
