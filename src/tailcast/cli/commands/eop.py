"""``tailcast eop``."""

import math
from typing import Annotated, Any

from typer import Argument, Option

import tailcast as tc
from tailcast._support.words import counted
from tailcast.cli.groups import NotWith, Without
from tailcast.cli.options import Source
from tailcast.cli.outputs import Outputs

_LEADS = (1, 10, 30, 90, 180, 365)
_HEADINGS = {"x": "x (arcsec)", "y": "y (arcsec)", "ut1_utc": "UT1-UTC (s)"}


def run(
    *,
    files: Annotated[
        list[str] | None,
        Argument(
            metavar="[FILE...]",
            help="IERS C04, finals or C01, or a table of x, y and ut1_utc by mjd or by date. "
            "Default: the data in astropy-iers-data.",
        ),
    ] = None,
    days: Annotated[
        int | None, Option(help="How far to forecast. Default: 365."), NotWith("wobbles")
    ] = None,
    method: Annotated[
        str | None, Option(help="kalman (default) or excitation."), NotWith("wobbles")
    ] = None,
    wobbles: Annotated[
        bool,
        Option("--wobbles", help="Do not forecast: split the pole's motion, with its excitation."),
    ] = False,
    outputs: Annotated[Outputs, Without("report", "title")],
) -> None:
    """Forecast the Earth's pole and UT1, or split the pole's motion into its wobbles."""
    from tailcast.eop.dates import with_dates

    given: dict[str, Any] = {"days": days, "method": method}
    options = {name: value for name, value in given.items() if value is not None}
    outputs.check(*files or [])
    history = Source(files).read() if files else tc.eop.latest()
    if wobbles:
        parts = tc.eop.decompose(history)
        outputs.emit(
            parts,
            text=lambda: _sizes(parts),
            table=parts.table,
            figure=lambda: tc.plots.wobbles(parts),
        )
        return
    forecast = tc.eop.forecast(history, **options)
    dated = with_dates(forecast)
    outputs.emit(
        dated,
        text=lambda: _leads(dated),
        table=lambda: dated["forecast"],
        figure=lambda: tc.plots.earth_orientation(forecast, history),
    )


def _leads(dated: dict[str, Any]) -> str:
    table = dated["forecast"]
    names = [name for name in _HEADINGS if name in table]
    age = counted(dated["age_days"], "day")
    lines = [
        f"The data end on {dated['origin']} (MJD {dated['origin_mjd']}), {age} ago.",
        "Forecast, ± one standard deviation:\n",
        f"{'days':>5}{'date':>12}" + "".join(f"{_HEADINGS[name]:>21}" for name in names),
    ]
    for lead in (*(lead for lead in _LEADS if lead < len(table)), len(table)):
        row = table.iloc[lead - 1]
        cells = "".join(f"{row[name]:>11.5f} ± {row[f'{name}_sd']:.5f}" for name in names)
        lines.append(f"{lead:>5}{row['date']!s:>12}{cells}")
    return "\n".join(lines)


def _sizes(parts: "tc.eop.Wobbles") -> str:
    lines = ["Root mean square about the mean, in milliarcseconds:\n"]
    lines.append(f"{'':<10}{'period':>12}{'motion':>10}{'excitation':>12}")
    for name, period, motion, excitation in parts.summary.itertuples():
        days = "" if math.isnan(period) else f"{period:.1f} days"
        lines.append(f"{name:<10}{days:>12}{1000 * motion:>10.1f}{1000 * excitation:>12.1f}")
    return "\n".join(lines)
