"""The tables of a backtest's report."""

import numpy as np
import pandas as pd

from tailcast._support.words import counted, percent
from tailcast.backtesting.review import Review, stamps
from tailcast.report.page import Block, Table
from tailcast.scores.scorecard import Scores

_WORST = 5
_SCORES = {
    "origins": "Forecasts",
    "events": "Windows with a crossing",
    "episodes": "Episodes",
    "base_rate": "Base rate",
    "brier": "Brier score",
    "log_score": "Log score",
    "bias": "Mean chance over base rate",
    "high_bias": "The same, for higher chances",
    "auc": "Area under the ROC curve",
    "brier_skill": "Brier skill",
    "log_skill": "Log skill",
    "skill_vs_persistence": "Skill against the present value",
    "skill_vs_climatology": "Skill against the calendar",
}


def bands(table: pd.DataFrame) -> Table:
    """Set what was forecast beside what was observed."""
    ranges = [
        "–" if np.isnan(lower) else f"{percent(lower)} to {percent(upper)}"
        for lower, upper in zip(table.observed_lower, table.observed_upper, strict=True)
    ]
    cells = {
        "Chance given": [
            f"{100 * band.lowest:g}–{band.highest:.0%}" for band in table.itertuples()
        ],
        "Times": table.origins.map("{:,}".format),
        "On average": table.forecast.map(percent),
        "Came true": table.observed.map(percent),
    }
    if table.observed_lower.notna().any():
        cells["Likely range"] = list(map(_unbroken, ranges))
    return Table(pd.DataFrame(cells), "What was said, and what came true")


def mistakes(review: Review) -> list[Block]:
    """List the worst misses, the shortest warnings and the most confident false alarms."""
    alarm, sign = review.alarm, review.level.sign
    peak = "Peak" if sign > 0 else "Low"
    figures = _percentages if review.check.task.question.relative else _aligned
    episodes = alarm.crossings.sort_values("peak", ascending=sign < 0, kind="stable")
    missed = episodes[~episodes.caught].head(_WORST)
    late = episodes[episodes.caught].nsmallest(_WORST - len(missed), "warning_steps")
    false = alarm.alarms[~alarm.alarms.event.fillna(True)].nlargest(_WORST, "chance")
    blocks: list[Block] = []
    if len(missed):
        cells = {"Crossed at": stamps(missed.crossed), peak: figures(missed.peak)}
        cells["Highest chance before"] = missed.chance.map(percent)
        caption = _some_of(alarm.missed, "worst", "missed episode")
        blocks.append(Table(pd.DataFrame(cells), caption))
    elif alarm.episodes:
        blocks.append("No episode was missed altogether.")
    if len(late := late[late.warning_steps < review.check.task.question.reach]):
        cells = {"Crossed at": stamps(late.crossed), peak: figures(late.peak)}
        cells["Warning"] = [
            alarm.axis.describe(int(n)) if n else "none" for n in late.warning_steps
        ]
        blocks.append(Table(pd.DataFrame(cells), "The shortest warnings"))
    if len(false):
        ends = stamps(pd.concat([false.start, false.end]))
        cells = {
            "Alarm from": ends[: len(false)],
            "Until": ends[len(false) :],
            peak: figures(false.peak),
        }
        cells["Highest chance"] = false.chance.map(percent)
        caption = _some_of(alarm.false_alarms, "most confident", "false alarm")
        blocks.append(Table(pd.DataFrame(cells), caption))
    else:
        blocks.append("There was no false alarm.")
    return blocks


def scores(found: Scores) -> list[Block]:
    """Give every score, for the reader who wants them."""
    table = found.table().map(_unbroken).rename(index=_SCORES).reset_index()
    table.columns = ["Score", "All times", "Before a crossing"]
    return [
        "Skill is 1 for a perfect forecast, and 0 for one no better than the base rate of its "
        "training data. The Brier score, the “error” of the verdict, is the mean squared gap "
        "between the chance and what happened. Likely ranges, in brackets, are 95% intervals from "
        f"resampling whole stretches of {found.block_length:,.0f} forecasts.",
        Table(table),
    ]


def _some_of(count: int, ranked: str, noun: str) -> str:
    """Return the caption of a table that lists the worst few, or all if there are no more."""
    if count > _WORST:
        return f"The {_WORST} {ranked} of {counted(count, noun)}"
    return f"The only {noun}" if count == 1 else f"All {counted(count, noun)}"


def _percentages(values: pd.Series) -> list[str]:
    """Return fractions as percentages, with the decimals that give the largest three figures."""
    largest = 100 * values.abs().max() or 1
    decimals = max(0, 2 - int(np.floor(np.log10(largest))))
    return [f"{value:,.{decimals}%}" for value in values]


def _aligned(values: pd.Series) -> list[str]:
    """Return numbers to five figures, all with the same decimals."""
    rounded = [float(f"{value:.5g}") for value in values]
    decimals = max(len(np.format_float_positional(each).partition(".")[2]) for each in rounded)
    return [f"{each:,.{decimals}f}" if decimals <= 7 else f"{each:.4g}" for each in rounded]


def _unbroken(text: str) -> str:
    """Keep a range on one line of a narrow table."""
    return text.replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")
