"""``tc.fleet.verify``: a network's warnings over a period, replayed or as they were issued."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from tailcast._support.words import counted, printable, stamps, tabulated, wrapped
from tailcast.backtesting.alarm import (
    Alarm,
    as_duration,
    days_per_step,
    names_threshold,
    span_words,
)
from tailcast.backtesting.result import BASELINES, FORECAST
from tailcast.backtesting.rivals import Rival
from tailcast.errors import Message, Remedy, TailcastError, collect_notices
from tailcast.fleet.dispatch import Row
from tailcast.fleet.evidence import NO_DATA, SILENT, Examiner, SeriesEvidence
from tailcast.fleet.issued import issued_table
from tailcast.fleet.members import READING
from tailcast.fleet.plan import Plan
from tailcast.fleet.runs import ALARM_OPTIONS, backtest_table
from tailcast.model.answer import stale_steps
from tailcast.model.fitted import Model
from tailcast.model.models import Models, name_text
from tailcast.scores.bootstrap import SAMPLES
from tailcast.scores.cases import LEAST_EPISODES
from tailcast.scores.pooled import PooledCases
from tailcast.scores.proper import brier_losses, ratio
from tailcast.scores.skill import Scores, margin, score
from tailcast.scores.value import estimated_value
from tailcast.series.times.stamps import since

Named: TypeAlias = list[tuple[str, SeriesEvidence]]
_COUNTS = ["caught", "missed", "under_way", "false_alarms"]
_OWN_LEVEL = "each series' level"


@dataclass(frozen=True, eq=False, repr=False)
class Verification:
    """A network's record. Its tables are by ``tier``, and by any ``horizon`` and ``rule``.

    Attributes
    ----------
    scores
        Those of ``Backtest.scores``, pooled, with whether they are ``trusted`` and the ``reason``;
        and the sums of the alarms' counts. Skill is against each series' own usual chance, and
        ``auc`` ranks within a series. ``episodes`` and intervals count a shared storm once.
    series
        One row a series and tier, with its counts, ``notices`` and ``error``. A replay also has
        the columns of ``tc.fleet.backtest``.
    crossings, alarms
        Those of each series' ``Alarm``. A crossing has its ``warning``, and says whether it came
        in an ``outage`` of the forecasts. An alarm with no ``event`` was false.
    outages
        When a series had no data, or no forecast, for long enough to be stale.
    against
        The counts of the forecast's alarm, and of each rival rule.
    """

    basis: str
    scores: pd.DataFrame
    series: pd.DataFrame
    crossings: pd.DataFrame
    alarms: pd.DataFrame
    outages: pd.DataFrame
    against: pd.DataFrame
    notices: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Return the ``basis``, and every table."""
        return {name: part for name, part in vars(self).items() if name != "notices"}

    def __repr__(self) -> str:
        said = [f"{label(key)}: {row.trusted}. {row.reason}" for key, row in self.scores.iterrows()]
        counts = self.against.assign(median_warning=self.against.median_warning.map(span_words))
        return printable(
            "\n\n".join([*map(wrapped, [self.basis, *said]), tabulated(counts, ".3g")])
        )


def label(key: Any) -> str:
    """Return the name of a row of ``scores``, such as "red, 6h"."""
    return ", ".join(map(str, key if isinstance(key, tuple) else [key]))


def verify(
    data: Any,
    *,
    by: Any = None,
    state: str | os.PathLike[str] | None = None,
    start: Any = None,
    end: Any = None,
    against: str | Sequence[str] = (),
    model: Model | Models | None = None,
    executor: Executor | None = None,
    in_flight: int | None = None,
    **options: Any,
) -> Verification:
    """Verify a network's warnings together: pooled scores, every crossing, and false alarms.

    Parameters
    ----------
    data, by, model, executor, in_flight, **options
        As for ``tc.fleet.backtest``, which replays each series. ``threshold`` may map each tier to
        its own; with neither that nor costs, a replay's alarm is at 50%.
    state
        A server's folder, to verify what it issued in place of a replay. Its ledger holds the
        questions, the levels and the alarms; a ``threshold`` or costs replay another alarm. A
        crossing while it gave no forecast counts as missed.
    start, end
        The period of the origins; ``"2014-02"`` stands for the whole month.
    against
        Rival rules, as for ``Backtest.against``.
    """
    alarm = {name: options.pop(name, None) for name in ALARM_OPTIONS}
    alarm = {name: value for name, value in alarm.items() if value is not None}
    examiner = Examiner(alarm, Rival.all_of(against))
    seed = options.get("seed", 0)
    with collect_notices() as notices:
        if state is None:
            options |= {"by": by, "start": start, "end": end}
            if names_threshold(alarm) and not isinstance(alarm.get("threshold"), Mapping):
                options |= alarm  # for the columns of ``tc.fleet.backtest``
            table = backtest_table(data, examiner, executor, in_flight, model, options)
        else:
            _check_ledger_options(options | {"model": model}, alarm)
            plan = Plan.of(by=by, horizon=1, **options)  # the ledger's own horizons replace it
            table = issued_table(data, plan, examiner, state, (start, end), executor, in_flight)
    if "evidence" not in table:
        first = f"Every series failed. The first, {name_text(table.index[0])}: "
        raise TailcastError(Message(table.error.iloc[0]).after(first))
    found = _pooled(table, state is not None, seed, notices)
    if state is not None and not alarm:
        found.scores["alarm"] = "as the server raised it"
    return found


def _check_ledger_options(options: Row, alarm: Row) -> None:
    for name, value in options.items():
        if value is not None and name not in (*READING, "seed"):
            raise TailcastError(f"A ledger has its own questions. Leave out {name}.")
    if alarm and not names_threshold(alarm):
        raise TailcastError(
            "The alarms are those that the server raised.",
            Remedy("To replay another, give {threshold} too.", threshold=...),
        )


def _pooled(table: pd.DataFrame, is_issued: bool, seed: int, notices: list[str]) -> Verification:
    """Gather the ``evidence`` in a fleet's table, tier by tier."""
    varied = [name for name in ("horizon", "rule") if name in table and table[name].nunique() > 1]
    shares_levels = table.level.nunique() == table.level.groupby(table.index).nunique().max()
    groups: dict[Any, Named] = defaultdict(list)
    counts: list[Row] = []
    for name, row in table.iterrows():
        if not isinstance(row.evidence, dict):  # the series failed
            counts.append({})
            continue
        tier = row.tier if isinstance(row.get("tier"), str) else None
        own = row.evidence[tier]
        key = own.tier if tier or shares_levels else _OWN_LEVEL
        groups[(key, *row[varied]) if varied else key].append((name_text(name), own))
        counts.append(_counts(own))
    series = table.drop(columns=["evidence", "notices", "error"])
    added = pd.DataFrame(counts, table.index).drop(columns=list(series), errors="ignore")

    def stacked(make: Callable[[Named], pd.DataFrame]) -> pd.DataFrame:
        parts = {key: make(named) for key, named in groups.items()}
        return pd.concat(parts, names=["tier", *varied]).droplevel(-1)

    scores, against = stacked(partial(_scores, seed=seed)), stacked(_against)
    every = [pair for named in groups.values() for pair in named]
    return Verification(
        basis=_basis(every, is_issued),
        scores=scores.assign(**against[against.alarm == FORECAST].drop(columns="alarm")),
        series=pd.concat([series, added, table[["notices", "error"]]], axis=1),
        crossings=stacked(partial(_by_series, part=_crossings)),
        alarms=stacked(partial(_by_series, part=_alarms)),
        outages=_outages(every),
        against=against,
        notices=tuple(notices),
    )


def _scores(named: Named, seed: int) -> pd.DataFrame:
    parts = [own for _, own in named]
    cases = PooledCases.of([(own.cases, own.times, own.step) for own in parts])
    columns = {n: cases.arranged([own.columns[n] for own in parts]) for n in parts[0].columns}
    rivals = {name: columns[name] for name in BASELINES}
    onsets = columns["onsets"], columns["calm"]
    found = score(cases, columns["usual"], rivals=rivals, onsets=onsets, seed=seed)
    alarms = [own.alarms[FORECAST] for own in parts]
    rules = {alarm.rule for alarm in alarms}
    row = {"series": len(dict(named)), "trusted": found.verdict.answer, "reason": _reason(found)}
    row["alarm"] = rules.pop() if len(rules) == 1 else "at each series' own threshold"
    row |= found.to_dict()
    first = alarms[0]
    if first.cost and first.loss and first.origins >= len(parts[0].cases):  # a budget scores fewer
        row |= estimated_value(cases, columns["on"], first.cost / first.loss, SAMPLES, seed)
    return pd.DataFrame([row])


def _reason(found: Scores) -> str:
    """Return the verdict's reason. Where the storms were too few for one, say what they showed."""
    if found.episodes >= LEAST_EPISODES or np.isnan(found.onset_brier_skill):
        return found.verdict.reason
    return (
        f"The crossings came in {counted(int(found.episodes), 'episode')}, such as storms, and it "
        f"takes {LEAST_EPISODES} to tell skill from luck. This time, its error was "
        f"{margin(found.brier_skill)} than if one always quoted the usual chance; and "
        f"{margin(found.onset_brier_skill)}, leaving out crossings already under way."
    )


def _counts(own: SeriesEvidence) -> Row:
    cases, alarm = own.cases, own.alarms[FORECAST]
    errors = [brier_losses(p, cases.event).sum() for p in (cases.probability, own.columns["usual"])]
    row: Row = {"origins": len(cases), "episodes": len(cases.episodes[0])}
    row["brier_skill"] = 1 - float(ratio(*errors)) if 0 < cases.event.mean() < 1 else np.nan
    return row | {name: getattr(alarm, name) for name in _COUNTS}


def _against(named: Named) -> pd.DataFrame:
    rows = []
    for name in named[0][1].alarms:
        alarms = [own.alarms[name] for _, own in named]
        row = {"alarm": name} | {n: sum(getattr(alarm, n) for alarm in alarms) for n in _COUNTS}
        warnings = pd.concat([_warnings(alarm)[alarm.crossings.caught] for alarm in alarms])
        row["median_warning"] = warnings.quantile(0.5, interpolation="lower")
        time_on, origins = np.array([(alarm.time_on, alarm.origins) for alarm in alarms]).T
        rows.append(row | {"time_on": np.average(time_on, weights=origins)})
    return pd.DataFrame(rows)


def _warnings(alarm: Alarm) -> pd.Series:
    return as_duration(alarm.crossings.warning_steps, days_per_step(alarm.axis))


def _crossings(own: SeriesEvidence) -> pd.DataFrame:
    alarm = own.alarms[FORECAST]
    table = alarm.crossings.drop(columns="warning_steps")
    outage = table.chance == SILENT
    extra = {"level": alarm.level.value, "warning": _warnings(alarm), "outage": outage}
    return table.assign(chance=table.chance.mask(outage), **extra)


def _alarms(own: SeriesEvidence) -> pd.DataFrame:
    return own.alarms[FORECAST].alarms.replace({"chance": SILENT}, np.nan)


def _outages(named: Named) -> pd.DataFrame:
    """Return each series' own, and one for any whose rows stop while the others' go on."""
    table = _by_series(named, lambda own: own.outages)
    end = max((own.period[1:] for _, own in named), key=lambda last: last[0])
    stopped = [
        {"series": name, "start": own.period[1], "end": end[0], "cause": NO_DATA}
        for name, own in named
        if since(end, 0) - since(own.period[1:], 0) > stale_steps(own.cases.near) * own.step
    ]
    table = pd.concat([table, pd.DataFrame(stopped)]).sort_values(["series", "start", "end"])
    return table.drop_duplicates(["series", "end"], ignore_index=True)


def _by_series(named: Named, part: Callable[[SeriesEvidence], pd.DataFrame]) -> pd.DataFrame:
    tables = [part(own) for _, own in named]
    table = pd.concat(tables, ignore_index=True)
    table.insert(0, "series", np.repeat([name for name, _ in named], list(map(len, tables))))
    return table


def _basis(named: Named, is_issued: bool) -> str:
    starts, ends = zip(*(own.period for _, own in named), strict=True)
    first, last = stamps([min(starts), max(ends)])
    questions = " and of ".join(list(dict.fromkeys(own.question for _, own in named))[:3])
    how = "as the server issued them" if is_issued else "replayed without seeing what followed"
    return (
        f"Forecasts of {questions}, for {len(dict(named)):,} series from {first} to {last}, {how}."
    )
