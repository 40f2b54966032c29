"""The arena of real series and its rivals, which lie beside the checkout."""

import sys

import pandas as pd

from benchmarks.harness import SHARED

sys.path.append(str(SHARED / "arena"))
import arena
import rivals

__all__ = ["arena", "rivals", "skills"]


def skills(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the two skills, floored so that one collapse does not decide a mean."""
    return scores[["brier_skill", "log_skill"]].clip(lower=arena.WORST_SKILL)
