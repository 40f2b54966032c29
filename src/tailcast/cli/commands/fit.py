"""``tailcast fit``."""

from pathlib import Path
from typing import Annotated

from typer import Option

import tailcast as tc
from tailcast.cli.operating import Ahead, Method, fit_options, read_to_fit
from tailcast.cli.options import Ask, Json, Source, keep_safe
from tailcast.cli.terminal import say, say_json


def run(
    source: Source,
    ask: Ask,
    output: Annotated[Path, Option(help="The file to save the model in, such as waves.tailcast.")],
    method: Method = None,
    ahead: Ahead = None,
    json: Json = False,
) -> None:
    """Fit a model and save it, for forecast --model and for watch."""
    keep_safe(source, ahead, output=output)
    data = read_to_fit(source, ask, ahead)
    model = tc.fit(data, **fit_options(source, ask, method, data.columns))
    model.save(output)
    schema, question = model.schema, model.question
    if json:
        saved = {"output": output, "method": model.traits.name, "target": schema.target}
        columns = {"covariates": schema.covariates, "known_ahead": schema.known_ahead}
        window = {"outcome": question.outcome, "horizon": question.horizon, "lead": question.lead}
        say_json(saved | columns | window | {"step": schema.axis.describe(1)})
    else:
        say(f"Saved {output}: a model of {question.describe(schema)}, by {model.traits.name}.")
