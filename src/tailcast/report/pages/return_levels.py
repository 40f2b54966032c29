"""The report of return levels: the verdict and the numbers first, then what they rest on."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import pandas as pd
from matplotlib.axes import Axes

from tailcast._support.words import with_unit
from tailcast.errors import TailcastError
from tailcast.extremes.analysis.result import Analysis
from tailcast.extremes.declustering.exceedances import Thresholds, thresholds
from tailcast.plots import style, tails
from tailcast.report.layout import Block, Chart, Fact, Finding, Page, Section, TextTable, Tone

_ANSWERS: dict[str, tuple[str, Tone]] = {
    "good": ("Yes", "good"),
    "doubtful": ("Doubtful", "unsure"),
    "poor": ("No", "bad"),
}


def levels_page(analysis: Analysis, answers: Mapping[str, pd.DataFrame] | None = None) -> Page:
    """Return the page, with any further tables. The caller adds the notices and the command."""
    fit, levels, unit = analysis.fit, analysis.levels, analysis.unit
    text = analysis.rounded(levels)
    when = "" if analysis.options["at"] is None else f" in {analysis.options['at']}"
    facts = [
        Fact(
            f"{row.level} {unit}".strip(),
            f"{period:,g}-year level{when} ({row.lower} to {row.upper})",
        )
        for period, row in text.tail(3).iterrows()
    ]
    longest = 2 * max(levels.index)

    def in_unit(ax: Axes) -> Axes:
        ax.set_ylabel(style.literal(with_unit(analysis.series.name, unit)))
        return ax

    curve = Chart(
        lambda ax: in_unit(tails.return_levels(fit, longest=longest, ax=ax, **analysis.options)),
        "Level by return period",
        f"The band is the {analysis.interval} interval.",
        wide=True,
    )
    meaning = (
        "The 100-year level is passed once in 100 years on average, or with a chance of about 1% "
        "in any one year. The intervals allow for the record's length. They do not allow for a "
        "wrong model, for the choice of a threshold, or for a future unlike the past."
    )
    if fit.shape_prior:
        meaning += (
            " Levels and periods are medians over all the tails that the record allows. A mean "
            "chance is higher than its period suggests, since it counts the heavier tails too."
        )
    series = analysis.series if analysis.whole else None
    record = Chart(
        lambda ax: in_unit(tails.extremes(fit, series, ax=ax)), "The extremes", wide=True
    )
    table = TextTable(text.rename_axis("period (years)").reset_index())
    asked = [TextTable(each, heading) for heading, each in (answers or {}).items()]
    choices = TextTable(
        analysis.rounded(analysis.sensitivity).reset_index(),
        f"The {max(levels.index):,g}-year level, with its interval",
    )
    return Page(
        f"Return levels of {analysis.series.name}",
        analysis.basis[0],
        [*_findings(analysis), *facts],
        [
            Section("The levels", [curve, table, *asked, meaning]),
            Section("What they rest on", [" ".join(analysis.basis), record]),
            Section("How far do other choices move them?", [analysis.spread, choices]),
            Section("The fit, in detail", list(_diagnostics(analysis))),
        ],
    )


def _findings(analysis: Analysis) -> Iterator[Finding]:
    answer, tone = _ANSWERS[analysis.goodness.verdict]
    advice = "" if tone == "good" else " Compare the other choices below before using these levels."
    yield Finding("Does the model fit?", answer, f"{analysis.goodness}{advice}", tone)
    if analysis.drift:
        yield Finding("Is the record steady?", "No", analysis.drift, "bad")


def _diagnostics(analysis: Analysis) -> Iterator[Block]:
    fit = analysis.fit
    caption = "A good fit keeps nearly all points within the band."
    yield Chart(lambda ax: tails.qq(fit, ax=ax), "Observed against fitted", caption)
    if fit.peaks and not fit.terms.trending:
        with suppress(TailcastError):  # too few peaks to compare thresholds
            request = analysis.request
            scan = thresholds(
                request.table,
                tail=fit.tail,
                separation=request.separation,
                per_year=request.per_year,
                record=request.record,
            )
            scan = replace(scan, chosen=fit.peaks.threshold)
            straight = "Where the model holds, this runs straight."
            yield Chart(lambda ax: tails.mean_excess(scan, ax=ax), "Mean excess", straight)
            yield _stability(scan, "shape")
            yield _stability(scan, "modified_scale")
    table = fit.parameters.reset_index().rename(columns={"standard_error": "standard error"})
    yield TextTable(table, "Parameters")
    if "shape" in fit.parameters.index:
        yield "A positive shape is a heavy tail; a negative one is bounded."


def _stability(scan: Thresholds, parameter: str) -> Chart:
    return Chart(
        lambda ax: tails.parameter_stability(scan, parameter=parameter, ax=ax),
        f"{parameter.replace('_', ' ').capitalize()} by threshold",
        "Where the model holds, this runs level.",
    )
