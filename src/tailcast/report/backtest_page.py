"""The report of a backtest: the verdict first, then the evidence."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tailcast._support.words import counted, percent
from tailcast.backtesting.result import Backtest
from tailcast.backtesting.review import Review
from tailcast.backtesting.run import check_names
from tailcast.errors import TailcastError
from tailcast.plots import verification
from tailcast.plots.history import timeline
from tailcast.report import backtest_tables as tables
from tailcast.report.charts import Chart
from tailcast.report.page import Block, Fact, Finding, Page, Section, Tone
from tailcast.report.provenance import handling, python_code

_TONES: dict[str, Tone] = {"Yes": "good", "No": "bad"}
_LEAST_CLOSE_UP = 20  # steps on each side of a crossing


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
    sections.append(Section("Where it went wrong", tables.mistakes(review)))
    sections.append(Section("The scores", tables.scores(review.scores)))
    return Page(
        review.question,
        review.basis,
        [*findings, *_facts(review)],
        sections,
        notices=handling(review),
    )


def write_from_library(
    check: Backtest,
    path: str | os.PathLike[str],
    level: Mapping[str, Any],
    title: str | None,
    rule: Mapping[str, Any],
) -> Path:
    """Write the page, ending with the Python that makes it again."""
    if not isinstance(check, Backtest):
        raise TailcastError(
            f"A report is made from a backtest, but was given a {type(check).__name__}. "
            "Pass the result of tc.backtest."
        )
    check_names(rule, Backtest.alarm)
    review = Review.of(check, check.level(**level), **rule)
    code = python_code(check, Path(str(path)).name, {**review.asked, **rule, "title": title})
    return replace(backtest_page(review), title=title or review.question, command=code).write(path)


def _close_up(review: Review) -> Chart:
    """Return the chart of the most extreme episode, however well it was forecast."""
    check, trial = review.check, review.check.trial(review.level)
    crossing = trial.crossings[(review.level.sign * trial.episodes().peak).argmax()]
    side = max(3 * check.task.question.reach, _LEAST_CLOSE_UP)
    first, stop = check.forecast.rows.searchsorted(np.add([-side, side + 1], crossing))
    start, end = check.forecast.index[[first, stop - 1]]
    if check.task.question.outcome in ("sum", "rise", "fall"):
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
    bands, curve = check.bands(**asked), check.reliability(**asked)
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
    yield tables.bands(bands)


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
