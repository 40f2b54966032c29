"""Scores, alarms, backtests and reports."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn import metrics
from sklearn.isotonic import IsotonicRegression

import tailcast as tc
from benchmarks.harness import Timing, timed, timed_command

COSTS = {"cost": 1, "loss": 20}


def rows() -> Iterator[Timing]:
    with tempfile.TemporaryDirectory() as folder:
        for size in (10_000, 1_000_000):
            yield from pure_scores(size)
        yield from demo_data(Path(folder))
        yield from million_origins(Path(folder))


def pure_scores(size: int) -> Iterator[Timing]:
    rng = np.random.default_rng(0)
    p = rng.beta(0.3, 3, size)
    event, outcome = rng.random(size) < p, rng.random(size)
    peers = {
        "brier": lambda: metrics.brier_score_loss(event, p),
        "log_score": lambda: metrics.log_loss(event, p),
        "auc": lambda: metrics.roc_auc_score(event, p),
        "roc_curve": lambda: metrics.roc_curve(event, p, drop_intermediate=False),
        "precision_recall": lambda: metrics.precision_recall_curve(event, p),
        "reliability_curve": lambda: IsotonicRegression().fit(p, event),
    }
    for name, peer in peers.items():
        ours = timed(partial(getattr(tc.scores, name), p, event))
        yield Timing(f"`{name}`, {size:,} pairs", ours, "scikit-learn", timed(peer))
    ours = timed(lambda: tc.scores.pinball(p, outcome, 0.9))
    theirs = timed(lambda: metrics.mean_pinball_loss(outcome, p, alpha=0.9))
    yield Timing(f"`pinball`, {size:,} pairs", ours, "scikit-learn", theirs)
    others = {
        "brier_decomposition": {},
        "value_curve": {},
        "threshold_for_budget": {"false_alarms": size / 100, "horizon": 1},
        "summary": {"horizon": 1},
    }
    for name, options in others.items():
        ours = timed(partial(getattr(tc.scores, name), p, event, **options))
        yield Timing(f"`{name}`, {size:,} pairs", ours)


def demo_data(folder: Path) -> Iterator[Timing]:
    waves, asked = tc.datasets.waves(), {"horizon": "12h", "above": 4}
    yield Timing("`tc.backtest`, demo data", timed(lambda: tc.backtest(waves, **asked), repeats=2))
    yield Timing("`tc.compare`, demo data", timed(lambda: tc.compare(waves, **asked), repeats=1))
    yield from questions(tc.backtest(waves, **asked), "demo data", folder)
    waves.to_csv(file := folder / "waves.csv")
    ask = (file, "--horizon", "12h", "--above", 4, "--cost", 1, "--loss", 20)
    for command in (("backtest", *ask), ("compare", *ask), ("demo",)):
        seconds = timed_command(*command, repeats=1, cwd=folder)
        yield Timing(f"`tailcast {command[0]}`, demo data", seconds)


def million_origins(folder: Path) -> Iterator[Timing]:
    values = lfilter([1], [1, -0.95], np.random.default_rng(0).normal(size=1_666_700))
    series = pd.Series(values, pd.date_range("1830", periods=len(values), freq="h"))
    check = tc.backtest(series, horizon=12, above=8, method="persistence")
    yield from questions(check, "1,000,000 origins", folder)


def questions(check: tc.Backtest, data: str, folder: Path) -> Iterator[Timing]:
    fresh = timed(lambda: replace(check).scores(), repeats=2)
    yield Timing(f"`.scores`, {data}", fresh, note="with the baselines' backtests")
    check.scores()
    for name, options in (("cost", COSTS), ("budget", {"budget": 3, "hold": 3})):
        yield Timing(
            f"`.alarm({name}=)`, {data}", timed(partial(check.alarm, **options), repeats=1)
        )
    page = folder / "report.html"
    seconds = timed(lambda: tc.report(check, page, **COSTS), repeats=2)
    yield Timing(f"`tc.report`, {data}", seconds, note=f"{page.stat().st_size / 1e6:.2f} MB")
