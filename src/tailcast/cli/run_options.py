"""``--forecasts``: the files of another model's runs."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

import tailcast as tc
from tailcast.cli.groups import Needs
from tailcast.errors import Remedy, TailcastError

# Each argument of tc.read that the runs are read with, and its option.
_OPTIONS = {"time": "valid", "tz": "forecasts_tz"} | {n: n for n in ("issued", "delay", "dates")}


@dataclass(frozen=True)
class RunOptions:
    """Where the runs are, and how to read them."""

    forecasts: Annotated[
        list[str] | None,
        Option(help="A file or pattern of another model's runs; repeat for more."),
    ] = None
    issued: Annotated[
        str, Option(help="Their column of the time at which a run was issued."), Needs("forecasts")
    ] = "issued"
    valid: Annotated[
        str | None,
        Option(help="Their column of the time that is forecast, or of the lead."),
        Needs("forecasts"),
    ] = None
    delay: Annotated[
        str | None,
        Option(help="How long after its time of issue a run is at hand, such as 5h."),
        Needs("forecasts"),
    ] = None
    forecasts_tz: Annotated[
        str | None, Option(help="Their zone, such as UTC, if they state none."), Needs("forecasts")
    ] = None

    @property
    def files(self) -> list[str]:
        return self.forecasts or []

    def read(self, dates: Any, by: str | None = None) -> Any:
        """Return the table of the runs. Any column ``by`` holds labels."""
        times: dict[str, Any] = {"issued": self.issued, "time": self.valid, "delay": self.delay}
        try:
            return tc.read(self.files, **times, tz=self.forecasts_tz, dates=dates, by=by)
        except TailcastError as error:
            remedies = [_for_runs(remedy) for remedy in error.message.remedies]
            raise TailcastError(error.message.cause, *filter(None, remedies)) from error

    def arguments(self, dates: str | None, by: str | None = None) -> dict[str, Any]:
        """Return the library's ``forecasts=``, if there are any."""
        return {"forecasts": self.read(dates, by)} if self.files else {}


def _for_runs(remedy: Remedy) -> Remedy | None:
    """Return advice on ``tc.read`` with the options that reach the runs; None if none does."""
    if not remedy.options.keys() <= _OPTIONS.keys():
        return None
    words = remedy.words
    for name in remedy.options:
        words = words.replace(f"{{{name}}}", f"{{{_OPTIONS[name]}}}")
    return Remedy(words, **{_OPTIONS[name]: value for name, value in remedy.options.items()})
