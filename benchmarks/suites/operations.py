"""Putting a table on its axis, saving, streams, and the commands that run unattended."""

import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import tailcast as tc
from benchmarks import glue
from benchmarks.glue import WIDTHS
from benchmarks.harness import Timing, duration, timed, timed_command, timed_process
from tailcast.series.record import prepare

LEVEL, HORIZON, UPDATES, LINES = 4.0, 12, 5000, 20_000


def rows() -> Iterator[Timing]:
    yield from _axes()
    waves = tc.datasets.waves()
    model = tc.fit(waves, horizon=HORIZON)
    yield from _streams(model, waves)
    with tempfile.TemporaryDirectory() as name:
        yield from _files(model, waves, Path(name))


def _axes() -> Iterator[Timing]:
    for count in (10_000, 1_000_000):
        values = np.random.default_rng(0).normal(size=count)
        times = pd.DatetimeIndex(pd.date_range("2000", periods=count, freq="10min"), freq=None)
        whole = pd.Series(values, times)
        for job, data, step, peer, work in (
            ("regular", whole, None, "asfreq", lambda s: s.asfreq(pd.infer_freq(s.index))),
            ("with gaps", whole[values < 1.5], None, "asfreq, told the step", _as_ten_minutes),
            ("to hourly maxima", whole, "1h", "resample", _hourly_maxima),
        ):
            ours = timed(lambda d=data, s=step: prepare(_uncached(d), step=s, binning="max"))
            theirs = timed(lambda d=data, w=work: w(_uncached(d)))
            note = "tailcast also finds the step, and checks the values"
            yield Timing(f"{count:,} rows, {job}", ours, f"pandas {peer}", theirs, note)


def _uncached(series: pd.Series) -> pd.Series:
    return pd.Series(series.to_numpy(), pd.DatetimeIndex(series.index.to_numpy(), copy=False))


def _as_ten_minutes(series: pd.Series) -> pd.Series:
    return series.asfreq("10min")


def _hourly_maxima(series: pd.Series) -> pd.Series:
    return series.resample("1h", closed="right", label="right").max()


def _streams(model: tc.Model, waves: pd.DataFrame) -> Iterator[Timing]:
    values = waves.hs.tolist()[:UPDATES]
    stream = model.stream(waves, above=LEVEL)
    each = timed(lambda: [stream.update(value) for value in values]) / UPDATES
    for peer, seconds in _lightgbm_updates(waves).items():
        yield Timing("`stream.update(value)`", each, peer, seconds)
    times = iter(pd.date_range(stream.time, periods=3 * UPDATES + 1, freq="h")[1:].tolist())
    stamped = timed(lambda: [stream.update({"hs": value}, next(times)) for value in values])
    yield Timing("`stream.update(mapping, time)`", stamped / UPDATES)
    short = tc.fit(waves[-2_000:], horizon=HORIZON).stream(waves, above=LEVEL)
    pooled = timed(lambda: [short.update(value) for value in values]) / UPDATES
    yield Timing("`stream.update(value)`, trained on 2,000 rows", pooled, note="both methods run")
    warm_up = timed(lambda: model.stream(waves, above=LEVEL))
    yield Timing(f"`model.stream`, {len(waves):,} rows of history", warm_up)


def _lightgbm_updates(waves: pd.DataFrame) -> dict[str, float]:
    """Return the time to bring lags and rolling statistics up to date, and predict one row."""
    table = waves.asfreq("h").ffill()
    (booster,) = glue.train(glue.features(table), [glue.highest(table.hs, HORIZON) > LEVEL])
    recent = table[-max(WIDTHS) :]

    def by_hand(last: np.ndarray, now: pd.Timestamp) -> np.ndarray:
        row = [*last[:-25:-1], *(last[-1] - last[-1 - k] for k in (1, 3, 12))]
        for window in (last[-width:] for width in WIDTHS):
            row += [window.mean(), window.std(ddof=1), window.max()]
        angles = 2 * np.pi * np.array(glue.phases(now))
        return np.array([[*row, *np.sin(angles), *np.cos(angles)]])

    last, now = recent.hs.to_numpy(), recent.index[-1]
    np.testing.assert_allclose(by_hand(last, now), glue.features(recent)[-1:], atol=1e-9)
    builders = {"pandas": lambda: glue.features(recent)[-1:], "NumPy": lambda: by_hand(last, now)}
    return {
        f"LightGBM, features in {name}": timed(
            lambda build=build: [booster.predict(build(), num_threads=1) for _ in range(100)]
        )
        / 100
        for name, build in builders.items()
    }


def _files(model: tc.Model, waves: pd.DataFrame, folder: Path) -> Iterator[Timing]:
    saved, data, recent = folder / "waves.tailcast", folder / "waves.csv", folder / "recent.csv"
    waves.to_csv(data)
    waves[-1000:].to_csv(recent)
    seconds = timed(lambda: model.save(saved))
    yield Timing("`model.save`", seconds, note=f"{saved.stat().st_size / 1e3:,.0f} kB")
    yield Timing("`tc.load`", timed(lambda: tc.load(saved)))
    fit = timed_command("fit", data, "--horizon=12h", "--output", saved, repeats=1)
    yield Timing(f"`tailcast fit`, {len(waves):,} rows", fit)
    asked = ["--model", saved, "--above", LEVEL]
    for path, count in ((recent, 1000), (data, len(waves))):
        seconds = timed_command("forecast", path, *asked, repeats=2)
        yield Timing(f"`tailcast forecast --model`, {count:,} rows", seconds)
    yield _watch("a line", waves, asked)
    tc.fit(waves, horizon=glue.HORIZONS).save(several := folder / "outlook.tailcast")
    yield _watch(
        "a line of two levels at six horizons",
        waves,
        ["--model", several, "--above=2.5", "--above=4"],
    )
    yield _million_updates(saved)


def _watch(job: str, waves: pd.DataFrame, asked: list) -> Timing:
    """Time the lines from the first answer to the last, which leaves out the start-up."""
    command = [sys.executable, "-m", "tailcast", "watch", *map(str, asked), "--threshold=0.2"]
    with tempfile.TemporaryFile("w+") as feed:
        waves[: LINES + 1].to_csv(feed)
        feed.seek(0)
        with subprocess.Popen(command, stdin=feed, stdout=subprocess.PIPE) as process:
            answers = (line for line in process.stdout if b"observation" in line)
            next(answers)
            start = time.perf_counter()
            count = sum(1 for _ in itertools.islice(answers, LINES))
            each = (time.perf_counter() - start) / count
            process.stdout.read()
    return Timing(f"`tailcast watch`, {job}", each, note=f"{1 / each:,.0f} lines a second")


def _million_updates(saved: Path) -> Timing:
    setup = f"import math, tailcast\nstream = tailcast.load({str(saved)!r}).stream(above={LEVEL})\n"
    setup += "stream.update(1.0, '2006-01-01')"
    work = "for k in range({}): stream.update(2 + math.sin(k / 9))"
    (_, few), (seconds, many) = (timed_process(setup, work.format(n)) for n in (10**4, 10**6))
    note = f"{duration(seconds / 1e6)} each; peak {many:.0f} MB, and {few:.0f} MB after 10,000"
    return Timing("1,000,000 updates", seconds, note=note)
