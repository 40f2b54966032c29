"""Events as rules define them: against pandas, and through every interface."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import tailcast as tc

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")

LIMITS = {"hs": 2.5, "visibility": (1000, None)}
RULES = {
    "mean": {"target": "hs", "outcome": "mean", "coverage": 0.75, "above": 2.2},
    "rolling": {"target": "hs", "rolling": "8h", "above": 2.4},
    "lasting": {"target": "hs", "lasting": "3h", "outcome": "min", "below": 1.6},
    "limits": {"limits": LIMITS},
    "calm": {"limits": LIMITS, "outcome": "min", "lasting": "8h"},
}


def site(rows=3000, step="1h"):
    """Two columns with memory, single gaps and a long one."""
    rng = np.random.default_rng(3)
    waves, fog = lfilter([0.44], [1, -0.9], rng.normal(size=(2, rows)))
    table = {"hs": 2 * np.exp(0.2 * waves), "visibility": 2000 * np.exp(0.45 * fog)}
    data = pd.DataFrame(table, pd.date_range("2020-01-01", periods=rows, freq=step)).round(2)
    data = data.mask(rng.random(data.shape) < 0.04)
    data.iloc[2000:2030] = np.nan
    return data.rename_axis("time")


def labels(data, **options):
    return tc.backtest(data, horizon=12, method="persistence", share=0.9, **options).outcomes


def assert_equal(found, expected, present):
    expected = expected.where(present.notna())[found.index]
    assert found.notna().mean() > 0.5
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@pytest.mark.parametrize("coverage", [0.5, 0.75, 1])
def test_a_mean_is_of_the_values_observed(coverage):
    hs = site().hs
    expected = hs.rolling(12, min_periods=math.ceil(12 * coverage)).mean().shift(-14)
    assert_equal(labels(hs, outcome="mean", coverage=coverage, lead=2), expected, hs)


@pytest.mark.parametrize("outcome", ["max", "min"])
def test_rolling_means_end_in_the_window(outcome):
    hs = site().hs
    means = hs.rolling(8, min_periods=6).mean()
    expected = means.rolling(12, min_periods=9).agg(outcome).shift(-12)
    assert_equal(labels(hs, outcome=outcome, rolling="8h", coverage=0.75), expected, hs)


@pytest.mark.parametrize(("outcome", "worst"), [("max", "min"), ("min", "max")])
@pytest.mark.parametrize(("hours", "needed"), [(3, 3), (5, 4), (12, 10)])
def test_a_lasting_run_lies_inside_the_window(outcome, worst, hours, needed):
    hs = site().hs
    runs = hs.rolling(hours, min_periods=needed).agg(worst)
    best = runs.rolling(13 - hours, min_periods=1).agg(outcome)
    expected = best.where(hs.rolling(12).count() >= 10).shift(-13)
    assert_equal(labels(hs, outcome=outcome, lasting=hours, lead=1), expected, hs)


def test_limits_give_the_nearest_approach():
    data = site()
    nearest = np.maximum(data.hs / 2.5, 2 - data.visibility / 1000)
    expected = nearest.rolling(12, min_periods=10).max().shift(-12)
    assert_equal(labels(data, limits=LIMITS), expected, nearest)


@pytest.mark.parametrize("limit", [0, -1, (0, None), (-1, None), (-2, 1)])
def test_any_limit_is_broken_just_where_it_is_passed(limit):
    air = (3 * np.log(site().hs / 2) * 4).round().rename("air")
    low, high = limit if isinstance(limit, tuple) else (-np.inf, limit)
    broken = ~air.between(low, np.inf if high is None else high)
    found = labels(air, limits={"air": limit}, outcome="end").dropna()
    assert ((found > 1) == broken.shift(-12)[found.index]).all()


@pytest.mark.parametrize(
    ("options", "kept"),
    [({"outcome": "mean"}, "mean"), ({"rolling": 1}, "mean"), ({"lasting": 1}, "min")],
)
def test_a_coarser_step_keeps_what_the_rule_needs(options, kept):
    hs = site(step="15min").hs
    bins = hs.resample("1h", closed="right", label="right")
    expected = bins.agg(kept).where(bins.count() >= (4 if kept == "mean" else 1))
    model = tc.fit(hs, step="1h", horizon=1, method="persistence", **options)
    record = model.schema.record(hs)
    np.testing.assert_allclose(record.grid.target[1:-1], expected[1:-1])


@pytest.mark.parametrize("step", [None, "1h"])
@pytest.mark.parametrize("rule", RULES)
def test_a_saved_model_streams_as_it_forecasts(rule, step, tmp_path):
    data = site(step="20min" if step else "1h")
    tc.fit(data, horizon="12h", step=step, **RULES[rule]).save(tmp_path / "model")
    model = tc.load(tmp_path / "model")
    forecast = model.forecast(data)
    expected = forecast.chance(model.question.level)
    assert expected.notna().mean() > 0.8
    stream = model.stream(data[:1950])
    for time, row in data[1950:2100].iterrows():
        if not math.isnan(chance := stream.update(row.to_dict(), time)):
            assert chance == pytest.approx(expected[stream.origin], abs=1e-5)
            if model.schema.limits:
                assert stream.likeliest_limit == forecast.by_limit().loc[stream.origin].idxmax()
    assert stream.origin > data.index[2090]


@pytest.mark.parametrize("method", ["logistic", "analogues", "carl", "arma", "climatology"])
def test_no_limit_is_likelier_than_any(method):
    data = site()
    forecast = tc.fit(data, horizon=3, limits=LIMITS, method=method).forecast(data)
    each = forecast.by_limit().dropna()
    assert (each.max(axis=1) <= forecast.above(1)[each.index] + 1e-12).all()
    broken = (data.visibility < 1000).rolling(3).max().mean()
    assert each.visibility.mean() == pytest.approx(broken, abs=0.06)


@pytest.mark.parametrize(("last", "name"), [((2.45, 3000), "hs"), ((1.5, 1020), "visibility")])
def test_the_answer_names_the_likeliest_limit(last, name, cli, tmp_path):
    data = site()
    data.iloc[-3:] = last
    data.to_csv(path := tmp_path / "site.csv")
    words = ["--horizon", "3h", "--limit", "hs=2.5", "--limit", "visibility=1000:"]
    said = cli("forecast", path, *words).out
    assert "that hs is above 2.5 or visibility below 1000 at some time in the next 3 hours" in said
    assert f"likeliest to be broken is that of {name}" in said
    assert cli("forecast", path, *words, "--json").json["likeliest_limit"] == name


def test_a_saved_rule_is_checked_and_watched(cli, tmp_path, monkeypatch):
    site().to_csv(path := tmp_path / "site.csv")
    model = tmp_path / "model"
    rule = ["--limit=hs=2.5", "--limit=visibility=1000:", "--lasting=2h", "--coverage=75%"]
    assert cli("fit", path, "--horizon", "6h", *rule, "--output", model).status == 0
    assert cli("forecast", path, "--model", model, *rule).status == 0
    for other in ("--limit hs=2", "--lasting 3h", "--rolling 2h", "--coverage 0.5"):
        assert (
            f"{other.split()[0]} is" in cli("forecast", path, "--model", model, *other.split()).err
        )
    feed = "time,visibility,hs\n2021-01-01 00:00,3000,2.9\n2021-01-01 01:00,500,1.5\n"
    path.write_text(feed)
    with path.open() as source:
        monkeypatch.setattr("sys.stdin", source)
        lines = cli("watch", "--model", model).out.splitlines()
    assert [json.loads(line)["likeliest_limit"] for line in lines] == ["hs", "visibility"]


def test_a_fleet_and_a_comparison_take_limits():
    fleet = {"a": site(), "b": site() * [1.3, 3]}
    table = tc.fleet.forecast(fleet, horizon=6, limits=LIMITS, method="persistence")
    assert table.level.tolist() == [1, 1]
    assert table.likeliest_limit["b"] == "hs"
    methods = ["persistence", "climatology"]
    skill = tc.compare(site(), horizon=3, limits=LIMITS, methods=methods).brier_skill
    assert skill["persistence"] > 0.1 > skill["climatology"]


@pytest.mark.parametrize(
    ("rule", "question"),
    [
        ("mean", "Will the mean hs over the next 12 hours be above 2.2?"),
        ("rolling", "Will the highest 8-hour mean of hs in the next 12 hours be above 2.4?"),
        ("lasting", "Will hs stay below 1.6 for 3 hours in the next 12 hours?"),
        ("calm", "Will hs stay below 2.5 and visibility above 1000 for 8 hours in the next 12"),
    ],
)
def test_the_report_asks_in_the_rules_words(rule, question, tmp_path):
    check = tc.backtest(site(), horizon="12h", method="persistence", **RULES[rule])
    tc.report(check, tmp_path / "report.html")
    assert question in (tmp_path / "report.html").read_text("utf-8")


def test_a_run_crosses_when_it_has_lasted_and_a_lone_spike_never():
    series = pd.Series(np.tile([0.0] * 20 + [5] + [0] * 15 + [5] * 4, 20))
    check = tc.backtest(series, horizon=6, lasting=3, above=1, method="persistence")
    assert set(check.episodes().crossed % 40) == {38}
    trial = check.trial(check.level(None, None))
    assert set(trial.cases.rows[~trial.onsets] % 40) == {38, 39}


@pytest.mark.parametrize("rule", ["mean", "rolling", "lasting"])
def test_first_crossings_come_once_the_rule_can_be_met(rule):
    data = site()
    model = tc.fit(data, horizon=6, method="arma", **RULES[rule])
    forecast = model.forecast(data[2500:2700])
    level = model.question.level
    steps = forecast.first_crossing(**{level.side: level.value}).dropna()
    assert steps.columns[steps.any()][0] == {"mean": 6, "rolling": 1, "lasting": 3}[rule]
    np.testing.assert_allclose(steps.sum(axis=1), forecast.chance(level)[steps.index], atol=0.01)


def test_look_alikes_are_of_the_rolling_mean():
    hs = site().hs.interpolate()
    found = tc.methods.look_alikes(
        tc.fit(hs, horizon=3, rolling=4, method="analogues").forecast(hs)
    )
    assert found.observed[0] == pytest.approx(hs[-4:].mean())


def test_limits_go_with_other_columns_and_one_that_never_moves(tmp_path):
    data = site().assign(depth=9.0, tide=np.sin(np.arange(3000) / 2), late=np.nan)
    data.iloc[:2800, -1] = data.hs[:2800].shift(1)
    others = {"covariates": "late", "known_ahead": "tide", "method": "logistic"}
    limits = LIMITS | {"depth": (5, None)}
    tc.fit(data[:2800], horizon=3, limits=limits, **others).save(tmp_path / "model")
    model = tc.load(tmp_path / "model")
    stream = model.stream(data[:2900])
    stream.expect(data[["tide"]])
    chance = stream.update(data.iloc[2900])
    forecast = model.forecast(data, origins=data.index[2900])
    assert chance == pytest.approx(forecast.above(1).item(), abs=1e-5)
    assert stream.likeliest_limit in LIMITS
    assert "late" in [caveat.column for caveat in stream.caveats]


def test_steps_too_thin_for_a_mean_are_counted():
    hs = site(6001, "10min").hs.interpolate().iloc[1:]
    hs = pd.concat([hs.iloc[1:1800:6], hs.iloc[5:1800:6], hs.iloc[1800:]]).sort_index()
    with pytest.warns(tc.TailcastWarning, match="300 of 1,000 steps hold under 80%"):
        tc.fit(hs, step="1h", horizon=3, outcome="mean", method="persistence")


def test_values_in_bursts_have_a_mean():
    hs = site(6000, "10min").hs.interpolate()
    hs = hs[hs.index.minute.isin([10, 20])]
    model = tc.fit(hs, horizon=3, outcome="mean", method="persistence")
    assert model.forecast(hs).above(2).notna().mean() > 0.95


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcome": "sum", "rolling": 3}, "rolling needs"),
        ({"outcome": "rise", "lasting": 3}, "lasting needs"),
        ({"lasting": "13h"}, "must fit inside the window"),
        ({"rolling": 0}, "rolling is 0"),
        ({"coverage": 75}, "0.75 means 75%"),
        ({"outcome": "sum", "coverage": 0.5}, "coverage does not go"),
        ({"limits": LIMITS, "target": "hs"}, "limits or target"),
        ({"limits": LIMITS, "rolling": 3}, "rolling does not go"),
        ({"limits": LIMITS, "outcome": "mean"}, "limits need"),
        ({"limits": {"hs": (2, 1)}}, "in that order"),
        ({"limits": {"hs": 2, "HS": 3}}, "one column"),
        ({"limits": {"wind": 2}}, "'wind' is not in the data"),
        ({"limits": 1.5}, "each column its limit"),
        ({"outcome": "mean", "method": "seasonal-pot"}, 'not "mean"'),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(tc.TailcastError, match=message):
        tc.fit(site()[["hs"]], horizon="12h", **options)
