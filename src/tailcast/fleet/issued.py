"""A server's ledger beside the data: the evidence of each series, as it was issued."""

import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast.backtesting.given import Given
from tailcast.backtesting.result import Backtest
from tailcast.backtesting.trial import Trial
from tailcast.backtesting.walk import period_in
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.fleet.dispatch import Row, run_jobs
from tailcast.fleet.evidence import SILENT, Examiner
from tailcast.fleet.ledger import Issued, origin_number, read_chances, read_events
from tailcast.fleet.plan import Member, Plan
from tailcast.fleet.runs import table_of
from tailcast.model.answer import stale_steps
from tailcast.model.fitting import Task
from tailcast.model.models import name_text
from tailcast.series.columns.names import listed
from tailcast.series.times.stamps import since


@dataclass(frozen=True)
class _Said:
    """What a server ``issued`` of one level, and when its alarm ``switched`` on (True) and off.

    ``answered`` holds all the origins of the series, at any level, and ``last`` is the rule's last.
    """

    issued: Issued
    switched: pd.Series
    answered: Array
    last: Any

    def backtest(self, task: Task, start: Any, end: Any) -> Backtest:
        """Return the backtest over the period: by default, since the series was first answered."""
        issued, record = self.issued, task.record
        if record.axis.steps(issued.horizon) != task.question.horizon:
            raise TailcastError(
                f"The server's horizon of {issued.horizon} was {task.question.horizon} steps, but "
                f"these data have one value every {record.axis.describe(1)}.",
                Remedy("Give the data that it read, at the same {step}.", step=...),
            )
        given = Given.of("chances", issued.table, task)
        period = period_in(record.index, start, self.last if end is None else end)
        if start is None:
            jitter = record.axis.tolerance * record.axis.calendar.step
            first = np.searchsorted(since(record.index, 0), self.answered[0] - jitter)
            period = slice(int(first), period.stop)
        return given.backtest(task, period, blocks=1)

    def states(self, origins: pd.Index) -> Mask:
        """Return where the server's alarm was on."""
        events = np.searchsorted(self.switched.index, since(origins, 0) + 1e-6, "right")
        return np.append(False, self.switched)[events].astype(bool)

    def watched(self, trial: Trial) -> Trial:
        """Return the trial with a chance wherever one was due, so that an outage misses crossings.

        A chance stands until it is stale. None is due of a level that was edited out meanwhile.
        """
        forecast = trial.forecast
        latest = np.searchsorted(self.answered, since(forecast.index, 0), "right") - 1
        is_due = np.isin(self.answered, since(self.issued.table.index, 0))[latest.clip(0)]
        is_due &= ~np.isnan(forecast.record.grid.target[forecast.rows])
        held = pd.Series(trial.probability).ffill(limit=stale_steps(forecast.question.reach))
        return replace(trial, probability=np.where(is_due, held.fillna(SILENT), np.nan))


def issued_table(
    data: Any,
    plan: Plan,
    examiner: Examiner,
    state: str | os.PathLike[str],
    period: tuple[Any, Any],
    executor: Executor | None,
    in_flight: int | None,
) -> pd.DataFrame:
    """Return a fleet's table of the series that are both in a server's ledger and in the data."""
    said = _by_series(state, *period)
    names, members = plan.members(data)
    texts = pd.Index(map(name_text, names))
    kept = texts.isin(said)
    if not kept.any():
        raise TailcastError(f"The ledger is of {listed(said)}, but the data hold {listed(texts)}.")
    for lacking, absent in (("data", said.keys() - texts), ("forecast", texts[~kept])):
        if len(absent):
            notify(f"These series have no {lacking}, and are left out: {listed(sorted(absent))}.")
    jobs = (
        partial(_of_series, member, examiner, said[text], *period)
        for text, member in zip(texts, members, strict=True)
        if text in said
    )
    rows = run_jobs(jobs, int(kept.sum()), executor, in_flight)
    return table_of(names[kept], [{**row, "tiers": {}} for row in rows], ["level"])


def _by_series(state: str | os.PathLike[str], start: Any, end: Any) -> dict[str, list[_Said]]:
    ledger = read_chances(state, start, end)
    if not ledger:
        raise TailcastError(f"The ledger in {state} holds no forecast from that period.")
    switches: dict[tuple[Any, ...], dict[float, bool]] = defaultdict(dict)
    events = read_events(state)
    for event in events[events.event.isin(["alarm_start", "alarm_end"])].itertuples():
        told = getattr(event, "told_at", None)  # later than its time, if the server was behind
        when = event.time if pd.isna(told) else told
        key = event.rule, event.series, event.level, str(event.horizon)
        switches[key][origin_number(when)] = event.event == "alarm_start"
    origins: dict[tuple[str, str], Array] = {}
    lasts: dict[str, Any] = {}
    for own in ledger:
        name, index = (own.rule, own.series), own.table.index
        origins[name] = np.union1d(origins.get(name, []), since(index, 0))
        lasts[own.rule] = max(lasts.get(own.rule, index[-1]), index[-1])
    said = defaultdict(list)
    for own in ledger:
        switched = switches[own.rule, own.series, own.level.value, own.horizon]
        states = pd.Series(switched, dtype=bool).sort_index()
        said[own.series].append(_Said(own, states, origins[own.rule, own.series], lasts[own.rule]))
    return said


def _of_series(
    member: Member, examiner: Examiner, said: Sequence[_Said], start: Any, end: Any
) -> Row:
    assert member.options
    table, rows, errors = member.table(), [], []
    checks: dict[str, Backtest] = {}  # the tiers of a question share its baselines
    for own in said:
        issued, asked = own.issued, repr((own.issued.rule, own.issued.options))
        try:
            first = checks.get(asked)
            task = first.task if first else replace(member.options, **issued.options).task(table)
            task = replace(task, question=replace(task.question, level=issued.level))
            check = own.backtest(task, start, end)
            trial = check.trial(issued.level)
            on = None if examiner.options else own.states(check.forecast.index)
            first = checks.setdefault(asked, check)
            evidence = examiner.evidence(first, trial, own.watched(trial), issued.tier, on)
        except TailcastError as error:  # such as a level so new that no window has closed
            errors.append(error)
            continue
        row = {"rule": issued.rule, "horizon": issued.horizon, "level": issued.level.value}
        rows.append(row | {"tier": issued.tier, "evidence": {issued.tier: evidence}})
    if not rows:
        raise errors[0]
    for failure in errors:
        notify(failure.message.after("One of its levels is left out. "))
    return {"chances": rows}
