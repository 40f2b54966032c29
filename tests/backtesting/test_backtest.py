import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import tailcast as tc
from tailcast._support.threads import as_worker


@pytest.fixture(scope="module")
def check(series):
    return tc.backtest(series, horizon=5, method="persistence")


def outcomes_by_pandas(series):
    return series.rolling(5, min_periods=4).max().shift(-5).where(series.notna())


def test_five_blocks_cover_the_last_60_percent(check, series):
    assert len(check.blocks) == 5
    assert check.forecast.index.equals(series.index[-len(check.forecast) :])
    assert check.forecast.above(2).count() == pytest.approx(0.6 * series.count(), abs=1)
    np.testing.assert_array_equal(check.outcomes, outcomes_by_pandas(series)[check.forecast.index])


def test_each_block_is_forecast_by_a_fit_on_its_past(check, series):
    for first, last in check.blocks.itertuples(index=False):
        model = tc.fit(series[:first], horizon=5, method="persistence")
        expected = model.forecast(series).above(2)[first:last]
        pd.testing.assert_series_equal(check.forecast.above(2)[first:last], expected)


def test_the_default_method_neither_leaks_nor_depends_on_the_cores(series):
    short = series[:1500]
    check = tc.backtest(short, horizon=5, blocks=2)
    cut = check.blocks["first"].iloc[-1]
    with as_worker():
        changed = tc.backtest(short.mask(short.index > cut, short + 9), horizon=5, blocks=2)
    pd.testing.assert_series_equal(
        check.forecast.above(2)[:cut], changed.forecast.above(2)[:cut], check_exact=True
    )


def test_a_column_helps_the_default_method_only_if_it_is_known_ahead():
    x, scatter = np.random.default_rng(0).normal(size=(2, 2000))
    data = pd.DataFrame({"y": x + 0.05 * scatter, "x": x})

    def skill(**columns):
        check = tc.backtest(data, target="y", horizon=1, blocks=1, **columns)
        return check.scores(above=1, samples=100).brier_skill

    assert skill() == pytest.approx(0, abs=0.03)
    assert skill(covariates=["x"]) == pytest.approx(0, abs=0.03)
    assert skill(known_ahead=["x"]) > 0.88
    with pytest.raises(tc.TailcastError, match="x"):
        skill(covariates=["x"], known_ahead=["x"])


def test_scores_use_complete_pairs_and_each_blocks_training_base_rate(check, series):
    base = pd.DataFrame(np.nan, check.forecast.index, ["all", "onsets"])
    for first in check.blocks["first"]:
        trained = outcomes_by_pandas(series[:first]).dropna() > 3
        base[first:] = trained.mean(), trained[series[trained.index] <= 3].mean()
    table = pd.DataFrame({"p": check.forecast.above(3), "y": check.outcomes, "base": base["all"]})
    complete = table.dropna()
    assert len(complete) < len(table.dropna(subset="p")) < len(table)
    found = check.scores(above=3)
    calm = complete[series[complete.index] <= 3].assign(base=base.onsets)
    for prefix, part in (("", complete), ("onset_", calm)):
        event = part.y > 3
        brier, log = metrics.brier_score_loss, metrics.log_loss
        expected = {
            "origins": len(part),
            "events": event.sum(),
            "base_rate": event.mean(),
            "brier": brier(event, part.p),
            "auc": metrics.roc_auc_score(event, part.p),
            "brier_skill": 1 - brier(event, part.p) / brier(event, part.base),
            "log_skill": 1 - log(event, part.p.clip(1e-6, 1 - 1e-6)) / log(event, part.base),
        }
        assert {name: found[prefix + name] for name in expected} == pytest.approx(expected, 1e-5)


def test_skill_against_the_baselines(check, series):
    seasonal = tc.backtest(series, horizon=5, method="climatology").scores(above=3)
    found = check.scores(above=3)
    assert found.skill_vs_persistence == 0
    assert found.skill_vs_climatology == pytest.approx(1 - found.brier / seasonal.brier)
    assert "present value did better" not in found.verdict.reason


def test_below_mirrors_above(check, series):
    mirror = tc.backtest(-series, horizon=5, outcome="min", method="persistence", below=-3)
    np.testing.assert_allclose(mirror.scores(), check.scores(above=3))
    assert mirror.episodes().crossed.equals(check.episodes(above=3).crossed)


@pytest.mark.parametrize(("level", "word"), [(99, "never"), (-99, "always")])
def test_a_level_never_or_always_crossed_gives_counts_and_no_verdict(check, level, word):
    found, alarm = check.scores(above=level), check.alarm(above=level, cost=1, loss=20)
    assert found.origins > 3000
    assert found[["auc", "brier_skill", "log_skill", "skill_vs_persistence"]].isna().all()
    assert alarm.worthwhile is False
    assert f"{word} crossed" in found.verdict.reason == alarm.verdict.reason


def test_blocks_with_nothing_to_learn_from_are_left_out(series):
    dry_at_first = series.mask(np.arange(len(series)) < 2600, 0.0)
    with pytest.warns(tc.TailcastWarning, match="leaves out its first 1 block of 5"):
        check = tc.backtest(dry_at_first, horizon=5, method="persistence")
    assert len(check.blocks) == 4
    assert check.scores(above=3).brier_skill > 0


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (20, {}, "too short"),
        (900, {"blocks": 0}, "blocks is 0"),
        (900, {"blocks": 10**6}, "the limit"),
        (900, {"share": 60}, "share is 60"),
        (900, {"covariate": "x"}, "Did you mean 'covariates'"),
    ],
)
def test_bad_backtests_are_refused(series, rows, options, message):
    with pytest.raises(tc.TailcastError, match=message):
        tc.backtest(series[:rows], horizon=5, method="persistence", **options)


def test_results_read_well_in_a_terminal_and_a_notebook(series):
    check = tc.backtest(series.rename("<b>x\x1b"), horizon=5, method="persistence", above=3)
    assert "highest <b>x\\x1b in the next 5 hours" in repr(check)
    assert "<b>" not in check._repr_html_()
    for result, question in ((check.scores(), "trusted"), (check.alarm(cost=1, loss=9), "on")):
        assert f"{question}? {result.verdict.answer}." in repr(result)
        assert "<table" in result._repr_html_()
    assert "auc" in repr(check.scores()[["auc"]])


@pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")
def test_a_river_that_starts_dry_is_compared_with_the_baselines_once_they_can_learn():
    flow = np.append(np.zeros(200), np.random.default_rng(0).gamma(2, size=200))
    check = tc.backtest(flow, horizon=3, method="pretrained")
    rival = tc.backtest(flow, horizon=3, method="persistence")
    assert len(rival.forecast) < len(check.forecast)
    event = rival.outcomes.dropna() > 3
    own, other = (each.forecast.above(3)[event.index] for each in (check, rival))
    skill = 1 - np.sum((own - event) ** 2) / np.sum((other - event) ** 2)
    assert check.scores(above=3).skill_vs_persistence == pytest.approx(skill)
    assert check.value_curve(above=3, cost_ratios=[0.2]).persistence.isna().all()


def test_a_river_that_stays_dry_is_scored_without_the_baselines():
    scores = tc.backtest(np.zeros(200), horizon=3, method="pretrained").scores(above=3)
    assert scores.events == 0
    assert np.isnan(scores.skill_vs_persistence)
    assert scores.verdict.answer == "No verdict"
