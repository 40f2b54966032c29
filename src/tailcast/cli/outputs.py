"""Where a command's results go: to files, and to standard output as sentences or as JSON."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import tailcast as tc
from tailcast.cli.groups import Needs
from tailcast.cli.terminal import say, say_json, spelt, tell
from tailcast.errors import TailcastError

Json = Annotated[bool, Option("--json", help="Print JSON in place of sentences.")]
Maker = Callable[[], Any]


@dataclass(frozen=True)
class Outputs:
    """The files to write, and the form to print in."""

    output: Annotated[
        Path | None, Option(help="Write the full table to this CSV or Parquet file.")
    ] = None
    plot: Annotated[Path | None, Option(help="Write a figure to this PNG, SVG or PDF file.")] = None
    report: Annotated[Path | None, Option(help="Write a report to this HTML file.")] = None
    title: Annotated[str | None, Option(help="The report's heading."), Needs("report")] = None
    json: Json = False

    @property
    def files(self) -> dict[str, Path]:
        return {name: path for name, path in vars(self).items() if isinstance(path, Path)}

    @property
    def for_page(self) -> dict[str, Any]:
        """The options that make the report again."""
        return {"title": self.title, "report": self.report}

    def check(self, *read: str | Path | None) -> None:
        """Refuse, before any work, to write over a file that is ``read``, or a misnamed report."""
        from tailcast.reading.sources import matches

        inputs = [
            Path(str(file)).expanduser() for name in read if name for file in matches(str(name))
        ]
        for option, path in self.files.items():
            if any(_same_file(path.expanduser(), file) for file in inputs):
                raise TailcastError(
                    f"--{option} {path} would overwrite the data. Name another file."
                )
        if self.report:
            from tailcast.report.layout import check_path

            check_path(self.report)

    def emit(
        self,
        result: object,
        *,
        text: Maker,
        table: Maker,
        figure: Maker | None = None,
        page: Maker | None = None,
        units: Mapping[str, str] | None = None,
        announce: bool = False,
    ) -> None:
        """Write the files, and print the ``result`` as JSON or else the ``text``.

        Each part is made only if it was asked for. ``announce`` tells of each file written.
        ``units`` are those of the table's columns.
        """
        if self.output:
            from tailcast._support.tables import write_table

            write_table(table(), self.output, units)
        if self.plot and figure:
            tc.plots.save(figure(), self.plot)
        if self.report and page:
            made = page().titled(self.title)
            replace(made, notices=list(map(spelt, made.notices))).write(self.report)
        if self.json:
            say_json(result)
        else:
            say(text())
        if announce:
            for path in self.files.values():
                tell(f"Wrote {path}")


def _same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:  # one of them does not exist
        return False
