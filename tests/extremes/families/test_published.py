"""The examples of Coles (2001), as refitted from the data of the R package ismev.

Tolerances: 0.1% on estimates (0.001 on the shape), 2% on standard errors, 0.01 on the
log-likelihood, and 1% on the ends of intervals.
"""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tailcast import extremes


def check(fit, log_likelihood, **expected):
    """Each parameter is an estimate, or an estimate and its standard error."""
    assert fit.log_likelihood == approx(log_likelihood, abs=0.01)
    for name, numbers in expected.items():
        estimate, *error = np.atleast_1d(numbers)
        row = fit.parameters.loc[name.replace("_", ":")]
        assert row.estimate == approx(estimate, rel=1e-3, abs=1e-3 * (name == "shape")), name
        assert all(row.standard_error == approx(each, rel=0.02) for each in error), name


def test_port_pirie(port_pirie):
    assert port_pirie.sum() == approx(258.74)
    gev, gumbel = extremes.fit_gev(port_pirie), extremes.fit_gumbel(port_pirie)
    check(
        gev, 4.33906, location=(3.87475, 0.02793), scale=(0.19804, 0.02025), shape=(-0.0501, 0.0983)
    )
    check(gumbel, 4.21768, location=(3.86944, 0.02549), scale=(0.19489, 0.01885))
    assert (gev.location, gev.scale, gev.shape) == tuple(gev.parameters.estimate)
    assert (gumbel.shape, gumbel.aic) == (0, approx(4 - 2 * 4.21768, abs=0.01))


@pytest.mark.parametrize(
    ("interval", "ends", "shape"),
    [
        ("delta", [[4.188, 4.404], [4.377, 5.000]], [-0.243, 0.142]),
        (None, [[4.205, 4.445], [4.490, 5.261]], [-0.218, 0.170]),
    ],
)
def test_port_piries_intervals(port_pirie, interval, ends, shape):
    fit = extremes.fit_gev(port_pirie)
    levels = fit.return_level([10, 100], interval=interval)
    assert list(levels.columns) == ["level", "lower", "upper"]
    assert levels.level.to_dict() == approx({10: 4.2962, 100: 4.6884}, rel=1e-4)
    np.testing.assert_allclose(levels[["lower", "upper"]], ends, rtol=1e-3)
    np.testing.assert_allclose(fit.shape_interval(interval=interval).iloc[0, 1:], shape, rtol=0.01)


def test_rain(evt):
    rain = evt("rain").rain
    fit = extremes.fit_gpd(rain, above=30, per_year=365)
    assert (fit.count, fit.rate) == (152, approx(152 / 17_531 * 365))
    check(fit, -485.094, scale=(7.4403, 0.9585), shape=(0.1845, 0.1012))
    for interval, ends in {"delta": [65.5, 147.2], "profile": [80.9, 185.0]}.items():
        level, *found = fit.return_level(100, interval=interval).iloc[0]
        assert (level, found) == (approx(106.33, rel=1e-3), approx(ends, rel=0.01))
    assert extremes.extremal_index(rain, above=30) == approx(0.9419, abs=1e-4)


def test_fremantle(evt):
    data = evt("fremantle").set_index("Year")
    level, known = data.SeaLevel, data.assign(t=data.index - 1896)
    plain = extremes.fit_gev(level)
    check(
        plain,
        43.567,
        location=(1.48234, 0.01673),
        scale=(0.14127, 0.01150),
        shape=(-0.2174, 0.0638),
    )
    rising = extremes.fit_gev(level, location="t", covariates=known)
    check(
        rising,
        49.913,
        location=1.3802,
        location_t=(0.002032, 0.000518),
        scale=0.12433,
        shape=-0.1253,
    )
    both = extremes.fit_gev(level, covariates=known[["t", "SOI"]])
    check(both, 53.899, location=1.3822, location_t=0.002114, scale=0.12073, shape=-0.15)
    check(both, 53.899, location_SOI=(0.05452, 0.01963))
    test = extremes.likelihood_ratio(rising, both)
    assert test.tolist() == approx([7.972, 1, 0.00475, 5.972], rel=0.01)


def test_a_trend_counts_years_and_not_rows(evt):
    level = evt("fremantle").set_index("Year").SeaLevel
    dated = level.set_axis(pd.to_datetime(level.index.astype(str)))
    for series in (level, dated):
        fit = extremes.fit_gev(series, location="trend")
        check(fit, 49.913, location=1.3802 + 93 * 0.002032, location_trend=(0.002032, 0.000518))
    check(extremes.fit_gev(level.to_numpy(), location="trend"), 49.790)


@pytest.mark.parametrize(
    ("r", "log_likelihood", "location", "scale", "shape"),
    [
        (1, -222.715, (111.098, 2.628), (17.176, 1.804), (-0.0767, 0.0735)),
        (5, -731.967, (118.569, 1.566), (13.660, 0.776), (-0.0879, 0.0330)),
        (10, -1139.090, (120.545, 1.362), (12.784, 0.549), (-0.1130, 0.0199)),
    ],
)
def test_venice(evt, r, log_likelihood, location, scale, shape):
    fit = extremes.fit_r_largest(evt("venice"), r=r)
    check(fit, log_likelihood, location=location, scale=scale, shape=shape)


def test_venice_with_a_trend(evt):
    table = evt("venice").set_index("Year")
    fit = extremes.fit_r_largest(
        table, r=5, covariates=pd.Series(table.index - 1930, table.index, name="t")
    )
    check(fit, -704.760, location=104.225, location_t=(0.4583, 0.0553), scale=12.290, shape=-0.0372)
