"""``tailcast warm-up``."""

from typing import Any

import tailcast as tc
from tailcast.cli.terminal import say
from tailcast.errors import collect_notices


def run() -> None:
    """Compile what forecast, backtest and serve need, as when an image is built."""
    from tailcast.model.outlook import outlook

    waves = tc.datasets.waves()["2004":]
    waves = waves.assign(earlier=waves.hs.shift(1), rounded=waves.hs.round().clip(1, 3))
    questions: list[dict[str, Any]] = [
        {"target": "hs", "horizon": [3, 12], "covariates": "earlier", "above": [2, 3]},
        {"target": "hs", "horizon": 12, "outcome": "sum", "above": 20},
        {"target": "rounded", "horizon": 12, "outcome": "min", "below": 1},
    ]
    with collect_notices(silent=True):
        for options in questions:
            for data in (waves, waves[-200:]):
                model, now = outlook(data, quantile=0.9, **options)
                now.why(now.answer.levels[0])
                model.stream(data, **now.answer.levels.asked).update(data.iloc[-1].to_dict())
        check = tc.backtest(waves, target="hs", horizon=12, blocks=2)
        check.scores(above=2)
        check.alarm(above=2, cost=1, loss=10, hold=3)
    say("The default method is compiled, for this kind of processor.")
