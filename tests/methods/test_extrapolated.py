import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import tailcast as tc
from tailcast.core.labels import path_outcomes
from tailcast.core.question import Question
from tailcast.methods.extrapolated import ErrorEnsemble

pytestmark = pytest.mark.filterwarnings("ignore:The level:tailcast.errors.TailcastWarning")


def tide(index):
    noise = np.random.default_rng(0).normal(0, 0.1, len(index))
    return pd.Series(np.cos(2 * np.pi * np.arange(len(index)) / 12.42) + noise, index)


@pytest.mark.parametrize("outcome", ["max", "min", "end", "sum", "rise", "fall"])
@pytest.mark.parametrize("bounds", [(-np.inf, np.inf), (-0.5, 1.0)])
def test_outcomes_equal_those_of_the_whole_paths(outcome, bounds):
    rng = np.random.default_rng(0)
    question = Question(3, 2, outcome, relative=outcome == "fall")
    noise = ErrorEnsemble(question, np.array([0.0]), rng.normal(size=(2, 5, 11)), bounds)
    forecasts, present = rng.normal(size=(9, 5)), np.append(0, rng.normal(size=8))
    expected = path_outcomes(present[:, None], noise.futures(forecasts), question)
    np.testing.assert_allclose(noise.outcomes(forecasts, present), expected, atol=1e-9)


def test_chances_match_the_closed_form_of_an_autoregression():
    x = signal.lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=12_000))
    model = tc.fit(x[:10_000], horizon=3, outcome="end", method="harmonic-ar")
    truth = stats.norm.sf(1.5, 0.8**3 * x[10_000:], np.sqrt(1 + 0.8**2 + 0.8**4))
    assert np.abs(model.forecast(x[10_000:]).above(1.5) - truth).mean() < 0.03


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2024-01-01", periods=3000, freq="h", tz="Europe/Amsterdam"),
        pd.date_range("1774", periods=3000, freq="MS", unit="s"),
        pd.bdate_range("2010", periods=3000),
        pd.RangeIndex(3000),
    ],
    ids=["clocks change", "months", "trading", "no dates"],
)
def test_a_stretch_that_starts_elsewhere_keeps_the_phase(index):
    series = tide(index)
    model = tc.fit(series.iloc[:2000], horizon=5, outcome="end", method="harmonic-ar")
    later = series.iloc[2503:]
    later = later.to_numpy() if isinstance(index, pd.RangeIndex) else later
    errors = model.forecast(later).quantile(0.5).to_numpy()[:-5] - np.asarray(later)[5:]
    assert errors[200:].std() < 0.125


def test_periods_that_cannot_be_placed_are_pointed_out():
    with pytest.warns(tc.TailcastWarning, match="periods are not used"):
        tc.fit(tide(pd.RangeIndex(300)), horizon=2, method=tc.methods.HarmonicAR(periods=[12.42]))


def test_a_saved_model_and_its_stream_answer_alike(tmp_path):
    series = tide(pd.date_range("2024-03-01", periods=760, freq="h", tz="Europe/Amsterdam"))
    series = series.drop(series.index[710:716])
    model = tc.fit(series[:700], horizon=3, method="ensemble")
    model.save(tmp_path / "tide.tailcast")
    stream = tc.load(tmp_path / "tide.tailcast").stream(series[:700], above=0.9)
    chances = [stream.update(value, time=time) for time, value in series[700:].items()]
    np.testing.assert_allclose(chances, model.forecast(series).above(0.9)[700:], atol=1e-9)


@pytest.mark.parametrize("horizon", [4, 401])
def test_paths_agree_with_the_chances(horizon):
    series = tide(pd.date_range("2024", periods=2000, freq="h"))
    forecast = tc.fit(series, horizon=horizon, method="arma").forecast(series[-30:])
    paths = np.concatenate(list(forecast.parts[0].own.paths()))
    assert paths.shape == (30, 400, horizon)
    np.testing.assert_allclose((paths.max(axis=2) > 1.2).mean(axis=1), forecast.above(1.2))


def test_mostly_dry_days_keep_their_ties():
    rng = np.random.default_rng(0)
    rain = np.where(rng.random(20_000) < 0.95, 0, rng.exponential(5, 20_000))
    forecast = tc.fit(rain, horizon=3, method="harmonic-ar").forecast(rain[-500:])
    assert forecast.above(0).mean() == pytest.approx(1 - 0.95**3, abs=0.04)  # of 400 paths
    assert (forecast.quantile(0.5) == 0).all()


def test_many_origins_need_little_memory():
    series = tide(pd.date_range("2010", periods=100_000, freq="h"))
    model = tc.fit(series[:3000], horizon=12, method="harmonic-ar")
    model.forecast(series[:9]).above(1)
    tracemalloc.start()
    model.forecast(series).above(1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6  # the paths would take 3.8 GB, and their outcomes 320 MB
