import numpy as np
import pandas as pd
import pytest
from scipy import signal

import tailcast as tc


@pytest.mark.parametrize(("rows", "memory"), [(80, 0.5), (200, 1.0), (1500, 0.9)])
def test_intervals_cover_their_share_of_fresh_series(rows, memory):
    shocks = np.random.default_rng(rows).normal(size=(100, rows + 10))
    inside = []
    for x in signal.lfilter([1], [1, -memory], shocks):
        limits = tc.extrapolate(x[:rows], horizon=10, method="harmonic-ar").interval(0.9)
        inside.append((limits.lower <= x[rows:]) & (x[rows:] <= limits.upper))
    assert 0.85 < np.mean(inside) < 0.95


@pytest.mark.parametrize(
    ("name", "horizon"),
    [("sealevel_hoek_van_holland", 48), ("river_odet_daily", 10), ("no2_london", 24)],
)
def test_intervals_cover_their_share_of_real_series(shared, name, horizon):
    series = tc.read(shared / f"arena/series/{name}.parquet").iloc[:7000, 0]
    options = {"methods": tc.methods.HarmonicAR(), "origins": 50}
    scores = tc.extrapolation.compare(series, horizon=horizon, **options).summary
    assert 0.85 < scores.coverage["harmonic-ar"] < 0.95


def test_intervals_show_held_out_errors_that_the_model_knows_nothing_of():
    x = np.random.default_rng(0).normal(size=4000) * np.repeat([1, 5], [2800, 1200])
    limits = tc.extrapolate(x, horizon=5, method="arma").interval(0.9)
    assert np.diff(limits).mean() == pytest.approx(2 * 1.645 * 5, rel=0.1)  # pooled, it is 9.4


def test_errors_grow_with_the_level_where_they_did_before():
    flow = np.exp(signal.lfilter([0.2], [1, -0.97], np.random.default_rng(0).normal(size=6000)))
    ends = [5000 + pick(flow[5000:]) + 1 for pick in (np.argmin, np.argmax)]
    low, high = (tc.extrapolate(flow[:end], horizon=2, method="arma").interval() for end in ends)
    assert np.diff(high).mean() > 4 * np.diff(low).mean()


def test_rain_stays_at_or_above_zero_and_is_often_dry():
    rng = np.random.default_rng(0)
    rain = np.where(rng.random(4000) < 0.7, 0, rng.exponential(5, 4000))
    paths = tc.extrapolate(rain, horizon=3, method="harmonic-ar").simulate(2000)
    assert paths.min(axis=None) == 0
    assert (paths == 0).mean(axis=None) == pytest.approx(0.7, abs=0.04)


def test_a_comparison_scores_each_lead_from_the_past_alone():
    x = pd.Series(np.random.default_rng(0).normal(size=300).cumsum())
    methods = {"plain": tc.methods.Arma(p=1, q=0)}
    scores = tc.extrapolation.compare(x, horizon=4, methods=methods, origins=6)
    means = [
        tc.extrapolate(x.loc[:t], horizon=4, method=methods["plain"]).mean for t in scores.origins
    ]
    errors = np.array([mean - x[mean.index] for mean in means])
    np.testing.assert_allclose(scores.rmse["plain"], np.sqrt(np.mean(errors**2, axis=0)))
    np.testing.assert_allclose(scores.mae["plain"], np.abs(errors).mean(axis=0))
    assert scores.mae["persistence"][2] == pytest.approx(x.diff(-2)[scores.origins].abs().mean())
    assert "from 6 origins" in repr(scores)


def test_wave_heights_stay_positive_but_a_falling_line_does_not():
    heights = tc.datasets.waves().squeeze()[:1000]
    assert tc.extrapolate(heights, horizon=48, method="arma").simulate(500).min(axis=None) == 0
    assert tc.extrapolate(-heights, horizon=48, method="arma").interval()["upper"].max() <= 0
    line = tc.extrapolate(np.arange(60.0, 0, -1), horizon=5, method="harmonic-ar")
    assert line.mean.iloc[-1] == pytest.approx(-4)


def test_a_comparison_leaves_out_only_the_unnamed_methods_that_need_more_data():
    x = np.random.default_rng(0).normal(size=70)
    with pytest.warns(tc.TailcastWarning, match="Left out local-global"):
        assert "arma" in tc.extrapolation.compare(x, horizon=2, origins=1).errors
    with pytest.raises(tc.TailcastError, match="too short"):
        tc.extrapolation.compare(x, horizon=2, origins=1, methods=["arma", "local-global"])


def test_variants_of_one_model_are_numbered_and_the_baseline_keeps_its_label():
    x = np.random.default_rng(0).normal(size=100)
    methods = [tc.methods.Arma(p=1, q=0), "harmonic-ar", tc.methods.Arma]
    scores = tc.extrapolation.compare(x, horizon=2, origins=1, methods=methods)
    assert list(scores.errors) == ["arma 1", "harmonic-ar", "arma 2", "persistence"]
    with pytest.raises(tc.TailcastError, match="is taken"):
        tc.extrapolation.compare(x, horizon=2, methods={"persistence": "arma"})
