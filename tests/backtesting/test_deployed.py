"""A saved model, tested on what came after its training."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import tailcast as tc

ASK = {"horizon": 1, "method": "persistence"}


def record(rows=6000, seed=0):
    values = signal.lfilter([1], [1, -0.8], np.random.default_rng(seed).normal(size=rows))
    return pd.DataFrame({"y": values}, pd.date_range("2020", periods=rows, freq="h", name="time"))


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2020", periods=900, freq="h", tz="Asia/Tokyo"),
        pd.period_range("1900", periods=900, freq="M"),
        pd.timedelta_range(0, periods=900, freq="s"),
        pd.RangeIndex(900),
        pd.Index(np.arange(900) / 4),
    ],
    ids=lambda index: str(index.dtype),
)
def test_it_scores_the_models_own_forecasts_after_its_training(index):
    data = record(900).set_axis(index)
    model = tc.fit(data.iloc[:500], **ASK)
    given = data.tz_convert("UTC") if hasattr(index, "tz") else data
    chances = model.forecast(data).above(1).to_numpy()[500:-1]
    brier = np.mean((chances - (data.y.to_numpy()[501:] > 1)) ** 2)
    assert tc.backtest(given, model=model).scores(above=1).brier == pytest.approx(brier)


def test_without_the_training_rows_skill_is_against_the_tests_own_rate():
    data = record()
    with pytest.warns(tc.TailcastWarning, match="favours them"):
        check = tc.backtest(data[3000:], model=tc.fit(data[:3000], **ASK), above=2)
    scores = check.scores()
    reference = scores.base_rate * (1 - scores.base_rate)
    assert scores.brier_skill == pytest.approx(1 - scores.brier / reference, abs=1e-3)


def test_coverage_is_that_of_the_known_shift():
    noise = pd.Series(np.random.default_rng(0).normal(size=20_000))
    model = tc.fit(noise[:10_000], horizon=1, method="climatology")
    table = tc.backtest(noise + 0.5 * (noise.index >= 10_000), model=model).coverage()
    expected = stats.norm.cdf(stats.norm.ppf(table.index) - 0.5)
    np.testing.assert_allclose(table.observed, expected, atol=0.02)
    assert table.off.all()


def test_ties_are_no_cause_to_refit():
    rain = pd.Series(np.random.default_rng(0).normal(-1, 1, 8000).clip(0))
    check = tc.backtest(rain, model=tc.fit(rain[:4000], horizon=1, method="climatology"))
    np.testing.assert_allclose(check.coverage().observed, check.coverage().index, atol=0.02)


def test_it_says_whether_to_refit_where_there_is_no_episode():
    data = record()
    model = tc.fit(data[:5000], horizon=6, method="persistence")
    calm = tc.backtest(data, model=model)
    assert calm.scores(above=30).verdict.answer == "No verdict"
    assert calm.still_right(above=30).answer == "Yes"
    assert tc.backtest(data[:5060], model=model).still_right().answer == "No verdict"
    wilder = pd.concat([data[:5000], 3 * data[5000:]])
    assert "Refit it" in str(tc.backtest(wilder, model=model).still_right(above=30))


def test_what_would_flatter_or_be_ignored_is_refused():
    data = record(900)
    model = tc.fit(data[:500], **ASK)
    with pytest.raises(tc.TailcastError, match="trained up to 2020-01-21 19:00"):
        tc.backtest(data[:500], model=model)
    with pytest.raises(tc.TailcastError, match="its own horizon"):
        tc.backtest(data, model=model, horizon=3)
    with pytest.raises(tc.TailcastError) as refusal:
        tc.backtest(data, model=replace(model, trained=()))
    assert "share" in refusal.value.remedies
    assert len(tc.backtest(data, model=replace(model, trained=()), share=0.2).forecast) == 180
    assert len(tc.backtest(data, model=model, share=0.9).forecast) == 400


def test_the_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record().to_csv("a.csv")
    tc.fit(record()[:4000], **ASK).save("a.tailcast")
    command = ("backtest", "a.csv", "--model", "a.tailcast")
    assert "Is the model still right? Yes." in cli(*command).out
    answer = cli(*command, "--above", 2, "--json", "--report", "a.html").json
    assert answer["origins"] == 1999
    assert answer["verdict"]["still_right"].startswith("Yes")
    assert "--model a.tailcast" in (tmp_path / "a.html").read_text("utf-8")
    assert "--horizon is 9" in cli(*command, "--horizon", 9).err
    assert "needs a level" in cli(*command, "--cost", 1, "--loss", 5).err


def test_without_a_level_the_command_says_which_horizon_it_tested(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record().to_csv("a.csv")
    tc.fit(record()[:4000], **ASK | {"horizon": ["1h", "3h"]}).save("a.tailcast")
    command = ("backtest", "a.csv", "--model", "a.tailcast")
    assert "longest horizon, 3h" in " ".join(cli(*command).out.split())
    assert cli(*command, "--json").json["horizon"] == "3h"
