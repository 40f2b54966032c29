"""What the methods that learn one level share."""

from dataclasses import dataclass

from tailcast._support.types import Array
from tailcast.core.level import ONE_LEVEL, Level
from tailcast.core.question import Question
from tailcast.errors import TailcastError


@dataclass(frozen=True)
class Chance:
    """The chance of the event that was learnt. A ``Forecast`` refuses to ask for any other."""

    chances: Array

    def above(self, levels: Array) -> Array:
        return self.chances

    below = above


def level_of(question: Question) -> Level:
    """Return the level to learn."""
    if question.level is None:
        raise TailcastError("This method learns one level.", ONE_LEVEL)
    return question.level
