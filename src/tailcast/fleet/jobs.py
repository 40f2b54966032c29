"""What a worker does with one series."""

from collections.abc import Mapping
from typing import Any

from tailcast.core.caveats import CROSSED
from tailcast.core.level import Side
from tailcast.errors import TailcastError
from tailcast.fleet.dispatch import Row
from tailcast.fleet.members import FILE_OPTIONS, Files
from tailcast.model.fitted import Model
from tailcast.model.outlook import outlook

ALARM_OPTIONS = ("cost", "loss", "hold", "threshold", "budget", "per")
_ALARM_NUMBERS = (
    "threshold value value_lower value_upper hit_rate false_alarm_rate false_alarm_ratio caught "
    "missed false_alarms worthwhile"
)


def forecast_one(
    data: Any,
    value: Any,
    runs: Any,
    side: Side,
    options: Mapping[str, Any],
    model: Model | None,
    max_age: Any,
) -> Row:
    """Fit the series, unless a model is given, and answer for its last origin.

    With a list of levels or of horizons, their answers are under ``chances``.
    """
    asked = _asked(side, value) | _without(options, FILE_OPTIONS)
    now = outlook(_table(data, options), model=model, forecasts=runs, **asked)
    row = {"level": now.levels.each[0].value, **now.to_dict(max_age)}
    del row["age_seconds"]  # so that two runs give the same table
    row["caveats"] = " ".join(dict.fromkeys(caveat.code for caveat in now.caveats)) or None
    for caveat in now.caveats:
        if caveat.code != CROSSED:  # the row's value and level say that
            caveat.warn()
    return row


def backtest_one(data: Any, value: Any, runs: Any, side: Side, options: Mapping[str, Any]) -> Row:
    """Backtest the series, and replay an alarm if the options describe one."""
    from tailcast.backtesting.run import backtest

    asked = _asked(side, value)
    rule = {name: given for name, given in options.items() if name in ALARM_OPTIONS}
    others = _without(options, (*ALARM_OPTIONS, *FILE_OPTIONS))
    check = backtest(_table(data, options), forecasts=runs, **others, **asked)
    scores = check.scores()
    row = {"level": float(value), **scores.to_dict(), "trusted": scores.verdict.answer}
    if any(given is not None for given in rule.values()):
        alarm = check.alarm(**rule)
        row |= {name: getattr(alarm, name) for name in _ALARM_NUMBERS.split()}
    return row


def _asked(side: Side, value: Any) -> dict[str, Any]:
    if value is None:
        raise TailcastError(f"{side} gives no level for this series. Add one for it.")
    return {side: value}


def _without(options: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: given for name, given in options.items() if name not in names}


def _table(data: Any, options: Mapping[str, Any]) -> Any:
    return data.read(options) if isinstance(data, Files) else data
