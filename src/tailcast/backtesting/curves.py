"""A backtest's tables of reliability and of value, with intervals."""

from itertools import pairwise

import numpy as np
import pandas as pd

from tailcast.backtesting.replay import alarm_states
from tailcast.backtesting.trial import Trial
from tailcast.scores.bootstrap import Bootstrap
from tailcast.scores.cases import any_from, estimate
from tailcast.scores.proper import ratio
from tailcast.scores.value import resampled_value

BANDS = (0, 0.01, 0.05, 0.2, 0.5, 0.8, 1)


def reliability_bands(trial: Trial, seed: int) -> pd.DataFrame:
    """Return, for each band of chances that was used, what was forecast and what was observed."""
    cases = trial.cases
    bootstrap = cases.bootstrap(cases.probability - cases.event, seed=seed)
    band = np.digitize(cases.probability, BANDS[1:-1])
    bands = []
    for k, (lowest, highest) in enumerate(pairwise(BANDS)):
        if (inside := band == k).any():
            events = inside & cases.event
            observed = ratio(bootstrap.total(events), bootstrap.total(inside))
            episodes = int(any_from(cases.episodes[0], events).sum())
            row = {"lowest": lowest, "highest": highest, "origins": int(inside.sum())}
            row["forecast"] = cases.probability[inside].mean()
            bands.append(row | estimate("observed", observed, bootstrap, episodes))
    return pd.DataFrame(bands).rename_axis("band")


def value_curve(trial: Trial, ratios: pd.Index, hold: int, bootstrap: Bootstrap) -> pd.DataFrame:
    """Return the value of acting at each cost ratio, with its interval."""
    episodes = len(trial.cases.episodes[0])

    def at(cost_ratio: float) -> dict[str, float]:
        on = alarm_states(trial, np.full(len(trial.starts), cost_ratio), hold)[trial.scored]
        resampled = resampled_value(on, trial.cases.event, cost_ratio, bootstrap)
        return estimate("value", resampled, bootstrap, episodes)

    return pd.DataFrame(map(at, ratios), ratios, ["value", "value_lower", "value_upper"])
