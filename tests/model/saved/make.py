"""Save a small model of each method beside its answers: ``python tests/model/saved/make.py``.

Run this for a method that has none yet. A released file is never made again: if it stops answering
as recorded, it needs a migration.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import tailcast as tc
from tailcast.core.protocols import traits_of
from tailcast.methods import registry

FOLDER = Path(__file__).parent
ROWS, ANSWERS, LEVEL = 500, 30, 10.53


def data() -> pd.DataFrame:
    """Return a daily series from arithmetic alone, so that no random generator can change it."""
    day = np.arange(ROWS)
    scatter = (day**2 * 7919 % 1009) / 1009 + (day**3 * 31 % 997) / 997 - 1
    x = np.sin(day / 5.3) + np.sin(day / 1.7) / 2
    table = {"y": 10 + np.roll(x, 1) + 2 * scatter, "x": x}
    return pd.DataFrame(table, pd.date_range("2001-01-01", periods=ROWS, tz="UTC")).round(3)


def answers(model: tc.Model) -> list[float]:
    table = data()
    return model.forecast(table, origins=table.index[-ANSWERS:]).above(LEVEL).round(7).tolist()


def main(names: list[str]) -> None:
    warnings.simplefilter("ignore", tc.TailcastWarning)
    for name in names or registry.CLASSES:
        covariates = ["x"] if traits_of(registry.resolve(name)).covariates else []
        options = {"target": "y", "horizon": 2, "covariates": covariates, "above": LEVEL}
        model = tc.fit(data()[:-ANSWERS], method=name, **options)
        model.save(FOLDER / f"{name}.tailcast")
        (FOLDER / f"{name}.json").write_text(json.dumps(answers(model)) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
