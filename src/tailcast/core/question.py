"""What is asked of a series: which outcome, over which window."""

from dataclasses import dataclass

import numpy as np

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import after_number
from tailcast.core.level import Level, Side
from tailcast.core.outcomes import OUTCOMES, Outcome
from tailcast.errors import TailcastError
from tailcast.series.record import Schema

MOST_STEPS_AHEAD = 1_000_000


@dataclass(frozen=True)
class Question:
    """An outcome over the window ``(origin + lead, origin + lead + horizon]``, in steps.

    ``level`` is read only by the methods that learn one level.
    """

    horizon: int
    lead: int = 0
    outcome: str = "max"
    relative: bool = False
    level: Level | None = None

    def __post_init__(self) -> None:
        checks.count("horizon", self.horizon)
        checks.count("lead", self.lead, least=0)
        if self.reach > MOST_STEPS_AHEAD:
            raise TailcastError(
                f"The window ends {self.reach:,} steps ahead; the limit is {MOST_STEPS_AHEAD:,}. "
                "Use a shorter horizon or a coarser step=."
            )
        checks.one_of("outcome", self.outcome, OUTCOMES)
        if self.relative and not self.is_change:
            raise TailcastError(
                f'relative=True needs outcome="rise" or "fall"; the outcome is "{self.outcome}". '
                'A drop of over 5% is outcome="fall" with above=0.05.'
            )
        if self.level:
            self.check_side(self.level.side)

    @property
    def reach(self) -> int:
        """The steps from an origin to the end of its window."""
        return self.lead + self.horizon

    @property
    def measure(self) -> Outcome:
        """How the outcome is computed. Code asks this, or the properties below, never its name."""
        return OUTCOMES[self.outcome]

    @property
    def is_value(self) -> bool:
        """Whether the outcome is one of the series' own values."""
        return self.measure.is_value

    @property
    def is_extreme(self) -> bool:
        """Whether the outcome comes from the window's highest or lowest value."""
        return self.measure.is_extreme

    @property
    def is_change(self) -> bool:
        """Whether the outcome is measured from the value at the origin."""
        return self.measure.is_change

    @property
    def direction(self) -> int:
        """-1 if the question is about the series' lows, and otherwise 1."""
        return self.measure.direction

    @property
    def tail(self) -> int:
        """-1 if it is about low *outcomes*, and otherwise 1: a deep fall is a high outcome."""
        return 1 if self.is_change else self.direction

    @property
    def gain(self) -> int:
        """The outcome of a series that stays at 1."""
        return self.measure.gain(self.horizon)

    def change_unit(self, present: Array) -> Array:
        """Return how far the series moves, with its sign, for a rise or fall of 1."""
        size = np.where(present == 0, np.nan, np.abs(present)) if self.relative else 1.0
        return np.asarray(self.direction * size)

    def describe(self, schema: Schema) -> str:
        """Return the question in words, such as "the highest WVHT in the next 12 hours"."""
        relative = "relative " if self.relative else ""
        what = self.measure.phrase.format(target=schema.target, relative=relative)
        span = schema.axis.describe(self.horizon)
        if self.lead:
            return f"{what} the {span} starting {schema.axis.describe(self.lead)} ahead"
        return f"{what} the next {span.removeprefix('1 ')}"

    def describe_level(self, level: Level, schema: Schema) -> str:
        """Return a level in words, such as "above 4 m", or "above 5%" for a relative change."""
        words = f"{level}{after_number(schema.unit)}"
        if self.relative:
            words = f"{level.side} {100 * level.value:.12g}%"
        if self.is_change and level.value < 0:  # often typed for a drop, which is a positive fall
            opposite = "rise" if self.direction < 0 else "fall"
            return f"{words} (a negative {self.outcome} is a {opposite})"
        return words

    def check_side(self, side: Side) -> None:
        """Refuse the two pairs of side and outcome that are easily misread."""
        if not (self.is_extreme and self.is_value):
            return
        if self.direction > 0 and side == "below":
            raise TailcastError(
                'below on the outcome "max" would mean "stays below for the whole window". '
                'For "dips below", use outcome="min". For "stays at or below", take 1 minus above.'
            )
        if self.direction < 0 and side == "above":
            raise TailcastError(
                'above on the outcome "min" would mean "stays above for the whole window". '
                'For "rises above", use outcome="max". For "stays at or above", take 1 minus below.'
            )
