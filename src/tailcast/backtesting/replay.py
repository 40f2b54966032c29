"""Running an alarm over a backtest, and counting what came of it."""

from itertools import pairwise

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast.backtesting.alarm import Alarm
from tailcast.backtesting.policy import Policy
from tailcast.backtesting.spans import days_per_step, fitting_span, span
from tailcast.backtesting.trial import Trial, farthest_from
from tailcast.scores.cases import any_from
from tailcast.scores.proper import ratio
from tailcast.scores.rule import AlarmRule, AlarmState
from tailcast.scores.thresholds import alarm_runs
from tailcast.scores.value import estimated_value
from tailcast.series.grid import DAYS_PER_YEAR


def replay(trial: Trial, policy: Policy, samples: int, seed: int) -> Alarm:
    """Return how the alarm of a policy would have done."""
    thresholds = policy.thresholds(trial)
    record = trial.forecast.record
    first = int(np.isnan(thresholds).sum())  # the first block that is scored
    if first:
        trial = trial.only(trial.forecast.rows >= trial.starts[first])
    everywhere = alarm_states(trial, thresholds[:-1], policy.hold)
    cases = trial.cases
    on = everywhere[trial.scored]
    origins = len(on)
    events = int(cases.event.sum())
    acted = int(on.sum())
    hits = int((on & cases.event).sum())

    crossings = _crossings(trial, on)
    alarms = _alarms(trial, everywhere, policy.hold)
    warnings = crossings.warning_steps[crossings.caught]
    warning = float(warnings.quantile(0.5, interpolation="lower"))
    false_alarms = int((~alarms.event).sum())
    step_days = days_per_step(record.schema.axis)
    per = fitting_span(round(cases.steps), step_days) if policy.per is None else policy.per
    span_name, span_steps = span(per, step_days)

    cost_ratio = policy.cost_ratio
    value = estimated_value(cases, on, cost_ratio, samples, seed)
    blind = np.minimum(cost_ratio * origins, events)
    return Alarm(
        level=trial.level,
        threshold=float(thresholds[-1]),
        hold=policy.hold,
        cost=policy.cost,
        loss=policy.loss,
        origins=origins,
        events=events,
        **value,
        saving=float(value["value"] * ratio(blind - cost_ratio * events, blind)),
        hit_rate=float(ratio(hits, events)),
        false_alarm_rate=float(ratio(acted - hits, origins - events)),
        false_alarm_ratio=float(ratio(acted - hits, acted)),
        time_on=acted / origins,
        episodes=len(crossings),
        caught=len(warnings),
        missed=len(crossings) - len(warnings),
        late=int(crossings.late.sum()),
        false_alarms=false_alarms,
        false_alarms_per_year=false_alarms * DAYS_PER_YEAR / (cases.steps * step_days),
        false_alarms_per_span=false_alarms * span_steps / cases.steps,
        span=span_name,
        warning_steps=warning,
        median_warning=_duration(warning, step_days),
        thresholds=pd.Series(thresholds[:-1], record.times(trial.starts), name="threshold")[first:],
        on=pd.Series(everywhere, trial.forecast.index, name="on"),
        alarms=alarms,
        crossings=crossings,
        axis=record.schema.axis,
    )


def alarm_states(trial: Trial, thresholds: Array, hold: int) -> Mask:
    """Return the origins at which the alarm is on. Each block has its threshold, or NaN for none.

    As in a live feed, the rule sees every forecast, including those that cannot be scored.
    """
    rows = trial.forecast.rows
    state = AlarmState()
    on = np.zeros(len(rows), bool)
    edges = [*np.searchsorted(rows, trial.starts), len(rows)]
    for threshold, (start, stop) in zip(thresholds, pairwise(edges), strict=True):
        if stop > start and not np.isnan(threshold):
            rule, block = AlarmRule(threshold, hold), slice(start, stop)
            state, on[block] = rule.step(state, trial.probability[block], rows[block])
    return on


def _crossings(trial: Trial, on: Mask) -> pd.DataFrame:
    warned = np.where(on & (trial.warnings > 0), trial.warnings, np.nan)
    warning = farthest_from(trial.cases.episodes[0], warned)
    caught = warning >= trial.least_warning
    late = ~caught & ~np.isnan(warning)
    return trial.episodes().assign(caught=caught, late=late, warning_steps=warning)


def _alarms(trial: Trial, everywhere: Mask, hold: int) -> pd.DataFrame:
    """One row an alarm. Its ``event`` is unknown if none of its windows was observed."""
    answered = ~np.isnan(trial.probability)
    cases = trial.cases_at(answered)
    on = everywhere[answered]
    first, last = alarm_runs(cases, on, hold)
    peak = farthest_from(first, np.where(on, trial.labels[cases.rows], np.nan), trial.level.sign)
    origins = trial.forecast.index[answered]
    return pd.DataFrame(
        {
            "start": origins[first],
            "end": origins[last],
            "chance": farthest_from(first, np.where(on, cases.probability, np.nan)),
            "peak": peak,
            "event": pd.arrays.BooleanArray(any_from(first, on & cases.event), np.isnan(peak)),
        }
    ).rename_axis("alarm")


def _duration(steps: float, step_days: float) -> pd.Timedelta | float:
    if np.isnan(step_days):
        return steps
    return pd.to_timedelta(np.round(steps * step_days * 86400e6), unit="us")
