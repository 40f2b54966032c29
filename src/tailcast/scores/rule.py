"""When an alarm is on: the one rule of backtests and of live feeds."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tailcast._support import checks
from tailcast._support.types import Array, Mask
from tailcast.scores.pairs import one_probability


class AlarmState(NamedTuple):
    """Whether an alarm is on, and the step whose chance last reached its threshold."""

    on: bool = False
    reached_at: float = -math.inf


@dataclass(frozen=True)
class AlarmRule:
    """On when the probability reaches ``threshold``, and for ``hold`` steps after it last did.

    The state is one number: the steps since the threshold was last reached, or infinity.

    Examples
    --------
    >>> rule = AlarmRule(threshold=0.5, hold=1)
    >>> state, on = rule.advance(rule.start(), [0.1, 0.5, 0.4, 0.3, 0.9])
    >>> on
    array([False,  True,  True, False,  True])
    >>> rule.advance(state, 0.2)
    (1.0, array([ True]))
    """

    threshold: float
    hold: int = 0

    def __post_init__(self) -> None:
        one_probability("threshold", self.threshold)
        checks.count("hold", self.hold, least=0)

    def start(self) -> float:
        """Return the state before any probability."""
        return math.inf

    def advance(
        self, state: float, probability: ArrayLike, steps: ArrayLike | None = None
    ) -> tuple[float, Mask]:
        """Take in the next probability, or many; return the new state and when the alarm is on.

        ``steps`` says how long after the state each probability comes: by default 1, 2, 3...
        A NaN probability starts no alarm, and lets a held one run out.
        """
        reached: Array = np.atleast_1d(probability) >= self.threshold
        if not len(reached):
            return state, reached
        if not self.hold:  # the same answer, without the pass that long records would notice
            return 0.0 if reached[-1] else math.inf, reached
        now = np.arange(1, len(reached) + 1) if steps is None else np.atleast_1d(steps)
        quiet = now - np.maximum.accumulate(np.where(reached, now, -state))
        return float(quiet[-1]), quiet <= self.hold

    def step(self, state: AlarmState, chances: Array, slots: Array) -> tuple[AlarmState, Mask]:
        """Do as ``advance`` does, for answers at these places on the time axis.

        Backtests, ``watch`` and ``serve`` all come here. An alarm starts or ends where ``on``
        changes from one answer to the next, so a missing answer, NaN, ends none.
        """
        # An origin may be answered again, and a mistyped stamp may be taken back.
        reached_at = min(state.reached_at, slots[0] - 1)
        quiet, on = self.advance(-reached_at, chances, slots)
        answered = on[~np.isnan(chances)]
        if not len(answered):
            return state, on
        return AlarmState(bool(answered[-1]), float(slots[-1] - quiet)), on
