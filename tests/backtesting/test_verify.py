"""Anyone's forecasts as a backtest; the CRPS and the PIT; and rival rules."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.stats import norm, poisson

import tailcast as tc
from tailcast.backtesting.rivals import predict_linear
from tailcast.errors import collect_notices

pytestmark = pytest.mark.filterwarnings("ignore:The data hold little")

TIMES = pd.date_range("2020", periods=8000, freq="h")
X = pd.Series(lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=8000)), TIMES, name="x")
NEXT = 0.9 * X[3000:]  # the mean of the next value, which is normal with a deviation of 1
PERCENTS = np.arange(1, 100) / 100


def normal_quantiles(means, spread=1.0, chances=PERCENTS):
    values = means.to_numpy()[:, None] + spread * norm.ppf(chances)
    return pd.DataFrame(values, means.index, chances)


def calm(rows):
    return np.random.default_rng(0).random(rows) / 10


def notices_of(data, **options):
    with collect_notices(silent=True):
        return " ".join(tc.verify(data, **options).notices)


@pytest.mark.parametrize("options", [{}, {"decide_at": "06:00"}, {"lead": 2, "rolling": 3}])
def test_our_own_chances_give_the_same_scores_and_alarms(series, options):
    ours = tc.backtest(series, horizon=5, above=3, method="persistence", **options)
    asked = {name: value for name, value in options.items() if name != "decide_at"}
    again = tc.verify(series, horizon=5, above=3, chances=ours.forecast.above(3), **asked)
    names = ["origins", "episodes", "brier", "log_score", "auc"]
    if not options:
        names = ours.scores().index
    pd.testing.assert_series_equal(again.scores()[names], ours.scores()[names])
    rule = {"cost": 1, "loss": 8, "hold": 2}
    pd.testing.assert_frame_equal(again.alarm(**rule).alarms, ours.alarm(**rule).alarms)
    pd.testing.assert_frame_equal(again.alarm(**rule).crossings, ours.alarm(**rule).crossings)
    assert again.alarm(**rule).false_alarms_per_year == ours.alarm(**rule).false_alarms_per_year
    both = tc.compare({"ours": ours, "again": again})
    assert both.margin["again"] == 0


def test_chances_at_a_floor_are_of_reaching_it():
    free = (X + 3).clip(lower=0)
    asked = {"horizon": 4, "outcome": "min", "below": 0}
    with collect_notices(silent=True):
        ours = tc.backtest(free, method="persistence", **asked)
        again = tc.verify(free, chances=ours.forecast.below(0), **asked)
    assert again.scores().brier == ours.scores().brier
    assert again.scores().events > 100


def test_crps_agrees_with_scoringrules():
    import scoringrules

    counts = X.round().clip(lower=-2)  # ties, and a floor
    outcomes = counts.shift(-1)[NEXT.index][:-1]
    table = normal_quantiles(NEXT).round().clip(lower=-2)[:-1]
    expected = scoringrules.crps_quantile(outcomes.values, table.values, PERCENTS, backend="numpy")
    assert tc.scores.crps(table, outcomes) == pytest.approx(expected.mean())
    found = tc.verify(counts, horizon=1, quantiles=table).distribution_scores()
    assert found.crps == pytest.approx(expected.mean())
    members = table.iloc[:, ::-9].copy()
    members["absent"] = np.nan
    expected = scoringrules.crps_ensemble(
        outcomes.values, members.values[:, :-1], estimator="nrg", backend="numpy"
    )
    found = tc.verify(counts, horizon=1, members=members).distribution_scores()
    assert found.crps == pytest.approx(expected.mean())


class Truth:
    """A method, predictor and distribution in one: the next value's law, cut at a floor."""

    def __init__(self, floor, means=None):
        self.floor, self.means = floor, means

    def fit(self, past, question, seed):
        return self

    def start(self):
        return None

    def advance(self, state, rows, wanted):
        return None, Truth(self.floor, 0.9 * rows.covariates[wanted, 0])

    def above(self, levels):
        return np.where(levels < self.floor, 1, norm.sf(levels, self.means))

    def below(self, levels):
        return np.where(levels <= self.floor, 0, norm.cdf(levels, self.means))


@pytest.mark.parametrize("floor", [-99, 0])
def test_crps_has_its_closed_form_and_the_pit_is_flat(floor):
    """The censored normal's CRPS is from Jordan, Krüger and Lerch (2019), J. Stat. Softw. 90."""
    data = pd.DataFrame({"y": X.clip(lower=floor), "x": X})
    check = tc.backtest(data, target="y", covariates="x", horizon=1, method=Truth(floor))
    means = 0.9 * X[check.forecast.index]
    z, low = check.outcomes - means, floor - means
    normal = z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - 1 / np.sqrt(np.pi)
    cut = low * norm.cdf(low) ** 2 + 2 * norm.pdf(low) * norm.cdf(low)
    expected = (normal - cut + norm.cdf(np.sqrt(2) * low) / np.sqrt(np.pi)).mean()
    found = check.distribution_scores()
    assert found.crps == pytest.approx(expected, rel=0.002)
    assert found.crps_lower < found.crps < found.crps_upper
    if floor < 0:  # both forecasts are normal, so their scores go as their deviations
        assert found.crps_skill_lower < 1 - np.sqrt(1 - 0.81) < found.crps_skill_upper
    np.testing.assert_allclose(check.pit().observed, 0.1, atol=0.015)


def test_the_pit_of_given_forecasts():
    rng = np.random.default_rng(1)
    members = pd.DataFrame(NEXT.values[:, None] + rng.normal(size=(len(NEXT), 4)), NEXT.index)
    few = normal_quantiles(NEXT, chances=[0.05, 0.5, 0.95])
    for given in ({"members": members}, {"quantiles": few}):
        table = tc.verify(X, horizon=1, **given).pit()
        np.testing.assert_allclose(table.observed, table.expected, atol=0.015)
    narrow = tc.verify(X, horizon=1, quantiles=normal_quantiles(NEXT, 0.5)).pit()
    assert narrow.observed[0] == pytest.approx(norm.cdf(0.5 * norm.ppf(0.1)), abs=0.015)
    rates = pd.Series(rng.gamma(2, 0.5, len(TIMES)), TIMES)
    counts = pd.Series(rng.poisson(rates), TIMES).shift(1)
    tied = pd.DataFrame(poisson.ppf(PERCENTS, rates.values[:, None]), TIMES, PERCENTS)
    table = tc.verify(counts, horizon=1, quantiles=tied[1:], missing=[]).pit()
    np.testing.assert_allclose(table.observed, 0.1, atol=0.01)


def test_quantiles_give_a_levels_chance():
    table = normal_quantiles(NEXT, chances=np.arange(5, 100, 5) / 100)
    check = tc.verify(X, horizon=1, quantiles=table.rename(columns=lambda p: f"q{100 * p:.0f}"))
    np.testing.assert_allclose(check.forecast.above(2), norm.sf(2, NEXT), atol=0.004)
    np.testing.assert_allclose(check.forecast.quantile(0.5), NEXT)


CHANCES = pd.Series(norm.sf(2, NEXT), NEXT.index)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"chances": 100 * CHANCES}, "from 0 to 1"),
        ({"quantiles": pd.DataFrame({0.1: NEXT, 0.9: NEXT.clip(upper=3)})}, "cross"),
        ({"quantiles": pd.DataFrame({"low": NEXT, "high": NEXT})}, "probability"),
        ({"quantiles": pd.DataFrame({"q1": NEXT, "q2": NEXT, "q3": NEXT})}, "probability"),
        ({"chances": CHANCES.shift(freq="30min")}, "No origin"),
        ({"chances": CHANCES.to_numpy()}, "No origin"),
        ({"chances": CHANCES.tz_localize("UTC")}, "zone"),
        ({"chances": pd.concat([CHANCES, CHANCES])}, "several rows"),
        ({"chances": CHANCES, "members": CHANCES}, "2 kinds"),
        ({"members": CHANCES}, "two columns"),
        ({"chances": CHANCES, "method": "blend"}, "no method"),
        ({"chances": CHANCES, "start": "2031"}, "period"),
    ],
)
def test_bad_input_is_refused_by_cause(given, cause):
    with pytest.raises(tc.TailcastError, match=cause):
        tc.verify(X, horizon=1, above=2, **given)


def test_chances_answer_only_their_own_level():
    check = tc.verify(X, horizon=1, above=2, chances=CHANCES)
    for ask in (lambda: check.scores(3), check.pit, lambda: check.forecast.explain(2)):
        with pytest.raises(tc.TailcastError, match=r"given|one level"):
            ask()


@pytest.mark.parametrize("horizon", [1, 6, 24])
def test_stamps_that_are_a_window_out_get_a_notice(horizon):
    asked = {"horizon": horizon, "above": 3}
    chances = tc.backtest(X, method="persistence", **asked).forecast.above(3)
    assert notices_of(X, chances=chances, **asked) == ""
    assert notices_of(X, chances=chances.ewm(span=12).mean() / 2, **asked) == ""
    assert "window's end" in notices_of(X, chances=chances.shift(horizon, "h"), **asked)
    assert "came after" in notices_of(X, chances=chances.shift(-horizon, "h"), **asked)
    # A weather model sees the outcome through noise, and not the present value.
    outcome = X.rolling(horizon).max().shift(-horizon).dropna()
    seen = outcome + np.random.default_rng(2).normal(size=len(outcome))
    slope, constant = np.polyfit(seen, outcome, 1)
    mean = slope * seen + constant
    outside = pd.Series(norm.sf(3, mean, (outcome - mean).std()), mean.index)[3000:]
    assert notices_of(X, chances=outside, **asked) == ""
    if horizon > 1:
        assert "window's end" in notices_of(X, chances=outside.shift(horizon, "h"), **asked)


@pytest.mark.parametrize("horizon", [2, 3, 6, 9])
@pytest.mark.parametrize("outcome", ["max", "end"])
def test_foreseeing_a_tide_is_no_leak(horizon, outcome):
    tide = 20 * np.sin(2 * np.pi * np.arange(len(X)) / 12.42) + 0 * X
    ahead = (tide.rolling(horizon).max() if outcome == "max" else tide).shift(-horizon)
    quantiles = normal_quantiles(ahead[3000:] + 0.9**horizon * X[3000:], 2, [0.1, 0.5, 0.9])
    assert notices_of(tide + X, horizon=horizon, outcome=outcome, quantiles=quantiles) == ""


def test_a_period_bounds_the_origins_and_not_their_windows():
    period = {"start": "2020-06", "end": "2020-07"}
    ours = tc.backtest(X, horizon=5, method="persistence", **period)
    saved = tc.backtest(X, model=tc.fit(X[:3000], horizon=5, method="persistence"), **period)
    given = tc.verify(X, horizon=5, above=2, chances=CHANCES, **period)
    for check in (ours, saved, given):
        assert check.forecast.index.equals(X["2020-06":"2020-07"].index)
        assert check.scores(2).origins == 61 * 24


def test_results_are_compared_on_the_origins_that_all_have():
    true = tc.verify(X, horizon=1, above=2, chances=CHANCES[:"2020-10"])
    usual = tc.backtest(X, horizon=1, method="climatology")
    table = tc.compare({"usual": usual, "true": true})
    shared = usual.forecast.index.intersection(true.forecast.index)
    assert table.origins.tolist() == [len(shared)] * 2
    assert table.brier["true"] == pytest.approx(tc.scores.brier(CHANCES[shared], X.shift(-1) > 2))
    assert table.margin_lower["true"] > 0
    with pytest.raises(tc.TailcastError, match="different questions"):
        tc.compare({"true": true, "other": tc.backtest(X, horizon=2, method="climatology")})


def test_rules_by_hand(scripted):
    values = calm(200)
    values[120:126] = [1, 2, 3, 4, 5, 6]  # a ramp
    values[150:152] = [3.6, 3.6]  # a step that stops short
    values[180] = 9  # a spike
    check = scripted(values, np.zeros(200), horizon=3, above=4.5)
    table = check.against(["static:3.5", "linear:2h"], threshold=0.3)
    assert table[["caught", "missed", "false_alarms"]].T.to_dict("list") == {
        "forecast": [0, 2, 0],
        "static:3.5": [1, 1, 2],  # on the spike itself it is too late, and then false
        "linear:2h": [1, 1, 2],
    }
    assert table.median_warning[1:].tolist() == [pd.Timedelta("1h"), pd.Timedelta("3h")]
    with pytest.raises(tc.TailcastError) as refusal:
        check.against("holt:3", threshold=0.3)
    assert "against" in refusal.value.remedies


@pytest.mark.skipif(not shutil.which("promtool"), reason="no promtool on PATH")
def test_the_line_is_that_of_prometheus(tmp_path):
    values = (50 + X[:60]).round(3).to_numpy(copy=True)
    values[[20, 33, 34]] = np.nan
    ends = predict_linear(values, 12, 24)
    # A second under the hour leaves out the range's first sample, as Prometheus 3 does itself.
    cases = [
        {
            "expr": f"abs(predict_linear(m[59m59s], 7200) - {float(ends[k])!r}) < bool 1e-8",
            "eval_time": f"{5 * k}m",
            "exp_samples": [{"labels": "{}", "value": 1}],
        }
        for k in range(1, 60)
    ]
    given = {"series": "m", "values": " ".join(map(str, values)).replace("nan", "_")}
    test = {"interval": "5m", "input_series": [given], "promql_expr_test": cases}
    (tmp_path / "test.yml").write_text(json.dumps({"tests": [test]}))
    done = subprocess.run(["promtool", "test", "rules", tmp_path / "test.yml"], capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_flood_under_way_is_neither_caught_nor_missed(scripted):
    values = calm(200)
    values[75:90] = 5
    check = scripted(values, np.where(values > 4, 0.9, 0), horizon=3, above=4)
    alarm = check.alarm(threshold=0.5)
    assert (alarm.caught, alarm.missed, alarm.under_way, alarm.hit_rate) == (0, 0, 1, 1)
    assert "Under way when first seen" in tc.report(check, None)


def test_a_warning_counts_though_the_gauge_then_fails(scripted):
    values, chances = calm(200), np.zeros(200)
    values[150], values[151:170], chances[148] = 5, np.nan, 0.9
    alarm = scripted(values, chances, horizon=6, above=4).alarm(threshold=0.5)
    assert (alarm.caught, alarm.missed, alarm.warning_steps) == (1, 0, 2)


def test_misses_are_ranked_by_what_came_unwarned(scripted):
    values = calm(300)
    values[150:220] = 3.04
    values[210], values[260] = 9.47, 5
    chances = np.where(values == 3.04, 0.9, 0)
    check = scripted(values, chances, horizon=3, above=3)
    crossings = check.alarm(threshold=0.5).crossings
    assert crossings.unwarned.tolist() == [3.04, 5]
    assert crossings.peaked.tolist() == TIMES[[210, 260]].tolist()
    page = tc.report(check, None, threshold=0.37)
    misses = page[page.index("Reached unwarned") :]
    assert misses.index("5.00") < misses.index("3.04") < misses.index("2020-01-09 18:00")
    assert page.count("<td>37% or more</td>") == 6  # the savings, by the threshold that was given
    assert "<td>5% or more</td>" in tc.report(check, None)


@pytest.mark.parametrize("horizon", [1, 4])
def test_an_outside_forecasts_quantiles_are_its_own_chances(horizon):
    """The runs are the true law of each step, so there is nothing to add to them."""
    chances, rows = [0.1, 0.5, 0.9], []
    for lead in range(1, horizon + 1):
        spread = np.sqrt((1 - 0.81**lead) / 0.19)
        table = normal_quantiles(0.9**lead * X[:3000], spread, chances)
        rows.append(table.stack().rename("x").rename_axis(["issued", "quantile"]).reset_index())
        rows[-1]["time"] = rows[-1].issued + pd.Timedelta(hours=lead)
    runs = pd.concat(rows)
    with collect_notices(silent=True):
        check = tc.backtest(X[:3000], horizon=horizon, forecasts=runs, method="regression-cdf")
    scores = check.scores(2)
    assert scores.skill_vs_forecasts < 0.02
    assert scores.addition.answer != "Yes"


def test_the_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.rename_axis("time").to_csv("x.csv")
    normal_quantiles(NEXT, chances=[0.1, 0.5, 0.9]).rename_axis("origin").to_csv("q.csv")
    asked = ["x.csv", "--horizon", 1, "--above", 2, "--threshold", 0.3, "--against", "static:1"]
    ours = cli("backtest", *asked, "--method", "persistence", "--output", "p.csv", "--json").json
    again = cli("verify", *asked, "--chances", "p.csv", "--json").json
    assert again["brier"] == pytest.approx(ours["brier"])
    assert again["against"] == ours["against"]
    run = cli("verify", *asked, "--quantiles", "q.csv", "--start", "2020-07", "--report", "r.html")
    assert "from 1 July 2020" in run.out.replace("\n", " ")
    assert "crps_skill" in run.out
    assert "CRPS skill" in (tmp_path / "r.html").read_text("utf-8")
    assert cli("verify", *asked).status == 2
