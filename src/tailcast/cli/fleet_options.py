"""``--by``: many series in one command."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tailcast._support.words import BLANK, tabulated
from tailcast.cli.fit_options import FitOptions
from tailcast.cli.groups import Needs, NotWith
from tailcast.cli.options import Source
from tailcast.cli.outputs import Outputs
from tailcast.cli.terminal import tell
from tailcast.errors import TailcastError

if TYPE_CHECKING:
    import pandas as pd

EACH_FILE = "file"
_MOST_ERRORS_TOLD = 20


@dataclass(frozen=True)
class FleetOptions:
    """How the data divide into series, and where those run."""

    by: Annotated[
        str | None,
        Option(help="Run each series alone: the column that tells them apart, or 'file'."),
    ] = None
    levels: Annotated[
        Path | None,
        Option(help="With --by: a CSV of each series' name, and its level under above or below."),
        Needs("by"),
        NotWith("above", "below"),
    ] = None
    scheduler: Annotated[
        str | None,
        Option(help="With --by: the address of a Dask scheduler to run on."),
        Needs("by"),
    ] = None

    def level(self, fit: FitOptions) -> dict[str, Any]:
        """Return the library's ``above=`` and ``below=``."""
        from tailcast.fleet.members import read_levels

        if self.levels is None:
            return fit.levels
        return read_levels(self.levels)

    def arguments(self, source: Source, fit: FitOptions) -> dict[str, Any]:
        """Return the library's arguments for a fit to each series."""
        level = self.level(fit)
        outcome = fit.outcome or ("max" if level.get("below") is None else "min")
        return fit.arguments(source) | level | {"outcome": outcome}

    def run(self, job: Callable[..., Any], source: Source, **options: Any) -> "pd.DataFrame":
        """Return the table of ``tc.fleet.forecast`` or ``tc.fleet.backtest``."""
        from tailcast.fleet.dispatch import dask_executor

        by = None if self.by == EACH_FILE else self.by
        files = source.files[0] if by is None and len(source.files) == 1 else source.files
        with dask_executor(self.scheduler, on_wait=tell) as executor:
            return job(files, by=by, executor=executor, **source.for_read | options)


def emit_fleet(outputs: Outputs, table: "pd.DataFrame", shown: "pd.DataFrame") -> None:
    """Print or write a fleet's results, and tell of the series that failed."""
    errors = table.error.dropna()
    if len(errors) == len(table):
        raise TailcastError(f"Every series failed. The first, {errors.index[0]}: {errors.iloc[0]}")
    outputs.emit(
        table, text=lambda: tabulated(shown, ".3g", BLANK), table=lambda: table, announce=True
    )
    for name, error in errors.iloc[:_MOST_ERRORS_TOLD].items():
        tell(f"Failed: {name}: {error}")
    if len(errors) > _MOST_ERRORS_TOLD:
        tell(f"In all, {len(errors):,} series failed: see the error column of --json or --output.")
