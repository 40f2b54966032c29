import numpy as np
import pytest

import tailcast as tc
from tailcast.scores import AlarmRule, threshold_for_budget


@pytest.mark.parametrize("hold", [0, 1, 5])
def test_one_value_at_a_time_equals_all_at_once_and_the_definition(hold):
    rng = np.random.default_rng(hold)
    p = np.where(rng.random(300) < 0.1, np.nan, rng.random(300).round(1))
    gaps = rng.integers(1, 4, 300)
    times, rule = np.cumsum(gaps), AlarmRule(0.8, hold)
    expected = [((p >= 0.8) & (times <= now) & (times >= now - hold)).any() for now in times]
    assert rule.advance(rule.start(), p, times)[1].tolist() == expected
    state, live = rule.start(), []
    for chance, gap in zip(p, gaps, strict=True):
        state, (on,) = rule.advance(state, chance, gap)
        live.append(on)
    assert live == expected


@pytest.mark.parametrize("options", [(5, 0), (np.nan, 0), ("high", 0), (0.5, -1), (0.5, 1.5)])
def test_a_bad_rule_is_refused(options):
    with pytest.raises(tc.TailcastError):
        AlarmRule(*options)


def test_a_budget_is_not_met_by_an_alarm_that_never_ends():
    p = np.tile([0.01, 0.01, 0.01, 0.4, 0.01, 0.01, 0.01, 0.9], 10)
    event = p > 0.5
    assert 0.4 < threshold_for_budget(p, event, false_alarms=9, horizon=1) < 0.5
    assert 0.01 < threshold_for_budget(p, event, false_alarms=10, horizon=1) < 0.013
