"""The posterior, against SciPy's densities summed over a grid."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from tailcast import TailcastError, extremes
from tailcast.extremes.inference.posterior import _log_posterior

PRIOR = (0.1, 0.2)
SHARES = [0.5, 0.025, 0.975]


def quantiles(values, logs):
    order = np.argsort(values, axis=None)
    reached = np.cumsum(np.exp(logs - logs.max()).ravel()[order])
    return np.interp(SHARES, reached / reached[-1], values.ravel()[order])


@pytest.mark.parametrize(("count", "shape"), [(10, 0.2), (20, -0.4), (40, 0.3)])
def test_levels_are_the_quantiles_of_a_grid(rng, count, shape):
    values = stats.genextreme.rvs(-shape, size=count, random_state=rng)
    axes = np.linspace(-2, 2, 60), np.exp(np.linspace(-1.6, 1.4, 50)), np.linspace(-0.8, 0.9, 50)
    location, scale, shapes = np.meshgrid(*axes)
    law = stats.genextreme(-shapes, location, scale)
    logs = sum(map(law.logpdf, values)) + stats.norm(*PRIOR).logpdf(shapes)
    fit = extremes.fit_gev(values, shape_prior=PRIOR)
    assert fit.return_level(100).iloc[0].tolist() == approx(
        quantiles(law.isf(0.01), logs), rel=0.03
    )
    assert fit.shape_interval().iloc[0, 1:].tolist() == approx(
        quantiles(shapes, logs)[1:], abs=0.03
    )
    far = 1.5 * values.max()
    chance = np.average(law.sf(far), weights=np.exp(logs - logs.max()))
    assert fit.return_period(far).yearly_chance[far] == approx(chance, rel=0.03)
    mode = stats.genextreme(-fit.shape, fit.location, fit.scale)
    assert fit.log_likelihood == approx(mode.logpdf(values).sum())


def test_many_parameters_at_once_have_the_compiled_likelihood(daily, rng):
    maxima = extremes.block_maxima(daily, block="month")
    for fit in (
        extremes.fit_gev(maxima, location="season", scale="trend", shape_prior=PRIOR),
        extremes.fit_r_largest(extremes.r_largest(daily, 3), shape_prior=PRIOR),
        extremes.fit_gpd(daily, trend=True, shape_prior=PRIOR),
    ):
        thetas = fit.theta + rng.normal(0, 0.15, (40, fit.theta.size))
        expected = [fit.sample.evaluate(theta)[0] for theta in thetas]
        np.testing.assert_allclose(_log_posterior(fit.sample, thetas), expected)


def test_a_long_record_outweighs_the_prior(rng):
    values = stats.genpareto.rvs(-0.3, size=5000, random_state=rng)
    plain, aided = (
        extremes.fit_gpd(values, above=0, per_year=5, shape_prior=prior).return_level(100)
        for prior in (None, PRIOR)
    )
    np.testing.assert_allclose(aided, plain, rtol=0.005)


def test_a_hard_ceiling_is_still_found(rng):
    fit = extremes.fit_gpd(rng.uniform(size=(400, 20)), above=0, per_year=5, shape_prior=PRIOR)
    np.testing.assert_allclose(fit.return_level(100), 0.998, atol=0.06)


def test_periods_invert_levels_and_a_column_is_as_alone(port_pirie):
    fit = extremes.fit_gev(port_pirie, shape_prior=PRIOR)
    levels = fit.return_level(50).iloc[0]
    table = fit.return_period(levels)[["median", "lower", "upper"]].to_numpy()
    assert [table[0, 0], table[1, 2], table[2, 1]] == approx([50] * 3, rel=0.01)  # a lattice step
    both = pd.DataFrame({"m": port_pirie, "cm": 100 * port_pirie})
    together = extremes.fit_gev(both, shape_prior=PRIOR).return_level(50)
    np.testing.assert_allclose(together, [levels, 100 * levels], rtol=1e-6)


@pytest.mark.parametrize("prior", [0.2, (0, 0), (2, 0.1), ("a", 1), "ab"])
def test_a_bad_prior_is_refused(port_pirie, prior):
    with pytest.raises(TailcastError, match="shape_prior"):
        extremes.fit_gev(port_pirie, shape_prior=prior)
