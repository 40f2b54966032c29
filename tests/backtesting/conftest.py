from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import tailcast as tc


@dataclass(frozen=True)
class Echo:
    """A method, predictor and distribution in one, whose chances are the covariate's values."""

    chances: np.ndarray | None = None

    def fit(self, past, question, seed):
        return self

    def start(self):
        return None

    def advance(self, state, rows, wanted):
        return None, Echo(rows.covariates[wanted, 0])

    def above(self, levels):
        return self.chances

    below = above


@pytest.fixture(scope="session")
def scripted():
    """Backtest hourly values with chances that the test dictates, over their last 60%."""

    def run(values, chances, **options):
        times = pd.date_range("2020", periods=len(values), freq="h")
        data = pd.DataFrame({"x": values, "p": chances}, times)
        return tc.backtest(data, target="x", covariates=["p"], method=Echo(), missing=[], **options)

    return run


@pytest.fixture(scope="session")
def series():
    """A persistent hourly series with gaps."""
    rng = np.random.default_rng(0)
    values = lfilter([1], [1, -0.9], rng.normal(size=6000))
    values[rng.random(6000) < 0.02] = np.nan
    values[4000:4040] = np.nan
    return pd.Series(values, pd.date_range("2020", periods=6000, freq="h"), name="x")
