"""The sentences suit the outcome, the side and the alarm that they are about."""

import re

import numpy as np
import pandas as pd
import pytest

import tailcast as tc
from tailcast.backtesting.review import Review
from tailcast.report.pages import backtest_page

SPIKES = np.where(np.arange(2000) % 40 == 0, 9.0, np.arange(2000) % 3)
FORESIGHT = np.roll(SPIKES == 9, -1).astype(float)


@pytest.fixture(scope="module")
def falls():
    prices = pd.Series(100 * np.exp(np.random.default_rng(0).normal(0, 0.02, 900).cumsum()))
    asked = {"horizon": 5, "outcome": "fall", "relative": True, "method": "persistence"}
    return tc.backtest(prices, **asked)


@pytest.mark.parametrize(
    ("level", "words"),
    [(0.07, "above 7%?"), (5, "above 500%?"), (-0.05, "above -5% (a negative fall is a rise)?")],
)
def test_a_relative_level_is_a_percentage(falls, level, words):
    assert Review.of(falls, level).question.endswith(words)


def test_the_report_of_a_relative_fall_gives_its_peaks_as_percentages(falls, tmp_path):
    page = tc.report(falls, tmp_path / "r.html", above=0.07).read_text("utf-8")
    assert f"{falls.episodes(0.07).peak.max():.1%}" in page
    assert "before the series" not in page


def test_the_question_has_the_files_unit(series):
    data = series.to_frame()
    data.attrs["units"] = {"x": "m"}
    check = tc.backtest(data, horizon=3, method="persistence")
    assert Review.of(check, 3).question.endswith("above 3 m?")


def test_a_column_taken_as_known_ahead_is_owned_up_to(series):
    data = pd.DataFrame({"x": series, "rain": np.cos(np.arange(len(series)))})[:600]
    check = tc.backtest(data, target="x", horizon=2, known_ahead="rain", blocks=1)
    assert "except rain, taken as known" in Review.of(check, 1).basis


def test_an_alarm_with_nothing_to_count_recites_no_zeros(scripted):
    perfect = scripted(SPIKES, FORESIGHT, horizon=1).alarm(5, threshold=0.5)
    assert perfect.record.endswith("It gave no false alarm.")
    silent = scripted(SPIKES, 0 * FORESIGHT, horizon=1).alarm(5, threshold=0.5)
    assert silent.record.endswith(f"was never on, and so missed {perfect.caught} episodes.")


def test_a_learnt_threshold_is_named_and_so_is_the_stretch_that_chose_it(series):
    check = tc.backtest(series, horizon=3, method="persistence")
    review = Review.of(check, 3, budget=2, per="week")
    assert f"use a threshold of {review.alarm.threshold:.3g}." in review.record
    assert "first stretch" in review.record
    assert review.alarm.advice in str(backtest_page(review).verdict)
    assert "From now on" not in Review.of(check, 3, cost=1, loss=5).record


@pytest.mark.parametrize("level", [2, 3, 4])
def test_the_costs_that_are_said_to_pay_get_a_yes(series, level):
    check = tc.backtest(series, horizon=5, method="persistence")
    _, worth = Review.of(check, level).verdicts.values()
    for cost in re.findall(r"([\d.]+)%", worth.reason):
        assert check.alarm(level, cost=float(cost), loss=100).verdict.answer == "Yes"
    assert worth.answer == "It depends"


def test_the_reason_for_no_verdict_is_given_once(falls):
    trust, worth = Review.of(falls, 0.9, cost=1, loss=5).verdicts.values()
    assert trust.answer == worth.answer == "No verdict"
    assert "never crossed" in trust.reason
    assert "never crossed" not in worth.reason
