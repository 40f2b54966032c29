import numpy as np
import pandas as pd
import pytest

import tailcast as tc

START = pd.Timestamp("2020")


def hour(number):
    return START + pd.Timedelta(hours=number)


@pytest.fixture(scope="module")
def story(scripted):
    """Three storms and a horizon of 4: one foreseen, one seen too late, one missed."""
    values, chances = np.random.default_rng(0).random(500), np.zeros(500)
    values[[250, 251, 300, 301, 350]] = 5, 7, 6, 5, 9
    chances[[248, 249, 250, 300]] = 0.9
    chances[[400, 402]] = 0.5, 0.6  # a false alarm that flickers
    chances[499] = 0.7  # an alarm whose window is not over
    return scripted(values, chances, horizon=4, above=4)


def test_the_counts_of_a_known_story(story):
    alarm = story.alarm(cost=1, loss=2)
    assert (alarm.origins, alarm.events, alarm.episodes) == (296, 14, 3)
    assert (alarm.caught, alarm.missed, alarm.false_alarms) == (1, 2, 2)
    assert (alarm.hit_rate, alarm.false_alarm_rate) == (4 / 14, 2 / 282)
    assert alarm.false_alarm_ratio == 2 / 6
    assert alarm.median_warning == pd.Timedelta("2h")
    assert alarm.false_alarms_per_year == pytest.approx(2 / 296 * 24 * 365.2425)
    assert (alarm.span, alarm.false_alarms_per_span) == ("week", pytest.approx(2 / 296 * 168))
    # Never acting costs 14 × 2, the alarm 6 + 10 × 2, and a perfect forecast 14.
    assert (alarm.value, alarm.saving) == pytest.approx((2 / 14, 2 / 28))
    assert not alarm.worthwhile
    assert alarm.crossings.crossed.tolist() == [hour(250), hour(300), hour(350)]
    assert alarm.crossings.peak.tolist() == [7, 6, 9]
    assert alarm.alarms.start.tolist() == list(map(hour, [248, 300, 400, 402, 499]))
    assert alarm.alarms.event.tolist() == [True, True, False, False, pd.NA]


@pytest.mark.parametrize("hold", [1, "1h"])
def test_hold_joins_a_flickering_alarm(story, hold):
    alarm = story.alarm(cost=1, loss=2, hold=hold)
    assert alarm.false_alarms == 1
    assert alarm.alarms.iloc[2][["start", "end"]].tolist() == [hour(400), hour(403)]


@pytest.mark.parametrize(("outcome", "lead"), [("max", 3), ("rise", 0), ("end", 0), ("end", 2)])
def test_a_spike_is_dated_whatever_the_question(scripted, outcome, lead):
    values = np.random.default_rng(0).random(500)
    values[300] = 9
    check = scripted(values, np.ones(500), horizon=4, outcome=outcome, lead=lead, above=4)
    assert check.episodes().crossed.tolist() == [hour(300)]
    assert check.alarm(threshold=0.5).warning_steps == 4 + lead


def test_an_alarm_with_less_warning_than_the_lead_is_late(scripted):
    values, chances = np.random.default_rng(0).random(600), np.zeros(600)
    for start, warning in [(300, 8), (400, 6), (500, 2)]:
        values[start : start + 10] = 9
        chances[start - warning : start + 5] = 0.9
    check = scripted(values, chances, horizon=4, lead=6, above=4)
    alarm = check.alarm(threshold=0.5)
    assert (alarm.caught, alarm.missed, alarm.late) == (2, 1, 1)
    assert alarm.crossings.warning_steps.tolist() == [8, 6, 2]
    assert check.episodes().chance.tolist() == [0.9, 0.9, 0]
    assert "For 1 more it came late" in alarm.record


def test_an_episode_first_seen_under_way_was_not_caught_in_time(scripted):
    values = np.random.default_rng(0).random(500)
    values[290:300], values[300:305] = np.nan, 9
    alarm = scripted(values, (values > 4) * 0.9, horizon=4, above=4).alarm(threshold=0.5)
    assert (alarm.episodes, alarm.caught) == (1, 0)


def test_knowing_only_that_all_is_calm_is_no_skill_at_onsets(scripted):
    """A chain of two states: an event begins with the chance 0.05, and goes on with 0.95."""
    state = np.cumsum(np.random.default_rng(0).random(20_000) < 0.05) % 2
    scores = scripted(1.0 * state, np.where(state, 0.95, 0.05), horizon=1).scores(above=0.5)
    assert scores.brier_skill == pytest.approx(1 - 0.05 * 0.95 / 0.25, abs=0.02)
    assert scores.onset_brier_skill == pytest.approx(0, abs=0.01)
    assert scores.verdict.answer == "Partly"


def test_the_rule_runs_on_across_blocks_and_gaps(series):
    check = tc.backtest(series.dropna(), horizon=5, method="persistence", above=3, blocks=40)
    reached = (check.forecast.above(3) >= 0.3).astype(float)
    expected = reached.rolling("7h").max() > 0
    assert check.alarm(threshold=0.3, hold="6h").on.tolist() == expected.tolist()


@pytest.mark.parametrize("rule", [{"threshold": "learn"}, {"budget": 2, "per": "week"}])
def test_a_threshold_never_depends_on_the_cases_that_score_it(scripted, rule):
    rng = np.random.default_rng(1)
    values = rng.random(5000)
    chances = np.roll(values, -1) * rng.random(5000)
    check = scripted(values, chances, horizon=1, above=0.9)
    before = check.alarm(cost=1, loss=8, **rule)
    later = (check.blocks["first"].iloc[3] - START) // pd.Timedelta("1h") + 1
    values[later:] = 1 - values[later:]
    after = scripted(values, chances, horizon=1, above=0.9).alarm(cost=1, loss=8, **rule)
    assert after.thresholds[:-1].equals(before.thresholds[:-1])
    assert after.threshold != before.threshold


def test_learning_mends_a_miscalibrated_forecast(scripted):
    values = np.random.default_rng(2).random(3000)
    check = scripted(values, np.roll(values > 0.9, -1) / 50, horizon=1, above=0.9)
    assert check.alarm(cost=1, loss=5).value == 0
    assert check.alarm(cost=1, loss=5, threshold="learn").value == pytest.approx(0.8, abs=0.05)


def test_a_budget_holds_on_later_blocks(series):
    check = tc.backtest(series, horizon=5, method="persistence", above=3)
    alarm = check.alarm(budget=15, per="month")
    assert alarm.false_alarms_per_span == pytest.approx(15, rel=0.4)
    assert not alarm.on[: check.blocks["last"][0]].any()
    assert (len(alarm.thresholds), alarm.worthwhile) == (4, None)


def test_the_value_curve_is_the_alarm_at_each_ratio(series):
    check = tc.backtest(series, horizon=5, method="persistence", above=3)
    curve = check.value_curve(cost_ratios=[0.1, 0.5], hold=2)
    alarms = [check.alarm(cost=1, loss=n, hold=2) for n in (10, 2)]
    for name in ("value", "value_lower", "value_upper"):
        assert curve[name].tolist() == [getattr(alarm, name) for alarm in alarms]
    assert curve.persistence.equals(curve.value)


@pytest.mark.parametrize(("method", "runs"), [("persistence", 100), ("mixture", 20)])
def test_white_noise_is_rarely_worthwhile(method, runs):
    """The cost ratio equals the base rate, where luck most easily shows a value."""
    verdicts = []
    for seed in range(runs):
        noise = np.random.default_rng(seed).normal(size=1500)
        check = tc.backtest(noise, horizon=3, method=method, blocks=2)
        alarm = check.alarm(above=1.82, cost=1, loss=10, samples=300)
        assert alarm.value_lower <= alarm.value <= alarm.value_upper
        verdicts.append(alarm.worthwhile)
    assert sum(verdicts) <= 0.05 * runs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost": 20, "loss": 20}, "acting never pays"),
        ({"cost": -1, "loss": 20}, "cost is -1"),
        ({"cost": 1}, "both the cost"),
        ({}, "Give both"),
        ({"threshold": 5}, "from 0 to 1"),
        ({"threshold": "best"}, "learn"),
        ({"threshold": "learn"}, "Give both"),
        ({"threshold": 0.5, "budget": 3}, "not both"),
        ({"budget": 3, "per": "fortnight"}, "per is 'fortnight'"),
        ({"threshold": 0.5, "hold": -1}, "hold is -1"),
        ({"threshold": 0.5, "hold": "90min"}, "1.5 steps"),
    ],
)
def test_bad_alarms_are_refused(story, options, message):
    with pytest.raises(tc.TailcastError, match=message):
        story.alarm(**options)
