"""The report of a backtest: the verdict first, then the evidence."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tailcast._support.words import BLANK, aligned, counted, decimals, percent, stamps
from tailcast.backtesting.review import Review
from tailcast.plots import verification
from tailcast.plots.history import timeline
from tailcast.report.charts import Chart
from tailcast.report.layout import Block, Fact, Finding, Page, Section, TextTable, Tone
from tailcast.report.provenance import handling
from tailcast.scores.scorecard import Scores

_TONES: dict[str, Tone] = {"Yes": "good", "No": "bad"}
_LEAST_CLOSE_UP = 20  # steps on each side of a crossing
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


def backtest_page(review: Review) -> Page:
    """Return the page of a review. The caller adds the command that made it."""
    findings = [
        Finding(question, verdict.answer, verdict.reason, _TONES.get(verdict.answer, "unsure"))
        for question, verdict in review.verdicts.items()
    ]
    sections = [Section("What happened", list(_history(review)))]
    if 0 < review.scores.events < review.scores.origins:
        sections.append(Section("Do the chances mean what they say?", list(_trust(review))))
        sections.append(Section("For whom does an alarm pay?", list(_worth(review))))
    sections.append(Section("Where it went wrong", _mistakes(review)))
    sections.append(Section("The scores", _scores(review.scores)))
    return Page(
        review.question,
        review.basis,
        [*findings, *_facts(review)],
        sections,
        notices=handling(review),
    )


def _close_up(review: Review) -> Chart:
    """Return the chart of the most extreme episode, however well it was forecast."""
    check = review.check
    crossing = check.trial(review.level).crossings[review.worst_episode]
    side = max(3 * check.task.question.reach, 3 * check.task.record.longest_stride, _LEAST_CLOSE_UP)
    first, stop = check.forecast.rows.searchsorted(np.add([-side, side + 1], crossing))
    start, end = check.forecast.index[[first, stop - 1]]
    if not check.task.question.is_value:
        caption = (
            "Both curves are about the window ahead, so a good forecast moves with the outcome."
        )
    else:
        move = "does" if review.level.sign > 0 else "drops"
        caption = f"The chance is for the window ahead, so it should rise before the series {move}."
    return Chart(
        lambda ax: timeline(check, alarm=review.alarm, start=start, end=end, ax=ax),
        "The most extreme episode, close up",
        caption,
        wide=True,
        height=3.4,
    )


def _facts(review: Review) -> Iterator[Block]:
    alarm = review.alarm
    if alarm.episodes:
        yield Fact(f"{alarm.caught:,} of {alarm.episodes:,}", "episodes caught in time")
    if alarm.caught:
        yield Fact(alarm.warning, "of warning, typically")
    yield Fact(alarm.false_alarm_pace, f"false alarms per {alarm.span}")
    yield Fact(percent(alarm.time_on), "of the time under alarm")
    yield (
        f"These figures are for an alarm {alarm.rule}. An episode is one run of crossings, "
        f"such as one storm. {alarm.advice}"
    ).strip()


def _history(review: Review) -> Iterator[Block]:
    scores = review.scores
    if scores.episodes:
        yield _close_up(review)
    yield Chart(
        lambda ax: timeline(review.check, alarm=review.alarm, ax=ax),
        "The whole test",
        f"The level was crossed in {percent(scores.base_rate)} of the windows, in "
        f"{counted(int(scores.episodes), 'episode')}.",
        wide=True,
    )


def _trust(review: Review) -> Iterator[Block]:
    check, asked = review.check, review.asked
    bands = check.bands(**asked)
    curve = check.reliability(**asked)
    yield Chart(
        lambda ax: verification.reliability(curve, bands=bands, ax=ax),
        "Reliability",
        "On the dashed line, a chance of 30% comes true 30% of the time. Under it, the forecast "
        "promised too much; over it, too little.",
    )
    rates = check.roc(**asked)
    yield Chart(
        lambda ax: verification.roc(rates, alarm=review.alarm, ax=ax),
        "Telling events from quiet times",
        "A lower threshold catches more events and disturbs more quiet times. The nearer the top "
        "left corner, the better.",
    )
    yield _bands(bands)


def _worth(review: Review) -> Iterator[Block]:
    yield (
        "Suppose that each window can be protected at a cost, and that a crossing in an "
        "unprotected window brings a loss. Then it pays to act when the chance reaches the cost "
        "divided by the loss. Without a forecast, one would always act or never act."
    )
    has_range = review.value_curve.value_lower.notna().any()
    band = " The pale band is the likely range." if has_range else ""
    yield Chart(
        lambda ax: verification.value(review.value_curve, alarm=review.alarm, ax=ax),
        "The value of acting on the forecast",
        "100% is what a perfect forecast would save. At 0% or below, always or never acting does "
        f"as well. The dashed line is a simple forecast from the present value.{band}",
        wide=True,
        height=3.3,
    )


def _bands(table: pd.DataFrame) -> TextTable:
    """Set what was forecast beside what was observed."""
    ranges = [
        BLANK if np.isnan(lower) else f"{percent(lower)} to {percent(upper)}"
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
    return TextTable(pd.DataFrame(cells), "What was said, and what came true")


def _mistakes(review: Review) -> list[Block]:
    """List the worst misses, the shortest warnings and the most confident false alarms."""
    alarm = review.alarm
    sign = review.level.sign
    peak = "Peak" if sign > 0 else "Low"
    figures = _percentages if review.check.task.question.relative else aligned
    episodes = alarm.crossings.sort_values("peak", ascending=sign < 0, kind="stable")
    missed = episodes[~episodes.caught].head(_WORST)
    late = episodes[episodes.caught].nsmallest(_WORST - len(missed), "warning_steps")
    false = alarm.alarms[~alarm.alarms.event.fillna(True)].nlargest(_WORST, "chance")
    blocks: list[Block] = []
    if len(missed):
        cells = {"Crossed at": stamps(missed.crossed), peak: figures(missed.peak)}
        cells["Highest chance before"] = missed.chance.map(percent)
        caption = _some_of(alarm.missed, "worst", "missed episode")
        blocks.append(TextTable(pd.DataFrame(cells), caption))
    elif alarm.episodes:
        blocks.append("No episode was missed altogether.")
    if len(late := late[late.warning_steps < review.check.task.question.reach]):
        cells = {"Crossed at": stamps(late.crossed), peak: figures(late.peak)}
        cells["Warning"] = [
            alarm.axis.describe(int(n)) if n else "none" for n in late.warning_steps
        ]
        blocks.append(TextTable(pd.DataFrame(cells), "The shortest warnings"))
    if len(false):
        ends = stamps(pd.concat([false.start, false.end]))
        cells = {
            "Alarm from": ends[: len(false)],
            "Until": ends[len(false) :],
            peak: figures(false.peak),
        }
        cells["Highest chance"] = false.chance.map(percent)
        caption = _some_of(alarm.false_alarms, "most confident", "false alarm")
        blocks.append(TextTable(pd.DataFrame(cells), caption))
    else:
        blocks.append("There was no false alarm.")
    return blocks


def _scores(found: Scores) -> list[Block]:
    """Give every score, for the reader who wants them."""
    table = found.table().map(_unbroken).rename(index=_SCORES).reset_index()
    table.columns = ["Score", "All times", "Before a crossing"]
    return [
        "Skill is 1 for a perfect forecast, and 0 for one no better than the base rate of its "
        "training data. The Brier score, the “error” of the verdict, is the mean squared gap "
        "between the chance and what happened. Likely ranges, in brackets, are 95% intervals from "
        f"resampling whole stretches of {found.block_length:,.0f} forecasts.",
        TextTable(table),
    ]


def _some_of(count: int, ranked: str, noun: str) -> str:
    """Return the caption of a table that lists the worst few, or all if there are no more."""
    if count > _WORST:
        return f"The {_WORST} {ranked} of {counted(count, noun)}"
    return f"The only {noun}" if count == 1 else f"All {counted(count, noun)}"


def _percentages(values: pd.Series) -> list[str]:
    """Return fractions as percentages, with the decimals that give the largest three figures."""
    largest = 100 * values.abs().max() or 1
    return [f"{value:,.{max(decimals(largest, 3), 0)}%}" for value in values]


def _unbroken(text: str) -> str:
    """Keep a range on one line of a narrow table."""
    return text.replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")
