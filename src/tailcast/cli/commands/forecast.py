"""``tailcast forecast``."""

from typing import Annotated

from typer import Option

import tailcast as tc
from tailcast._support.words import percent
from tailcast.cli.options import Ask, Json, Source
from tailcast.cli.terminal import say, say_json


def run(
    source: Source,
    ask: Ask,
    method: Annotated[str, Option(help="See: tailcast methods.")] = "mixture",
    json: Json = False,
) -> None:
    """Give the chance of crossing a level in the window after the last observation."""
    ((side, level),) = ask.level.items()
    data = source.read()
    model = tc.fit(data, **ask.for_fit(data.columns), method=method, missing=source.codes)
    forecast = model.forecast(data, origins="last")
    chance = getattr(forecast, side)(level).iloc[0]
    start, end = forecast.windows.iloc[0]
    if json:
        origin = forecast.index[0]
        say_json(
            {"origin": origin, "window_start": start, "window_end": end, "probability": chance}
        )
    else:
        say(f"{percent(chance)} chance of {model.schema.target} {side} {level:g}: {start} to {end}")
