"""The report of the directions of multivariate extremes."""

from tailcast._support.words import counted
from tailcast.extremes.multivariate.bottleneck import Curve
from tailcast.extremes.multivariate.directions import Directions
from tailcast.plots import maps
from tailcast.report.charts import Chart
from tailcast.report.layout import Block, Fact, Page, Section, TextTable

_MOST_DRAWN = 8


def directions_page(result: Directions, curve: Curve | None = None) -> Page:
    """Return the page. The caller adds the notices and the command."""
    cloud = Chart(
        lambda ax: maps.directions(result, curve=curve, ax=ax),
        "The rows and the patterns",
        "The patterns are found in the full space; this is its shadow on two components.",
        wide=True,
    )
    evidence: list[Block] = [cloud, *([f"{curve.describe()}."] if curve else [])]
    names = {name: name.replace("_", " ") for name in result.maxima}
    caption = (
        "Stability is the share of resamples that find a maximum again. The Gaussian chance is "
        "that of data with the same spectrum reaching so high a cumulant."
    )
    evidence += [
        TextTable(result.maxima.reset_index().rename(columns=names), "Local maxima"),
        caption,
    ]
    drawn = [_section(result, k) for k in range(min(len(result.patterns), _MOST_DRAWN))]
    facts = [
        Fact(str(len(result.patterns)), f"of {len(result.maxima)} local maxima are patterns"),
        Fact(f"{result.modulus:.3g}", "modulus: how far into the tail they look"),
    ]
    size = f"{counted(len(result.plane), 'row')} of {counted(result.patterns.shape[1], 'column')}"
    return Page("Directions of extremes", size, facts, [*drawn, Section("The evidence", evidence)])


def _section(result: Directions, k: int) -> Section:
    title = "The mean anomaly of its rows"
    chart = Chart(lambda ax: maps.pattern(result, k, ax=ax), title, wide=True, height=3.2)
    return Section(f"Pattern {k}", [result.describe(k), chart])
