"""The compiled likelihood, against SciPy's densities and against differences."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from tailcast.extremes.inference import likelihood
from tailcast.extremes.inference.sample import Sample

SHAPES = [-0.3, -2e-3, -1e-9, 0, 1e-5, 4e-4, 0.4]


@pytest.fixture
def sample(rng):
    values = np.append(rng.uniform(-1, 2, 30), np.nan)
    design = rng.uniform(-1, 1, (31, 4))
    return replace(Sample.of("maxima", values[None]), design=design, owner=np.array([0, 1, 2, 0]))


def evaluated(sample, theta):
    gradient, hessian = np.empty(len(theta)), np.empty((len(theta), len(theta)))
    return likelihood.evaluate(sample.data(0), theta, gradient, hessian), gradient, hessian


@pytest.mark.parametrize("shape", SHAPES)
def test_the_value_is_scipys(sample, shape):
    theta = np.array([0.1, 0.2, shape, 0.1, -0.1, 0, 0.05])
    location, scale, shapes = sample.parameters(theta[None])
    expected = np.nansum(stats.genextreme.logpdf(sample.values, -shapes, location, scale))
    assert sample.evaluate(theta)[0] == approx(expected, rel=1e-11)
    excesses = Sample.of("excesses", sample.values + 1)
    expected = np.nansum(stats.genpareto.logpdf(excesses.values, shape, 0, np.exp(0.2)))
    assert excesses.evaluate(np.array([0, 0.2, shape]))[0] == approx(expected, rel=1e-11)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_derivatives_match_differences(sample, shape):
    theta = np.array([0.1, 0.2, shape, 0.1, -0.1, shape / 10, 0.05])
    _, gradient, hessian = evaluated(sample, theta)
    for k, nudge in enumerate(1e-5 * np.eye(len(theta))):
        up, down = evaluated(sample, theta + nudge), evaluated(sample, theta - nudge)
        assert gradient[k] == approx((up[0] - down[0]) / 2e-5, abs=1e-6)
        np.testing.assert_allclose(hessian[k], (up[1] - down[1]) / 2e-5, atol=1e-5)


def test_a_value_beyond_the_end_has_no_likelihood(sample):
    assert sample.evaluate(np.array([0, 0, -0.9, 0, 0, 0, 0]))[0] == -np.inf
