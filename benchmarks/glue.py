"""The quickest way to a chance by hand: features in pandas, and 100 trees of LightGBM, untuned.

``python -m benchmarks.glue FILE`` is the script that stands beside ``tailcast forecast``.
"""

import io
import sys
from collections.abc import Iterable

import lightgbm
import numpy as np
import pandas as pd

WIDTHS = (6, 24, 168)
HORIZONS = [1, 3, 6, 12, 24, 48]
_SETTINGS = {"learning_rate": 0.05, "num_leaves": 15, "verbose": -1}


def features(table: pd.DataFrame) -> np.ndarray:
    """Return 24 lags, three changes and nine rolling statistics of the first column.

    Each other column gives its value and its mean, and the calendar six numbers.
    """
    series, *others = (table[name] for name in table)
    columns = [*(series.shift(k) for k in range(24)), *(series.diff(k) for k in (1, 3, 12))]
    for window in (series.rolling(width, min_periods=1) for width in WIDTHS):
        columns += [window.mean(), window.std(), window.max()]
    for other in others:
        columns += [other, other.rolling(24, min_periods=1).mean()]
    angles = 2 * np.pi * np.array(phases(table.index))
    return np.column_stack([*columns, *np.sin(angles), *np.cos(angles)])


def phases(time: pd.Timestamp | pd.DatetimeIndex) -> list:
    return [time.hour / 24, time.day_of_week / 7, time.day_of_year / 365.25]


def highest(series: pd.Series, horizon: int) -> pd.Series:
    """Return the highest value in the window after each row."""
    return series.rolling(horizon, min_periods=(horizon + 1) // 2).max().shift(-horizon)


def train(inputs: np.ndarray, labels: Iterable[pd.Series], **goal: object) -> list:
    """Return a booster for each series of labels: by default, a classifier."""
    settings = _SETTINGS | (goal or {"objective": "binary"})
    binned = lightgbm.Dataset(inputs, params=settings)
    return [lightgbm.train(settings, binned.set_label(each.fillna(0)), 100) for each in labels]


def answers(table: pd.DataFrame, labels: Iterable[pd.Series], **goal: object) -> list[np.ndarray]:
    """Fit, and answer at every row."""
    inputs = features(table)
    return [booster.predict(inputs) for booster in train(inputs, labels, **goal)]


def latest(boosters: list, table: pd.DataFrame) -> list[float]:
    """Answer at the last row alone."""
    row = features(table[-max(WIDTHS) :])[-1:]
    return [booster.predict(row, num_threads=1)[0] for booster in boosters]


def ablations(booster: object, table: pd.DataFrame) -> list[float]:
    """Return the last chance as it is, with each column at its median, and in the other seasons."""
    recent = table[-max(WIDTHS) :]
    changed = [recent.assign(**{name: table[name].median()}) for name in table]
    changed += [recent.shift(k, freq="2238h") for k in (1, 2, 3)]
    return [latest([booster], each)[0] for each in (recent, *changed)]


def page(series: pd.Series, levels: list[float], chances: np.ndarray) -> str:
    """Return a page with the chances by horizon, in a table and drawn for a desk and a phone."""
    from matplotlib.figure import Figure

    recent = series[-max(HORIZONS) :]
    ends = recent.index[-1] + pd.to_timedelta(HORIZONS, "h")
    drawn = io.StringIO()
    for width in (8.6, 4.2):
        figure = Figure((width, 4.2), layout="constrained")
        past, future = figure.subplots(2, sharex=True)
        past.plot(recent)
        past.hlines(levels, recent.index[0], ends[-1])
        future.plot(ends, chances, label=levels)
        future.legend()
        figure.savefig(drawn, format="svg")
    return pd.DataFrame(chances, HORIZONS).to_html() + drawn.getvalue()


def outlook(table: pd.DataFrame, levels: Iterable[float]) -> list:
    """Return a booster for each horizon and level."""
    outcomes = [highest(table.iloc[:, 0], horizon) for horizon in HORIZONS]
    return train(features(table), [each > level for each in outcomes for level in levels])


if __name__ == "__main__":
    path, levels = sys.argv[1], [float(level) for level in sys.argv[2:]]
    data = pd.read_csv(path, index_col=0, parse_dates=True)
    boosters = outlook(data, levels)
    chances = np.reshape(latest(boosters, data), (len(HORIZONS), -1))
    print([ablations(booster, data) for booster in boosters[-len(levels) :]])
    print(page(data.iloc[:, 0], levels, chances))
