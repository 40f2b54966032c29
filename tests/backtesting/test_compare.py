from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import tailcast as tc


@dataclass(frozen=True)
class Picky:
    """Persistence, but with no answer where the covariate is missing."""

    predictor: object = None

    def fit(self, past, question, seed):
        return Picky(tc.methods.Persistence().fit(past, question, seed))

    def start(self):
        return None

    def advance(self, state, rows, wanted):
        _, spread = self.predictor.advance(None, rows, wanted)
        spread.centre[np.isnan(rows.covariates[wanted, 0])] = np.nan
        return None, spread


def test_rows_are_the_methods_own_backtests(series):
    asked, costs = {"horizon": 5, "above": 3}, {"cost": 1, "loss": 5}
    table = tc.compare(series, methods=["persistence", "climatology"], **asked, **costs)
    for name, row in table.iterrows():
        check = tc.backtest(series, method=name, **asked)
        shared = ["origins", "episodes", "brier", "brier_skill", "log_skill", "auc"]
        np.testing.assert_allclose(row[shared], check.scores()[shared])
        assert row.value == check.alarm(**costs).value
    worse = table.loc["climatology"]
    assert worse.difference == pytest.approx(worse.brier_skill - table.brier_skill.iloc[0])
    assert worse.difference_lower < worse.difference < worse.difference_upper < 0
    assert "Worse than persistence: climatology." in table.verdict
    assert "Worse than" in table._repr_html_()


def test_covariates_go_to_those_that_take_them_and_origins_are_shared(series):
    data = pd.DataFrame({"x": series, "wind": series.where(series.index.hour < 12)})
    methods = {"plain": "persistence", "picky": Picky()}
    with pytest.warns(tc.TailcastWarning, match="no covariates, and ran without wind: plain"):
        table = tc.compare(data, target="x", covariates="all", horizon=5, above=3, methods=methods)
    assert table.origins.tolist() == [pytest.approx(1750, abs=40)] * 2
    assert table.loc["picky", ["difference_lower", "difference_upper"]].tolist() == [0, 0]


def test_the_margin_is_the_backtests_skill_whichever_method_is_first(series):
    asked, methods = {"horizon": 5, "above": 3}, ["persistence", "climatology"]
    skill = tc.backtest(series, method="persistence", **asked).scores().skill_vs_climatology
    behind = tc.compare(series, methods=methods, **asked).iloc[1]
    ahead = tc.compare(series, methods=methods[::-1], **asked).iloc[1]
    assert (ahead.margin, behind.margin) == pytest.approx((skill, -skill))
    assert ahead.margin_lower == pytest.approx(-behind.margin_upper, abs=0.02)


def test_variants_of_one_method_are_numbered(series):
    methods = ["climatology", tc.methods.Climatology(seasonal=False)]
    table = tc.compare(series, horizon=5, above=99, methods=methods)
    assert list(table.index) == ["climatology 1", "climatology 2"]
    assert "No verdict" in repr(table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": []}, "methods is empty"),
        ({"methods": ["persistance"]}, "Did you mean"),
        ({"method": "persistence"}, "takes a list of methods"),
        ({"cost": 2, "loss": 1}, "never pays"),
    ],
)
def test_bad_comparisons_are_refused(series, options, message):
    with pytest.raises(tc.TailcastError, match=message):
        tc.compare(series, horizon=5, above=3, **options)
