"""An alarm over a backtest: its policy, how it would have done, and whether it pays."""

import html
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.threads import thread_map
from tailcast._support.types import Array, Mask
from tailcast._support.words import (
    BLANK,
    counted,
    percent,
    printable,
    share,
    share_range,
    with_interval,
    wrapped,
)
from tailcast.backtesting.trial import Trial, farthest_from
from tailcast.core.level import Level
from tailcast.errors import Remedy, TailcastError
from tailcast.scores.cases import LEAST_EPISODES, Cases, any_from, why_no_verdict
from tailcast.scores.pairs import one_probability
from tailcast.scores.proper import ratio
from tailcast.scores.rule import AlarmRule, AlarmState
from tailcast.scores.skill import Verdict
from tailcast.scores.value import (
    alarm_runs,
    cheapest,
    cost_ratio_of,
    estimated_value,
    within_budget,
)
from tailcast.series.axis.axis import Axis
from tailcast.series.grid import DAYS_PER_YEAR
from tailcast.series.times.durations import DAY, Duration

_DAYS = {
    "year": DAYS_PER_YEAR,
    "month": DAYS_PER_YEAR / 12,
    "week": 7,
    "day": 1,
    "hour": 1 / 24,
    "minute": 1 / 1440,
}
_STEPS = 1000  # the span of a record whose index is not times
LEARN = "learn"
EVEN_ODDS = 0.5  # the threshold shown when nothing says which to use


@dataclass(frozen=True, eq=False, repr=False)
class Alarm:
    """An alarm, replayed over a backtest.

    Attributes
    ----------
    threshold, hold
        The rule to use from now on: act at this probability, and for ``hold`` steps after.
    thresholds
        The threshold that each block was scored with.
    value, value_lower, value_upper
        The share of a perfect forecast's saving that was achieved, and its 95% interval. NaN
        without ``cost`` and ``loss``; the interval also with too few episodes.
    saving
        The share of the expense of always or never acting, whichever is less, that was saved.
    hit_rate, false_alarm_rate, false_alarm_ratio
        Of events, the share with the alarm on; of non-events, the share with it on; of origins
        with it on, the share with no event.
    caught, missed, late, under_way
        Episodes with the alarm on before the crossing, by at least the ``lead``; those without;
        those of the missed in which it came on with less warning; and those that had begun when
        first seen, which are neither caught nor missed.
    false_alarms, false_alarms_per_year, false_alarms_per_span
        Unbroken alarms of which no event came, and their rate per observed year and per ``span``.
    warning_steps, median_warning
        Over caught episodes, the median time to the crossing from the first alarm whose window
        held it: in steps, and as a Timedelta unless the index is integers.
    time_on
        The share of origins with the alarm on.
    on, alarms, crossings
        Whether it was on at each origin; one row an alarm; one row an episode. A missed one's
        ``unwarned`` is the farthest that it went with the alarm still off.
    """

    level: Level
    threshold: float
    hold: int
    cost: float | None
    loss: float | None
    origins: int
    events: int
    value: float
    value_lower: float
    value_upper: float
    saving: float
    hit_rate: float
    false_alarm_rate: float
    false_alarm_ratio: float
    time_on: float
    episodes: int
    caught: int
    missed: int
    late: int
    under_way: int
    false_alarms: int
    false_alarms_per_year: float
    false_alarms_per_span: float
    span: str
    warning_steps: float
    median_warning: pd.Timedelta | float
    thresholds: pd.Series
    on: pd.Series
    alarms: pd.DataFrame
    crossings: pd.DataFrame
    axis: Axis

    @property
    def worthwhile(self) -> bool | None:
        """Whether the value's whole interval lies above 0; None without costs."""
        return None if self.cost is None else self.value_lower > 0

    @property
    def verdict(self) -> Verdict:
        """Whether acting on the alarm is shown to pay, in words."""
        if self.cost is None or self.loss is None:
            return Verdict("No verdict", "That depends on the cost of acting and the loss.")
        if math.isnan(self.value_lower):
            reason = why_no_verdict(self.origins, self.events, self.episodes)
            return Verdict("No verdict", reason)
        blind = "always" if self.cost * self.origins < self.loss * self.events else "never"
        change = "the same as"
        if self.saving:
            change = f"{share(abs(self.saving))} {'less' if self.saving > 0 else 'more'} than"
        reason = (
            f"If acting costs {self.cost:,.12g} and being caught out {self.loss:,.12g}, "
            f"acting on the alarm would have cost {change} "
            f"{blind} acting. That is {share(self.value)} of what a perfect forecast would save "
            f"({share_range(self.value_lower, self.value_upper)})."
        )
        if self.worthwhile:
            return Verdict("Yes", reason)
        if self.value_upper <= 0:
            return Verdict("No", reason)
        return Verdict("Not shown", f"{reason} Luck could explain the difference.")

    @property
    def rule(self) -> str:
        """The rule that was scored, such as "at a chance of 5% or more"."""
        least, most = (f"{100 * end:.3g}%" for end in self.thresholds.agg(["min", "max"]))
        when = f"of {least} or more" if least == most else f"set between {least} and {most}"
        held = f" (held for {self.axis.describe(self.hold)})" if self.hold else ""
        return f"at a chance {when}{held}"

    @property
    def name(self) -> str:
        """A short name, such as "the 5% alarm"."""
        if self.thresholds.nunique() > 1:
            return "the alarm with a learnt threshold"
        return f"the {100 * self.thresholds.iloc[0]:.3g}% alarm"

    @property
    def advice(self) -> str:
        """The threshold to use from now on, in a sentence; empty if ``rule`` already names it."""
        if (self.thresholds == self.threshold).all():
            return ""
        return f"From now on, use a threshold of {self.threshold:.3g}."

    @property
    def warning(self) -> str:
        """The median warning, in words."""
        return self.axis.describe(int(self.warning_steps)) if self.caught else BLANK

    @property
    def record(self) -> str:
        """What was caught and what was false, in words."""
        if not self.time_on:
            missed = f", and so missed {counted(self.missed, 'episode')}" if self.missed else ""
            return f"An alarm {self.rule} was never on{missed}. {self.advice}".strip()
        caught = ""
        if judged := self.caught + self.missed:
            ahead = f", typically {self.warning} ahead" if self.warning_steps > 0 else ""
            caught = f"caught {self.caught:,} of {counted(judged, 'episode')}{ahead}, and "
        said = [f"An alarm {self.rule} {caught}was on {percent(self.time_on)} of the time."]
        if self.late:
            said += [
                f"For {self.late:,} more it came late, with less warning than the lead asked for."
            ]
        if self.under_way:
            said += [f"That leaves out {counted(self.under_way, 'episode')} already under way."]
        false = (
            f"{counted(self.false_alarms, 'false alarm')}: {self.false_alarm_pace} per {self.span}"
        )
        said += [f"It gave {false if self.false_alarms else 'no false alarm'}."]
        if self.false_alarm_ratio:  # an alarm that is on for years counts once, which flatters it
            said += [f"Under alarm, {percent(self.false_alarm_ratio)} of the windows stayed quiet."]
        return " ".join([*said, self.advice]).strip()

    @property
    def false_alarm_pace(self) -> str:
        """The false alarms per ``span``, rounded for reading."""
        pace = self.false_alarms_per_span
        return f"{pace:,.0f}" if pace >= 9.95 else f"{pace:.2g}"

    def to_dict(self) -> dict[str, Any]:
        """Return the single numbers, and ``worthwhile``."""
        tables = ("level", "thresholds", "on", "alarms", "crossings", "axis")
        names = [field.name for field in fields(self) if field.name not in tables]
        return {name: getattr(self, name) for name in [*names, "worthwhile"]}

    def __repr__(self) -> str:
        return printable(f"{self._table().to_string()}\n\n{wrapped(self._headline())}")

    def _repr_html_(self) -> str:
        table = self._table().to_frame().to_html(header=False, border=0)
        return f"{table}<p>{html.escape(self._headline())}</p>"

    def _headline(self) -> str:
        return f"Is it worth acting on? {self.verdict} {self.record}"

    def _table(self) -> pd.Series:
        rates = ("hit_rate", "false_alarm_rate", "false_alarm_ratio")
        return pd.Series(
            {
                "threshold": f"{self.threshold:.3g}",
                "value": with_interval(self.value, self.value_lower, self.value_upper),
                **{name: with_interval(getattr(self, name)) for name in rates},
                **{n: f"{getattr(self, n):,}" for n in ("caught", "missed", "false_alarms")},
                "median_warning": self.warning,
            }
        )


@dataclass(frozen=True)
class Policy:
    """The arguments of ``Backtest.alarm``. No threshold comes from the cases that score it."""

    cost: float | None
    loss: float | None
    threshold: float | str | None
    budget: float | None  # of false alarms per step
    per: str | int | None
    hold: int

    @classmethod
    def of(
        cls,
        axis: Axis,
        *,
        cost: float | None = None,
        loss: float | None = None,
        threshold: Any = None,
        budget: float | None = None,
        per: str | int | None = None,
        hold: int | str = 0,
    ) -> Self:
        if budget is not None and threshold is not None:
            raise TailcastError(
                f"Give threshold or budget, not both; got {threshold!r} and {budget!r}."
            )
        if isinstance(threshold, Mapping):
            raise TailcastError("A threshold for each tier is for a network's verification only.")
        learnt = isinstance(threshold, str) and checks.one_of("threshold", threshold, [LEARN])
        unset = threshold is None and budget is None
        if learnt or unset or cost is not None or loss is not None:
            cost_ratio_of(cost, loss)
        if threshold is not None and not learnt:
            threshold = one_probability("threshold", threshold)
        if budget is not None:
            per = "year" if per is None else per
            _, steps = span(per, days_per_step(axis))
            budget = checks.positive("budget", budget) / steps
        return cls(cost, loss, threshold, budget, per, axis.steps(hold, "hold"))

    @property
    def cost_ratio(self) -> float:
        """Cost over loss; NaN if they were not given."""
        return np.nan if self.cost is None or self.loss is None else self.cost / self.loss

    def thresholds(self, trial: Trial) -> Array:
        """Return each block's threshold, then the one for the future. NaN: do not score the block.

        A block's threshold is chosen on the windows that had closed by its first origin.
        """
        if self.budget is None and self.threshold != LEARN:
            fixed = self.cost_ratio if self.threshold is None else self.threshold
            return np.full(len(trial.starts) + 1, fixed)
        cases = trial.cases
        closed = np.searchsorted(cases.rows + cases.lead + cases.horizon, trial.starts, "right")
        if self.budget is not None and not closed[-1]:
            raise TailcastError(
                "A budget's threshold is chosen on earlier blocks and scored on later ones, but "
                "this backtest has no such pair.",
                Remedy("Run it with {blocks}, on enough data.", blocks=5),
            )
        return np.array(thread_map(lambda n: self._choose(cases[:n]), [*closed, len(cases)]))

    def _choose(self, past: Cases) -> float:
        if self.budget is not None:
            return within_budget(past, self.budget * past.steps, self.hold) if len(past) else np.nan
        if len(past.episodes[0]) < LEAST_EPISODES:
            return self.cost_ratio
        return cheapest(past, self.cost_ratio, self.hold)


def names_threshold(options: Mapping[str, Any]) -> bool:
    """Return whether the options of an alarm say when it is on."""
    return any(options.get(name) is not None for name in ("cost", "loss", "threshold", "budget"))


def days_per_step(axis: Axis) -> float:
    """Return a step's length in days. An index of seconds has one; an index of integers, NaN."""
    return math.nan if axis.calendar.kind == "count" else axis.calendar.step / DAY


def span(per: str | int, step_days: float) -> tuple[str, float]:
    """Return the name of a span, such as "year" or a count of steps, and its length in steps."""
    if not isinstance(per, str):
        return counted(checks.count("per", per), "step"), per
    name = checks.one_of("per", per, _DAYS)
    if math.isnan(step_days):
        raise TailcastError(
            f"False alarms cannot be counted per {name}, since the index is not times.",
            Remedy("Give a count of steps, such as {per}.", per=_STEPS),
        )
    return name, _DAYS[name] / step_days


def fitting_span(steps: int, step_days: float) -> str | int:
    """Return the longest span that so many steps fill."""
    if math.isnan(step_days):
        return _STEPS
    return next((name for name, days in _DAYS.items() if steps * step_days >= days), "minute")


def replay(
    trial: Trial, policy: Policy, samples: int, seed: int, given: Mask | None = None
) -> Alarm:
    """Return how the alarm of a policy would have done, or one ``given`` at each origin."""
    thresholds = policy.thresholds(trial)
    record = trial.forecast.record
    first = int(np.isnan(thresholds).sum())  # the first block that is scored
    if first:
        trial = trial.only(trial.forecast.rows >= trial.starts[first])
    everywhere = alarm_states(trial, thresholds[:-1], policy.hold) if given is None else given
    cases = trial.cases
    on = everywhere[trial.scored]
    origins = len(on)
    events = int(cases.event.sum())
    acted = int(on.sum())
    hits = int((on & cases.event).sum())

    crossings = _crossings(trial, everywhere)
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
        missed=int(crossings.missed.sum()),
        under_way=int(crossings.under_way.sum()),
        late=int(crossings.late.sum()),
        false_alarms=false_alarms,
        false_alarms_per_year=false_alarms * DAYS_PER_YEAR / (cases.steps * step_days),
        false_alarms_per_span=false_alarms * span_steps / cases.steps,
        span=span_name,
        warning_steps=warning,
        median_warning=as_duration(warning, step_days),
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


def _crossings(trial: Trial, everywhere: Mask) -> pd.DataFrame:
    """One row an episode. An alarm warns of it even if a gap then spoils that origin's window."""
    first, on = trial.cases.episodes[0], everywhere[trial.scored]
    rows = trial.cases.rows[first]
    warns = everywhere & ~np.isnan(trial.probability)
    warns[trial.scored] &= trial.cases.event
    warned = np.append(trial.forecast.rows[warns], np.inf)
    warning = trial.crossings - warned[np.searchsorted(warned, rows)]
    warning[warning <= 0] = np.nan
    caught = warning >= trial.least_warning
    late = ~caught & ~np.isnan(warning)
    missed = ~caught & ~trial.under_way
    arrived = np.where(~on & trial.level.crossed(trial.arrivals), trial.arrivals, np.nan)
    unwarned = farthest_from(first, arrived, trial.level.sign)
    unwarned = np.where(np.isnan(unwarned), trial.labels[rows], unwarned)
    return trial.episodes().assign(
        caught=caught,
        missed=missed,
        late=late,
        warning_steps=warning,
        unwarned=np.where(missed, unwarned, np.nan),
    )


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


def as_duration(steps: Any, step_days: float) -> Any:
    """Return steps as a Timedelta, unless the index is integers."""
    if np.isnan(step_days):
        return steps
    return pd.to_timedelta(np.round(steps * step_days * 86400e6), unit="us")


def span_words(length: Any) -> str:
    """Return a Timedelta, or a count of steps, in words."""
    if pd.isna(length):
        return BLANK
    if isinstance(length, pd.Timedelta):
        return Duration(length.total_seconds(), 0).words()
    return counted(int(length), "step")
