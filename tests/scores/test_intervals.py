import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from tailcast import scores
from tailcast.scores.bootstrap import Bootstrap


def ideal_forecast(rng, size, memory=0.98, horizon=3, base_rate=0.1):
    """The true chance that a unit AR(1) series ends its window above a level, and the event."""
    noise = rng.normal(size=size + horizon + 500)
    x = lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise)[500:]
    level, kept = norm.isf(base_rate), memory**horizon
    return norm.sf(level, kept * x[:-horizon], np.sqrt(1 - kept**2)), x[horizon:] > level


def test_intervals_of_a_persistent_series_cover_the_truth():
    rng = np.random.default_rng(0)
    p, event = ideal_forecast(rng, 1_000_000)
    truth = 1 - np.mean((p - event) ** 2) / np.mean((0.1 - event) ** 2)
    found = [
        scores.summary(*ideal_forecast(rng, 6000), horizon=3, reference=0.1, samples=200)
        for _ in range(60)
    ]
    # Nominally 1.5 of 60 miss on each side. The lower end decides verdicts, and must hold.
    assert sum(each.brier_skill_lower > truth for each in found) <= 3
    assert sum(each.brier_skill_upper < truth for each in found) <= 5


def test_the_upper_end_allows_for_a_storm_that_the_record_lacks():
    """Blocks' sums are lognormal, whose mean is known, and which most samples understate."""
    draws = np.random.default_rng(6).lognormal(0, 1.5, (300, 40))
    bootstrap = Bootstrap.of(np.zeros(160), reach=1)
    ends = [bootstrap.interval(bootstrap.weights @ own / 40, storms_raise=True) for own in draws]
    lower, upper = np.transpose(ends)
    assert np.mean((lower < np.exp(1.5**2 / 2)) & (np.exp(1.5**2 / 2) < upper)) >= 0.92


def test_independent_origins_get_the_textbook_interval():
    rng = np.random.default_rng(1)
    p = rng.random(20_000)
    event = rng.random(20_000) < p
    found = scores.summary(p, event, horizon=1)
    width = 2 * 1.96 * np.std((p - event) ** 2) / np.sqrt(len(p))
    assert found.brier_upper - found.brier_lower == pytest.approx(width, rel=0.2)


def test_blocks_grow_with_the_window_and_with_persistence():
    rng = np.random.default_rng(2)
    noise = rng.normal(size=20_000)
    assert np.median([Bootstrap.of(part, reach=1).blocks for part in np.split(noise, 10)]) == 256
    assert Bootstrap.of(noise, reach=200).blocks <= 25
    assert Bootstrap.of(lfilter([1], [1, -0.997], noise), reach=1).blocks <= 32


def test_resampled_auc_equals_that_of_the_resample():
    rng = np.random.default_rng(3)
    p = rng.random(500).round(1)
    event, among = rng.random(500) < p, rng.random(500) < 0.8
    bootstrap = Bootstrap.of(event, reach=5)
    found = bootstrap.auc(p, event, among, [np.argsort(p)])
    for row in range(4):
        weights = np.repeat(bootstrap.weights[row], np.diff(bootstrap.edges)) * among
        assert found[row] == pytest.approx(roc_auc_score(event, p, sample_weight=weights))


def test_many_events_in_few_episodes_give_no_verdict():
    event = np.arange(9000) % 1000 < 100
    found = scores.summary(0.9 * event, event, horizon=1)
    assert (found.events, found.episodes, found.verdict.answer) == (900, 9, "No verdict")
    assert found.brier_skill > 0.9
    assert np.isnan(found.brier_skill_lower)
    assert "only 9 episodes" in found.verdict.reason


def test_episodes_join_at_one_horizon_and_count_time_across_gaps():
    event = np.array([1, 0, 0, 1, np.nan, np.nan, np.nan, 1, 1, 0])
    assert scores.summary(np.full(10, 0.5), event, horizon=3).episodes == 2


def test_the_verdict_tells_of_bias_and_of_harm():
    p, event = ideal_forecast(np.random.default_rng(4), 40_000, memory=0.9)
    assert scores.summary(p, event, horizon=3).verdict.answer == "Yes"
    assert "ran low" in scores.summary(p / 2, event, horizon=3).verdict.reason
    bold = p**2 / (p**2 + 0.4 * (1 - p) ** 2)  # about right on average, but too sure of itself
    assert "its higher chances ran high" in scores.summary(bold, event, horizon=3).verdict.reason
    assert scores.summary(p[::-1], event, horizon=3).verdict.answer == "No"


def test_beating_a_poor_base_rate_without_telling_events_apart_is_no_yes():
    event = np.random.default_rng(5).random(5000) < 0.1
    found = scores.summary(np.full(5000, 0.1), event, horizon=1, reference=0.3)
    assert found.brier_skill_lower > 0
    assert found.verdict.answer == "Not shown"
