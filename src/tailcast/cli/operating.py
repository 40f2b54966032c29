"""What fit, forecast and watch share."""

from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import tailcast as tc
from tailcast.cli.numbers import check_percentages
from tailcast.cli.options import Ask, Source, column_names, number_or_text
from tailcast.errors import TailcastError

if TYPE_CHECKING:
    import pandas as pd

Method = Annotated[str | None, Option(help="By default mixture. See: tailcast methods.")]
Ahead = Annotated[str | None, Option(help="A file with the future of the known-ahead columns.")]


def fit_options(
    source: Source, ask: Ask, method: str | None, columns: "pd.Index"
) -> dict[str, Any]:
    """Return the arguments of ``tc.fit``, with those about reading, which the model remembers."""
    reading = {"time": source.time, "tz": source.tz, "missing": source.codes}
    return ask.for_fit(columns) | reading | ({"method": method} if method else {})


def read_to_fit(source: Source, ask: Ask, ahead: str | None) -> "pd.DataFrame":
    """Return the data, and what is known ahead."""
    data = source.read()
    return _with_ahead(data, source, ahead, column_names(ask.known_ahead, data.columns))


def read_for(model: "tc.Model", source: Source, ahead: str | None = None) -> "pd.DataFrame":
    """Return the data for a saved model, read as its own were unless the options differ."""
    schema = model.schema
    source = replace(source, time=source.time or schema.time, tz=source.tz or schema.tz)
    return _with_ahead(source.read(), source, ahead, list(schema.known_ahead))


def load_matching(path: Path, ask: Ask, method: str | None) -> "tc.Model":
    """Return a saved model. Refuse options that ask another question than it answers."""
    model = tc.load(path)
    schema, question = model.schema, model.question
    check_percentages(question.relative, above=ask.above, below=ask.below)
    steps = {"horizon": question.horizon, "lead": question.lead, "step": 1}
    words = {"target": schema.target, "outcome": question.outcome, "method": model.traits.name}
    words |= {"relative": str(question.relative), "covariates": ",".join(schema.covariates)}
    words |= {"known_ahead": ",".join(schema.known_ahead)}
    given = {f.name: value for f in fields(ask) if (value := getattr(ask, f.name)) != f.default}
    for name, value in (given | ({"method": method} if method else {})).items():
        text = ",".join(value) if isinstance(value, list) else str(value)
        if name in steps:
            same = schema.axis.steps(number_or_text(text), name) == steps[name]
        else:
            same = name not in words or _means(text, words[name])
        if not same:
            raise TailcastError(
                f"--{name.replace('_', '-')} is {text}, but {path} forecasts "
                f"{question.describe(schema)}, by {model.traits.name}. Leave it out, or fit anew."
            )
    return model


def _means(typed: str, saved: str) -> bool:
    from tailcast.series.columns.names import meant_columns

    names, own = typed.split(","), saved.split(",")
    each = len(names) == len(own) and all(map(meant_columns, names, zip(own, strict=True)))
    return each or bool(meant_columns(typed, [saved]))


def _with_ahead(
    data: "pd.DataFrame", source: Source, ahead: str | None, names: list[str]
) -> "pd.DataFrame":
    if ahead is None:
        return data
    from tailcast.series.columns.roles import with_ahead

    return with_ahead(data, replace(source, files=[ahead], time=None).read(), names)
