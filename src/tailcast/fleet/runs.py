"""``tc.fleet.forecast`` and ``tc.fleet.backtest``."""

import inspect
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Any

import pandas as pd

from tailcast._support import checks
from tailcast.core.horizons import spans_in
from tailcast.core.level import Levels, Side
from tailcast.core.question import Question
from tailcast.errors import TailcastError, notify
from tailcast.fleet.archives import archives_of
from tailcast.fleet.dispatch import Row, run_jobs
from tailcast.fleet.jobs import ALARM_OPTIONS, backtest_one, forecast_one
from tailcast.fleet.members import READING, Fleet, members_of
from tailcast.methods import registry
from tailcast.model.fitted import Model
from tailcast.model.fitting import build_task, level_of_limits
from tailcast.series.columns.limits import limits_of
from tailcast.series.times.durations import check_span


def forecast(
    data: Any,
    *,
    by: Any = None,
    above: Any = None,
    below: Any = None,
    model: Model | None = None,
    max_age: Any = None,
    executor: Executor | None = None,
    in_flight: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Fit each of many series, and give its chance of a level after its last observation.

    Parameters
    ----------
    data, by
        A long table (or its files) and the column or columns that tell its series apart. Or,
        with no ``by``, one series a file: a list, a folder or a pattern. Or a mapping from names
        to files or tables. Without ``by``, each worker reads its own files.
    above, below
        A level or a list for all, or a mapping or Series from each series' name to its own.
    model
        One fitted model for every series, in place of a fit to each.
    max_age
        A series whose last value is older than this is marked ``stale``, and has no probability.
    executor
        Any ``concurrent.futures.Executor``, such as Dask's ``client.get_executor()``. By default,
        threads on the local cores: no process is started.
    in_flight
        The most series handed to the executor at once; by default, two for each of its workers.
    **options
        All that ``tc.read`` and ``tc.fit`` take: ``target``, ``horizon``, ``method``...
        ``forecasts`` is a table with the ``by`` columns, a mapping from names, or one for all.

    Returns
    -------
    pandas.DataFrame
        One row a series: ``probability``, ``level``, ``origin``, ``window_start``, ``window_end``,
        the last ``value``, the codes of its ``caveats``, ``notices`` and ``error``. A bad series
        fills its ``error`` cell, and stops nothing. With a list of levels or of horizons, a series
        has one row for each ``level`` and ``horizon``.
    """
    if model is not None and not isinstance(model, Model):
        raise TailcastError(f"model is {model!r:.80}, but must come from tc.fit or tc.load.")
    check_span(max_age, "max_age")
    side, levels = _side_of(above, below, model, options)
    forecasts = options.pop("forecasts", None)
    if model is None:
        _check(options, side)
    else:
        if unused := sorted(set(options) - set(READING)):
            raise TailcastError(f"A fitted model has its own {', '.join(unused)}. Leave them out.")
        model.question.check_side(side)
        options["tz"] = options.get("tz") or model.schema.tz
    job = partial(forecast_one, side=side, options=options, model=model, max_age=max_age)
    members = members_of(data, by, options)
    rows = _run(job, members, levels, forecasts, executor, in_flight)
    horizon = ["horizon"] if (model.horizons if model else spans_in(options["horizon"])) else []
    first = ["probability", "level", *horizon, "origin", "window_start", "window_end"]
    return _table(rows, members, first, "caveats")


def backtest(
    data: Any,
    *,
    by: Any = None,
    above: Any = None,
    below: Any = None,
    executor: Executor | None = None,
    in_flight: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Backtest each of many series, and give one row of scores for each.

    The arguments are those of ``tc.fleet.forecast``, ``tc.backtest`` and ``Backtest.alarm``. The
    columns are the ``level``, those of ``Backtest.scores``, whether the forecast is ``trusted``,
    the alarm's numbers if ``cost`` and ``loss`` or a ``threshold`` are given, and ``notices`` and
    ``error``.
    """
    side, levels = _side_of(above, below, None, options)
    if isinstance(levels, list) or spans_in(options.get("horizon")):
        raise TailcastError("A fleet's backtest takes one level and one horizon. Run it for each.")
    _check(options, side, "blocks", "share", "decide_at", *ALARM_OPTIONS)
    forecasts = options.pop("forecasts", None)
    job = partial(backtest_one, side=side, options=options)
    members = members_of(data, by, options)
    rows = _run(job, members, levels, forecasts, executor, in_flight)
    return _table(rows, members, ["level", "origins", "events", "episodes", "brier_skill"])


def _side_of(
    above: Any, below: Any, model: Model | None, options: Mapping[str, Any]
) -> tuple[Side, Any]:
    """Return the side, and a level, a list of them, or a dict of either."""
    given = [levels for levels in (above, below) if levels is not None]
    if len(given) == 1 and isinstance(given[0], Mapping | pd.Series):
        return "above" if below is None else "below", dict(given[0].items())
    if model:
        levels = model.levels(above, below)
    elif given:
        levels = Levels.of(above, below)
    elif limits_of(options.get("limits")):
        levels = Levels((level_of_limits(options.get("outcome", "max")),))
    else:
        raise TailcastError("Give one level or more, as above= or as below=.")
    side = levels.each[0].side
    return side, levels.asked[side]


def _check(options: Mapping[str, Any], side: Side, *others: str) -> None:
    """Refuse, before any work, the mistakes that would fail every series alike."""
    for name in options:
        checks.one_of(
            "An option", name, [*inspect.signature(build_task).parameters, *READING, *others]
        )
    if "horizon" not in options:
        raise TailcastError('Give the window\'s length, such as horizon="12h".')
    for span in spans_in(options["horizon"]) or [options["horizon"]]:
        check_span(span, "horizon")
    for name in ("lead", "step", "hold", "rolling", "lasting"):
        check_span(options.get(name), name)
    registry.resolve(options.get("method", registry.DEFAULT))
    outcome, relative = options.get("outcome", "max"), options.get("relative", False)
    Question(1, 0, outcome, relative).check_side(side)


def _run(
    job: Callable[..., Row],
    members: Fleet,
    levels: Any,
    forecasts: Any,
    executor: Executor | None,
    in_flight: int | None,
) -> list[Row]:
    """Return the row of ``job(data, level, runs)`` for each series."""
    if isinstance(levels, dict):  # an id may be the number 7 in one table, and "7" in another
        as_text = {str(name): level for name, level in levels.items()}
        each = [levels.get(name, as_text.get(str(name))) for name in members.names]
    else:
        each = [levels] * len(members.names)
    runs = archives_of(forecasts, members.names)
    jobs = (partial(job, *own) for own in zip(members.data, each, runs, strict=True))
    return run_jobs(jobs, len(members.names), executor, in_flight)


def _table(rows: list[Row], members: Fleet, first: list[str], *texts: str) -> pd.DataFrame:
    if told := [place for place, row in enumerate(rows) if row.get("notices")]:
        notify(
            f"{len(told):,} of {len(rows):,} series gave notices, kept in the column of that "
            f"name. The first is from {members.names[told[0]]}: {rows[told[0]]['notices']}"
        )
    answers = [row.pop("chances", [{}]) for row in rows]
    names = members.names.repeat([len(each) for each in answers])
    rows = [row | answer for row, each in zip(rows, answers, strict=True) for answer in each]
    last = [*texts, "notices", "error"]
    others = dict.fromkeys(name for row in rows for name in row if name not in (*first, *last))
    table = pd.DataFrame(rows, names, [*first, *others, *last])
    for name in last:
        table[name] = pd.Series([row.get(name) for row in rows], table.index, dtype=object)
    return table
