"""How an alarm would have done, and whether it is worth having."""

import html
import math
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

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
from tailcast.core.level import Level
from tailcast.scores.cases import why_no_verdict
from tailcast.scores.scorecard import Verdict
from tailcast.series.axis.axis import Axis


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
    caught, missed, late
        Episodes with the alarm on before the crossing, by at least the ``lead``; the rest; and
        those of the rest in which it came on with less warning than that.
    false_alarms, false_alarms_per_year, false_alarms_per_span
        Unbroken alarms of which no event came, and their rate per observed year and per ``span``.
    warning_steps, median_warning
        Over caught episodes, the median time to the crossing from the first alarm whose window
        held it: in steps, and as a Timedelta unless the index is integers.
    time_on
        The share of origins with the alarm on.
    on, alarms, crossings
        Whether it was on at each origin; one row an alarm; one row an episode.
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
    def worthwhile(self) -> bool:
        """Whether the value's whole interval lies above 0."""
        return self.value_lower > 0

    @property
    def verdict(self) -> Verdict:
        """Whether acting on the alarm is shown to pay, in words."""
        if self.cost is None or self.loss is None:
            return Verdict("No verdict", "That depends on the cost of acting and the loss.")
        if math.isnan(self.value_lower):
            reason = why_no_verdict(self.origins, self.events, self.episodes)
            return Verdict("No verdict", reason)
        blind = "always" if self.cost * self.origins < self.loss * self.events else "never"
        change = f"{share(abs(self.saving))} {'less' if self.saving > 0 else 'more'} than"
        reason = (
            f"If acting costs {self.cost:,.12g} and being caught out {self.loss:,.12g}, "
            f"acting on the alarm would have cost {change if self.saving else 'the same as'} "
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
        least, most = (f"{100 * each:.3g}%" for each in self.thresholds.agg(["min", "max"]))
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
        ahead = f", typically {self.warning} ahead" if self.warning_steps > 0 else ""
        caught = f"caught {self.caught:,} of {counted(self.episodes, 'episode')}{ahead}, and "
        late = f" For {self.late:,} more it came late, with less warning than the lead asked for."
        false = (
            f"{counted(self.false_alarms, 'false alarm')}: {self.false_alarm_pace} per {self.span}"
        )
        # An alarm that is on for years counts once, so the count alone would flatter it.
        quiet = f" Under alarm, {percent(self.false_alarm_ratio)} of the windows stayed quiet."
        return (
            f"An alarm {self.rule} {caught if self.episodes else ''}"
            f"was on {percent(self.time_on)} of the time.{late if self.late else ''} It gave "
            f"{false if self.false_alarms else 'no false alarm'}."
            f"{quiet if self.false_alarm_ratio else ''} {self.advice}"
        ).strip()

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
