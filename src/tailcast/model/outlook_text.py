"""An outlook as a terminal shows it: sentences, or a table by horizon."""

from collections.abc import Sequence

from tailcast._support.words import after_number, in_columns, percent
from tailcast.model.outlook import Outlook


def answer_text(now: Outlook) -> str:
    """Return a line for each level and for the quantile or, with several horizons, their table."""
    lines = _tabulated(now) if now.forecast.horizons.is_list else _in_words(now)
    return "\n".join([*lines, *filter(None, [now.limit_sentence])])


def reasons_text(now: Outlook) -> str:
    """Return a line of ``Outlook.why`` for each level."""
    window = now.forecast.question.describe_window(now.forecast.record.schema)
    return "\n".join(
        f"Why? {now.describe(level, capital=True)} in {window}: {now.why(level)}."
        for level in now.levels
    )


def _in_words(now: Outlook) -> list[str]:
    question, schema = now.forecast.question, now.forecast.record.schema
    row = now.table.to_dict("records")[0]
    window = f"{now.stamp(row['window_start'])} to {now.stamp(row['window_end'])}"
    lines = [
        f"{percent(chance).capitalize()} chance that {question.claim(level, schema, window)}."
        for level, (chance,) in now.chances.items()
    ]
    if now.quantile is not None:
        asked = f"{question.describe(schema)} ({window})"
        limit = _limit(now, row["limit"])
        lines.append(f"{100 * now.quantile:.12g}% chance that {asked} is at most {limit}.")
    return lines


def _tabulated(now: Outlook) -> list[str]:
    question, schema = now.forecast.question, now.forecast.record.schema
    first = now.table.iloc[: len(now.by_horizon)]
    columns: dict[str, Sequence[str]] = {
        "horizon": [schema.axis.describe(each.steps) for each in now.forecast.horizons],
        "until": list(map(now.stamp, first.window_end)),
    }
    for level, chances in now.chances.items():
        columns[now.describe(level)] = list(map(percent, chances))
    if now.quantile is not None:
        columns[f"{100 * now.quantile:.12g}% at most"] = [_limit(now, x) for x in first.limit]
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    heading = f"The outlook for {question.describe(schema)}, by horizon:"
    return [heading, "", in_columns(rows, "<<".ljust(len(columns), ">")), ""]


def _limit(now: Outlook, limit: float) -> str:
    if now.forecast.question.relative:
        return f"{100 * limit:.3g}%"
    return f"{limit:.6g}{after_number(now.forecast.record.schema.unit)}"
