"""An answer as a terminal shows it: sentences, or a table by horizon."""

import math
from collections.abc import Sequence

from tailcast._support.words import after_number, in_columns, percent
from tailcast.model.answer import Answer
from tailcast.model.outlook import Outlook
from tailcast.series.times.durations import roughly


def answer_text(answer: Answer) -> str:
    """Return a line for each level and for the quantile or, with several horizons, their table."""
    lines = _tabulated(answer) if answer.horizons.is_list else _in_words(answer)
    return "\n".join([*lines, *limit_sentences(answer)])


def reasons_text(now: Outlook) -> str:
    """Return a line of ``Outlook.why`` for each level."""
    answer = now.answer
    window = answer.question.describe_window(answer.schema)
    return "\n".join(
        f"Why? {answer.describe(level, capital=True)} in {window}: {now.why(level)}."
        for level in answer.levels
    )


def limit_sentences(answer: Answer) -> list[str]:
    """Say which limit is likeliest to be broken, if there are several."""
    if len(answer.breaches) < 2 or not answer.likeliest_limit:
        return []
    pairs = zip(answer.schema.limits, answer.breaches, strict=True)
    known = ", ".join(f"{limit.column} {percent(chance)}" for limit, chance in pairs if chance >= 0)
    return [f"The limit likeliest to be broken is that of {answer.likeliest_limit} ({known})."]


def freshness(answer: Answer, age: float) -> str:
    """Return the last observation, and its age."""
    schema = answer.schema
    what = schema.target if schema.limits else "value"
    unit = after_number(schema.unit)
    last = f"The last {what} is {answer.value:.6g}{unit}, at {answer.stamp(answer.origin)}"
    if math.isnan(age):
        return f"{last}."
    return f"{last} ({roughly(abs(age))} {'old' if age >= 0 else 'from now'})."


def _in_words(answer: Answer) -> list[str]:
    question, schema = answer.question, answer.schema
    window = f"{answer.stamp(answer.window_start)} to {answer.stamp(answer.window_ends[0])}"
    lines = [
        f"{percent(chance).capitalize()} chance that {question.claim(level, schema, window)}."
        for level, (chance,) in answer.chances.items()
    ]
    if answer.quantile:
        asked = f"{question.describe(schema)} ({window})"
        (limit,) = _limits(answer)
        lines.append(f"{100 * answer.quantile:.12g}% chance that {asked} is at most {limit}.")
    return lines


def _tabulated(answer: Answer) -> list[str]:
    columns: dict[str, Sequence[str]] = {
        "horizon": list(map(answer.schema.axis.describe, answer.horizons.steps)),
        "until": list(map(answer.stamp, answer.window_ends)),
    }
    for level, chances in answer.chances.items():
        columns[answer.describe(level)] = list(map(percent, chances))
    if answer.quantile:
        columns[f"{100 * answer.quantile:.12g}% at most"] = _limits(answer)
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    heading = f"The outlook for {answer.question.describe(answer.schema)}, by horizon:"
    return [heading, "", in_columns(rows, "<<".ljust(len(columns), ">")), ""]


def _limits(answer: Answer) -> list[str]:
    if answer.question.relative:
        return [f"{100 * limit:.3g}%" for limit in answer.at_most]
    return [f"{limit:.6g}{after_number(answer.schema.unit)}" for limit in answer.at_most]
