"""How often 95% intervals hold the true 100-year level, on records drawn from known laws.

In brackets is how often the upper end is too low.
"""

import numpy as np
import pandas as pd
from scipy import stats

from tailcast import extremes

SHAPES = (-0.4, -0.2, 0, 0.2, 0.4)


def rows():
    for years in (20, 50):
        for interval in ("profile", "delta", "bootstrap"):
            yield _row(f"GEV, {years} years, {interval}", _gev, years, interval)
    yield _row("GEV by L-moments, 50 years, bootstrap", _gev, 50, "bootstrap", "l-moments")
    yield _row("GPD, 20 years of 3 peaks, profile", _gpd)
    yield _row("Log-Pearson III, 50 years, bootstrap (skew: twice the heading)", _log_pearson)
    yield _row("The same, with 30% of the years censored", _log_pearson, 0.3)


def _row(name, trial, *options):
    """Pool 20 seeds, since the columns of one fit share their bootstrap draws."""
    row = {"Fit and interval": name}
    for shape in SHAPES:
        rng = np.random.default_rng(100)
        trials = [trial(rng, seed, shape, *options) for seed in range(20)]
        levels, truth = pd.concat([levels for levels, _ in trials]).dropna(), trials[0][1]
        covered = np.mean((levels.lower < truth) & (truth < levels.upper))
        row[f"Shape {shape:g}"] = f"{covered:.1%} ({np.mean(levels.upper < truth):.1%})"
    return row


def _gev(rng, seed, shape, years, interval, method="likelihood"):
    law, records = stats.genextreme(-shape), 20 if interval == "bootstrap" else 100
    fit = extremes.fit_gev(law.rvs((years, records), rng), method=method)
    return fit.return_level(100, interval=interval, samples=200, seed=seed), law.ppf(0.99)


def _gpd(rng, seed, shape):
    law = stats.genpareto(shape)
    days = law.rvs((1000, 100), rng)
    fit = extremes.fit_gpd(days, above=law.isf(0.06), per_year=50, separation=0)
    return fit.return_level(100), law.isf(1 / 5000)


def _log_pearson(rng, seed, shape, censored=0):
    law = stats.pearson3(2 * shape, 3, 0.3)
    low = 10 ** law.ppf(censored) if censored else None
    fit = extremes.fit_log_pearson3(10 ** law.rvs((50, 20), rng), low_threshold=low)
    return fit.return_level(100, samples=200, seed=seed), 10 ** law.ppf(0.99)
