"""The report of the directions of multivariate extremes."""

import pandas as pd

from tailcast._support.words import counted, stamps
from tailcast.extremes.multivariate.bottleneck import Curve
from tailcast.extremes.multivariate.directions import MOST_CHANCE, Directions
from tailcast.plots import maps
from tailcast.report.layout import Block, Chart, Finding, Page, Section, TextTable

_MOST_DRAWN = 8
_QUESTION = "Do the extremes have patterns of their own?"
_SURE, _STABLE, _NOISE, _UNCHECKED = "Clear", "Stable only", "Noise", "Unchecked"
_MEANINGS = {
    _SURE: "It is clear: resamples find it again, and Gaussian data seldom reach as far.",
    _STABLE: "It is stable, but Gaussian data can reach as far: it may be the usual variation.",
    _UNCHECKED: "It was not checked, and may be noise.",
}


def directions_page(result: Directions, curve: Curve | None = None) -> Page:
    """Return the page. The caller adds the notices and the command."""
    cloud = Chart(
        lambda ax: maps.directions(result, curve=curve, ax=ax),
        "The rows and the patterns",
        "The patterns are found in the full space; this is its shadow on two components.",
        wide=True,
    )
    evidence: list[Block] = [cloud, *([f"{curve.describe()}."] if curve else [])]
    grades = result.maxima.apply(_grade, axis=1)
    evidence += [
        _candidates(result.maxima, grades),
        "A candidate is a direction in which the data reach further than in those around it. It is "
        "found again in some share of resamples, and matched by some share of Gaussian data with "
        f"the same spectrum. The search of the tail had a modulus of {result.modulus:.3g}.",
    ]
    reported = list(grades[result.maxima.reported])
    drawn = [_section(result, k, grade) for k, grade in enumerate(reported[:_MOST_DRAWN])]
    size = f"{counted(len(result.plane), 'row')} of {counted(result.patterns.shape[1], 'column')}"
    sections = [*drawn, Section("The evidence", evidence)]
    return Page("Directions of extremes", size, [_finding(reported)], sections)


def _grade(maximum: pd.Series) -> str:
    if not maximum.reported:
        return _NOISE
    if pd.isna(maximum.gaussian_chance):
        return _UNCHECKED
    return _SURE if maximum.gaussian_chance <= MOST_CHANCE else _STABLE


def _finding(grades: list[str]) -> Finding:
    """Say how sure the patterns are, from the grade of each."""
    if not grades:
        return Finding(_QUESTION, "None found", "No direction is both stable and more than noise.")
    found = f"The search found {counted(len(grades), 'pattern')}"
    if _UNCHECKED in grades:
        return Finding(_QUESTION, "No verdict", f"{found}, but made no check against noise.")
    usual = "Gaussian data, whose extremes are only their usual variation writ large"
    if sure := grades.count(_SURE):
        reason = f"{found}. In {sure} of them the data reach clearly further than {usual}."
        return Finding(_QUESTION, "Yes", reason, "good")
    reason = f"{found} that resamples find again. But {usual}, can reach as far."
    return Finding(_QUESTION, "Not proven", reason)


def _candidates(maxima: pd.DataFrame, grades: pd.Series) -> TextTable:
    cells = {
        "Strongest at": stamps(maxima.strongest),
        "Rows behind it": maxima.effective_rows.map("{:,.0f}".format),
        "Found again": maxima.stability.map("{:.0%}".format, na_action="ignore"),
        "Gaussian match": maxima.gaussian_chance.map("{:.0%}".format, na_action="ignore"),
        "How sure": grades,
    }
    return TextTable(pd.DataFrame(cells), "Every candidate, strongest first")


def _section(result: Directions, k: int, grade: str) -> Section:
    title = "The mean anomaly of its rows"
    chart = Chart(lambda ax: maps.pattern(result, k, ax=ax), title, wide=True, height=3.2)
    return Section(f"Pattern {k}", [_MEANINGS[grade], result.describe(k), chart])
