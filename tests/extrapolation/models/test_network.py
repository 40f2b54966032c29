import numpy as np

import tailcast as tc
from tailcast.extrapolation.models.network import Perceptron


def test_five_units_learn_the_henon_map(henon, one_step_error):
    model = tc.methods.Network(delays=2, hidden=[5])
    assert one_step_error(model, henon[:1000], 700) < 1e-3


def test_forecasts_are_fed_back(henon):
    model = tc.methods.Network(delays=2, hidden=5)
    result = tc.extrapolate(henon[:700], horizon=5, method=model)
    np.testing.assert_allclose(result.mean, henon[700:705], atol=0.05)


def test_training_stops_before_it_learns_noise(one_step_error):
    assert (
        one_step_error(tc.methods.Network(), np.random.default_rng(0).normal(size=900), 300) < 1.05
    )


def test_the_jacobian_equals_finite_differences():
    rng = np.random.default_rng(0)
    layers = tuple(rng.normal(size=shape) for shape in [(4, 3), (3, 5), (1, 4)])
    network, inputs, slopes = Perceptron(layers, rng.normal(size=2)), rng.normal(size=(2, 6)), []
    jacobian, before = network.jacobian(inputs), network(inputs)
    for layer in (*layers, network.direct):
        for place in np.ndindex(layer.shape):
            layer[place] += 1e-7
            slopes.append((network(inputs) - before) / 1e-7)
            layer[place] -= 1e-7
    np.testing.assert_allclose(jacobian, slopes, atol=1e-5)
