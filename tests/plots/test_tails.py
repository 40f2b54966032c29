"""The figures of extreme value fits show the numbers that the fits give."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import tailcast as tc

VALUES = np.random.default_rng(0).gumbel(size=2000)


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.mark.parametrize("tail", ["upper", "lower"])
def test_the_return_level_curve_and_the_points(ax, tail):
    fit = tc.extremes.fit_gev(VALUES[:60], tail=tail)
    curve, points = tc.plots.return_levels(fit, ax=ax).lines
    np.testing.assert_allclose(curve.get_ydata(), fit.return_level(curve.get_xdata()).level)
    extreme = VALUES[:60].max() if tail == "upper" else VALUES[:60].min()
    assert points.get_xydata()[-1].tolist() == pytest.approx([61, extreme])


def test_qq_of_a_trend_shows_residuals(ax):
    fit = tc.extremes.fit_gev(VALUES[:500] + np.arange(500), location="trend")
    assert np.corrcoef(tc.plots.qq(fit, ax=ax).lines[0].get_data())[0, 1] > 0.99
    assert ax.get_xlabel() == "fitted residual"


def test_the_threshold_plots_mark_the_choice(ax):
    scan = tc.extremes.thresholds(VALUES)
    curve, mark = tc.plots.parameter_stability(scan, ax=ax).lines
    np.testing.assert_array_equal(curve.get_ydata(), scan.table["shape"])
    assert mark.get_xdata()[0] == scan.chosen


def test_other_things_are_refused():
    for plot in (tc.plots.qq, tc.plots.mean_excess, tc.plots.pattern, tc.plots.directions):
        with pytest.raises(tc.TailcastError, match="Cannot draw a ndarray"):
            plot(VALUES)
    with pytest.raises(tc.TailcastError, match="one column"):
        tc.plots.return_levels(tc.extremes.fit_gev(VALUES.reshape(-1, 2)))
