"""Run a desk through a small flood, and keep its ledger: once for each version of the format.

From the project's folder: ``python -m tests.serving.saved.make``
"""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

import tailcast as tc
from tailcast.fleet.ledger import FILE, VERSION
from tailcast.fleet.plan import Plan
from tailcast.serving.desk import Desk, Settings
from tailcast.serving.rules import Rule, Schedule

TIMES = pd.date_range("2024-02-01", periods=206, freq="h", tz="Europe/Paris", name="time")
FLOW = pd.DataFrame({"flow": [*(10 + np.sin(np.arange(200))), 10, 17, 23, 17, 17, 17]}, TIMES)


def desk_on(series: dict, state: Path) -> Desk:
    model = tc.fit(FLOW[:200], horizon=["2h", "6h"], method="persistence")
    tiers = pd.DataFrame({"yellow": 14, "red": 20}, ["Ellé", "aven"])
    schedule = Schedule(0, 0, "100Y", thresholds={"yellow": 0.5}, hold="1h")
    rule = Rule("rivers", lambda: series, Plan.of(model=model, above=tiers), schedule)
    return Desk(lambda: Settings([rule], state=state))


def main() -> None:
    series = {"Ellé": FLOW[:201], "aven": FLOW[:201]}
    with tempfile.TemporaryDirectory() as name:
        with closing(desk_on(series, Path(name))) as desk:
            del series["aven"]
            for count in range(202, 207):
                series["Ellé"] = FLOW[:count]
                desk.schedulers["rivers"].refresh()
            letter = '{"title": "tailcast: 1 eased", "body": "Eased: Ell\\u00e9.", "kind": "info"}'
            desk.ledger.post("1", ("0" * 32, letter))
        shutil.copy(Path(name) / FILE, Path(__file__).with_name(f"ledger-{VERSION}.sqlite"))


if __name__ == "__main__":
    main()
