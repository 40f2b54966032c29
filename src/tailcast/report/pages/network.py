"""A network's report: what each tier caught, and whether to trust it; then every crossing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.words import counted, percent, share, share_range, stamps
from tailcast.backtesting.alarm import span_words
from tailcast.errors import Message
from tailcast.fleet.verification import Verification, label
from tailcast.model.models import name_text
from tailcast.plots import verification
from tailcast.report.layout import Alert, Block, Chart, Page, Section, TextTable
from tailcast.report.pages.backtest import finding, rules_blocks
from tailcast.scores.skill import Verdict

_OPEN_ROWS = 10  # a longer table is folded
_MOST_ROWS = 2000  # the result holds them all
_MOST_LINES = 60  # of a chart
_METHOD = (
    "A crossing is a run of windows past one series' level. For the verdicts, crossings that "
    "overlap anywhere in the network are one episode, and likely ranges come from resampling "
    "stretches of time across all the series together. The usual chance is each series' own."
)


def network_page(found: Verification) -> Page:
    """Return the page of ``tc.fleet.verify``."""
    scores, errors = found.scores, found.series.error.dropna().to_dict()
    cells = {
        "Tier": list(map(label, scores.index)),
        "Crossings": scores.caught + scores.missed,
        "Caught in time": scores.caught,
        "Typical warning": scores.median_warning.map(span_words),
        "False alarms": scores.false_alarms,
        "Time under alarm": scores.time_on.map(percent),
    }
    top: list[Block] = []
    if errors:
        top.append(Alert(f"{len(errors):,} series failed, and are left out: see the page's end."))
    top.append(TextTable(pd.DataFrame(cells).map(_with_commas)))
    top.append("A crossing is caught if the alarm was on beforehand.")
    for key, row in scores.iterrows():
        tier = f" ({label(key)})" if len(scores) > 1 else ""
        top.append(finding(f"Can it be trusted?{tier}", Verdict(row.trusted, row.reason)))
    sections = [Section(_heading(key), list(_tier(found, key))) for key in scores.index]
    sections.append(Section("Outages", [_outages(found.outages)]))
    failures = [Message(own).after(f"{name_text(name)} failed: ") for name, own in errors.items()]
    notices = [_METHOD, *found.notices, *failures]
    return Page("How did the network's warnings do?", found.basis, top, sections, notices)


def _heading(key: Any) -> str:
    name = label(key)
    return name[:1].upper() + name[1:]


def _with_commas(cell: Any) -> Any:
    return f"{cell:,}" if isinstance(cell, int) else cell


def _tier(found: Verification, key: Any) -> Iterator[Block]:
    row = found.scores.loc[key]
    crossings, alarms, against = (
        table[table.index.isin([key])] for table in (found.crossings, found.alarms, found.against)
    )
    crossed = crossings.series.value_counts().index
    said = [f"Of {row.series:,} series, {len(crossed):,} crossed. The alarm is on {row.alarm}."]
    if row.under_way:
        said.append(
            f"Not counted: {counted(row.under_way, 'crossing')} already under way at the start, "
            "or after a gap in the data."
        )
    if pd.notna(row.get("value_lower")):
        said.append(
            f"Acting on it would have saved {share(row.value)} of what a perfect forecast would "
            f"({share_range(row.value_lower, row.value_upper)})."
        )
    yield " ".join(said)
    if len(against) > 1:
        yield from rules_blocks(against)
    if len(crossed):
        drawn = crossings[crossings.series.isin(crossed[:_MOST_LINES])]
        most = f": the {_MOST_LINES} that did so most often" if len(crossed) > _MOST_LINES else ""
        yield Chart(
            lambda ax: verification.warnings(drawn, alarms, found.outages, ax),
            "Crossings and alarms",
            f"A line for each series that crossed{most}.",
            wide=True,
            height=1.4 + 0.15 * min(len(crossed), _MOST_LINES),
        )
    false = alarms[~alarms.event.fillna(True)].sort_values("start")
    if len(crossings) or len(false):
        yield _by_series(crossings, false)
    crossings = crossings.assign(when=stamps(crossings.crossed)).sort_values("crossed")
    for kind in ("missed", "caught", "under_way"):
        if crossings[kind].any():
            yield _crossings(crossings[crossings[kind]], kind)
    if len(false):
        cells = {"Series": false.series, "From": stamps(false.start), "Until": stamps(false.end)}
        cells["Highest chance"] = false.chance.map(percent, na_action="ignore")
        yield _listed(cells, "False alarms")


def _by_series(crossings: pd.DataFrame, false: pd.DataFrame) -> TextTable:
    counts = crossings.groupby("series")[["caught", "missed"]].sum()
    counts = counts.join(false.series.value_counts().rename("false"), how="outer").fillna(0)
    counts = counts.astype(int).sort_values(["missed", "false"], ascending=False)
    cells = {"Series": counts.index, "Caught": counts.caught, "Missed": counts.missed}
    return _listed(cells | {"False alarms": counts.false}, "Series, the worst first")


def _crossings(table: pd.DataFrame, kind: str) -> TextTable:
    cells = {"Series": table.series, "Crossed at": table.when}
    cells |= {"Level": table.level, "Peak": table.peak}
    if kind == "caught":
        cells["Warning"] = table.warning.map(span_words)
    elif kind == "missed":
        chances = table.chance.map(percent, na_action="ignore")
        cells["Best chance in time"] = np.where(table.outage, "no forecast", chances)
    return _listed(cells, kind.replace("_", " ").capitalize())


def _outages(table: pd.DataFrame) -> Block:
    if table.empty:
        return "No series was without data or forecasts for longer than an answer stays fresh."
    cells = {"Series": table.series, "From": stamps(table.start), "Until": stamps(table.end)}
    return _listed(cells | {"Cause": table.cause}, "Stretches with no data, or no forecast")


def _listed(cells: dict[str, Any], what: str) -> TextTable:
    table = pd.DataFrame(cells)
    cut = f", of which the first {_MOST_ROWS:,} are here" if len(table) > _MOST_ROWS else ""
    return TextTable(table[:_MOST_ROWS], f"{what}: {len(table):,}{cut}", len(table) > _OPEN_ROWS)
