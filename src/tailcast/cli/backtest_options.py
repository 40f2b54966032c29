"""The options of backtests and alarms."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from tailcast.cli.groups import given
from tailcast.cli.numbers import span_option

Hold = Annotated[
    Any, span_option("Keep the alarm on this long after the chance falls, such as 3h.")
]


@dataclass(frozen=True)
class Costs:
    """What acting costs, and what it saves."""

    cost: Annotated[float | None, Option(help="The price of protecting one window.")] = None
    loss: Annotated[float | None, Option(help="The price of an event without protection.")] = None

    def ratio(self) -> float | None:
        """Return cost over loss, if they were given. Ask before any long work: it checks them."""
        from tailcast.scores.value import cost_ratio_of

        return cost_ratio_of(self.cost, self.loss) if given(self) else None


@dataclass(frozen=True)
class WalkOptions:
    """How the record is divided."""

    blocks: Annotated[int | None, Option(help="How many times to train (default: 5).")] = None
    share: Annotated[
        float | None, Option(help="The part of the record, at its end, to test (default: 0.6).")
    ] = None
    decide_at: Annotated[
        str | None, Option(help="Test only the forecasts made at these times of day: 06:00,18:00.")
    ] = None
    start: Annotated[str | None, Option(help="Score only the origins from then on: 2014-02.")] = (
        None
    )
    end: Annotated[str | None, Option(help="And up to then: 2014-02 takes in that month.")] = None
