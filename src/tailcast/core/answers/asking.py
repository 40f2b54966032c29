"""Checks on the levels that a model or a forecast is asked about."""

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast.core.level import Level, Side
from tailcast.core.protocols import Traits
from tailcast.core.question import Question
from tailcast.errors import TailcastError, notify


def aligned_levels(side: Side, levels: pd.Series, index: pd.Index) -> Array:
    """Return each origin's own level; NaN where it has none."""
    if not (levels.index.is_unique and levels.index.isin(index).any()):
        raise TailcastError(
            f"A Series of levels is matched to the origins ({index[0]} to {index[-1]}) by its "
            f"index, which holds {list(levels.index[:3])}. Label each level with its origin, "
            "once; or pass a list, to ask about every level at every origin."
        )
    numbers = pd.to_numeric(levels, errors="coerce").astype(float)
    for wrong in levels[levels.notna() & ~np.isfinite(numbers)]:
        checks.number(side, wrong)
    return numbers.reindex(index).to_numpy()


def refuse_if_one_level(traits: Traits, question: Question, asked: str) -> None:
    """Refuse what is ``asked`` of a method that learnt only the question's own level."""
    if traits.one_level:
        raise TailcastError(
            f"{traits.name} learnt one level, {question.level}, and cannot give {asked}. Fit it "
            'again for another level, or use method="blend", which answers every level '
            "and quantile."
        )


def warn_if_unseen(level: Level, seen: tuple[float, float]) -> None:
    """Say so if a level lies beyond every outcome of the training data."""
    extreme, word = (seen[1], "highest") if level.side == "above" else (seen[0], "lowest")
    if level.sign * level.value > level.sign * extreme:
        notify(
            f"The level {level.value:.12g} lies beyond anything in the training data, whose "
            f"{word} outcome was {extreme:.6g}. Its chance is an extrapolation."
        )
