"""The outlook: first what stands against trusting it, then each level's chance, when, and why."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from tailcast._support.words import BLANK, percent, shortened, stamp, with_unit
from tailcast.core.answers.caveats import CROSSED
from tailcast.core.answers.explanation import reasons
from tailcast.core.level import Level
from tailcast.model.answer import STALE_STEPS, is_overdue
from tailcast.model.outlook import Outlook
from tailcast.model.outlook_text import at_most, freshness, limit_sentences, quantile_sentence
from tailcast.plots import future, style
from tailcast.report.layout import Alert, Bar, Block, Chart, Finding, Page, Section, TextTable

_POSSIBLE = 0.05  # the chance from which a level's card says when
_MOST_COLUMNS = 4  # of chances in one table, which must fit a phone
_MOST_LETTERS = 22  # of a name in a table, which must fit a phone
_LEAST_OLD_SECONDS = 60


def outlook_page(now: Outlook, max_age: object = None) -> Page:
    """Return the page. If the data are older than ``max_age``, it says so and gives no chance."""
    forecast = now.forecast
    schema = forecast.record.schema
    subject = _own_name(now) if schema.limits else forecast.question.describe_subject(schema)
    title = f"Outlook for {subject}"
    made = "" if math.isnan(now.age_seconds) else f" This page was made at {_clock(now)}."
    subtitle = freshness(now) + made
    if now.is_stale(max_age):
        refusal = Alert(f"No forecast: the data are stale. They may be at most {max_age} old.")
        return Page(title, subtitle, [refusal], notices=now.notices)
    cards = [_card(now, level) for level in now.answer.levels]
    if quantile := now.answer.quantile:
        limit, said = at_most(now.answer)[-1], quantile_sentence(now.answer)
        cards.append(Finding(f"The {100 * quantile:.12g}% limit", limit, said, "plain"))

    def draw(ax: Axes) -> None:
        style.set_margins(future.draw(now, ax))

    chart = Chart(draw, "Now and next", _caption(now), wide=True, height=4.2)
    when: list[Block] = [*_by_horizon(now), chart]
    sections = [Section("When" if forecast.horizons.is_list else "What may come", when)]
    if now.answer.levels:
        sections.append(Section("Why", list(_why(now))))
    return Page(
        title,
        subtitle,
        [*_alerts(now), *cards, *limit_sentences(now.answer)],
        sections,
        notices=now.notices,
        credit=f"Method: {forecast.traits.name}. A backtest tells how far to trust it.",
    )


def _own_name(now: Outlook) -> str:
    return " and ".join(now.answer.schema.measured)


def _clock(now: Outlook) -> str:
    return stamp(
        pd.Timestamp.now(getattr(now.answer.origin, "tz", None)).replace(second=0, microsecond=0)
    )


def _alerts(now: Outlook) -> Iterator[Alert]:
    axis = now.answer.schema.axis
    timeout = max(STALE_STEPS * axis.calendar.spacing, _LEAST_OLD_SECONDS)
    if is_overdue(axis, now.answer.origin, now.age_seconds, timeout):
        yield Alert(
            f"This outlook is from {now.answer.stamp(now.answer.origin)}. Every horizon counts "
            "from then, and not from now."
        )
    for caveat in now.answer.caveats:
        if caveat.code != CROSSED:  # that is told on the level's own card
            yield Alert(caveat.sentence)


def _card(now: Outlook, level: Level) -> Finding:
    question, schema = now.forecast.question, now.forecast.record.schema
    chance = now.answer.chances[level][-1]
    caveats = now.forecast.caveats(**level.asked)
    said = [caveat.sentence for caveat in caveats if caveat.code == CROSSED]
    if not said and chance >= _POSSIBLE:
        said.append(_timing(now, level))
    said += map(_as_sentence, reasons(now.explanations[level])[:1])
    asked = question.query(level, schema)
    if level in now.tiers:
        asked = f"{now.name(level).partition(': ')[0]}: {asked}"
    reason, colour = " ".join(filter(None, said)), future.colours_of(now)[level]
    return Finding(asked, percent(chance).capitalize(), reason, "plain", colour)


def _timing(now: Outlook, level: Level) -> str:
    """Name the first horizon that holds over half of the whole chance."""
    question = now.forecast.question
    *shorter, whole = now.answer.chances[level]
    if not (shorter and question.is_extreme and level.sign == question.tail):
        return ""
    ends = list(map(now.answer.stamp, now.answer.window_ends))
    for end, chance in zip(ends, shorter, strict=False):
        if chance > whole / 2:
            return f"If so, probably by {end}."
    return f"If so, probably after {ends[-2]}."


def _by_horizon(now: Outlook) -> Iterator[TextTable]:
    axis = now.forecast.record.axis
    spans = [
        f"{axis.describe(horizon.steps)}\nto {now.answer.stamp(end)}"
        for horizon, end in zip(now.answer.horizons, now.answer.window_ends, strict=True)
    ]
    colours = future.colours_of(now)
    columns: dict[str, list[Any]] = {
        now.name(level): [Bar(chance, colours[level]) for chance in chances]
        for level, chances in now.answer.chances.items()
    }
    if now.answer.quantile:
        columns[f"{100 * now.answer.quantile:.12g}% limit"] = at_most(now.answer)
    table = pd.DataFrame(columns, pd.Index(spans, name="Horizon"))
    count = math.ceil(len(columns) / _MOST_COLUMNS)
    for part in range(count):
        first, stop = (math.ceil(len(columns) * k / count) for k in (part, part + 1))
        yield TextTable(table.iloc[:, first:stop].reset_index())


def _caption(now: Outlook) -> str:
    forecast = now.forecast
    asked = forecast.question.describe(forecast.record.schema)
    said = []
    if not forecast.traits.one_level:
        shorter = ", and over each shorter horizon" if len(forecast.horizons) > 1 else ""
        said.append(
            f"Blue is the forecast of {asked}{shorter}: its median, and the ranges that hold it "
            "with a chance of 50% and 90%. It is not the path that the series will take."
        )
    if forecast.record.schema.limits:
        said.append("The curve is how near the nearest limit is: 1 is on it.")
    if now.answer.levels:
        said.append("Underneath is each level's chance, in the colour of its line.")
    return " ".join(said)


def _why(now: Outlook) -> Iterator[Block]:
    question, schema = now.answer.question, now.answer.schema
    window = question.describe_window(schema)
    for level, table in now.explanations.items():
        names = [_own_name(now) if name == schema.target else name for name in table.index]
        shown = {
            "Input": [shortened(name, _MOST_LETTERS) for name in names],
            "Effect": [_points(effect) for effect in table.effect],
            "If it were ordinary": [percent(p) if p >= 0 else BLANK for p in table.otherwise],
        }
        if table.peak_effect.notna().any():  # the chance is too high to move
            form = "{:+.1%}" if question.relative else "{:+,.3g}"
            heading = with_unit("Effect on the outcome", "" if question.relative else schema.unit)
            shown[heading] = list(table.peak_effect.map(form.format, na_action="ignore"))
            del shown["Effect"]
        caption = f"{now.name(level)} in {window}"
        yield TextTable(pd.DataFrame(shown), caption)
        told = reasons(table)
        if len(told) > 1:  # the first is on the level's card
            yield " ".join(map(_as_sentence, told))
    yield (
        "Each input was made ordinary in turn, with the others as they are, and the model was "
        "asked again. That shows what the model leans on. The effects need not add up."
    )


def _as_sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def _points(effect: float) -> str:
    if math.isnan(effect):
        return BLANK
    points = round(100 * effect, 1)
    return f"{points:+.{0 if abs(points) >= 10 else 1}f} points" if points else "none"
