import numpy as np
import pandas as pd
import pytest
from scipy.spatial import cKDTree
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

import tailcast as tc
from tailcast.core.distributions import quantiles
from tailcast.core.labels import path_outcomes
from tailcast.methods import Analogues, look_alikes
from tailcast.methods.analogues import library
from tests.methods.simulated import autoregression, brier_skill, henon, noise


def window_maxima(series, horizon):
    return pd.Series(series).rolling(horizon).max().shift(-horizon).to_numpy()


@pytest.mark.parametrize(("name", "p"), [("max", np.inf), ("euclidean", 2)])
def test_chances_count_the_neighbours_that_scipy_finds(name, p):
    series = autoregression(0.8, 3500)
    method = Analogues(delays=4, spacing=2, neighbours=30, norm=name)
    chances = tc.fit(series[:3000], horizon=5, method=method).forecast(series).above(2.0)
    states, events = tc.signal.embed(series, 4, 2), window_maxima(series, 5)[:2995] > 2
    found = 6 + cKDTree(states[6:2995]).query(states[3000:], 30, p=p)[1]
    np.testing.assert_allclose(chances[3000:], (events[found].sum(axis=1) + events.mean()) / 31)


def test_a_tube_holds_every_state_within_its_radius_and_an_empty_one_gives_the_base_rate():
    tenths = np.append(np.rint(10 * autoregression(0.8, 2100)), [500, 500])
    method = Analogues(delays=2, radius=0.3)
    chances = tc.fit(tenths[:2000] / 10, horizon=1, method=method).forecast(tenths / 10).above(1)
    states, events = tc.signal.embed(tenths, 2), tenths[1:2000] > 10
    inside = np.abs(states[2000:, None] - states[:1999]).max(axis=2) <= 3
    expected = ((inside & events).sum(axis=1) + events.mean()) / (inside.sum(axis=1) + 1)
    np.testing.assert_allclose(chances[2000:], expected)
    assert chances.iloc[-1] == pytest.approx(events.mean())


@pytest.mark.parametrize(
    ("a", "base_rates", "aucs", "brier"),
    [
        (0, [0.5, 0.23975, 0.07865], [0.8333, 0.8471, 0.8835], 0.12655),
        (0.75, [0.5, 0.07865, 0.00234], [0.6609, 0.6998, 0.7901], 0.06943),
    ],
)
def test_increments_of_an_autoregression_are_as_predictable_as_theory_says(
    a, base_rates, aucs, brier
):
    """Hallerberg et al. (2007). The tolerances are three standard errors or so."""
    series, sigma = autoregression(a, 200_000), (1 - a * a) ** -0.5
    for size, base_rate, auc in zip((0, 1, 2), base_rates, aucs, strict=True):
        exact, events = (
            norm.cdf(-(1 - a) * series[:-1] - size * sigma),
            np.diff(series) > size * sigma,
        )
        assert events.mean() == pytest.approx(base_rate, abs=0.002)
        assert tc.scores.auc(exact, events) == pytest.approx(auc, abs=0.8 / events.sum() ** 0.5)
        assert size != 1 or tc.scores.brier(exact, events) == pytest.approx(brier, abs=0.002)


def test_analogues_come_close_to_the_exact_chance_of_an_increment():
    series, size = autoregression(0.75, 120_001), (1 - 0.75**2) ** -0.5
    method, later = Analogues(delays=1, neighbours=200), series[100_000:]
    model = tc.fit(series[:100_000], horizon=1, outcome="rise", method=method)
    chances, events = model.forecast(later).above(size)[:-1], np.diff(later) > size
    exact = norm.cdf(-0.25 * later[:-1] - size)
    assert np.sqrt(np.mean((chances - exact) ** 2)) < 0.025
    assert roc_auc_score(events, exact) - roc_auc_score(events, chances) < 0.025


def test_a_backtest_on_noise_has_no_skill():
    check = tc.backtest(noise(4000), horizon=10, method=Analogues(delays=3))
    assert abs(check.scores(above=1.8).brier_skill) < 0.04


@pytest.mark.parametrize("stretch", [slice(None), slice(1700, 1740), slice(900, 2500)])
@pytest.mark.parametrize("delays", [1, 3])
def test_an_origin_in_the_training_data_matches_neither_itself_nor_an_overlap(stretch, delays):
    series = pd.Series(noise(3000))
    series[[1000, 1001, 1720]] = np.nan
    model = tc.fit(series[500:], horizon=10, method=Analogues(delays=delays, neighbours=1))
    (part,) = model.forecast(series[stretch]).parts
    origins, matched = series.index[stretch][part.rows], 500 + part.own.found[:, 0]
    assert np.abs(matched - origins)[origins >= 503].min() > 10 + delays - 1


def test_one_neighbour_has_no_skill_on_its_own_training_noise():
    series = noise(3000).round(2)
    model = tc.fit(series, horizon=10, method=Analogues(neighbours=1))
    chances, events = model.forecast(series).above(1.5)[:-10], window_maxima(series, 10)[:-10] > 1.5
    assert roc_auc_score(events, chances) == pytest.approx(0.5, abs=0.06)


def test_no_look_alike_spans_a_gap_but_an_origin_after_one_is_answered():
    series = autoregression(0.8, 600)
    series[::25] = np.nan
    forecast = tc.fit(series, horizon=2, method=Analogues(delays=5, neighbours=300)).forecast(
        series
    )
    found = look_alikes(forecast, 301)
    assert len(found.table) == 300
    assert found.pasts.notna().all(axis=None) and found.futures.notna().all(axis=None)
    assert forecast.above(1).notna().equals(pd.Series(series).notna())


def test_the_search_unfolds_a_chaotic_map():
    series = henon(3500)
    model = tc.fit(series[:3000], horizon=2, outcome="end", method="analogues")
    assert (model.predictor.embedding.spacing, model.predictor.neighbours) == (1, 12)
    chances = model.forecast(series).above(0.5)[3000:-2]
    assert brier_skill(chances, series[3002:] > 0.5) > 0.95


def test_the_search_follows_a_series_that_leaves_its_training_range():
    walk = np.cumsum(noise(3000) + 0.1)
    forecast = tc.fit(walk[:2000], horizon=1, method="analogues").forecast(walk[2000:])
    with pytest.warns(tc.TailcastWarning, match="beyond"):
        chances = forecast.above(pd.Series(walk[2000:] + 0.1 + norm.ppf(0.9)))
    assert chances.mean() == pytest.approx(0.1, abs=0.025)


@pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")
@pytest.mark.parametrize("scale", [np.positive, lambda x: np.exp(x / 4)])
@pytest.mark.parametrize("lead", [3, 20])
def test_a_storm_beyond_every_look_alike_dies_down_as_an_autoregression_does(scale, lead):
    series = scale(np.append(autoregression(0.9, 50_000), 16))  # 7 standard deviations
    method = Analogues(delays=1, neighbours=400, match="shifted")
    model = tc.fit(series[:-1], horizon=lead, outcome="end", method=method)
    median, spread = 16 * 0.9**lead, np.sqrt((1 - 0.81**lead) / 0.19)
    chances = model.forecast(series, origins="last").above(scale(median + np.r_[-spread, spread]))
    assert chances.iloc[0].tolist() == pytest.approx([0.84, 0.16], abs=0.12)


@pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")
@pytest.mark.parametrize("outcome", ["max", "min", "end", "sum", "mean", "rise", "fall"])
def test_faded_outcomes_are_those_of_the_paths(outcome):
    series = np.exp(autoregression(0.8, 900) / 2)
    series[::37] = np.nan
    method = Analogues(delays=2, radius=0.1, neighbours=30, match="shifted")
    model = tc.fit(series, horizon=5, lead=2, outcome=outcome, method=method)
    (part,) = model.forecast(series).parts
    nearest = part.own
    expected = path_outcomes(
        nearest.present[:, None], np.vstack([*nearest.paths()]), model.question
    )
    assert model.predictor.fades and np.isnan(expected).any()
    np.testing.assert_allclose(nearest.members(slice(None)).outcomes, expected, atol=1e-8)


@pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")
def test_the_buoys_greatest_storms_are_expected_to_die_down(shared):
    table = pd.read_parquet(shared / "arena/series/wave_ndbc_a.parquet").set_index("time")
    heights = table.iloc[:, 0]
    model = tc.fit(heights[:"2008"], horizon="48h", outcome="min", method="analogues")
    storm = heights["2010-02-26 01:00":"2010-02-26 08:00"]  # from 7.3 to 11.8 m, then down to 2.1
    assert model.forecast(heights, origins=storm.index).below(2.5).min() > 0.8


@pytest.mark.filterwarnings("ignore:The level")
def test_the_futures_of_a_price_are_scaled_to_its_present_value():
    prices = pd.Series(np.exp(np.cumsum(0.02 * noise(3000) + 0.002)))
    forecast = tc.fit(prices[:2000], horizon=1, method="analogues").forecast(prices[2000:])
    exact = prices * np.exp(0.002 + 0.02 * norm.ppf(0.9))
    assert forecast.above(exact).mean() == pytest.approx(0.1, abs=0.025)
    assert (forecast.quantile(0.9) / exact).mean() == pytest.approx(1, abs=0.003)
    crossing, chance = forecast.first_crossing(above=exact[2999]), forecast.above(exact[2999])
    assert crossing.iloc[-1, 0] == pytest.approx(chance.iloc[-1], abs=0.01)


@pytest.mark.parametrize("options", [{"neighbours": 9}, {"radius": 0.1}, {"match": "shifted"}])
@pytest.mark.parametrize("chance", [0.01, 0.5, 0.9, 0.999])
def test_quantiles_are_those_that_a_search_of_the_chances_finds(options, chance):
    series = autoregression(0.8, 500).round(1)
    model = tc.fit(series[:400], horizon=3, method=Analogues(delays=2, **options))
    (part,) = model.forecast(series[400:]).parts
    searched = quantiles.search(part.own, 100, chance)
    np.testing.assert_allclose(part.own.quantile(chance), searched, atol=1e-9)


@pytest.mark.parametrize("shown", [slice(None), slice(1500, None)])
@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
def test_look_alikes_carry_their_own_dates_and_futures(shown, zone):
    series = pd.Series(
        autoregression(0.8, 2000), pd.date_range("2020", periods=2000, freq="h", tz=zone)
    )
    model = tc.fit(series[:1500], horizon="4h", method=Analogues(delays=3, neighbours=20))
    found = look_alikes(model.forecast(series[shown]), series.index[1800])
    rows = series.index.get_indexer(found.table.index)
    values = series.to_numpy()[rows[:, None] + np.arange(-2, 5)]
    np.testing.assert_array_equal(np.hstack([found.pasts, found.futures]), values)
    np.testing.assert_array_equal(found.table.outcome, values[:, 3:].max(axis=1))
    distances = np.abs(values[:, :3] - series.to_numpy()[1798:1801]).max(axis=1)
    np.testing.assert_allclose(found.table.distance, distances, atol=1e-6)
    assert found.table.distance.is_monotonic_increasing
    assert found.observed[0] == series.iloc[1800]
    assert f"20 look-alikes in {found.episodes} episodes" in repr(found)


def test_the_plot_draws_each_look_alike_and_counts_those_that_crossed():
    import matplotlib.pyplot as plt

    series = autoregression(0.8, 500)
    found = look_alikes(tc.fit(series, horizon=4, method=Analogues(delays=3)).forecast(series))
    ax = tc.plots.look_alikes(found, above=1)
    crossed = int((found.table.outcome > 1).sum())
    assert [len(c.get_segments()) for c in ax.collections] == [len(found.table) - crossed, crossed]
    assert sum(bar.get_width() for bar in ax.child_axes[0].patches) == len(found.table)
    plt.close(ax.figure)


def test_other_methods_have_no_look_alikes():
    forecast = tc.fit(noise(99), horizon=1, method="persistence").forecast(noise(99))
    with pytest.raises(tc.TailcastError) as refusal:
        look_alikes(forecast)
    assert refusal.value.remedies == {"method": "analogues"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delays": 0}, "delays is 0"),
        ({"delays": 50, "spacing": 10**12}, "fewer delays"),
        ({"neighbours": 10**9}, "limit"),
        ({"norm": "l2"}, "euclidean"),
        ({"radius": -1}, "above 0"),
        ({"delays": 1, "match": "shape"}, "delays=2"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(tc.TailcastError, match=message):
        tc.fit(noise(200), horizon=1, method=Analogues(**options))


def test_a_forecast_too_large_to_keep_its_look_alikes_answers_alike(monkeypatch):
    series = autoregression(0.9, 600)
    model = tc.fit(series, horizon=3, method=Analogues(delays=2, neighbours=20))
    kept = model.forecast(series)
    monkeypatch.setattr(library, "MOST_KEPT", 100)
    searched = model.forecast(series)
    assert not hasattr(searched.parts[0].own, "found")
    for ask in (
        lambda forecast: forecast.above([1, 2]),
        lambda forecast: forecast.quantile(0.9),
        lambda forecast: forecast.first_crossing(above=1),
        lambda forecast: forecast.barriers(upper=1, lower=1),
        lambda forecast: tc.methods.look_alikes(forecast, 300).table,
    ):
        assert ask(searched).equals(ask(kept))
