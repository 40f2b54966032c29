"""The report of environmental contours."""

import pandas as pd

from tailcast._support.words import stamps
from tailcast.extremes.analysis.result import Analysis
from tailcast.extremes.multivariate.contours import MEANING, Contours
from tailcast.plots import tails
from tailcast.report.layout import Block, Chart, Fact, Finding, Page, Section, TextTable

_MOST_STORMS = 10


def contours_page(found: Contours) -> Page:
    """Return the page. The caller adds the notices and the command."""
    longest = max(found.lines)
    names = {name: found.label(name) for name in found.data}

    def table(frame: pd.DataFrame, caption: str) -> TextTable:
        return TextTable(frame.rename(columns={"period": "period (years)"} | names), caption)

    verdict: list[Block] = [
        Finding(
            "How far is this from the record?",
            f"{longest / found.years:,.1f} times its length",
            f"The {longest:,g}-year contour rests on {found.years:,.1f} observed years. It is a "
            "best estimate, with no margin: the intervals below show how far it may be out.",
            "unsure" if longest > found.years else "plain",
        )
    ]
    for name, point in found.design_points.loc[longest].iterrows():
        (other,) = set(names) - {name}
        text = (
            f"highest {names[name]} in {longest:,g} years, with {names[other]} {point[other]:,.4g}"
        )
        verdict.append(Fact(f"{point[name]:,.4g}", text))
    chart = Chart(
        lambda ax: tails.contours(found, found.data, ax=ax), "Over the record", wide=True, height=5
    )
    points = table(found.design_points.reset_index(), "Design points")
    alone = Analysis.rounded(found.levels).rename(index=names, level="column").reset_index()
    storms = found.outside(found.data, period=longest).nlargest(_MOST_STORMS, "beyond")
    record: list[Block] = [
        found.describe(),
        table(alone, "Each column's own return levels, with 95% intervals"),
        "A design point falls short of its column's own level where other lines cut the corner.",
    ]
    if len(storms):
        storms.insert(0, "time", stamps(storms.index), allow_duplicates=True)
        caption = f"Storms farthest beyond the {longest:,g}-year contour, in standard deviations"
        record.append(table(storms, caption))
    return Page(
        f"Contours of {' and '.join(map(str, names))}",
        "Each is the intersection of half-planes, at the return level of each direction.",
        verdict,
        [Section("The contours", [chart, points, MEANING]), Section("What they rest on", record)],
    )
