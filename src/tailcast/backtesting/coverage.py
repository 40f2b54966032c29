"""Whether outcomes fell where a forecast's quantiles said. It uses every origin, and no level."""

import math

import numpy as np
import pandas as pd

from tailcast._support.types import Array
from tailcast._support.words import share, share_range
from tailcast.backtesting.distribution import ranks
from tailcast.core.forecast import Forecast
from tailcast.scores.bootstrap import LEAST_BLOCKS, WINDOWS_PER_BLOCK, Bootstrap
from tailcast.scores.skill import Verdict

_ODDS_ALLOWED = 1.5  # a long test shows up any error; odds this near change few decisions
_NORMAL = 1.96  # deviations in a 95% interval
_LEAST_WINDOWS = LEAST_BLOCKS * WINDOWS_PER_BLOCK  # end to end, for the bootstrap


def coverage(forecast: Forecast, labels: Array, seed: int) -> pd.DataFrame:
    """Return the share of outcomes at or under each of four quantiles, and whether it is ``off``.

    An outcome ``y`` counts ``clip((p - F(y-)) / (F(y) - F(y-)), 0, 1)`` towards the quantile ``p``,
    so that ties, such as dry days, do not sway it. The interval spans the block bootstrap's and
    Wilson's on the windows that do not overlap, which holds where no outcome passed the quantile.

    References
    ----------
    Czado, Gneiting and Held (2009), Biometrics 65, 1254-1261: the non-randomised PIT.
    """
    under, up_to = ranks(forecast, labels)
    reach = math.ceil(forecast.question.reach / forecast.record.stride)
    chances = (0.1, 0.5, 0.9, 0.99) if forecast.question.tail > 0 else (0.01, 0.1, 0.5, 0.9)
    tied = np.maximum(up_to - under, np.finfo(float).eps)
    rows = [_row(np.clip((p - under) / tied, 0, 1), p, reach, seed) for p in chances]
    return pd.DataFrame(rows, pd.Index(chances, name="quantile"))


def verdict(table: pd.DataFrame) -> Verdict:
    """Say, from a table of ``coverage``, whether the model is still right."""
    if table.off.any():
        off = table[table.off]
        chance = (off.observed - off.index).abs().idxmax()
        row = table.loc[chance]
        return Verdict(
            "No",
            f"Outcomes stayed under its {chance:.0%} limit {share(row.observed)} of the time "
            f"({share_range(row.lower, row.upper)}). Refit it.",
        )
    windows = table.windows.iloc[0]
    if windows < _LEAST_WINDOWS:
        return Verdict(
            "No verdict",
            f"Nothing is plainly wrong, but it takes {_LEAST_WINDOWS} windows end to end to tell, "
            f"and there have been {windows}. Check again later.",
        )
    limits = ", ".join(f"{chance:.0%}" for chance in table.index)
    observed = ", ".join(map(share, table.observed))
    return Verdict(
        "Yes",
        f"Outcomes stayed under its {limits} limits {observed} of the time, which is near "
        "enough for a test of this length. There is no need to refit.",
    )


def _row(covered: Array, chance: float, reach: int, seed: int) -> dict[str, float]:
    observed = float(covered.mean())
    windows = len(covered) // reach
    bootstrap = Bootstrap.of(covered, reach=reach, seed=seed)
    resampled = bootstrap.interval(bootstrap.total(covered) / bootstrap.origins())
    trials = len(covered) / reach
    if math.isnan(resampled[0]):  # nothing then measures how long a spell lasts
        trials /= WINDOWS_PER_BLOCK
    ends = np.clip([*_wilson(observed, trials), *resampled], 0, 1)
    lower, upper = np.nanmin(ends), np.nanmax(ends)
    odds = chance / (1 - chance) * np.array([1 / _ODDS_ALLOWED, _ODDS_ALLOWED])
    least, most = odds / (1 + odds)
    off = bool(upper < least or lower > most)
    return {"observed": observed, "lower": lower, "upper": upper, "windows": windows, "off": off}


def _wilson(observed: float, trials: float) -> tuple[float, float]:
    """Return Wilson's (1927) score interval of a share."""
    pull = _NORMAL**2 / trials
    centre = (observed + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * observed * (1 - observed) + pull**2 / 4) / (1 + pull)
    return centre - margin, centre + margin
