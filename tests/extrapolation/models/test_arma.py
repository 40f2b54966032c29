import numpy as np
import pytest
from scipy import signal
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.stattools import adfuller

import tailcast as tc
from tailcast.extrapolation.models.arma import _dickey_fuller, _shocks, fit_arma

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def simulated(ar, ma, rows=2000):
    shocks = np.random.default_rng(5).normal(size=rows + 100)
    return signal.lfilter([1, *ma], [1, *-np.array(ar)], shocks)[100:]


@pytest.mark.parametrize(("ar", "ma"), [([0.7], [0.4]), ([1.1, -0.5], [-0.3]), ([], [0.6, 0.3])])
def test_coefficients_and_forecasts_agree_with_statsmodels(ar, ma):
    """Theirs is the exact likelihood and ours is conditional: they differ by order 1 / rows."""
    x = simulated(ar, ma)
    x -= x.mean()
    theirs = ARIMA(x, order=(len(ar), 0, len(ma)), trend="n").fit()
    ours = fit_arma(x, len(ar), len(ma))
    assert [*ours.ar, *ours.ma, ours.variance] == pytest.approx(theirs.params, abs=0.01)

    result = tc.extrapolate(x, horizon=12, method=tc.methods.Arma(p=len(ar), q=len(ma)))
    expected = theirs.get_forecast(12)
    np.testing.assert_allclose(result.mean, expected.predicted_mean, atol=0.02)
    widths = np.diff(result.interval(0.9)), np.diff(expected.conf_int(alpha=0.1))
    np.testing.assert_allclose(*widths, rtol=0.1)  # ours rest on 800 held-out values


def test_orders_and_a_unit_root_are_found():
    x = np.cumsum(simulated([0.7], [0.4]))
    result = tc.extrapolate(x, horizon=5, method=tc.methods.Arma(degree=0))
    assert "ARIMA(1, 1, 1)" in result.models.description.iloc[0]
    np.testing.assert_allclose(result.mean, ARIMA(x, order=(1, 1, 1)).fit().forecast(5), atol=0.05)


def test_the_unit_root_statistic_agrees_with_statsmodels():
    x = simulated([0.95], [])
    assert _dickey_fuller(x) == pytest.approx(adfuller(x, 8, "n", None)[0], rel=0.01)


def test_gaps_barely_move_the_coefficients():
    x = simulated([0.7], [0.4], 5000)
    x[np.random.default_rng(0).random(5000) < 0.05] = np.nan
    fit = fit_arma(x)
    assert [*fit.ar, *fit.ma] == pytest.approx([0.7, 0.4], abs=0.05)


def test_an_explosive_series_gets_a_stable_model():
    fit = fit_arma(simulated([1.02], [], 200), 1, 1)
    assert np.abs([*fit.ar, *fit.ma]).max() < 1


def test_shocks_are_the_inverse_filter_and_a_gap_has_none():
    ar, ma = np.array([1.1, -0.5]), np.array([0.4, 0.2])
    shocks = np.random.default_rng(0).normal(size=200)
    gaps = [0, 50, 51, 120]
    shocks[gaps] = 0
    x = signal.lfilter([1, *ma], [1, *-ar], shocks)
    x[gaps] = np.nan
    np.testing.assert_allclose(_shocks(x, ar, ma), shocks, atol=1e-10)
