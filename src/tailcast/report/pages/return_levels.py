"""The report of return levels: the verdict and the numbers first, then what they rest on."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import pandas as pd
from matplotlib.axes import Axes

from tailcast._support.words import BLANK, with_unit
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
    fit, levels, unit = analysis.fit, analysis.overall, analysis.unit
    text = analysis.rounded(levels)
    when = analysis.when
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
        "wrong model, or for a future unlike the past."
    )
    if fit.shape_prior:
        meaning += (
            " A level is the median over all the tails that the record allows. A given level's "
            "period is that of its mean yearly chance, which counts the heavier tails too, so it "
            "is shorter than the curve suggests."
        )
    series = analysis.series if analysis.whole else None
    record = Chart(
        lambda ax: in_unit(tails.extremes(fit, series, ax=ax)), "The extremes", wide=True
    )
    headings = {name: with_unit(name, unit) for name in levels} | {"period": "period (years)"}

    def table(frame: pd.DataFrame, caption: str) -> TextTable:
        if "period" in frame.columns[1:]:  # of levels that were asked about: its ends are years
            return TextTable(frame.rename(columns={"level": headings["level"]}), caption)
        return TextTable(frame.rename(columns=headings), caption)

    own = table(text.reset_index(), f"Return levels{when}, with {analysis.interval} intervals")
    asked = [table(frame, heading) for heading, frame in (answers or {}).items()]
    choices = table(
        analysis.rounded(analysis.sensitivity).reset_index(),
        f"The {max(levels.index):,g}-year level{when}, with its interval",
    )
    detail = (
        [] if analysis.of_kinds else [Section("The fit, in detail", list(_diagnostics(analysis)))]
    )
    return Page(
        f"Return levels of {analysis.series.name}",
        analysis.basis[0],
        [*_findings(analysis), *facts],
        [
            Section("The levels", [curve, own, *asked, meaning]),
            *_groups(analysis),
            Section("What they rest on", [" ".join(analysis.basis), record]),
            Section("How far do other choices move them?", [analysis.spread, choices]),
            *detail,
        ],
    )


def _findings(analysis: Analysis) -> Iterator[Finding]:
    answer, tone = _ANSWERS[analysis.goodness.verdict]
    advice = "" if tone == "good" else " Compare the other choices below before using these levels."
    yield Finding("Does the model fit?", answer, f"{analysis.goodness}{advice}", tone)
    yield Finding("Can it be extrapolated?", *_extrapolation(analysis))
    if analysis.flaws:
        yield Finding("Can the record be taken as it is?", "No", " ".join(analysis.flaws), "bad")


def _extrapolation(analysis: Analysis) -> tuple[str, str, Tone]:
    if analysis.climbs:
        return "Doubtful", analysis.extrapolation, "bad"
    if analysis.reach > 1:
        return "With care", analysis.extrapolation, "unsure"
    return "No need", analysis.extrapolation, "good"


def _groups(analysis: Analysis) -> Iterator[Section]:
    if not analysis.by:
        return
    noun, names = analysis.by.grouping.noun, analysis.group_names
    text = analysis.rounded(analysis.levels)
    cells = (text.level + " (" + text.lower + " to " + text.upper + ")").mask(
        text.level == BLANK, BLANK
    )
    columns = [f"{period:,g}-year" for period in analysis.overall.index]
    levels = pd.DataFrame(
        cells.to_numpy().reshape(len(names), -1), pd.Index(names, name=noun), columns
    )
    facts = analysis.by.table.set_axis(levels.index[:-1]).round({"years": 1})
    facts["shape"] = facts["shape"].map("{:z.2f}".format, na_action="ignore")
    facts = facts.rename(columns={"threshold": with_unit("threshold", analysis.unit)})
    caption = f"Bars are {analysis.interval} intervals, and dashes the levels of all."
    chart = Chart(
        lambda ax: tails.levels_by_group(analysis, ax=ax), f"Level by {noun}", caption, wide=True
    )
    tables = [
        TextTable(levels.reset_index(), f"{with_unit('Levels', analysis.unit)}, with intervals"),
        TextTable(facts.reset_index(), f"What each {noun} rests on"),
    ]
    yield Section(f"By {noun}", [chart, *tables])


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
    yield TextTable(table, f"Parameters, of {with_unit(analysis.series.name, analysis.unit)}")
    if "shape" in fit.parameters.index:
        yield "A positive shape is a heavy tail; a negative one is bounded."


def _stability(scan: Thresholds, parameter: str) -> Chart:
    return Chart(
        lambda ax: tails.parameter_stability(scan, parameter=parameter, ax=ax),
        f"{parameter.replace('_', ' ').capitalize()} by threshold",
        "Where the model holds, this runs level.",
    )
