"""An answer as a terminal shows it: sentences, or a table by horizon."""

import math
from collections.abc import Sequence
from time import strftime

from tailcast._support.words import after_number, in_columns, percent
from tailcast.core.answers.explanation import readings
from tailcast.model.answer import Answer
from tailcast.model.outlook import Outlook
from tailcast.series.times.durations import DAY, roughly

_CLOCKS_MATTER = 7 * DAY  # the age up to which another zone would change it much


def answer_text(answer: Answer) -> str:
    """Return a line for each level and for the quantile or, with several horizons, their table."""
    lines = _tabulated(answer) if answer.horizons.is_list else _in_words(answer)
    return "\n".join([*lines, *limit_sentences(answer)])


def reasons_text(now: Outlook) -> str:
    """Return a line of ``Outlook.why`` for each level."""
    answer = now.answer
    window = answer.question.describe_window(answer.schema)
    return "\n".join(
        f"Why? {now.name(level)} in {window}: {now.why(level)}." for level in answer.levels
    )


def limit_sentences(answer: Answer) -> list[str]:
    """Say which limit is likeliest to be broken, if there are several."""
    if len(answer.breaches) < 2 or not answer.likeliest_limit:
        return []
    pairs = zip(answer.schema.limits, answer.breaches, strict=True)
    known = ", ".join(f"{limit.column} {percent(chance)}" for limit, chance in pairs if chance >= 0)
    return [f"The limit likeliest to be broken is that of {answer.likeliest_limit} ({known})."]


def freshness(now: Outlook) -> str:
    """Return the last observation and its age, and the clock that was assumed if that matters."""
    answer, age = now.answer, now.age_seconds
    what = f"value is {answer.value:.6g}{after_number(answer.schema.unit)}"
    if answer.schema.limits:
        what = f"reading has {readings(now.forecast.record, int(now.forecast.rows[0]))}"
    last = f"The last {what}, at {answer.stamp(answer.origin)}"
    if math.isnan(age):
        return f"{last}."
    clock = ""
    if not getattr(answer.origin, "tzinfo", None) and abs(age) < _CLOCKS_MATTER:
        clock = f", taking its stamp to be on this machine's clock, {strftime('%Z')}"
    return f"{last} ({roughly(abs(age))} {'old' if age >= 0 else 'from now'}{clock})."


def quantile_sentence(answer: Answer) -> str:
    """Say what the outcome stays at or under, by the longest horizon."""
    assert answer.quantile
    window = f"{answer.stamp(answer.window_start)} to {answer.stamp(answer.window_ends[-1])}"
    asked = f"{answer.question.describe(answer.schema)} ({window})"
    return f"{100 * answer.quantile:.12g}% chance that {asked} is at most {at_most(answer)[-1]}."


def _in_words(answer: Answer) -> list[str]:
    question, schema = answer.question, answer.schema
    window = f"{answer.stamp(answer.window_start)} to {answer.stamp(answer.window_ends[0])}"
    lines = [
        f"{percent(chance).capitalize()} chance that {question.claim(level, schema, window)}."
        for level, (chance,) in answer.chances.items()
    ]
    if answer.quantile:
        lines.append(quantile_sentence(answer))
    return lines


def _tabulated(answer: Answer) -> list[str]:
    columns: dict[str, Sequence[str]] = {
        "horizon": list(map(answer.schema.axis.describe, answer.horizons.steps)),
        "until": list(map(answer.stamp, answer.window_ends)),
    }
    for level, chances in answer.chances.items():
        columns[answer.describe(level)] = list(map(percent, chances))
    if answer.quantile:
        columns[f"{100 * answer.quantile:.12g}% at most"] = at_most(answer)
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    heading = f"The outlook for {answer.question.describe(answer.schema)}, by horizon:"
    return [heading, "", in_columns(rows, "<<".ljust(len(columns), ">")), ""]


def at_most(answer: Answer) -> list[str]:
    """Return the quantile that was asked for, at each horizon."""
    if answer.question.relative:
        return [f"{100 * limit:.3g}%" for limit in answer.at_most]
    return [f"{limit:.6g}{after_number(answer.schema.unit)}" for limit in answer.at_most]
