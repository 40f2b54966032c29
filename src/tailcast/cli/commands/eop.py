"""``tailcast eop``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import tailcast as tc
from tailcast._support.words import counted
from tailcast.cli.options import Json, Output, Plot, Source, keep_safe
from tailcast.cli.terminal import say, say_json
from tailcast.errors import TailcastError

if TYPE_CHECKING:
    import pandas as pd

_LEADS = (1, 10, 30, 90, 180, 365)
_HEADINGS = {"x": "x (arcsec)", "y": "y (arcsec)", "ut1_utc": "UT1-UTC (s)"}


def run(
    files: Annotated[
        list[str] | None,
        Argument(
            metavar="[FILE...]",
            help="IERS C04, finals or C01, or a table of x, y and ut1_utc by mjd or by date. "
            "Default: the data in astropy-iers-data.",
        ),
    ] = None,
    days: Annotated[int | None, Option(help="How far to forecast. Default: 365.")] = None,
    method: Annotated[str | None, Option(help="kalman (default) or excitation.")] = None,
    wobbles: Annotated[
        bool,
        Option("--wobbles", help="Do not forecast: split the pole's motion, with its excitation."),
    ] = False,
    output: Output = None,
    plot: Plot = None,
    json: Json = False,
) -> None:
    """Forecast the Earth's pole and UT1, or split the pole's motion into its wobbles."""
    given: dict[str, Any] = {"days": days, "method": method}
    options = {name: value for name, value in given.items() if value is not None}
    if wobbles and options:
        raise TailcastError("--wobbles makes no forecast: leave out --days and --method.")
    source = Source(files or [])
    keep_safe(source, output=output, plot=plot)
    history = source.read() if files else tc.eop.latest()
    if wobbles:
        _split(history, output, plot, json)
    else:
        _report(tc.eop.forecast(history, **options), history, output, plot, json)


def _report(
    forecast: "pd.DataFrame", history: object, output: Path | None, plot: Path | None, json: bool
) -> None:
    from tailcast._support.tables import write_table
    from tailcast.eop.dates import age_in_days, dates_of

    origin = int(forecast.index[0]) - 1
    date, age = dates_of(origin).date(), age_in_days(origin)
    table = forecast.copy()
    table.insert(0, "date", dates_of(forecast.index).date)
    if output:
        write_table(table, output)
    if plot:
        tc.plots.save(tc.plots.earth_orientation(forecast, history), plot)
    if json:
        say_json({"origin": date, "origin_mjd": origin, "age_days": age, "forecast": table})
        return
    names = [name for name in _HEADINGS if name in table]
    say(f"The data end on {date} (MJD {origin}), {counted(age, 'day')} ago.")
    say("Forecast, ± one standard deviation:\n")
    say(f"{'days':>5}{'date':>12}" + "".join(f"{_HEADINGS[name]:>21}" for name in names))
    for lead in (*(lead for lead in _LEADS if lead < len(table)), len(table)):
        row = table.loc[origin + lead]
        cells = "".join(f"{row[name]:>11.5f} ± {row[f'{name}_sd']:.5f}" for name in names)
        say(f"{lead:>5}{row['date']!s:>12}{cells}")


def _split(pole: object, output: Path | None, plot: Path | None, json: bool) -> None:
    from tailcast._support.tables import write_table

    parts = tc.eop.decompose(pole)
    if output:
        write_table(parts.table(), output)
    if plot:
        tc.plots.save(tc.plots.wobbles(parts), plot)
    if json:
        say_json({"parts": parts.summary})
        return
    say("Root mean square about the mean, in milliarcseconds:\n")
    say(f"{'':<10}{'period':>12}{'motion':>10}{'excitation':>12}")
    for name, period, motion, excitation in parts.summary.itertuples():
        days = f"{period:.1f} days" if period == period else ""
        say(f"{name:<10}{days:>12}{1000 * motion:>10.1f}{1000 * excitation:>12.1f}")
