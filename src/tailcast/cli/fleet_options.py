"""``--by``: many series in one command."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tailcast._support.words import BLANK, tabulated
from tailcast.cli.fit_options import FitFlags
from tailcast.cli.groups import Needs, NotWith
from tailcast.cli.options import Fetched, Source, comma_separated
from tailcast.cli.outputs import Maker, Outputs
from tailcast.cli.terminal import spelt, tell
from tailcast.errors import Message, TailcastError

if TYPE_CHECKING:
    import pandas as pd

EACH_FILE = "file"
_MOST_ERRORS_TOLD = 20


@dataclass(frozen=True)
class FleetOptions:
    """How the data divide into series, and where those run."""

    by: Annotated[
        str | None,
        Option(help="Many series: the columns that tell them apart, or one a 'file' or 'column'."),
    ] = None
    levels: Annotated[
        Path | None,
        Option(help="A CSV of each series' name, and a column above or below, or one a tier."),
        Needs("by", "prometheus"),
        NotWith("above", "below"),
    ] = None
    inputs: Annotated[
        Path | None,
        Option(help="A CSV whose rows each hold a series' name, and that of one of its inputs."),
        Needs("by", "prometheus"),
        NotWith("covariates", "model"),
    ] = None
    scheduler: Annotated[
        str | None,
        Option(help="With --by: the address of a Dask scheduler to run on."),
        Needs("by", "prometheus"),
    ] = None

    def arguments(self, source: Source, fit: FitFlags, model: Path | None) -> dict[str, Any]:
        """Return the library's arguments, less the data: for saved models, or a fit to each."""
        from tailcast.fleet.rosters import read_inputs, read_levels
        from tailcast.model.models import first_of

        by = None if self.by == EACH_FILE else self.by
        saved = fit.load_any(model) if model else None
        keys = comma_separated([by or EACH_FILE])
        level = fit.levels
        if self.levels:
            is_low = (first_of(saved).question.outcome if saved else fit.outcome) == "min"
            level = read_levels(self.levels, keys, "below" if is_low else "above")
        arguments = source.for_read | {"by": by}
        if saved:
            return arguments | level | {"model": saved}
        outcome = fit.outcome or ("max" if level.get("below") is None else "min")
        arguments |= fit.arguments(source) | level | {"outcome": outcome}
        if self.inputs:
            arguments["covariates"] = read_inputs(self.inputs, keys)
        return arguments

    def files(self, source: Source) -> Any:
        """Return the library's data. A lone name may be a folder or a pattern."""
        if isinstance(source, Fetched):
            return source.table
        return source.files[0] if self.by == EACH_FILE and len(source.files) == 1 else source.files

    def run(self, job: Callable[..., Any], source: Source, **arguments: Any) -> Any:
        """Return the result of one of the functions of ``tc.fleet``."""
        from tailcast.fleet.dispatch import dask_executor

        with dask_executor(self.scheduler, on_wait=tell) as executor:
            return job(self.files(source), executor=executor, **arguments)


def emit_fleet(
    outputs: Outputs, table: "pd.DataFrame", shown: "pd.DataFrame", page: Maker | None = None
) -> None:
    """Print or write a fleet's results, and tell of the series that failed."""
    from tailcast.model.models import name_text

    for column in ("notices", "error"):
        table[column] = table[column].map(spelt, na_action="ignore")
    errors = table.error.dropna()
    if len(errors) == len(table):
        raise TailcastError(f"Every series failed. The first, {errors.index[0]}: {errors.iloc[0]}")
    if "level" in shown:  # as it was given, and not rounded like a score
        shown = shown.assign(level=table.level.map("{:.12g}".format, na_action="ignore"))

    def text() -> str:
        reasons = table.why.dropna().to_dict() if "why" in table else {}
        told = [f"\n{name_text(name)}\n{lines}" for name, lines in reasons.items()]
        return "\n".join([tabulated(shown, ".3g", BLANK), *told])

    outputs.emit(table, text=text, table=lambda: table, page=page, announce=True)
    warn_of_failures(errors.to_dict())


def warn_of_failures(errors: Mapping[Any, str]) -> None:
    """Name the series that failed, and why."""
    for name, error in list(errors.items())[:_MOST_ERRORS_TOLD]:
        tell(Message(error).after(f"Failed: {name}: "))
    if len(errors) > _MOST_ERRORS_TOLD:
        tell(f"In all, {len(errors):,} series failed: --json has each one's error.")
