"""``tailcast return-levels``."""

import re
from dataclasses import dataclass, replace
from typing import Annotated, Any

from typer import Option

import tailcast as tc
from tailcast._support.words import percent, tabulated, with_unit
from tailcast.cli.groups import Needs, NotWith, command_line, given
from tailcast.cli.numbers import check_percentages, number_option, number_or_text, span_option
from tailcast.cli.options import Seed, Source, Target, comma_separated
from tailcast.cli.outputs import Outputs
from tailcast.errors import TailcastError, collect_notices
from tailcast.report import pages

_HISTORICAL = re.compile(r"(\d+)(?:-(\d+))?[:=]([\d.e+]+)(?:-([\d.e+]+))?")


@dataclass(frozen=True)
class ExtremesOptions:
    """Which extremes, and which model."""

    target: Target = None
    by: Annotated[
        str | None, Option(help="Also give levels by month, or by a column of directions or kinds.")
    ] = None
    sectors: Annotated[
        int | None, Option(help="Cut those directions into so many sectors."), Needs("by")
    ] = None
    ceiling: Annotated[float | None, number_option("A bound that no value can pass.")] = None
    floor: Annotated[float | None, number_option("The same, for the lower tail.")] = None
    record: Annotated[
        str | None, Option(help="What the rows are: series, peaks or maxima (default: by rule).")
    ] = None
    rolling: Annotated[
        Any, span_option("Fit the means over this window, such as 7D."), NotWith("durations")
    ] = None
    model: Annotated[
        str | None, Option(help="gev, gumbel, log-pearson3, gpd or gpd-poisson (default: by rule).")
    ] = None
    above: Annotated[float | None, number_option("Fit the peaks above this threshold.")] = None
    below: Annotated[float | None, number_option("Fit the troughs below this threshold.")] = None
    tail: Annotated[str | None, Option(help="upper (default) or lower.")] = None
    separation: Annotated[
        Any, span_option("The wait that ends an event: 2D, or 2 for two steps.")
    ] = None
    block: Annotated[Any, span_option("year, month, or a count of steps.")] = None
    start_month: Annotated[int, Option(help="When years start: 10 for water years.")] = 1
    coverage: Annotated[
        float | None, number_option("The share to be observed (default: 0.8; of a window, 0.9).")
    ] = None
    per_year: Annotated[float | None, Option(help="Rows to a year, if they have no dates.")] = None
    method: Annotated[str, Option(help="likelihood or l-moments.")] = "likelihood"
    shape_prior: Annotated[
        str | None, Option(help="The shape's mean and deviation (default: 0.12,0.2), or none.")
    ] = None
    trend: Annotated[bool, Option("--trend", help="Fit a linear trend too.")] = False
    at: Annotated[Any, span_option("With a trend, the year or date of the levels.")] = None
    historical: Annotated[
        list[str] | None,
        Option(
            help="For log-pearson3: years and the flow that would have been noticed in them, "
            "1897-1929:18500; or a flood, 1913:26000 or 1913:20000-25000. Repeat for more."
        ),
    ] = None
    low_threshold: Annotated[
        float | None,
        number_option("For log-pearson3: lower peaks are outliers (default: by test)."),
    ] = None
    regional_skew: Annotated[float | None, number_option("For log-pearson3: weigh this in.")] = None
    regional_mse: Annotated[
        float | None,
        number_option("Its mean square error (default: 0.302)."),
        Needs("regional_skew"),
    ] = None
    interval: Annotated[
        str | None,
        Option(help="posterior (default); or profile, delta or bootstrap, with no prior."),
    ] = None
    confidence: Annotated[float, number_option("The intervals' confidence.")] = 0.95
    seed: Seed = 0

    def arguments(self) -> dict[str, Any]:
        """Return those that were set, as the library takes them."""
        options = given(self)
        if self.shape_prior is not None:
            numbers = tuple(map(number_or_text, comma_separated([self.shape_prior])))
            options["shape_prior"] = None if self.shape_prior.lower() == "none" else numbers
        if self.historical:
            options["historical"] = dict(map(_historical, comma_separated(self.historical)))
        return options


@dataclass(frozen=True)
class Asked:
    """What to give."""

    periods: Annotated[
        list[str] | None, Option("--periods", "--period", help="Return periods in years: 10,100.")
    ] = None
    level: Annotated[
        list[float] | None, Option(help="Also give this level's return period; repeat for more.")
    ] = None
    life: Annotated[
        str | None,
        Option(help="Also give the design level for these years: 2030,2080, or 50."),
        Needs("chance"),
    ] = None
    chance: Annotated[
        float | None, number_option("The chance that the life passes that level."), Needs("life")
    ] = None
    durations: Annotated[
        list[str] | None,
        Option(help="Give instead the depths that fall within these durations: 1h,6h,1D."),
        NotWith("level", "life", "plot", "report"),
    ] = None
    unit: Annotated[str | None, Option(help="The values' unit, such as m.")] = None


def run(source: Source, options: ExtremesOptions, asked: Asked, outputs: Outputs) -> None:
    """Give the 10-year and 100-year levels, and others, with intervals."""
    outputs.check(*source.files)
    check_percentages(False, above=options.above, below=options.below)
    periods = _listed(asked.periods) or None
    arguments: dict[str, Any] = options.arguments() | {"missing": source.codes}
    if asked.durations:
        depths = tc.extremes.idf(source.read(), _listed(asked.durations), periods, **arguments)
        head = f"{with_unit('Depths', asked.unit or '')} by duration and return period in years:"
        outputs.emit(
            {"unit": asked.unit or "", "depths": depths.stack().to_frame("depth")},
            text=lambda: f"{head}\n\n{tabulated(depths, '.4g')}",
            table=lambda: depths.rename(columns=str),
            announce=True,
        )
        return
    with collect_notices() as notices:
        found = tc.extremes.return_levels(source.read(), periods, **arguments)
        found = replace(found, unit=asked.unit or found.unit)
        result = found.to_dict()
        answers = {}  # tables of text, by their headings
        if asked.level:
            table = result["return_periods"] = found.fit.return_period(asked.level, **found.options)
            heading = "Return periods, in years"
            if "yearly_chance" in table:
                heading += ", by the mean yearly chance, so shorter than the levels suggest"
            answers[heading] = found.rounded_periods(table).rename("{:,.12g}".format)
        if asked.life:
            life = _listed([asked.life])
            table = found.fit.design_level(life, asked.chance, **found.options)
            result["design_levels"] = table
            span = f"in {life[0]} years" if len(life) == 1 else f"from {life[0]} to {life[1]}"
            answers[f"The level passed at least once {span}"] = found.rounded(table).rename(percent)
    answers = {heading: table.reset_index() for heading, table in answers.items()}
    tables = [f"{heading}:\n\n{table.to_string(index=False)}" for heading, table in answers.items()]
    command = command_line("return-levels", source, options, asked, **outputs.for_page)
    outputs.emit(
        result,
        text=lambda: "\n\n".join([str(found), *tables]),
        table=lambda: found.levels.rename(str, level=0) if found.by else found.levels,
        figure=lambda: _figure(found),
        page=lambda: replace(pages.levels_page(found, answers), notices=notices, command=command),
        announce=True,
    )


def _figure(found: "tc.extremes.Analysis") -> Any:
    from tailcast.plots import tails

    if found.by:
        return tails.levels_by_group(found)
    return tails.return_levels(found.fit, longest=2 * max(found.levels.index), **found.options)


def _listed(typed: list[str] | None) -> list[int | float | str]:
    return list(map(number_or_text, comma_separated(typed)))


def _historical(typed: str) -> tuple[Any, Any]:
    """Return an entry of ``historical=``.

    >>> _historical("1897-1929:18500"), _historical("1913:2e4-25000")
    (((1897, 1929), 18500), (1913, (20000.0, 25000)))
    """
    if not (parts := _HISTORICAL.fullmatch(typed.replace(" ", ""))):
        raise TailcastError(
            f"--historical has {typed!r}. Type years and a flow with no commas in it, such as "
            "1897-1929:18500, or a flood, such as 1913:26000."
        )
    first, last, flow, most = (part and number_or_text(part) for part in parts.groups())
    return first if last is None else (first, last), flow if most is None else (flow, most)
