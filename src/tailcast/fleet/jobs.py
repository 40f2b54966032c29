"""What a worker does with one series. Answers for each level and horizon go under ``chances``."""

from typing import Any

from tailcast.core.answers.caveats import CROSSED
from tailcast.core.level import Level
from tailcast.fleet.dispatch import Row
from tailcast.fleet.pace import Pace
from tailcast.fleet.parcel import Parcel
from tailcast.fleet.plan import Member
from tailcast.model.fitting import fit
from tailcast.model.outlook import Outlook, outlook

ALARM_OPTIONS = ("cost", "loss", "hold", "threshold", "budget", "per")
_ALARM_NUMBERS = (
    "threshold value value_lower value_upper hit_rate false_alarm_rate false_alarm_ratio caught "
    "missed false_alarms worthwhile"
)


def fit_one(member: Member) -> Row:
    """Fit the series."""
    return {"model": Parcel(fit(member.table(), **member.levels.first, **member.arguments))}


def outlook_of(member: Member, quantile: float | None = None) -> Outlook:
    """Fit the series, unless it has a model, and answer for its last origin."""
    model = member.model.model if member.model else None
    asked = member.levels.asked | member.arguments
    return outlook(member.table(), model=model, quantile=quantile, **asked)


def forecast_one(member: Member, quantile: float | None, max_age: Any) -> Row:
    """Return the series' outlook as a row."""
    now = outlook_of(member, quantile)
    row = {"level": now.levels[0].value} if now.levels else {}
    row |= now.to_dict(max_age)
    del row["age_seconds"]  # so that two runs give the same table
    for caveat in now.caveats:
        if caveat.code != CROSSED:  # the row's value and level say that
            caveat.warn()
    codes = " ".join(dict.fromkeys(caveat.code for caveat in now.caveats))
    return row | {"caveats": codes or None, "pace": Pace.of(now)}


def backtest_one(member: Member) -> Row:
    """Backtest the series, and replay an alarm if the options describe one."""
    from tailcast.backtesting.run import backtest

    options = member.arguments
    rule = {name: options.pop(name) for name in ALARM_OPTIONS if name in options}
    model = member.model.model if member.model else None
    whole = backtest(member.table(), model=model, **options, **member.levels.first)
    checks = {horizon.label: whole.at(horizon.steps) for horizon in whole.forecast.horizons}

    def answer(horizon: int | str, level: Level | None) -> Row:
        asked = level.asked if level else {}
        check = checks[horizon]
        row: Row = {"level": level.value} if level else {}
        row |= {"horizon": horizon} if whole.forecast.horizons.is_list else {}
        if level:
            scores = check.scores(**asked)
            row |= {**scores.to_dict(), "trusted": scores.verdict.answer}
        if any(given is not None for given in rule.values()):
            alarm = check.alarm(**asked, **rule)
            row |= {name: getattr(alarm, name) for name in _ALARM_NUMBERS.split()}
        if model:
            verdict = check.still_right(**asked)
            row |= {"still_right": verdict.answer, "reason": verdict.reason}
        return row

    levels: list[Level | None] = [*member.levels] or [None]
    return {"chances": [answer(horizon, level) for level in levels for horizon in checks]}
