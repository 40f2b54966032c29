"""How a backtest's report came about."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from tailcast._support.words import counted, percent, stamps
from tailcast.backtesting.result import Backtest
from tailcast.backtesting.review import Review
from tailcast.core.guidance.learning import at_hand


def handling(review: Review) -> list[str]:
    """Return what was done to the data, in sentences."""
    check = review.check
    record = check.task.record
    schema = record.schema
    first, last = stamps(record.index[[0, -1]])
    zone = f" ({tz})" if (tz := getattr(record.index, "tz", None)) else ""
    series = f"The {schema.target}" if schema.limits else schema.target
    span = f"{series} runs from {first} to {last}{zone}, in steps of {schema.axis.describe(1)}."
    empty = int(np.isnan(record.grid.target).sum())
    gaps = f"Of its {len(record.grid):,} steps, {empty:,} had no value; none was filled in."
    said = [f"{span} {gaps if empty else 'It has no gaps.'}", *check.notices]
    if schema.limits:
        said.append("It is 1 at the nearest limit, and known where every limit's column is.")
    if schema.covariates:
        said.append(f"The forecast also used, up to each time: {_names(schema.covariates)}.")
    if schema.known_ahead:
        said.append(f"These were taken as known in advance: {_names(schema.known_ahead)}.")
    if schema.forecasts:
        said.append(_about_runs(review))
    if check.model:
        said.append("The model was fitted beforehand, and was not trained again.")
    else:
        said.append(
            f"The model was trained {counted(len(check.starts), 'time')}, each on all that came "
            "before the stretch that it then forecast."
        )
    if unscored := len(check.forecast) - int(review.scores.origins):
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
    return f"{used} At its word, it is {word}; that is scored where it covers the whole window."


def python_code(check: Backtest, name: str, options: Mapping[str, Any]) -> str:
    """Return the calls that make the report again from ``data``."""
    arguments = ["data", "model=model" if check.model else "", _arguments(check.options)]
    return (
        "import tailcast as tc\n\n"
        f"check = tc.backtest({', '.join(filter(None, arguments))})\n"
        f"tc.report(check, {name!r}, {_arguments(options)})"
    )


def _arguments(options: Mapping[str, Any]) -> str:
    given = {name: each for name, each in options.items() if each is not None}
    code = {name: "runs" if name == "forecasts" else _code(each) for name, each in given.items()}
    return ", ".join(f"{name}={each}" for name, each in code.items())


def _code(value: Any) -> str:
    if is_dataclass(value) and type(value).__module__.startswith("tailcast.methods"):
        return f"tc.methods.{value!r}"
    return repr(value.item() if isinstance(value, np.generic) else value)


def _names(columns: tuple[str, ...]) -> str:
    return ", ".join(map(str, columns))
