"""The report of return levels: the numbers first, then what they rest on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tailcast.errors import TailcastError
from tailcast.extremes.families.gpd import PeaksFit
from tailcast.extremes.levels import Analysis
from tailcast.extremes.picking.exceedances import thresholds
from tailcast.extremes.picking.threshold_choice import Thresholds
from tailcast.plots import tails
from tailcast.report.charts import Chart
from tailcast.report.layout import Block, Fact, Page, Section, TextTable


def levels_page(analysis: Analysis) -> Page:
    """Return the page. The caller adds the notices and the command."""
    fit, levels, unit = analysis.fit, analysis.levels, analysis.unit
    text = analysis.rounded(levels)
    facts = [
        Fact(f"{row.level} {unit}".strip(), f"{period:,g}-year level ({row.lower} to {row.upper})")
        for period, row in text.tail(3).iterrows()
    ]
    longest = 2 * max(levels.index)
    curve = Chart(
        lambda ax: tails.return_levels(fit, longest=longest, ax=ax, **analysis.options),
        "Level by return period",
        f"The band is the {analysis.interval} interval.",
        wide=True,
    )
    meaning = (
        "The 100-year level is passed once in 100 years on average, or with a chance of about 1% "
        "in any one year. The intervals allow for the record's length. They do not allow for a "
        "wrong model, for the choice of a threshold, or for a future unlike the past."
    )
    series = analysis.series if analysis.whole else None
    record = Chart(lambda ax: tails.extremes(fit, series, ax=ax), "The extremes", wide=True)
    table = TextTable(text.rename_axis("period (years)").reset_index())
    return Page(
        f"Return levels of {analysis.series.name}",
        analysis.basis[0],
        facts,
        [
            Section("The levels", [curve, table, meaning]),
            Section("What they rest on", [" ".join(analysis.basis), record]),
            Section("Does the model fit?", list(_diagnostics(analysis))),
        ],
    )


def _diagnostics(analysis: Analysis) -> Iterator[Block]:
    fit = analysis.fit
    caption = "A good fit keeps nearly all points within the band."
    yield Chart(lambda ax: tails.qq(fit, ax=ax), "Observed against fitted", caption)
    if isinstance(fit, PeaksFit):
        with suppress(TailcastError):  # too few peaks to compare thresholds
            options: dict[str, Any] = {
                "separation": analysis.separation,
                "per_year": analysis.per_year,
            }
            scan = thresholds(analysis.series, tail=fit.tail, missing=[], **options)
            scan = replace(scan, chosen=fit.threshold)
            straight = "Where the model holds, this runs straight."
            yield Chart(lambda ax: tails.mean_excess(scan, ax=ax), "Mean excess", straight)
            yield _stability(scan, "shape")
            yield _stability(scan, "modified_scale")
    table = fit.parameters.reset_index().rename(columns={"standard_error": "standard error"})
    yield TextTable(table, "Parameters")
    if hasattr(fit, "shape"):
        yield "A positive shape is a heavy tail; a negative one is bounded."


def _stability(scan: Thresholds, parameter: str) -> Chart:
    return Chart(
        lambda ax: tails.parameter_stability(scan, parameter=parameter, ax=ax),
        f"{parameter.replace('_', ' ').capitalize()} by threshold",
        "Where the model holds, this runs level.",
    )
