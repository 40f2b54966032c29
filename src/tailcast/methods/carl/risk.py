"""Value at risk and expected shortfall, from a CARL forecast."""

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.core.forecast import Forecast
from tailcast.core.running.parts import Part
from tailcast.errors import Refit, TailcastError, notify
from tailcast.extremes.inference.variates import growth
from tailcast.methods.carl.method import ChanceAndTail
from tailcast.methods.carl.tail import LEAST_EXCESSES
from tailcast.methods.common.one_level import level_of

COLUMNS = ("value_at_risk", "expected_shortfall")


def value_at_risk(forecast: Forecast, chance: float = 0.01) -> pd.DataFrame:
    """Return the level that the outcome passes with this chance, and its mean when it does.

    Both are outcomes, with their own sign: for returns fitted with ``below=``, a loss is negative.
    With π the chance of passing the fitted level Q, and σ and ξ the scale and shape of the excess,
    the ``value_at_risk`` lies ``d = (σ / ξ) ((π / chance)^ξ - 1)`` past Q, and the
    ``expected_shortfall`` lies ``(d + σ) / (1 - ξ)`` past it. σ moves only for one step ahead.

    The tail begins at Q, so an origin whose π is under ``chance`` gets NaN, with a notice. Fit a
    level that is passed about ten times as often as ``chance``. The scale lags: on simulated GARCH
    returns the 1% shortfall is right to 5% on average, but about 30% too large in the calmest
    fifth of the days, and 10% too small in the wildest.
    """
    chance = checks.fraction("chance", chance)
    if not isinstance(forecast, Forecast):
        raise TailcastError(
            f"value_at_risk takes model.forecast(data), not a {type(forecast).__name__}."
        )
    forecast.horizons.refuse_list("value_at_risk")
    if not all(isinstance(part.own, ChanceAndTail) for part in forecast.parts):
        raise TailcastError(
            f"{forecast.traits.name} has no fitted tail.",
            Refit("Use {method}.", method="carl"),
            Refit(f"Or, with {{method}}, take forecast.quantile({chance:g}).", method="blend"),
        )
    level = level_of(forecast.question)

    def answer(part: Part) -> Array:
        given = part.own
        if not isinstance(given, ChanceAndTail) or given.tail is None:
            raise TailcastError(
                f"Fewer than {LEAST_EXCESSES} distinct training outcomes are {level}: too few to "
                "fit a tail to. Fit again with a level that is passed more often."
            )
        rarity = np.log(np.where(given.chances >= chance, given.chances / chance, np.nan))
        depth = given.scales * growth(rarity, given.tail.shape)
        mean = (depth + given.scales) / (1 - given.tail.shape)
        return level.value + level.sign * np.column_stack([depth, mean])

    table = pd.DataFrame(forecast.gather(answer, len(COLUMNS)), forecast.index, COLUMNS)
    short = sum(len(part.rows) for part in forecast.parts) - int(table[COLUMNS[0]].count())
    if short:
        notify(
            f"At {counted(short, 'origin')} the chance of an outcome {level} is under {chance:g}, "
            "so the value at risk lies short of the fitted tail and is NaN. Fit again with a level "
            "that is passed more often, or ask about a smaller chance."
        )
    return table
