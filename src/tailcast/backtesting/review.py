"""The answers about one level, together: what the command line and the report both tell."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd

from tailcast._support.words import stamps, wrapped
from tailcast.backtesting.alarm import EVEN_ODDS, Alarm, names_threshold
from tailcast.backtesting.result import Backtest
from tailcast.backtesting.walk import describe_times
from tailcast.core.level import Level
from tailcast.scores.bootstrap import SAMPLES
from tailcast.scores.skill import ADDS, Scores, Verdict
from tailcast.scores.value import COST_RATIOS

TRUSTED, WORTHWHILE = "Can it be trusted?", "Is it worth acting on?"
STILL_RIGHT = "Is the model still right?"
_KEYS = {TRUSTED: "trusted", WORTHWHILE: "worthwhile", ADDS: "adds", STILL_RIGHT: "still_right"}
_LEAST_RUN = 3  # of neighbouring cost ratios that pay: among so many, a lone one may be luck
_COMMON_LOSSES = (100, 50, 20, 10, 5, 2)  # for a cost of 1; each is among COST_RATIOS


@dataclass(frozen=True, eq=False)
class Review:
    """A backtest's scores and alarm at one level."""

    check: Backtest
    level: Level
    scores: Scores
    alarm: Alarm
    rule: Mapping[str, Any]  # the options of ``Backtest.alarm``, as they were given
    rivals: pd.DataFrame | None

    @classmethod
    def of(
        cls,
        check: Backtest,
        above: float | None = None,
        *,
        below: float | None = None,
        against: Any = None,
        **rule: Any,
    ) -> Self:
        """Score a level, and replay the alarm that the options of ``Backtest.alarm`` describe."""
        shown = rule if names_threshold(rule) else rule | {"threshold": EVEN_ODDS}
        alarm = check.alarm(above, below=below, **shown)
        rivals = check.against(against, above, below=below, **shown) if against else None
        scores = check.scores(above, below=below, samples=rule.get("samples", SAMPLES))
        return cls(check, alarm.level, scores, alarm, rule, rivals)

    @cached_property
    def distribution(self) -> pd.Series | None:
        """The CRPS and its skill, unless the forecast is of one level."""
        if self.check.forecast.traits.one_level:
            return None
        return self.check.distribution_scores(samples=self._alike["samples"])

    @property
    def given_crps(self) -> dict[str, float]:
        """The same, if a distribution was given. A method's own takes long, so waits for a page."""
        if not self.check.given or self.distribution is None:
            return {}
        return dict(self.distribution.drop("origins"))

    @property
    def question(self) -> str:
        """Such as "Will the highest hs in the next 12 hours be above 4 m?"."""
        return self.check.task.question.query(self.level, self.check.task.record.schema)

    @property
    def basis(self) -> str:
        """What was tested, in a sentence."""
        forecast = self.check.forecast
        ends = forecast.index[[0, -1]]
        long = isinstance(ends, pd.DatetimeIndex) and (ends[1] - ends[0]).days > 60
        first, last = [f"{end.day} {end:%B %Y}" for end in ends] if long else stamps(ends)
        ahead = ", ".join(map(str, forecast.record.schema.known_ahead))
        exception = f", except {ahead}, taken as known in advance" if ahead else ""
        times = self.check.options.get("decide_at")
        daily = f", at {describe_times(times)} each day" if times else ""
        source = f"by the {forecast.traits.name} method"
        made = f"Each was made without seeing what followed{exception}."
        if self.check.given:
            source = f"given as {self.check.given}"
            made = "Each is taken to have been made at its stamp."
        count = f"{self.scores.origins:,.0f}"
        return f"A test of {count} forecasts {source}, from {first} to {last}{daily}. {made}"

    @property
    def record(self) -> str:
        """What the alarm caught and what was false, and over which part of the test."""
        if self.alarm.origins == self.scores.origins:
            return self.alarm.record
        return (
            f"{self.alarm.record} The first stretch only chose the threshold, and is not counted."
        )

    @cached_property
    def value_curve(self) -> pd.DataFrame:
        """The value at the usual cost ratios, and at the alarm's own."""
        alarm = self.alarm
        own = [alarm.cost / alarm.loss] if alarm.cost and alarm.loss else []
        ratios = sorted({*COST_RATIOS, *own})
        return self.check.value_curve(**self._alike, cost_ratios=ratios)

    @property
    def common_alarms(self) -> dict[float, Alarm]:
        """The alarms for some common ratios of cost to loss, by any threshold that was given."""
        asked = {**self.rule, **self.level.asked, "cost": 1}
        return {1 / n: self.check.alarm(**asked | {"loss": n}) for n in _COMMON_LOSSES}

    @property
    def _alike(self) -> dict[str, Any]:
        samples = self.rule.get("samples", SAMPLES)
        return {**self.level.asked, "hold": self.alarm.hold, "samples": samples}

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        """The two questions and their answers, and those of outside forecasts or a saved model."""
        worth = self._worth_at_any_costs() if self.alarm.cost is None else self.alarm.verdict
        trust = self.scores.verdict
        if worth == trust:
            worth = Verdict(worth.answer, "The evidence is too thin for this question as well.")
        verdicts = {TRUSTED: trust, WORTHWHILE: worth}
        if self.scores.addition:
            verdicts[ADDS] = self.scores.addition
        if self.check.model:
            verdicts[STILL_RIGHT] = self.check.still_right(**self.level.asked)
        return verdicts

    @property
    def summary(self) -> str:
        """What was tested, the verdicts, and the alarm's record, in paragraphs."""
        verdicts = (f"{question} {verdict}" for question, verdict in self.verdicts.items())
        return "\n\n".join(map(wrapped, [self.basis, *verdicts, self.record]))

    @property
    def worst_episode(self) -> int:
        """The number of the most extreme episode, however well it was forecast."""
        return int((self.level.sign * self.check.episodes(**self.level.asked).peak).argmax())

    @property
    def worst_miss(self) -> int | None:
        """The number of the episode that went farthest unwarned, or else of the least warned of.

        None if every episode had all the warning that the window allows.
        """
        episodes = self.alarm.crossings
        if episodes.missed.any():
            return int((self.level.sign * episodes.unwarned).idxmax())
        worst_first = episodes.sort_values("peak", ascending=self.level.sign < 0, kind="stable")
        warning = worst_first.warning_steps[worst_first.caught]
        return int(warning.idxmin()) if warning.min() < self.check.task.question.reach else None

    def origins(self) -> pd.DataFrame:
        """Return each origin's ``probability`` and ``outcome``, and if the ``alarm`` was on."""
        columns = {"probability": self.check.trial(self.level).probability}
        columns |= {"outcome": self.check.outcomes.to_numpy(), "alarm": self.alarm.on.to_numpy()}
        return pd.DataFrame(columns, self.check.forecast.index).rename_axis("origin")

    def to_dict(self) -> dict[str, Any]:
        """Return the question, the scores, the alarm's numbers and the verdicts."""
        check = self.check
        counts = [
            name for name in self.scores.index if name.endswith(("origins", "events", "episodes"))
        ]
        return {
            "target": check.task.record.schema.target,
            "unit": check.task.record.schema.unit or None,
            "method": check.forecast.traits.name,
            **check.task.question.rule(check.task.record.schema),
            **self.level.asked,
            "first_origin": check.forecast.index[0],
            "last_origin": check.forecast.index[-1],
            **self.scores.to_dict(),
            **self.scores[counts].astype(int).to_dict(),
            **self.given_crps,
            "worthwhile": self.alarm.worthwhile,
            "alarm": self.alarm.to_dict(),
            **({} if self.rivals is None else {"against": self.rivals}),
            "verdict": {_KEYS[asked]: str(verdict) for asked, verdict in self.verdicts.items()},
        }

    def _worth_at_any_costs(self) -> Verdict:
        lower = self.value_curve.value_lower
        if lower.isna().all():
            return Verdict("No verdict", "The evidence is too thin, whatever the costs.")
        invitation = "For a verdict, give the cost of acting and the loss if caught out."
        pays = lower > 0
        runs = (~pays).cumsum()[pays]
        if runs.value_counts().max() >= _LEAST_RUN:
            least, most = (f"{100 * r:.2g}%" for r in runs[runs == runs.mode()[0]].index[[0, -1]])
            reason = f"Alarms would have paid where acting costs {least} to {most} of the loss."
            return Verdict("It depends", f"{reason} {invitation}")
        reason = "There was no range of costs over which alarms clearly paid."
        return Verdict("Not shown", f"{reason} {invitation}")
