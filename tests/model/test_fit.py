import inspect
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tailcast as tc

TIMES = pd.date_range("2020-01-01", periods=400, freq="h")
DATA = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), TIMES, ["WVHT", "WSPD"])


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (DATA, {"target": "height"}, "WVHT, WSPD"),
        (DATA[:0], {}, "empty|no rows"),
        (DATA[:19], {}, "too short.*19 values"),
        (DATA[:20], {"method": "mixture"}, "too short.*20 steps"),
        (DATA.assign(WVHT=2.5), {"method": "mixture"}, "constant.*2.5"),
        (DATA.assign(WVHT=np.inf), {}, "infinit"),
        (DATA, {"horizon": "150min"}, "2.5 steps"),
        (DATA, {"horizon": 0}, "horizon"),
        (DATA, {"horizon": 10**9}, "limit"),
        (DATA, {"lead": -1}, "lead"),
        (DATA, {"outcome": "mx"}, "Did you mean 'max'"),
        (DATA, {"relative": True}, "rise"),
        (DATA, {"below": 1}, "stays below"),
        (DATA, {"outcome": "min", "above": 1}, "stays above"),
        (DATA, {"above": 1, "below": 0}, "one level"),
        (DATA, {"method": "mixtrue"}, "Did you mean 'mixture'"),
        (DATA, {"method": "persistence", "covariates": ["WSPD"]}, "blend"),
        (DATA, {"seed": -1}, "seed"),
    ],
)
def test_bad_input_is_refused_with_its_cause(data, options, message):
    with pytest.raises(tc.TailcastError, match=message):
        tc.fit(data, **{"target": "WVHT", "horizon": 3} | options)


def test_chosen_origins_get_the_answers_of_the_whole():
    model = tc.fit(DATA, target="WVHT", horizon="3h")
    whole = model.forecast(DATA).above(1)
    assert model.forecast(DATA, origins="last").above(1).to_dict() == whole[-1:].to_dict()
    chosen = model.forecast(DATA, origins=TIMES[[300, 7]]).above(1)
    pd.testing.assert_series_equal(chosen, whole.iloc[[7, 300]], check_freq=False)


def test_a_users_own_method_needs_only_the_protocols():
    @dataclass
    class Normal:
        origins: int = 0

        def fit(self, past, question, seed):
            return self

        def start(self):
            return None

        def advance(self, state, rows, wanted):
            return None, Normal(wanted.sum())

        def above(self, levels):
            return stats.norm.sf(levels)

        def below(self, levels):
            return stats.norm.cdf(levels)

    forecast = tc.fit(DATA.WVHT, horizon=1, method=Normal()).forecast(DATA.WVHT)
    np.testing.assert_allclose(forecast.quantile(0.975), 1.959964)


def test_help_imports_nothing_heavy():
    script = (
        "import sys, tailcast.cli\ntry: tailcast.cli.main(['--help'])\nfinally: print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "forecast" in done.stdout
    assert not {"pandas", "numba", "numpy"} & set(done.stdout.split())


def test_fit_shows_its_options_and_names_a_misspelt_one():
    assert inspect.signature(tc.fit).parameters["outcome"].default == "max"
    with pytest.raises(tc.TailcastError, match="Did you mean 'covariates'"):
        tc.fit(np.arange(100.0), horizon=1, covariate="x")
