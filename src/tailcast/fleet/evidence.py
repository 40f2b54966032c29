"""What one series brings to its network's verification."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast.backtesting.alarm import EVEN_ODDS, Alarm, Policy, names_threshold, replay
from tailcast.backtesting.result import FORECAST, Backtest
from tailcast.backtesting.rivals import Rival
from tailcast.backtesting.trial import Trial
from tailcast.core.level import Level
from tailcast.errors import TailcastError
from tailcast.model.answer import stale_steps
from tailcast.scores.bootstrap import SAMPLES
from tailcast.scores.cases import Cases
from tailcast.series.times.stamps import since

SILENT = -1.0  # in place of a chance that was due, and never given
NO_DATA = "no data"


class SeriesEvidence(NamedTuple):
    """One series at one level and horizon. ``times`` and ``step`` are in seconds, if it has dates.

    ``columns`` hold a value for each case, and ``alarms`` the forecast's and then each rival's.
    """

    question: str
    tier: str
    cases: Cases
    times: Array
    step: float
    columns: dict[str, Array]
    alarms: dict[str, Alarm]
    outages: pd.DataFrame
    period: pd.Index


@dataclass(frozen=True)
class Examiner:
    """The options of the alarm, whose threshold may differ by tier, and the rules to set beside."""

    options: Mapping[str, Any]
    rivals: Sequence[Rival]

    def __call__(
        self, check: Backtest, level: Level, tiers: Mapping[str, float]
    ) -> dict[str | None, SeriesEvidence]:
        """Return a replay's evidence, for each tier at this level."""
        trial = check.trial(check.level(**level.asked))
        names: list[str | None] = [name for name, value in tiers.items() if value == level.value]
        return {name: self.evidence(check, trial, trial, name) for name in names or [None]}

    def evidence(
        self,
        check: Backtest,
        trial: Trial,
        watched: Trial,
        tier: str | None,
        on: Mask | None = None,
    ) -> SeriesEvidence:
        """Score the ``trial``, and replay alarms at the origins that were to be ``watched``."""
        record, question = trial.forecast.record, trial.forecast.question
        options = dict(self.options)
        if isinstance(thresholds := options.get("threshold"), Mapping):
            if tier not in thresholds:
                raise TailcastError(f"threshold names no chance for the tier {tier}. Add one.")
            options["threshold"] = thresholds[tier]
        if not names_threshold(options):
            options["threshold"] = EVEN_ODDS
        asked = watched, Policy.of(record.schema.axis, **options), SAMPLES, check.task.seed
        alarms = {FORECAST: replay(*asked, on)}
        alarms |= {str(rival): rival.alarm(*asked) for rival in self.rivals}
        columns = {"usual": trial.base_rates, "onsets": trial.onsets, "calm": trial.onset_rates}
        columns |= check.baselines(trial) | {"on": alarms[FORECAST].on.to_numpy()[trial.scored]}
        return SeriesEvidence(
            question=question.describe(replace(record.schema, target="value")),
            tier=tier or question.describe_level(trial.level, record.schema),
            cases=trial.cases,
            times=since(trial.forecast.index, 0)[trial.scored],
            step=record.axis.calendar.step,
            columns=columns,
            alarms=alarms,
            outages=_outages(watched),
            period=trial.forecast.index[[0, -1]],
        )


def _outages(trial: Trial) -> pd.DataFrame:
    """Return the stretches without a value, or a chance, for longer than an answer stays fresh."""
    forecast = trial.forecast
    record, rows = forecast.record, forecast.rows
    observed = ~np.isnan(record.grid.target[rows])
    silent = observed & (trial.probability == SILENT)
    edges = np.r_[rows[0] - 1, rows[observed & ~silent], rows[-1] + 1]
    patience = max(stale_steps(forecast.question.reach), record.longest_stride)
    heard = np.diff(np.searchsorted(rows[silent], edges))
    long = (np.diff(edges) > patience) | (heard > 0)
    return pd.DataFrame(
        {
            "start": record.times(edges[:-1][long] + 1),
            "end": record.times(edges[1:][long] - 1),
            "cause": np.where(heard[long] > 0, "no forecast", NO_DATA),
        }
    )
