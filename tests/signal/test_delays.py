import numpy as np
import pytest

import tailcast as tc
from tests.methods.simulated import autoregression, henon, noise


def test_mutual_information_of_an_autoregression_is_just_under_the_exact_value():
    information = tc.signal.mutual_information(autoregression(0.75, 100_000), lags=2)
    exact = -0.5 * np.log(1 - 0.75 ** np.array([2, 4]))  # binning loses a little of it
    np.testing.assert_allclose(information, [0.39, 0.18], atol=0.01)
    assert (information < exact).all()


def test_mutual_information_of_a_noisy_cycle_is_least_at_a_quarter_period_despite_gaps():
    series = np.sin(2 * np.pi * np.arange(20_000) / 40.3) + 0.3 * noise(20_000)
    series[::17] = np.nan
    assert tc.signal.mutual_information(series, lags=20).idxmin() == pytest.approx(10, abs=1)


def test_two_delays_unfold_the_henon_map_and_none_unfold_noise():
    shares = tc.signal.false_neighbours(henon(5000), delays=2)
    assert shares[1] == pytest.approx(0.75, abs=0.03)
    assert shares[2] == 0
    assert tc.signal.false_neighbours(noise(1000), delays=6).min() > 0.05


@pytest.mark.parametrize("guide", [tc.signal.mutual_information, tc.signal.false_neighbours])
@pytest.mark.parametrize(("series", "message"), [(np.ones(500), "constant"), ([1, 2], "more data")])
def test_a_series_with_nothing_to_learn_is_refused(guide, series, message):
    with pytest.raises(tc.TailcastError, match=message):
        guide(series)
