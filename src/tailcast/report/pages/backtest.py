"""The report of a backtest: the verdict first, then the evidence."""

from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.words import (
    BLANK,
    aligned,
    counted,
    decimals,
    percent,
    share,
    stamps,
    with_interval,
    with_unit,
)
from tailcast.backtesting.alarm import Alarm, span_words
from tailcast.backtesting.result import Backtest
from tailcast.backtesting.review import Review
from tailcast.backtesting.rivals import MEANINGS
from tailcast.core.guidance.learning import at_hand
from tailcast.plots import verification
from tailcast.plots.history import timeline
from tailcast.report.layout import Block, Chart, Fact, Finding, Page, Section, TextTable, Tone
from tailcast.scores.skill import Scores, Verdict
from tailcast.series.columns.names import listed

_TONES: dict[str, Tone] = {"Yes": "good", "No": "bad"}
_ANSWERS = {"Not shown": "Not proven"}  # on a page, the former reads as "hidden"
_LEAST_CLOSE_UP = 20  # steps on each side of a crossing
_WORST = 5
_GIVEN = {
    "chances": "The chances were taken as they were given.",
    "quantiles": "The level's chance was interpolated between the quantiles, or beyond them.",
    "members": "The level's chance is the share of the members that cross it.",
}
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
    "forecasts_brier_skill": "Brier skill of the outside forecast, at its word",
    "skill_vs_forecasts": "Skill against the outside forecast",
}


def backtest_page(review: Review) -> Page:
    """Return the page of a review. The caller adds the command that made it."""
    findings = [finding(question, verdict) for question, verdict in review.verdicts.items()]
    sections = [Section("What happened", list(_history(review)))]
    if 0 < review.scores.events < review.scores.origins:
        sections.append(Section("Do the chances mean what they say?", list(_trust(review))))
        sections.append(Section("For whom does an alarm pay?", list(_worth(review))))
    if review.rivals is not None:
        sections.append(Section("Against simple rules", rules_blocks(review.rivals.reset_index())))
    sections.append(Section("Where it went wrong", _mistakes(review)))
    sections.append(Section("The scores", _scores(review.scores)))
    if review.distribution is not None:
        sections.append(Section("The whole distribution", _distribution(review)))
    return Page(
        review.question,
        review.basis,
        [*findings, *_facts(review)],
        sections,
        notices=_handling(review),
    )


def finding(question: str, verdict: Verdict) -> Finding:
    """Return a verdict's card."""
    return Finding(question, _answer(verdict), verdict.reason, _TONES.get(verdict.answer, "unsure"))


def rules_blocks(table: pd.DataFrame) -> list[Block]:
    """Set alarms side by side. The table's first column names them."""
    cells = {
        "Rule": table.iloc[:, 0],
        "Caught": table.caught,
        "Missed": table.missed,
        "False alarms": table.false_alarms,
        "Typical warning": table.median_warning.map(span_words),
        "Time on": table.time_on.map(percent),
    }
    kinds = {rule.partition(":")[0] for rule in cells["Rule"]}
    meanings = [meaning for kind, meaning in MEANINGS.items() if kind in kinds]
    return [TextTable(pd.DataFrame(cells)), " ".join(meanings)]


def _distribution(review: Review) -> list[Block]:
    found, histogram = review.distribution, review.check.pit()
    assert found is not None
    task = review.check.task
    unit = "" if task.question.relative else task.record.schema.unit
    names = {"crps": with_unit("CRPS", unit), "crps_skill": "CRPS skill"}
    cells = [
        with_interval(found[n], found[f"{n}_lower"], found[f"{n}_upper"], "#.3g") for n in names
    ]
    return [
        "These judge the forecast at every level at once. The CRPS is its typical distance from "
        "the outcome. Its skill is 1 if perfect, and 0 if no better than all the past outcomes.",
        TextTable(pd.DataFrame({"Score": names.values(), "All times": cells})),
        Chart(
            lambda ax: verification.pit(histogram, ax=ax),
            "Where the outcomes fell (PIT)",
            "Flat is right. High ends mean that the forecast was too sure, a hump that it was too "
            "vague, and a high right end that it ran low.",
            wide=True,
            height=2.6,
        ),
    ]


def _answer(verdict: Verdict) -> str:
    return _ANSWERS.get(verdict.answer, verdict.answer)


def _close_up(review: Review, episode: int, title: str, caption: str) -> Chart:
    check = review.check
    crossing = check.trial(review.level).crossings[episode]
    side = max(3 * check.task.question.reach, 3 * check.task.record.longest_stride, _LEAST_CLOSE_UP)
    first, stop = check.forecast.rows.searchsorted(np.add([-side, side + 1], crossing))
    start, end = check.forecast.index[[first, stop - 1]]
    (mark,) = check.task.record.times(np.array([crossing]))
    if not check.task.question.is_value:  # the curve is then of the window ahead
        mark = None
    return Chart(
        lambda ax: timeline(check, alarm=review.alarm, start=start, end=end, mark=mark, ax=ax),
        title,
        caption,
        wide=True,
        height=3.4,
    )


def _most_extreme(review: Review) -> Chart:
    """Return the chart of the most extreme episode, however well it was forecast."""
    move = "does" if review.level.sign > 0 else "drops"
    caption = f"The chance is for the window ahead, so it should rise before the series {move}."
    if not review.check.task.question.is_value:
        caption = (
            "Both curves are about the window ahead, so a good forecast moves with the outcome."
        )
    return _close_up(review, review.worst_episode, "The most extreme episode, close up", caption)


def _worst_miss(review: Review) -> Iterator[Block]:
    number = review.worst_miss
    if number is None:
        return
    alarm = review.alarm
    episode = alarm.crossings.loc[number]
    warning = "no warning"
    if episode.warning_steps > 0:
        warning = f"only {alarm.axis.describe(int(episode.warning_steps))} of warning"
    (when,) = stamps([episode.crossed])
    caption = f"The level was crossed at {when}, with {warning} from {alarm.name}."
    if episode.missed and episode.unwarned != episode.peak:
        unwarned, peak = _figures(review, episode[["unwarned", "peak"]])
        caption += (
            f" It reached {unwarned} before the alarm came on. The episode went on to {peak}, at "
            f"{stamps([episode.peaked])[0]}."
        )
    if number == review.worst_episode:
        yield f"The worst miss is the most extreme episode, which is drawn above. {caption}"
    else:
        yield _close_up(review, number, "The worst miss, close up", caption)


def _caught(alarm: Alarm) -> str:
    return f"{alarm.caught:,} of {alarm.caught + alarm.missed:,}"


def _facts(review: Review) -> Iterator[Block]:
    alarm = review.alarm
    if alarm.caught or alarm.missed:
        late = f"; {alarm.late:,} more late" if alarm.late else ""
        yield Fact(_caught(alarm), f"episodes caught in time by {alarm.name}{late}")
    if alarm.caught:
        yield Fact(alarm.warning, f"of warning, typically, from {alarm.name}")
    yield Fact(alarm.false_alarm_pace, f"false alarms per {alarm.span} from {alarm.name}")
    yield Fact(percent(alarm.time_on), f"of the time under {alarm.name}")
    said = [f"This alarm sounds {alarm.rule}."]
    if alarm.under_way:
        begun = stamps(alarm.crossings.crossed[alarm.crossings.under_way])
        said.append(f"Under way when first seen, so neither caught nor missed: {listed(begun)}.")
    lead = review.check.task.question.lead
    if lead:
        said.append(f"In time means at least {alarm.axis.describe(lead)} before the crossing.")
    yield " ".join(
        [*said, "An episode is one run of crossings, such as one storm.", alarm.advice]
    ).strip()


def _history(review: Review) -> Iterator[Block]:
    scores = review.scores
    if scores.episodes:
        yield _most_extreme(review)
    yield Chart(
        lambda ax: timeline(review.check, alarm=review.alarm, ax=ax),
        "The whole test",
        f"The level was crossed in {percent(scores.base_rate)} of the windows, in "
        f"{counted(int(scores.episodes), 'episode')}.",
        wide=True,
    )


def _trust(review: Review) -> Iterator[Block]:
    check, asked = review.check, review.level.asked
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
    yield _savings(review)


def _savings(review: Review) -> TextTable:
    """Give what the alarm for each common ratio of cost to loss would have done."""
    rows = [
        {
            "Cost, as a share of the loss": f"{cost_ratio:.0%}",
            "Alarm at": alarm.rule.removeprefix("at a chance ").removeprefix("of "),
            "Expense saved": share(alarm.saving),
            "Episodes caught": _caught(alarm),
            f"False alarms per {alarm.span}": alarm.false_alarm_pace,
            "Worth acting on?": _answer(alarm.verdict),
        }
        for cost_ratio, alarm in review.common_alarms.items()
    ]
    return TextTable(pd.DataFrame(rows), "Savings at common costs, against always or never acting")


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
    task = review.check.task
    unit = "" if task.question.relative else task.record.schema.unit
    peak = with_unit("Peak" if sign > 0 else "Low", unit)
    figures = partial(_figures, review)
    episodes = alarm.crossings.sort_values("peak", ascending=sign < 0, kind="stable")
    missed = episodes[episodes.missed].sort_values("unwarned", ascending=sign < 0, kind="stable")
    missed = missed.head(_WORST)
    short = episodes[episodes.caught].nsmallest(_WORST - len(missed), "warning_steps")
    false = alarm.alarms[~alarm.alarms.event.fillna(True)].nlargest(_WORST, "chance")
    blocks = list(_worst_miss(review))
    if len(missed):
        cells = {"Crossed at": stamps(missed.crossed)}
        cells[with_unit("Reached unwarned", unit)] = figures(missed.unwarned)
        cells |= {peak: figures(missed.peak), "Its time": stamps(missed.peaked)}
        cells["Highest chance in time"] = missed.chance.map(percent, na_action="ignore")
        caption = _some_of(alarm.missed, "worst", "missed episode")
        blocks.append(TextTable(pd.DataFrame(cells), caption))
    elif alarm.caught:
        blocks.insert(0, "No episode was missed altogether.")
    short = short[short.warning_steps < task.question.reach]
    if len(short):
        cells = {"Crossed at": stamps(short.crossed), peak: figures(short.peak)}
        cells["Warning"] = [alarm.axis.describe(int(steps)) for steps in short.warning_steps]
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
    table.columns = ["Score", "All times", "When not already crossed"]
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


def _figures(review: Review, values: pd.Series) -> list[str]:
    """Return outcomes as text; relative ones as percentages, the largest with three figures."""
    if not review.check.task.question.relative:
        return aligned(values)
    largest = 100 * values.abs().max() or 1
    return [f"{value:,.{max(decimals(largest, 3), 0)}%}" for value in values]


def _unbroken(text: str) -> str:
    """Keep a range on one line of a narrow table."""
    return text.replace(" to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}")


def _handling(review: Review) -> list[str]:
    """Return what was done to the data, in sentences."""
    check = review.check
    record = check.task.record
    schema = record.schema
    first, last = stamps(record.times(np.array([0, len(record.grid) - 1])))
    tz = getattr(record.index, "tz", None)
    zone = f" ({tz})" if tz else ""
    series = f"The {schema.target}" if schema.limits else schema.target
    span = f"{series} runs from {first} to {last}{zone}, in steps of {schema.axis.describe(1)}."
    empty = int(np.isnan(record.grid.target).sum())
    gaps = f"Of its {len(record.grid):,} steps, {empty:,} had no value; none was filled in."
    said = [f"{span} {gaps if empty else 'It has no gaps.'}", *check.notices]
    if schema.limits:
        said.append("It is 1 at the nearest limit, and known where every limit's column is.")
    if check.task.auto:
        used = [part.checkpoints.runner.schema.covariates for part in check.forecast.parts]
        chosen = ", ".join(sorted(set().union(*used))) or "none"
        said.append(f"Each block chose inputs from its own past. In all, they chose {chosen}.")
    elif schema.covariates:
        said.append(f"The forecast also used, up to each time: {_names(schema.covariates)}.")
    if schema.known_ahead:
        said.append(f"These were taken as known in advance: {_names(schema.known_ahead)}.")
    if schema.forecasts:
        said.append(_about_runs(review))
    if check.given:
        said.append(_GIVEN[check.given])
    elif check.model:
        said.append("The model was fitted beforehand, and was not trained again.")
    else:
        said.append(
            f"The model was trained {counted(len(check.starts), 'time')}, each on all that came "
            "before the stretch that it then forecast."
        )
    unscored = len(check.forecast) - int(review.scores.origins)
    if unscored:
        said.append(
            f"{counted(unscored, 'time')} could not be scored, for want of a value at that time or "
            "of enough of the window. An unknown outcome never counts as a quiet one."
        )
    if review.alarm.origins < review.scores.origins:
        said.append("The first stretch served only to choose the alarm's threshold.")
    return said


def _about_runs(review: Review) -> str:
    forecast = review.check.forecast
    provider = forecast.record.schema.forecasts
    assert provider
    served = at_hand(forecast.record.grid, -1)[forecast.rows].mean()
    used = (
        f"It also used an outside forecast of {_names(provider.columns)}, from the runs issued by "
        f"each time. One was at hand {percent(served)} of the time."
    )
    if provider.own is None:
        return f"{used} It does not forecast the series itself, so it has no score of its own."
    word = "the share of its members that cross" if provider.is_ensemble else "certain either way"
    if review.check.task.guide and review.check.task.guide.has_quantiles:
        word = "the chance that its quantiles give, recalibrated if the window has several steps"
    return f"{used} At its word, it is {word}; that is scored where it covers the whole window."


def repeatable_page(check: Backtest, name: str, asked: dict[str, Any], **shown: Any) -> Page:
    """Return the page of a level and an alarm, with the calls that make it again from ``data``."""
    review = Review.of(check.in_unit(shown["unit"]), **asked)
    fitted = ["data", "model=model" if check.model else "", _arguments(check.options)]
    call = "backtest"
    if check.given:
        call, fitted[1] = "verify", f"{check.given}={check.given}"
    code = (
        "import tailcast as tc\n\n"
        f"check = tc.{call}({', '.join(filter(None, fitted))})\n"
        f"tc.report(check, {name!r}, {_arguments(asked | review.level.asked | shown)})"
    )
    return replace(backtest_page(review), command=code)


def _arguments(options: Mapping[str, Any]) -> str:
    given = [(name, value) for name, value in options.items() if value is not None]
    return ", ".join(f"{name}={_code(name, value)}" for name, value in given)


def _code(name: str, value: Any) -> str:
    if name == "forecasts":
        return "runs"
    if is_dataclass(value) and type(value).__module__.startswith("tailcast.methods"):
        return f"tc.methods.{value!r}"
    return repr(value.item() if isinstance(value, np.generic) else value)


def _names(columns: tuple[str, ...]) -> str:
    return ", ".join(map(str, columns))
