"""The worked examples of Bulletin 17C.

The peaks are the USGS's. They and the published moments are as listed in the verification data of
the US Army Corps of Engineers' RMC-BestFit.
"""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import integrate, stats

from tailcast import TailcastError, extremes
from tailcast.extremes.floods import low_outliers, pearson

ARKANSAS = """
6100 16500 4300 7500 8800 7600 11100 30000 10500 8500 8000 11000 6600 7600 5800 8400 3700 10500 7800
7500 17000 8900 6800 9600 6300 8500 nan 8850 25600 6510 4930 4520 12400 7800 10500 6050 3560 4380
8630 2580 9880 11200 9300 11200 2910 3860 7560 10300 3320 5980 9290 7050 7280 10900 12800 8700 9300
4740 6770 10200 11100 8010 9070 4540 2820 5260 5760 3540 8360 2840 23500 10600 5870 5190 6620 6300
3360 3360 6760 5440 10200 12800
"""
ARKANSAS_HISTORY = {
    (1165, 1858): 150_000,
    (1859, 1892): 40_000,
    (1893, 1894): 19_900,
    (1977, 2004): 20_000,
    1864: (41_000, 60_000),
    1893: (20_000, 25_000),
    1894: (35_000, 40_000),
    1921: (80_000, 103_000),
}
SANTA_CRUZ = """
1650 4520 2560 550 3320 1570 4300 1360 688 380 243 625 1120 8 2390 2330 4810 1780 1870 986 484 880
2830 2070 1490 1730 3330 3540 1130 12000 1060 406 1110 2640 1120 12000 850 4210 291 804 871 3510 17
483 4880 478 2020 1860 2970 1110 4870 2240 1080 2 22 256 73 5940 3060 1180 1530 392 95 12 612
"""


def peaks(text, first):
    flows = np.array(text.split(), float)
    return pd.Series(flows, range(first, first + len(flows)), name="flow")


def moments(fit):
    return fit.mean, fit.standard_deviation, fit.skew


def test_moose_river_has_no_outliers(evt):
    flows = evt("b17c_moose").peak_cfs
    fit = extremes.fit_log_pearson3(flows)
    assert (fit.low_outliers, fit.low_threshold) == (0, 0)
    assert moments(fit) == approx((3.328623, 0.140288, 0.396626), abs=1e-6)
    assert fit.return_level(100).level[100] == approx(4957, abs=0.5)


def test_moose_rivers_weighted_skew(evt):
    flows = evt("b17c_moose").peak_cfs
    fit = extremes.fit_log_pearson3(flows, regional_skew=0.44, regional_mse=0.078)
    assert fit.skew == approx(0.421, abs=5e-4)


def test_orestimba_creek_has_thirty_low_outliers(evt):
    fit = extremes.fit_log_pearson3(evt("b17c_orestimba").peak_cfs)
    assert (fit.low_outliers, fit.low_threshold) == (30, 782)
    assert moments(fit) == approx((3.022663, 0.682087, -0.929108), abs=1e-5)
    level, lower, upper = fit.return_level(100).iloc[0]
    assert lower < level == approx(13_824, rel=1e-3) and upper > level


def test_the_arkansas_river_has_historical_floods():
    fit = extremes.fit_log_pearson3(peaks(ARKANSAS, 1895), historical=ARKANSAS_HISTORY)
    assert (fit.count, fit.history.years) == (81, 759)
    assert moments(fit) == approx((3.885777, 0.245921, 0.817850), abs=1e-5)


def test_the_santa_cruz_river_has_history_and_low_outliers():
    fit = extremes.fit_log_pearson3(peaks(SANTA_CRUZ, 1949), historical={(1927, 1948): 12_000})
    assert (fit.low_outliers, fit.low_threshold) == (10, 380)
    assert moments(fit) == approx((3.069107, 0.489821, -0.462279), abs=1e-5)


def test_history_narrows_the_interval_and_steadies_the_skew():
    flows, history = peaks(ARKANSAS, 1895), {(1165, 1894): 25_000, 1864: 50_000, 1894: 37_000}
    bare, full = (extremes.fit_log_pearson3(flows, historical=each) for each in (None, history))
    wide, narrow = (np.ptp(np.log(fit.return_level(100).iloc[0])) for fit in (bare, full))
    assert narrow < 0.7 * wide
    weighted = extremes.fit_log_pearson3(flows, historical=history, regional_skew=1)
    assert full.skew < weighted.skew < 1 < weighted.history_gain


def test_each_column_has_its_own_outliers(rng):
    flows = 10 ** stats.pearson3.rvs(-1, 3, 0.4, (40, 60), random_state=rng)
    together = extremes.fit_log_pearson3(flows)
    alone = [extremes.fit_log_pearson3(column) for column in flows.T[:15]]
    assert together.low_outliers[:15].tolist() == [fit.low_outliers for fit in alone]
    assert together.skew[:15].tolist() == approx([fit.skew for fit in alone], abs=1e-5)
    assert together.low_outliers[:15].sum() > 15


def test_grubbs_beck_p_values_are_those_of_normal_samples(rng):
    ranked = np.sort(rng.normal(size=(40_000, 30)), axis=1)
    statistics = [
        (ranked[:, r] - ranked[:, r + 1 :].mean(1)) / ranked[:, r + 1 :].std(1, ddof=1)
        for r in range(15)
    ]
    found = low_outliers.p_values(30, np.quantile(statistics, [0.005, 0.1], axis=1))
    np.testing.assert_allclose(found, np.tile([[0.005], [0.1]], 15), atol=0.003, rtol=0.1)


@pytest.mark.parametrize("skew", [-1.2, 0, 0.8])
@pytest.mark.parametrize("ends", [(-30, -0.5), (0.3, 1.2)])
def test_moments_within_a_range_are_the_integrals(skew, ends):
    density = stats.pearson3(skew).pdf
    sums = [integrate.quad(lambda z, k=k: z**k * density(z), *ends)[0] for k in range(4)]
    found = pearson.moments_between(np.array(skew), *np.array(ends))
    assert found == approx(np.array(sums[1:]) / sums[0], rel=2e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"historical": [1897, 1929]}, "Map a period"),
        ({"historical": {(1929, 1897): 5}}, "run forwards"),
        ({"historical": {(1897, 1929): 5, (1920, 1940): 5}}, "overlaps"),
        ({"historical": {(1897, 1929): -5}}, "threshold"),
        ({"historical": {1900: 20_000}}, "lies in no period"),
        ({"historical": {1950: 20_000}}, "gauged peak too"),
        ({"low_threshold": 1e6}, "Lower low_threshold"),
        ({"low_threshold": 5, "tail": "lower"}, "for floods"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(TailcastError, match=message):
        extremes.fit_log_pearson3(peaks(SANTA_CRUZ, 1949), **options)
