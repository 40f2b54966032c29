import numpy as np
import pytest

from tailcast.core.labels import onsets, outcomes, path_outcomes
from tailcast.core.level import Level
from tailcast.core.outcomes import OUTCOMES
from tailcast.core.question import Question

QUESTIONS = [
    Question(horizon, lead, outcome, relative)
    for horizon, lead in [(1, 0), (5, 0), (11, 2)]
    for outcome in OUTCOMES
    for relative in {False, outcome in ("rise", "fall")}
]


def plainly(present, window, question):
    if np.isnan(present):
        return np.nan
    if question.outcome in ("end", "sum"):
        return window[-1] if question.outcome == "end" else window.sum()
    if 5 * np.count_nonzero(~np.isnan(window)) < 4 * len(window):
        return np.nan
    high, low = np.nanmax(window), np.nanmin(window)
    mean = np.nanmean(window)
    value = {"max": high, "min": low, "mean": mean, "rise": high - present, "fall": present - low}[
        question.outcome
    ]
    return value / abs(present) if question.relative else value


@pytest.mark.parametrize("question", QUESTIONS, ids=str)
def test_outcomes_of_a_series_and_of_paths_agree_with_a_plain_loop(question):
    rng = np.random.default_rng(0)
    values = np.where(rng.random(300) < 0.12, np.nan, rng.normal(size=300))
    paths = np.lib.stride_tricks.sliding_window_view(values[1:], question.reach)
    present = values[: len(paths)]
    expected = [
        plainly(x, path[question.lead :], question) for x, path in zip(present, paths, strict=True)
    ]
    np.testing.assert_allclose(
        outcomes(values, question), expected + [np.nan] * question.reach, atol=1e-9
    )
    np.testing.assert_allclose(path_outcomes(present, paths, question), expected, atol=1e-9)


def test_rounding_in_arithmetic_makes_no_event():
    assert outcomes(np.array([0, 0.1, 0.2]), Question(2, outcome="sum"))[0] == 0.3
    assert outcomes(np.array([1.2, 1.3]), Question(1, outcome="rise"))[0] == 0.1
    assert outcomes(np.array([1.1, 0.99]), Question(1, outcome="fall", relative=True))[0] == 0.1


def test_an_onset_is_an_origin_that_has_not_yet_crossed():
    values = np.array([1.0, 5, 4, 1, 1])
    assert onsets(values, Question(1), Level(4)).tolist() == [True, False, True, True, True]
    rises = onsets(values, Question(1, outcome="rise"), Level(2))
    assert rises.tolist() == [True, False, True, True, True]


def test_a_total_that_is_building_up_or_hidden_by_a_gap_is_no_onset():
    values = np.array([1.0, 1, 1, 6, 1, 1, np.nan, 1, 1, 1])
    found = onsets(values, Question(2, outcome="sum"), Level(10))
    assert np.flatnonzero(~found).tolist() == [3, 6, 7, 8]  # 6 + 6 is over 10; the rest are unknown
