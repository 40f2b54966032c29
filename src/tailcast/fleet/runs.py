"""``tc.fleet.fit``, ``tc.fleet.forecast`` and ``tc.fleet.backtest``."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any

import pandas as pd

from tailcast._support import checks
from tailcast.core.answers.caveats import CROSSED
from tailcast.core.level import ONE_LEVEL, Level
from tailcast.errors import Message, Remedy, TailcastError, notify
from tailcast.fleet.dispatch import Job, Row, run_jobs
from tailcast.fleet.plan import Member, Plan, check_names
from tailcast.model.answer import Answer, with_stopped
from tailcast.model.fitted import Model
from tailcast.model.models import ByName, Models, name_text
from tailcast.model.outlook_text import reasons_text
from tailcast.series.columns.names import listed
from tailcast.series.times.durations import check_span

_WALK_OPTIONS = ("blocks", "share", "decide_at", "start", "end")
ALARM_OPTIONS = ("cost", "loss", "hold", "threshold", "budget", "per")
_ALARM_NUMBERS = (
    "threshold value value_lower value_upper hit_rate false_alarm_rate false_alarm_ratio caught "
    "missed false_alarms worthwhile"
)


def fit(
    data: Any,
    *,
    by: Any = None,
    above: Any = None,
    below: Any = None,
    executor: Executor | None = None,
    in_flight: int | None = None,
    **options: Any,
) -> Models:
    """Fit each of many series, and return the models by name, to ``save`` as one file.

    The arguments are those of ``tc.fleet.forecast``. A level is needed only by the methods that
    learn one. A bad series is named in the result's ``errors``, and stops nothing.
    """
    plan = Plan.of(by=by, above=above, below=below, **options)
    if plan.model:
        raise TailcastError("A fit takes no model. Leave it out.")
    if plan.tiers.names or plan.tiers.common.is_list:
        raise TailcastError("A fit keeps at most one level a series. Give tiers when you forecast.")
    names, rows = _run(Member.fit, plan, data, executor, in_flight)
    named = dict(zip(names, rows, strict=True))
    errors = {name: row["error"] for name, row in named.items() if "error" in row}
    if errors:
        name, error = next(iter(errors.items()))
        first = Message(error).after(f"The first, {name}: ")
        if len(errors) == len(names):
            raise TailcastError(first.after("Every series failed. "))
        notify(first.after(f"{len(errors):,} of {len(names):,} series have no model. "))
    _warn_of_notices(names, rows, "the result's notices")
    models = {name: row["model"].model for name, row in named.items() if "model" in row}
    notices = {name: row["notices"] for name, row in named.items() if row.get("notices")}
    return Models(models, errors, notices)


def forecast(
    data: Any,
    *,
    by: Any = None,
    above: Any = None,
    below: Any = None,
    quantile: float | None = None,
    model: Model | Models | None = None,
    max_age: Any = None,
    why: bool = False,
    executor: Executor | None = None,
    in_flight: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit each of many series, and give its chance of a level after its last observation.

    Parameters
    ----------
    data, by
        A long table (or its files) and the column or columns that tell its series apart; or a wide
        one, with ``by="column"``. Or, with no ``by``, one series a file: a list, a folder or a
        pattern. Or a mapping from names to files or tables. Without ``by``, each worker reads its
        own files.
    above, below
        A level or a list of them for all, or a mapping or Series from each series' name to its own.
        Or tiers: a DataFrame with one row a series and one column a tier.
    quantile
        Give the ``limit`` that each outcome stays at or under with this chance.
    model
        The result of ``tc.fleet.fit``, or one model for every series, in place of a fit to each.
    max_age
        A series whose last value is older than this is marked ``stale``, and has no probability.
    why
        Add the column ``why``: for each of a series' levels, the inputs that move its chance.
    executor
        Any ``concurrent.futures.Executor``, such as Dask's ``client.get_executor()``. By default,
        threads on the local cores, which processes join if there are seconds of work to do.
    in_flight
        The most series handed to the executor at once; by default, two for each of its workers.
    **options
        All that ``tc.read`` and ``tc.fit`` take: ``target``, ``horizon``, ``method``...
        ``covariates`` and ``known_ahead`` may name other series, and may map each series' name to
        its own.
        ``forecasts`` is a table with the ``by`` columns, a mapping from names, or one for all.

    Returns
    -------
    pandas.DataFrame
        One row a series: ``probability``, ``level``, ``origin``, ``window_start``, ``window_end``,
        the last ``value``, the codes of its ``caveats``, ``notices`` and ``error``. A bad series
        fills its ``error`` cell, and stops nothing. With tiers, or a list of levels or of
        horizons, a series has one row for each ``tier`` or ``level``, and ``horizon``.
    """
    check_span(max_age, "max_age")
    plan = Plan.of(by=by, above=above, below=below, model=model, **options)
    checks.flag("why", why)
    if why and not plan.has_level:
        raise TailcastError("There is no level, whose chance to explain.", ONE_LEVEL)
    if quantile is not None:
        checks.fraction("The quantile", quantile)
    elif not plan.has_level:
        raise TailcastError(
            "There is no level.", ONE_LEVEL, Remedy("Or give {quantile}.", quantile=...)
        )
    job = partial(_forecast_one, quantile=quantile, max_age=max_age, why=why)
    names, rows = _run(job, plan, data, executor, in_flight)
    answers = {place: row["answer"] for place, row in enumerate(rows) if "answer" in row}
    for place, answer in with_stopped(answers).items():
        rows[place] = _as_row(answer, rows[place])
    first = ["probability", "level"] if plan.has_level else []
    first += [] if quantile is None else ["limit"]
    texts = ["why", "caveats"] if why else ["caveats"]
    return table_of(names, rows, [*first, "origin", "window_start", "window_end"], *texts)


def backtest(
    data: Any,
    *,
    by: Any = None,
    above: Any = None,
    below: Any = None,
    model: Model | Models | None = None,
    executor: Executor | None = None,
    in_flight: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Backtest each of many series, and give one row of scores for each.

    The arguments are those of ``tc.fleet.forecast``, ``tc.backtest`` and ``Backtest.alarm``. The
    columns are the ``level``, those of ``Backtest.scores``, whether the forecast is ``trusted``,
    the alarm's numbers if ``cost`` and ``loss`` or a ``threshold`` are given, and ``notices`` and
    ``error``. With a ``model``, they also say whether it is ``still_right``, and the ``reason``.
    """
    options |= {"by": by, "above": above, "below": below}
    return backtest_table(data, None, executor, in_flight, model, options)


def backtest_table(
    data: Any,
    examine: Callable[..., Any] | None,
    executor: Executor | None,
    in_flight: int | None,
    model: Model | Models | None,
    options: Row,
) -> pd.DataFrame:
    """Return the table of ``backtest``. ``examine(check, level, tiers)`` gives its ``evidence``."""
    check_names(options, "by", *_WALK_OPTIONS, *ALARM_OPTIONS)
    walk = {name: options.pop(name) for name in _WALK_OPTIONS if name in options}
    alarm = {name: options.pop(name) for name in ALARM_OPTIONS if name in options}
    check_span(alarm.get("hold"), "hold")
    plan = Plan.of(model=model, **options)
    if not (plan.has_level or (model and not examine)):
        raise TailcastError("There is no level.", ONE_LEVEL)
    job = partial(_backtest_one, walk=walk, alarm=alarm, examine=examine)
    names, rows = _run(job, plan, data, executor, in_flight)
    first = ["level", "origins", "events", "episodes", "brier_skill"] if plan.has_level else []
    return table_of(names, rows, first)


def _forecast_one(member: Member, quantile: float | None, max_age: Any, why: bool) -> Row:
    now = member.outlook(quantile)
    row: Row = {"answer": now.answer, "stale": None if max_age is None else now.is_stale(max_age)}
    if why and not row["stale"]:
        row["why"] = reasons_text(now)
    return row


def _as_row(answer: Answer, job: Row) -> Row:
    """Return a series' row, from its answer and what else its ``job`` found."""
    row = {"level": answer.levels[0].value} if answer.levels else {}
    row |= answer.to_dict(stale=bool(job["stale"]))
    codes = " ".join(dict.fromkeys(caveat.code for caveat in answer.caveats))
    # The row's value and level tell of a crossing.
    told = [caveat.sentence for caveat in answer.caveats if caveat.code != CROSSED]
    others = {"caveats": codes or None, "notices": Message.joined([*told, job["notices"]])}
    others |= {name: job[name] for name in ("stale", "why") if job.get(name) is not None}
    return row | others | {"tiers": job["tiers"]}


def _backtest_one(member: Member, walk: Row, alarm: Row, examine: Callable[..., Any] | None) -> Row:
    """Backtest the series, and replay an alarm if the options describe one."""
    from tailcast.backtesting.run import backtest

    model = member.model.model if member.model else None
    whole = backtest(member.table(), model=model, **member.arguments | member.levels.first, **walk)
    horizons = whole.forecast.horizons
    by_horizon = {horizon.label: whole.at(horizon.steps) for horizon in horizons}

    def scored(horizon: int | str, level: Level | None) -> Row:
        asked = level.asked if level else {}
        check = by_horizon[horizon]
        row: Row = {"horizon": horizon} if horizons.is_list else {}
        if level:
            scores = check.scores(**asked)
            row |= {"level": level.value, **scores.to_dict(), "trusted": scores.verdict.answer}
        if any(given is not None for given in alarm.values()):
            replayed = check.alarm(**asked, **alarm)
            row |= {name: getattr(replayed, name) for name in _ALARM_NUMBERS.split()}
        if examine:
            row["evidence"] = examine(check, level, member.tiers)
        if member.model:
            verdict = check.still_right(**asked)
            row |= {"still_right": verdict.answer, "reason": verdict.reason}
        return row

    levels = member.levels or [None]
    return {"chances": [scored(horizon, level) for level in levels for horizon in by_horizon]}


def _run(
    job: Callable[[Member], Row],
    plan: Plan,
    data: Any,
    executor: Executor | None,
    in_flight: int | None,
) -> tuple[pd.Index, list[Row]]:
    """Return the series' names, and the row of each, with its named ``tiers``."""
    names, members = plan.members(data)
    tiers: list[Mapping[str, float]] = []

    def jobs() -> Iterator[Job]:
        for member in members:
            tiers.append(member.tiers)
            yield partial(job, member)

    rows = run_jobs(jobs(), len(names), executor, in_flight)
    present = ByName((name, name) for name in names)
    what, expected = "model", list(plan.model) if isinstance(plan.model, Models) else []
    if plan.tiers.own:
        what, expected = "level", list(filter(plan.tiers.has_own, plan.tiers.own))
    if absent := [name for name in expected if name not in present]:
        notify(f"These series have a {what} but no data, and so no row: {listed(absent)}.")
    return names, [row | {"tiers": own} for row, own in zip(rows, tiers, strict=True)]


def _long_rows(row: Row) -> list[Row]:
    """Return a series' rows: one for each of its ``chances``, under the name of any tier."""
    tiers = row.pop("tiers")
    answers = row.pop("chances", None)
    if not tiers:
        return [row | answer for answer in answers or [{}]]
    answers = answers or [{"level": level} for level in set(tiers.values())]
    return [
        row | {"tier": tier, **answer}
        for tier, level in tiers.items()
        for answer in answers
        if answer["level"] == level
    ]


def _warn_of_notices(names: pd.Index, rows: list[Row], kept: str) -> None:
    told = [place for place, row in enumerate(rows) if row.get("notices")]
    if told:
        notify(
            rows[told[0]]["notices"].after(
                f"{len(told):,} of {len(rows):,} series gave notices, kept in {kept}. The first "
                f"is from {name_text(names[told[0]])}: "
            )
        )


def table_of(names: pd.Index, rows: list[Row], first: list[str], *texts: str) -> pd.DataFrame:
    _warn_of_notices(names, rows, "the column of that name")
    by_series = list(map(_long_rows, rows))
    names = names.repeat([len(own) for own in by_series])
    rows = [row for own in by_series for row in own]
    present = dict.fromkeys(name for row in rows for name in row)
    first = [name for name in ("tier", "horizon") if name in present] + first
    last = [*texts, "notices", "error"]
    others = [name for name in present if name not in (*first, *last)]
    table = pd.DataFrame(rows, names, [*first, *others, *last])
    for name in last:
        table[name] = pd.Series([row.get(name) for row in rows], table.index, dtype=object)
    return table
