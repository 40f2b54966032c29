import numpy as np
import pytest
from scipy import signal

import tailcast as tc
from tailcast.signal.autoregression import Autoregression, burg, yule_walker

RAMP = [1, 2, 3, 4, 5]
TRUE = [1.2, -0.6, 0.2]


def simulated(rows, missing=0.0, seed=0):
    rng = np.random.default_rng(seed)
    x = signal.lfilter([1], [1, *-np.array(TRUE)], rng.normal(size=rows))
    return np.where(rng.random(rows) < missing, np.nan, x)


def textbook_burg(x, order):
    f, b, a = x[1:], x[:-1], np.ones(1)
    for _ in range(order):
        k = -2 * np.nansum(f * b) / np.nansum(f**2 + b**2)
        a = np.append(a, 0) + k * np.append(a, 0)[::-1]
        f, b = (f + k * b)[1:], (b + k * f)[:-1]
    return -a[1:]


def test_values_worked_by_hand():
    assert burg(RAMP, 1).coefficients == pytest.approx([40 / 42])
    assert burg(RAMP, 1).variance == pytest.approx(11 * (1 - (40 / 42) ** 2))
    assert burg(RAMP, 2).coefficients == pytest.approx([1.863905, -0.957101], abs=1e-6)
    assert yule_walker(RAMP, 1).coefficients == pytest.approx([8 / 11])
    assert yule_walker(RAMP, 1, unbiased=True).coefficients == pytest.approx([10 / 11])


@pytest.mark.parametrize("missing", [0, 0.002, 0.05])
def test_burg_equals_the_textbook_recursion(missing):
    x = simulated(5000, missing)
    np.testing.assert_allclose(burg(x, 40).coefficients, textbook_burg(x, 40), atol=1e-9)


def test_both_agree_with_statsmodels():
    from statsmodels.regression import linear_model

    x = simulated(2000)
    theirs = linear_model.burg(x, 8, demean=False)[0]
    np.testing.assert_allclose(burg(x, 8).coefficients, theirs, atol=1e-9)
    for unbiased, method in [(False, "mle"), (True, "adjusted")]:
        theirs = linear_model.yule_walker(x, 8, method, demean=False, result_object=False)[0]
        ours = yule_walker(x, 8, unbiased=unbiased).coefficients
        np.testing.assert_allclose(ours, theirs, atol=1e-9)


@pytest.mark.parametrize(("fit", "missing"), [(burg, 0), (burg, 0.2), (yule_walker, 0.001)])
def test_the_criterion_finds_the_true_order(fit, missing):
    model = fit(simulated(20_000, missing), 30, criterion="bic")
    assert model.coefficients == pytest.approx(TRUE, abs=0.04)
    assert model.variance == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("noise", [0, 1e-9, 1e-6])
def test_burg_stays_precise_on_a_nearly_exact_series(noise):
    wave = np.sin(np.arange(3020) * 0.05) + np.cos(np.arange(3020) * 0.3)
    x = wave[:3000] + noise * np.random.default_rng(0).normal(size=3000)
    np.testing.assert_allclose(burg(x, 30).forecast(x, 20), wave[3000:], atol=1e-3)


def test_an_explosive_fit_is_cut_back_with_a_notice():
    with pytest.warns(tc.TailcastWarning, match="explosive"):
        model = yule_walker(np.sin(np.arange(40) * 0.3), 12, unbiased=True)
    assert np.abs(np.roots([1, *-model.coefficients])).max() < 1


def test_gaps_and_error_variance_follow_the_closed_form():
    model = Autoregression(np.array([0.5]), 2.0)
    assert model.fill([np.nan, 4, np.nan, np.nan, 3]).tolist() == [0, 4, 2, 1, 3]
    assert model.error_variance(3) == pytest.approx([2, 2.5, 2.625])


def test_forecast_weights_and_the_spectrum_match_the_recursion():
    model, x = Autoregression(np.array(TRUE), 2.0), simulated(10)
    np.testing.assert_allclose(x[-3:] @ model.forecast_weights(7), model.forecast(x, 7))
    frequencies, gain = signal.freqz([1], [1, *-model.coefficients], 16)
    np.testing.assert_allclose(model.spectrum(frequencies), 2 * np.abs(gain) ** 2)


@pytest.mark.parametrize("x", [np.zeros(9), [1, np.nan] * 9])
def test_nothing_to_learn_gives_order_zero(x):
    assert burg(x, 3, criterion="aic").order == 0


@pytest.mark.parametrize("x", [[1, 2], ["a"] * 9, np.ones((9, 2)), [np.inf] * 9, [1j] * 9])
def test_bad_input_is_refused(x):
    with pytest.raises(tc.TailcastError, match="autoregression"):
        burg(x, 3)


def test_filling_is_the_plain_recursion():
    x = simulated(200, missing=0.3)
    expected = [0, 0, 0]
    for value in x:
        expected.append(np.dot(TRUE, expected[:-4:-1]) if np.isnan(value) else value)
    np.testing.assert_allclose(Autoregression(np.array(TRUE), 1.0).fill(x), expected[3:])


def test_whitening_gives_back_the_shocks():
    shocks = np.random.default_rng(0).normal(size=200)
    x = signal.lfilter([1], [1, *-np.array(TRUE)], shocks)
    np.testing.assert_allclose(Autoregression(np.array(TRUE), 1.0).whiten(x), shocks)
