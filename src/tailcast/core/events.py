"""An event in the words of its rule, as a claim or as a question."""

from tailcast.core.level import Level
from tailcast.core.question import Question
from tailcast.series.columns.limits import AT_LIMIT
from tailcast.series.record import Schema


def claim(question: Question, level: Level, schema: Schema, times: str) -> str:
    """Return what follows "a 20% chance that". ``times`` are the window's."""
    subject, verb, rest = _clause(question, level, schema, f" ({times})")
    return f"{subject} {'is' if verb == 'be' else 'stays'} {rest}"


def query(question: Question, level: Level, schema: Schema) -> str:
    """Return such as "Will latency stay above 200 ms for 15 minutes in the next hour?"."""
    return f"Will {' '.join(_clause(question, level, schema, ''))}?"


def _clause(question: Question, level: Level, schema: Schema, times: str) -> tuple[str, str, str]:
    """Return the subject, the verb and the rest."""
    state = question.describe_level(level, schema)
    lasts = question.lasts(schema)
    if schema.limits and level.value == AT_LIMIT:
        broken = level.side == "above"
        subject = schema.limits[0].column
        first, *others = schema.limits
        states = [first.words(broken), *(f"{each.column} {each.words(broken)}" for each in others)]
        state = (" or " if broken else " and ").join(states)
    elif lasts:
        subject = question.describe_subject(schema)
    else:
        return question.describe(schema) + times, "be", state
    window = question.describe_window(schema) + times
    if lasts:
        return subject, "stay", f"{state} for {schema.axis.describe(question.lasting)} in {window}"
    when = "at some time in" if question.is_extreme else "at the end of"
    return subject, "be", f"{state} {when} {window}"
