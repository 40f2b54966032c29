"""``--by``: many series in one command."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import tailcast as tc
from tailcast._support.extras import require
from tailcast.cli.options import Ask, Source
from tailcast.cli.terminal import say, say_json, tell
from tailcast.errors import TailcastError

if TYPE_CHECKING:
    from concurrent.futures import Executor

    import pandas as pd

EACH_FILE = "file"
_MOST_ERRORS_TOLD = 20


@dataclass(frozen=True)
class Fleet:
    """How the data divide into series, and where those run."""

    by: Annotated[
        str | None,
        Option(help="Run each series alone: the column that tells them apart, or 'file'."),
    ] = None
    levels: Annotated[
        Path | None,
        Option(help="With --by: a CSV of each series' name, and its level under above or below."),
    ] = None
    scheduler: Annotated[
        str | None, Option(help="With --by: the address of a Dask scheduler to run on.")
    ] = None

    def check(self, **alone: object) -> None:
        """Refuse a fleet's options without ``--by``, and with it those that suit one series."""
        options = alone if self.by else {"levels": self.levels, "scheduler": self.scheduler}
        for name in (name for name, value in options.items() if value):
            raise TailcastError(f"--{name} {'does not go with' if self.by else 'needs'} --by.")

    def level(self, ask: Ask) -> dict[str, Any]:
        """Return the library's ``above=`` and ``below=``."""
        if self.levels is None:
            return {"above": ask.above, "below": ask.below}
        if (ask.above, ask.below) != (None, None):
            raise TailcastError("Give --levels, or one level for all, but not both.")
        return {"above": None, "below": None} | _read_levels(self.levels)

    def options(self, source: Source, ask: Ask, method: str | None) -> dict[str, Any]:
        """Return the library's options for a fit to each series."""
        import pandas as pd

        from tailcast.cli.operating import fit_options

        level = self.level(ask)
        options = fit_options(source, ask, method, pd.Index([])) | level
        return options | {"outcome": ask.outcome or ("max" if level["below"] is None else "min")}

    def run(self, job: str, source: Source, **options: Any) -> "pd.DataFrame":
        """Return the table of ``tc.fleet.forecast`` or ``tc.fleet.backtest``."""
        by = None if self.by == EACH_FILE else self.by
        files = source.files[0] if by is None and len(source.files) == 1 else source.files
        with self._executor() as executor:
            return getattr(tc.fleet, job)(
                files, by=by, executor=executor, **source.for_read | options
            )

    @contextmanager
    def _executor(self) -> "Iterator[Executor | None]":
        if self.scheduler is None:
            yield None
            return
        dask = require("distributed", extra="dask", purpose="--scheduler")
        try:
            dask.comm.resolve_address(self.scheduler)  # Client hangs on an unknown scheme
            client = dask.Client(self.scheduler, set_as_default=False)
        except (OSError, ValueError, AssertionError) as error:
            raise TailcastError(f"Cannot reach Dask at {self.scheduler}: {error}.") from error
        with client:
            if not client.nthreads():
                tell(f"Waiting for a worker to join {self.scheduler}")
                client.wait_for_workers(1)
            yield client.get_executor(pure=False)


def say_fleet(
    table: "pd.DataFrame", shown: "pd.DataFrame", output: Path | None, json: bool
) -> None:
    """Print or write a fleet's results, and tell of the series that failed."""
    errors = table.error.dropna()
    if len(errors) == len(table):
        raise TailcastError(f"Every series failed. The first, {errors.index[0]}: {errors.iloc[0]}")
    if output:
        from tailcast._support.tables import write_table

        write_table(table, output)
        tell(f"Wrote {output}")
    if json:
        say_json(table)
    else:
        say(shown.reset_index().to_string(index=False, na_rep="–", float_format="{:.3g}".format))
    for name, error in errors.iloc[:_MOST_ERRORS_TOLD].items():
        tell(f"Failed: {name}: {error}")
    if len(errors) > _MOST_ERRORS_TOLD:
        tell(f"In all, {len(errors):,} series failed: see the error column of --json or --output.")


def _read_levels(path: Path) -> dict[str, Any]:
    import pandas as pd

    try:
        table = pd.read_csv(path, sep=None, engine="python", dtype=str, encoding="utf-8-sig")
        table = table.rename(columns=lambda name: name.strip().lower())
        (side,) = {"above", "below"} & set(table.columns[1:])
        levels = table[side].str.replace(",", ".").astype(float)
    except Exception as error:  # pandas and csv each have their own
        raise TailcastError(
            f"Cannot read the levels in {path} ({error}). It needs a header, each series' name in "
            'the first column, and numbers in a column named "above" or "below".'
        ) from error
    return {side: dict(zip(table.iloc[:, 0].str.strip(), levels, strict=True))}
