import numpy as np
import pytest
from scipy.integrate import odeint

from tailcast.extrapolation.engine.component import Component
from tailcast.extrapolation.models.residual import TrainingSeries


@pytest.fixture(scope="session")
def henon():
    x = [0.1, 0.1]
    while len(x) < 3200:
        x.append(1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2])
    return np.array(x[200:])


@pytest.fixture(scope="session")
def rossler():
    def flow(state, _):
        x, y, z = state
        return -y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)

    x = odeint(flow, [1.0, 1.0, 0.0], 0.5 * np.arange(3200))[200:, 0]
    return (x - x.mean()) / x.std()


@pytest.fixture
def one_step_error():
    """The RMSE, in standard deviations, on the values after the first ``rows``."""

    def error(model, x, rows):
        fitted = Component.fit(model, TrainingSeries(x[:rows]), 1, seed=0)
        origins = np.arange(rows, len(x) - 1)
        forecasts = fitted.follow(fitted.start(), x, 0, 1).forecast(origins)[:, 0]
        return np.sqrt(np.mean((forecasts - x[origins + 1]) ** 2)) / x.std()

    return error
