"""What backtest, compare and demo share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from tailcast.cli.terminal import say

if TYPE_CHECKING:
    from tailcast.backtesting.review import Review


@dataclass(frozen=True)
class Costs:
    """What acting costs, and what it saves."""

    cost: Annotated[float | None, Option(help="The price of protecting one window.")] = None
    loss: Annotated[float | None, Option(help="The price of an event without protection.")] = None

    @property
    def options(self) -> dict[str, Any]:
        """The library's ``cost=`` and ``loss=``, checked before any long work."""
        from tailcast.scores.value import cost_ratio_of

        if (self.cost, self.loss) != (None, None):
            cost_ratio_of(self.cost, self.loss)
        return vars(self)


@dataclass(frozen=True)
class Walk:
    """How the record is divided."""

    blocks: Annotated[int | None, Option(help="How many times to train (default: 5).")] = None
    share: Annotated[
        float | None, Option(help="The part of the record, at its end, to test (default: 0.6).")
    ] = None

    @property
    def options(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


def say_review(review: "Review") -> None:
    """Print what was tested, the two verdicts, and the alarm's record."""
    say(review.summary)
