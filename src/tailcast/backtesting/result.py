"""A finished backtest, and the questions that it answers."""

import html
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast._support.words import counted, printable, wrapped
from tailcast.backtesting import coverage, distribution
from tailcast.backtesting.alarm import Alarm, Policy, alarm_states, replay
from tailcast.backtesting.rivals import Rival
from tailcast.backtesting.trial import Trial, chances
from tailcast.backtesting.walk import walk, with_method
from tailcast.core.forecast import Forecast
from tailcast.core.labels import outcomes
from tailcast.core.level import Level
from tailcast.errors import Remedy, TailcastError, collect_notices
from tailcast.methods import registry
from tailcast.model.fitted import Model
from tailcast.model.fitting import Task
from tailcast.scores.bootstrap import SAMPLES
from tailcast.scores.calibration import recalibrated, reliability_curve
from tailcast.scores.cases import any_from, estimate
from tailcast.scores.proper import ratio
from tailcast.scores.ranking import roc_curve
from tailcast.scores.skill import Scores, Verdict, score
from tailcast.scores.value import COST_RATIOS, checked_ratios, counted_value, estimated_value

BASELINES = ("persistence", "climatology")
BANDS = (0, 0.01, 0.05, 0.2, 0.5, 0.8, 1)
FORECAST = "forecast"  # its own alarm, among rival rules
_RULE_NUMBERS = ("caught", "missed", "false_alarms", "median_warning", "time_on")


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """Forecasts made without seeing what followed, and what then happened.

    Each question takes a level, as ``above=`` or ``below=``; by default, the one that
    ``tc.backtest`` was given. Only origins with both a forecast and a known outcome count.
    """

    task: Task
    forecast: Forecast
    starts: Array  # each block's first position in the record's index
    options: Mapping[str, Any]  # as tc.backtest was called
    notices: tuple[str, ...]
    model: Model | None = None  # if one was given, in place of a fit for each block
    hindsight: bool = False  # whether the baselines learn from the whole record, for want of a past
    given: str | None = None  # what ``tc.verify`` was handed: "chances", "quantiles" or "members"
    _recent: dict[Level, Trial] = field(default_factory=dict, init=False)

    @property
    def outcomes(self) -> pd.Series | pd.DataFrame:
        """What happened in each origin's window; NaN where too little of it was observed."""
        horizons = self.forecast.horizons
        if horizons.is_list:
            columns = [self.at(steps).outcomes for steps in horizons.steps]
            return pd.concat(columns, axis=1, keys=horizons.labels)
        return pd.Series(self._labels[self.forecast.rows], self.forecast.index, name="outcome")

    @property
    def blocks(self) -> pd.DataFrame:
        """Each block's ``first`` and ``last`` origin. Its model saw the rows up to the first."""
        index = self.task.record.index
        lasts = np.append(self.starts[1:], len(index)) - 1
        ends = {"first": index[self.starts], "last": index[lasts]}
        return pd.DataFrame(ends).rename_axis("block")

    def at(self, horizon: int | str) -> Self:
        """Return the backtest of one of several horizons, to ask it for scores or an alarm."""
        forecast = self.forecast.at(horizon)
        task = replace(self.task, question=forecast.question, horizons=forecast.horizons)
        options = self.options if self.model else {**self.options, "horizon": horizon}
        return replace(self, task=task, forecast=forecast, options=options)

    def scores(
        self, above: float | None = None, *, below: float | None = None, samples: int = SAMPLES
    ) -> Scores:
        """Return counts and scores as a Series, with 95% intervals and a ``verdict``.

        ``brier_skill`` and ``log_skill`` are against the base rate of each block's training
        part. ``skill_vs_persistence`` and ``skill_vs_climatology`` are Brier skills against those
        methods, in the blocks that they could learn for. ``onset_`` scores count only origins at
        which the event was not under way, against their own base rate. With under ten episodes
        there are no intervals and no verdict.

        With ``forecasts``, ``forecasts_brier_skill`` is their own skill, taken at their word, and
        ``skill_vs_forecasts`` is against them. Both count the windows that a run covers whole.
        """
        trial = self.trial(self.level(above, below))
        return score(
            trial.cases,
            trial.base_rates,
            rivals=self.baselines(trial),
            outside=self.outside(trial),
            onsets=(trial.onsets, trial.onset_rates),
            samples=samples,
            seed=self.task.seed,
        )

    def distribution_scores(self, *, samples: int = SAMPLES) -> pd.Series:
        """Return the ``crps`` of the outcome, in its units, and ``crps_skill``, with 95% intervals.

        The skill is against all the outcomes of each block's training part. Members are scored
        exactly, given quantiles as by ``tc.scores.crps``, and any other distribution by quadrature
        over its quantiles. All three hold with ties and bounds.
        """
        self._need_distribution("distribution_scores")
        starts = self.task.record.rows[self.starts]
        return distribution.distribution_scores(
            self.forecast, self._labels, starts, self.hindsight, samples, self.task.seed
        )

    def pit(self) -> pd.DataFrame:
        """Return the PIT histogram: the share of outcomes ``observed`` in each tenth of a forecast.

        It is flat for a calibrated forecast, U-shaped for one that is too narrow, and slopes with a
        bias. A tied outcome is spread over the ranks that it shares (Czado, Gneiting and Held
        2009). Under ten given quantiles are themselves the bins' edges.
        """
        self._need_distribution("pit")
        return distribution.pit(self.forecast, self._labels)

    def coverage(self) -> pd.DataFrame:
        """Return the share of outcomes ``observed`` under four quantiles, and if it is ``off``.

        It uses every origin, so it can speak where episodes are too few for ``scores``.
        """
        self._need_distribution("coverage")
        return coverage.coverage(self.forecast, self._labels, self.task.seed)

    def still_right(self, above: float | None = None, *, below: float | None = None) -> Verdict:
        """Say whether a saved model may stay, from its ``coverage`` and any level's scores."""
        if self.task.question.level or (above, below) != (None, None):
            trust = self.scores(above, below=below).verdict
            if trust.answer == "No":
                return Verdict("No", "It did worse than quoting the usual chance. Refit it.")
            if self.forecast.traits.one_level:
                return trust
        return coverage.verdict(self.coverage())

    def alarm(
        self,
        above: float | None = None,
        *,
        below: float | None = None,
        cost: float | None = None,
        loss: float | None = None,
        hold: int | str = 0,
        threshold: float | Literal["learn"] | None = None,
        budget: float | None = None,
        per: str | int | None = None,
        samples: int = SAMPLES,
    ) -> Alarm:
        """Replay an alarm, and say whether it would have paid.

        Parameters
        ----------
        cost, loss
            The price of protecting one window, and of an event in an unprotected one.
        hold
            How long the alarm stays on after the chance falls: a count of steps or a duration.
        threshold
            The chance at which to act. By default cost / loss, which is best for a calibrated
            forecast. ``"learn"`` gives each block the one that did best in the earlier blocks.
        budget
            Give each block the lowest threshold that kept the earlier blocks to this many false
            alarms ``per`` span. The first block then only chooses, and is not scored.
        per
            ``"year"`` (a budget's default), ``"month"``, ``"week"``, ``"day"``, ``"hour"``,
            ``"minute"`` or a count of steps.
        """
        axis = self.task.record.schema.axis
        policy = Policy.of(
            axis, cost=cost, loss=loss, threshold=threshold, budget=budget, per=per, hold=hold
        )
        return replay(self.trial(self.level(above, below)), policy, samples, self.task.seed)

    def against(
        self,
        rules: str | Sequence[str],
        above: float | None = None,
        *,
        below: float | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Set the alarm beside simple rules: one row each, after one for the ``forecast``.

        ``"static:3.5"`` is on while the value is past 3.5. ``"linear:1h"`` is on while Prometheus's
        ``predict_linear`` over the last hour is past the level at the window's end. The options are
        those of ``alarm``; the hold and any costs apply to every rule.
        """
        rivals = Rival.all_of(rules)
        checks.keywords(options, Backtest.alarm)
        samples = options.pop("samples", SAMPLES)
        policy = Policy.of(self.task.record.schema.axis, **options)
        trial = self.trial(self.level(above, below))
        asked = trial, policy, samples, self.task.seed
        alarms = {FORECAST: replay(*asked)} | {str(own): own.alarm(*asked) for own in rivals}
        table = pd.DataFrame([alarm.to_dict() for alarm in alarms.values()], list(alarms))
        value = ["value", "value_lower", "value_upper"] if policy.cost else []
        return table[[*_RULE_NUMBERS, *value]].rename_axis("rule")

    def value_curve(
        self,
        above: float | None = None,
        *,
        below: float | None = None,
        hold: int | str = 0,
        cost_ratios: ArrayLike = COST_RATIOS,
        samples: int = SAMPLES,
    ) -> pd.DataFrame:
        """Return the alarm's value and interval at each cost ratio, and that of ``persistence``."""
        trial = self.trial(self.level(above, below))
        ratios = checked_ratios(cost_ratios)
        held = self.task.record.schema.axis.steps(hold, "hold")
        rival = replace(trial, probability=self._rival("persistence", trial.level))
        cases, event = trial.cases, trial.cases.event
        is_comparable = not np.isnan(rival.probability[trial.scored]).any()

        def alarm(of: Trial, threshold: float) -> Mask:
            return alarm_states(of, np.full(len(of.starts), threshold), held)[trial.scored]

        def at(cost_ratio: float) -> dict[str, float]:
            own = estimated_value(
                cases, alarm(trial, cost_ratio), cost_ratio, samples, self.task.seed
            )
            on = alarm(rival, cost_ratio)
            theirs = counted_value(len(on), event.sum(), (on & event).sum(), on.sum(), cost_ratio)
            return own | {"persistence": float(theirs) if is_comparable else np.nan}

        columns = ["value", "value_lower", "value_upper", "persistence"]
        return pd.DataFrame(map(at, ratios), ratios, columns)

    def episodes(self, above: float | None = None, *, below: float | None = None) -> pd.DataFrame:
        """Return when each episode ``crossed``, its ``peak``, and the best ``chance`` before.

        ``peaked`` is the time of the peak. One that is ``under_way`` had begun when first seen.
        """
        return self.trial(self.level(above, below)).episodes()

    def reliability(
        self, above: float | None = None, *, below: float | None = None
    ) -> pd.DataFrame:
        """Return the isotonic reliability curve, as ``tc.scores.reliability_curve`` does."""
        cases = self.trial(self.level(above, below)).cases
        return reliability_curve(cases.probability, cases.event)

    def bands(self, above: float | None = None, *, below: float | None = None) -> pd.DataFrame:
        """Return the mean ``forecast`` and the share ``observed`` in six fixed bands of chance."""
        cases = self.trial(self.level(above, below)).cases
        bootstrap = cases.bootstrap(cases.probability - cases.event, seed=self.task.seed)
        band = np.digitize(cases.probability, BANDS[1:-1])
        bands = []
        for k, (lowest, highest) in enumerate(pairwise(BANDS)):
            inside = band == k
            if inside.any():
                events = inside & cases.event
                observed = ratio(bootstrap.total(events), bootstrap.total(inside))
                episodes = int(any_from(cases.episodes[0], events).sum())
                row = {"lowest": lowest, "highest": highest, "origins": int(inside.sum())}
                row["forecast"] = cases.probability[inside].mean()
                bands.append(row | estimate("observed", observed, bootstrap, episodes))
        return pd.DataFrame(bands).rename_axis("band")

    def roc(self, above: float | None = None, *, below: float | None = None) -> pd.DataFrame:
        """Return the ROC curve, as ``tc.scores.roc_curve`` does."""
        cases = self.trial(self.level(above, below)).cases
        return roc_curve(cases.probability, cases.event)

    def in_unit(self, unit: str | None) -> Self:
        """Return the backtest with the target's unit named, for its sentences and figures."""
        if not unit:
            return self
        forecast = self.forecast.in_unit(unit)
        return replace(self, task=replace(self.task, record=forecast.record), forecast=forecast)

    def level(self, above: float | None = None, below: float | None = None) -> Level:
        """Return the level of a question: its own, or else the backtest's."""
        question = self.task.question
        return question.as_meant(Level.of(above, below, question.level))

    def trial(self, level: Level) -> Trial:
        """Return the backtest at one level. The latest is kept, since questions come in runs."""
        self.forecast.horizons.refuse_list("A backtest's score, alarm or report")
        if self.given == "chances" and level != self.task.question.level:
            raise TailcastError(
                f"The chances were given for {self.task.question.level}, and say nothing of "
                f"{level}. Verify that level's own chances, or quantiles or members."
            )
        trial = self._recent.get(level)
        if trial is None:
            starts = self.task.record.rows[self.starts]
            probability = chances(self.forecast, level)
            trial = Trial(self.forecast, self._labels, starts, level, probability, self.hindsight)
            self._recent.clear()
            self._recent[level] = trial
        return trial

    def baselines(self, trial: Trial) -> dict[str, Array]:
        """Return the chances of persistence and of climatology at a trial's cases."""
        return {name: self._rival(name, trial.level)[trial.scored] for name in BASELINES}

    def outside(self, trial: Trial) -> Array | None:
        """Return the chances that any ``forecasts`` give at a trial's cases.

        Each step's quantiles do not say how the steps go together. So for a window of several,
        their chances are recalibrated by a logistic curve, in hindsight, which favours them.
        """
        guide, question = self.task.guide, self.task.question
        if not guide:
            return None
        shares = guide.at_its_word(self.task.record, question, trial.level)[trial.cases.rows]
        is_one_step = (question.horizon == 1 or question.outcome == "end") and not question.memory
        if guide.has_quantiles and not is_one_step:
            return recalibrated(shares, trial.cases.event)
        return shares

    def __repr__(self) -> str:
        return printable(f"{wrapped(self._headline())}\n\n{self.blocks.to_string()}")

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self._headline())}</p>{self.blocks.to_html(border=0)}"

    def _headline(self) -> str:
        asked = self.task.question.describe(self.task.record.schema)
        asked += self.forecast.horizons.aside
        return (
            f"Backtest of {asked}, by {self.forecast.traits.name}: "
            f"{counted(len(self.forecast), 'origin')} in {counted(len(self.starts), 'block')}. "
            f"Ask {'.at(horizon)' if self.forecast.horizons.is_list else 'it'} "
            "for .scores(above=) or .alarm(above=, cost=, loss=)."
        )

    def _need_distribution(self, asked: str) -> None:
        self.forecast.horizons.refuse_list(asked)
        if self.given == "chances":
            raise TailcastError(
                f"{asked} needs the outcome's whole distribution, and chances are of one level.",
                Remedy("Give {quantiles} or {members}.", quantiles=..., members=...),
            )

    def _rival(self, name: str, level: Level) -> Array:
        """Return a baseline's chances; NaN while the past was too short or too flat for it."""
        probability = np.full(len(self.forecast), np.nan)
        forecast = self._baselines.get(name)
        if forecast is not None:
            probability[-len(forecast) :] = chances(forecast, level)
        return probability

    @cached_property
    def _labels(self) -> Array:
        return outcomes(self.task.record.grid.target, self.task.question)

    @cached_property
    def _baselines(self) -> dict[str, Forecast]:
        learnt = {}
        for name in BASELINES:
            task = with_method(self.task, registry.resolve(name))
            with collect_notices(silent=True), suppress(TailcastError):
                if self.hindsight:
                    learnt[name] = task.fit().forecast_at(task.record, self.forecast.positions)
                else:
                    learnt[name], _ = walk(task, self.starts)
        return learnt
