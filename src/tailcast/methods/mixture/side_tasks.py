"""Other facts about each window, which the networks also learn, for more signal per row."""

import numpy as np

from tailcast._support.types import Array
from tailcast.core.question import Question
from tailcast.signal.rolling import rolling


def side_tasks(warped: Array, origins: Array, question: Question) -> Array:
    """Return seven columns, NaN where unknown.

    They are the window's first, last and mean value, and the maximum over a quarter of it, half of
    it, all of it and twice its length.
    """
    horizon = question.horizon
    later = np.append(warped[question.lead + 1 :], np.full(2 * horizon, np.nan)).astype(np.float32)
    columns = [later, later[horizon - 1 :], rolling(np.add, later, horizon) / horizon]
    columns += [rolling(np.fmax, later, max(horizon * k // 4, 1)) for k in (1, 2, 4, 8)]
    return np.column_stack([column[origins] for column in columns])
