"""A backtest's tables of reliability and of value, with intervals."""

from itertools import pairwise

import numpy as np
import pandas as pd

from tailcast._support.types import Mask
from tailcast.backtesting.replay import alarm_states
from tailcast.backtesting.trial import Trial
from tailcast.scores.cases import any_from, estimate
from tailcast.scores.proper import ratio
from tailcast.scores.value import counted_value, estimated_value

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


def value_curve(
    trial: Trial, rival: Trial, ratios: pd.Index, *, hold: int, samples: int, seed: int
) -> pd.DataFrame:
    """Return the value of acting at each cost ratio, with its interval, and the rival's value.

    The latter is NaN unless the rival answered at every origin that is scored.
    """
    event = trial.cases.event
    is_comparable = not np.isnan(rival.probability[trial.scored]).any()

    def alarm(of: Trial, threshold: float) -> Mask:
        return alarm_states(of, np.full(len(of.starts), threshold), hold)[trial.scored]

    def at(cost_ratio: float) -> dict[str, float]:
        own = estimated_value(trial.cases, alarm(trial, cost_ratio), cost_ratio, samples, seed)
        on = alarm(rival, cost_ratio)
        theirs = counted_value(len(on), event.sum(), (on & event).sum(), on.sum(), cost_ratio)
        return own | {"persistence": float(theirs) if is_comparable else np.nan}

    columns = ["value", "value_lower", "value_upper", "persistence"]
    return pd.DataFrame(map(at, ratios), ratios, columns)
