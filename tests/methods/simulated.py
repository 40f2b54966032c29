"""Series whose true chances are known."""

import numpy as np
from scipy.signal import lfilter


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


def autoregression(a, rows, seed=0):
    return lfilter([1], [1, -a], noise(rows, seed))


def henon(rows):
    x = [0.1, 0.1]
    for _ in range(rows + 100):
        x.append(1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2])
    return np.array(x[-rows:])


def garch(rows, seed=0):
    """Return GARCH(1, 1) returns, and the variance of the return that follows each."""
    returns, variances, variance = noise(rows, seed), np.empty(rows), 1.0
    for t in range(rows):
        returns[t] *= variance**0.5
        variances[t] = variance = 0.02 + 0.08 * returns[t] ** 2 + 0.9 * variance
    return returns, variances


def brier_skill(chances, events):
    return 1 - np.mean((np.asarray(chances) - events) ** 2) / np.var(events)
