"""Each kind of question, through the library, a stream and the command, beside ``glue.py``."""

import itertools
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn import metrics

import tailcast as tc
from benchmarks import glue
from benchmarks.glue import HORIZONS
from benchmarks.harness import duration, timed, timed_command
from benchmarks.suites.runs import archive, joined

SIZES = (2_000, 200_000)
HORIZON, LEVEL, LEVELS = 12, 2.0, [2.0, 3.0]
LIMITS = {"flow": LEVEL, "rain": 3.0}
ONE = {"target": "flow", "covariates": ["rain"], "horizon": HORIZON}
SEVERAL = ONE | {"horizon": HORIZONS}
UPDATES = 100

Job = tuple[str, Callable[[], object], Callable[[], object]]  # by tailcast, and by hand


def rows() -> Iterator[dict[str, str]]:
    for cells in zip(*(_cells(river(size)) for size in SIZES), strict=True):
        row = {"Job": cells[0][0]}
        for size, (_, ours, theirs) in zip(SIZES, cells, strict=True):
            row[f"{size:,} rows"] = duration(ours)
            row[f"Ratio at {size:,}"] = f"{theirs / ours:,.1f}×"
        yield row


def river(size: int) -> pd.DataFrame:
    """Return made-up hourly rain, and the flow that it feeds, with 1% of the flow lost."""
    rng = np.random.default_rng(size)
    rain = rng.gamma(0.8, 1.5, size) * (lfilter([0.4], [1, -0.9], rng.normal(size=size)) > 0.8)
    flow = 0.3 + lfilter([0, 0.1, 0.1], [1, -0.93], rain * rng.lognormal(0, 0.4, size))
    flow[:-1][rng.random(size - 1) < 0.01] = np.nan
    times = pd.date_range("2000", periods=size, freq="h", name="time")
    return pd.DataFrame({"flow": flow, "rain": rain}, times).round(2)


def _cells(data: pd.DataFrame) -> Iterator[tuple[str, float, float]]:
    for job, ours, theirs in itertools.chain(_questions(data), _answers(data), _checks(data)):
        yield job, timed(ours), timed(theirs, repeats=2)
    for job, ours, theirs in _streams(data):
        each = (timed(lambda w=work: [w() for _ in range(UPDATES)]) for work in (ours, theirs))
        yield job, *(seconds / UPDATES for seconds in each)
    yield _command(data)


def _questions(data: pd.DataFrame) -> Iterator[Job]:
    """A fit, and the answer at every row."""
    flow = data.flow

    def ours(**question: object) -> tc.Forecast:
        return tc.fit(data, **question).forecast(data)

    def theirs(*outcomes: pd.Series) -> object:
        return glue.answers(data, [each > level for each in outcomes for level in LEVELS])

    yield (
        "Two levels",
        lambda: ours(**ONE).above(LEVELS),
        lambda: theirs(glue.highest(flow, HORIZON)),
    )
    yield (
        "Two levels at six horizons",
        lambda: ours(**SEVERAL).above(LEVELS),
        lambda: theirs(*(glue.highest(flow, each) for each in HORIZONS)),
    )
    yield (
        "A quantile at six horizons",
        lambda: ours(**SEVERAL).quantile(0.9),
        lambda: glue.answers(
            data, [glue.highest(flow, each) for each in HORIZONS], objective="quantile", alpha=0.9
        ),
    )
    yield (
        '`outcome="mean"`',
        lambda: ours(**ONE, outcome="mean").above(LEVELS),
        lambda: theirs(flow.rolling(HORIZON, min_periods=10).mean().shift(-HORIZON)),
    )
    yield (
        "`rolling=`",
        lambda: ours(**ONE, rolling=8).above(LEVELS),
        lambda: theirs(glue.highest(flow.rolling(8, min_periods=7).mean(), HORIZON)),
    )
    yield (
        "`lasting=`",
        lambda: ours(**ONE, lasting=3).above(LEVELS),
        lambda: theirs(glue.highest(flow.rolling(3).min(), HORIZON - 2)),
    )
    approaches = data / LIMITS
    yield (
        "`limits=`, and `by_limit`",
        lambda: ours(limits=LIMITS, horizon=HORIZON).by_limit(),
        lambda: glue.answers(
            data,
            [
                glue.highest(each, HORIZON) > 1
                for each in (approaches.max(axis=1), approaches.flow, approaches.rain)
            ],
        ),
    )
    runs = archive(flow, HORIZON)
    yield (
        "`forecasts=`",
        lambda: tc.fit(data, **ONE, forecasts=runs).forecast(data, forecasts=runs).above(LEVELS),
        lambda: glue.answers(
            joined(data, runs, HORIZON), [glue.highest(flow, HORIZON) > each for each in LEVELS]
        ),
    )


def _answers(data: pd.DataFrame) -> Iterator[Job]:
    """What a fitted model says of the last row."""
    model, boosters = tc.fit(data, **SEVERAL), glue.outlook(data, LEVELS)
    forecast = model.forecast(data, origins="last")
    chances = np.reshape(glue.latest(boosters, data), (len(HORIZONS), -1))
    yield (
        "`explain`",
        lambda: forecast.at(HORIZONS[-1]).explain(above=LEVEL),
        lambda: glue.ablations(boosters[-1], data),
    )
    yield (
        "The outlook's page",
        lambda: tc.report(forecast, None, above=LEVELS),
        lambda: (
            [glue.ablations(booster, data) for booster in boosters[-len(LEVELS) :]],
            glue.page(data.flow, LEVELS, chances),
        ),
    )


def _checks(data: pd.DataFrame) -> Iterator[Job]:
    """Scores, with intervals from 1,000 resamples of blocks."""
    events = glue.highest(data.flow, HORIZON) > LEVEL
    cut = len(data) * 2 // 5
    model = tc.fit(data[:cut], **ONE)
    (booster,) = glue.train(glue.features(data[:cut]), [events[:cut]])

    def walk_forward() -> object:
        inputs = glue.features(data)
        chances = []
        for block in np.array_split(np.arange(cut, len(data)), 5):
            (own,) = glue.train(inputs[: block[0]], [events[: block[0]]])
            chances.append(own.predict(inputs[block[data.index.hour[block] == 6]]))
        return _scores(np.concatenate(chances), events[cut:].at_time("06:00"))

    yield (
        "A backtest with `decide_at=`",
        lambda: tc.backtest(data, **ONE, decide_at="06:00").scores(above=LEVEL),
        walk_forward,
    )
    yield (
        "A backtest with `model=`",
        lambda: tc.backtest(data, model=model).scores(above=LEVEL),
        lambda: _scores(booster.predict(glue.features(data)[cut:]), events[cut:]),
    )


def _scores(chances: np.ndarray, events: pd.Series) -> list[object]:
    blocks = np.array([each.mean() for each in np.array_split((chances - events) ** 2, 32)])
    resampled = np.random.default_rng(0).choice(blocks, (1_000, len(blocks))).mean(axis=1)
    scores = (metrics.brier_score_loss, metrics.log_loss, metrics.roc_auc_score)
    return [np.quantile(resampled, [0.025, 0.975]), *(each(events, chances) for each in scores)]


def _streams(data: pd.DataFrame) -> Iterator[Job]:
    """One update."""
    boosters = glue.outlook(data, LEVELS)
    runs = archive(data.flow, HORIZON)
    for job, question, count in (
        ("two levels at six horizons", SEVERAL, len(boosters)),
        ("`rolling=`", ONE | {"rolling": 8}, 2),
        ("`limits=`", {"limits": LIMITS, "horizon": HORIZON}, 3),
        ("`forecasts=`", ONE | {"forecasts": runs}, 2),
    ):
        past, later = data[: -5 * UPDATES], data[-5 * UPDATES :]
        model = tc.fit(past, **question)
        stream = model.stream(past, above=LEVELS, forecasts=question.get("forecasts"))
        observations = iter(later.to_dict("records"))
        yield (
            f"A stream's update, with {job}",
            lambda s=stream, o=observations: s.update(next(o)),
            lambda count=count: glue.latest(boosters[:count], data),
        )


def _command(data: pd.DataFrame) -> tuple[str, float, float]:
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder) / "river.csv")
        asked = ["--target=flow", "--covariates=rain", "--horizon", ",".join(map(str, HORIZONS))]
        asked += [*(f"--above={each}" for each in LEVELS), "--why", f"--report={folder}/page.html"]
        script = [sys.executable, "-m", "benchmarks.glue", path, *map(str, LEVELS)]
        theirs = timed(lambda: subprocess.run(script, check=True, capture_output=True), repeats=2)
        return "`tailcast forecast --why --report`", timed_command("forecast", path, *asked), theirs
