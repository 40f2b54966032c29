from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate
from scipy.optimize import approx_fprime
from scipy.stats import genpareto, norm

import tailcast as tc
from tailcast.methods import CARL, value_at_risk
from tailcast.methods.carl.logit import COVERAGE_PENALTY, RECURSIONS, CarlLikelihood, Logit, shocks
from tailcast.methods.carl.tail import Tail
from tests.methods.simulated import autoregression, brier_skill, garch, noise

RETURNS, VARIANCES = garch(20_000)
LEVEL = -1.5


def fit(rows=10_000, level=LEVEL, factor=1, **options):
    asked = {"horizon": 1, "outcome": "end", "below": factor * level}
    return tc.fit(factor * RETURNS[:rows], **asked, method=CARL(**options))


@pytest.mark.parametrize(
    ("options", "correlation", "skill"),
    [
        ({"recursion": "vol"}, 0.99, 0.027),
        ({"recursion": "abs"}, 0.95, 0.025),
        ({"recursion": "ind"}, 0.76, 0.016),
        ({"recursion": "asym-vol"}, 0.99, 0.027),
        ({"recursion": "asym-abs"}, 0.95, 0.025),
        ({"recursion": "asym-ind"}, 0.76, 0.016),
        ({"recursion": "vol", "likelihood": "laplace"}, 0.99, 0.027),
    ],
)
def test_the_chance_of_a_garch_loss_is_tracked(options, correlation, skill):
    """The figures come from another simulation of this size, hence the slack."""
    chances = fit(**options).forecast(RETURNS).below(LEVEL)[10_000:-1]
    exact = norm.cdf(LEVEL / VARIANCES[10_000:-1] ** 0.5)
    assert np.corrcoef(chances, exact)[0, 1] > correlation - 0.04
    assert brier_skill(chances, RETURNS[10_001:] < LEVEL) == pytest.approx(skill, abs=0.012)


@pytest.mark.parametrize("recursion", RECURSIONS)
def test_each_recursion_is_the_published_one(recursion):
    """With the right coefficients, each is a linear law of its own past with no remainder."""
    y = RETURNS[:1500]
    model = fit(1500, recursion=recursion)
    doubled, logit = 2 * model.forecast(y).below(LEVEL).to_numpy(), model.predictor.logit
    x, squares = np.log(doubled / (1 - doubled)), (y - y.mean()) ** 2 / y.var()
    terms = {
        "ind": [y < LEVEL],
        "asym-ind": [y < LEVEL, y > -LEVEL],
        "abs": [np.abs(y)],
        "asym-abs": [np.abs(y) * (y < 0), np.abs(y) * (y >= 0)],
        "vol": [squares],
        "asym-vol": [squares * (y < 0), squares * (y >= 0)],
    }[recursion]
    if logit.volatility:
        x = ((x - logit.base) / logit.slope + 1) ** -2  # the variance, over its mean
    design = np.column_stack([np.ones(1500), *terms, np.roll(x, 1)])[1:]
    weights = np.linalg.lstsq(design, x[1:])[0]
    np.testing.assert_allclose(design @ weights, x[1:], atol=1e-5)
    if logit.volatility:
        assert weights[0] == pytest.approx(1 - weights[1:-1].mean() - weights[-1], abs=1e-6)
        assert weights.min() > -1e-6


def problem(recursion, laplace):
    predictor = fit(600, recursion=recursion).predictor
    news = shocks(recursion, predictor.driver, predictor.driver.values(np.nan, RETURNS[:600]))
    later = RETURNS[1:600]
    distances = (later - LEVEL) / (later.mean() - LEVEL) if laplace else None
    return CarlLikelihood(predictor.logit, news, np.arange(1, 600), later < LEVEL, distances)


@pytest.mark.parametrize("recursion", ["asym-abs", "vol", "asym-vol"])
@pytest.mark.parametrize("laplace", [False, True])
def test_gradients_match_differences(recursion, laplace):
    posed = problem(recursion, laplace)
    theta = posed._starts()[-1] * 0.9
    expected = approx_fprime(theta, lambda trial: posed.loss(trial)[0])
    np.testing.assert_allclose(posed.loss(theta)[1], expected, rtol=1e-3, atol=1e-6)


def test_the_laplace_likelihood_is_a_density_with_the_right_mass_and_mean():
    shape = Logit(False, np.zeros(1), 0.0, 0.5, 0.0, 0.0, np.zeros(1), 0.0)
    posed, mean, p = (
        CarlLikelihood(shape, np.zeros((1, 1)), np.ones(1, int), np.ones(1, bool), None),
        0.1,
        0.25,
    )

    def density(y):
        one = replace(
            posed, events=np.array([y < LEVEL]), distances=np.array([(y - LEVEL) / (mean - LEVEL)])
        )
        penalty = COVERAGE_PENALTY * (p - (y < LEVEL)) ** 2
        return np.exp(penalty - one.loss(np.zeros(3))[0]) / (mean - LEVEL)

    sides = [(-np.inf, LEVEL), (LEVEL, np.inf)]
    assert [integrate.quad(density, *side)[0] for side in sides] == pytest.approx([p, 1 - p])
    assert sum(integrate.quad(lambda y: y * density(y), *s)[0] for s in sides) == pytest.approx(
        mean
    )


def test_the_link_is_capped_only_for_returns_one_step_ahead():
    shocked = np.append(RETURNS[:99], [-40, -40])
    assert 0.2 < fit(2500).forecast(shocked).below(LEVEL).max() <= 0.5
    assert fit(2500, level=1.5).forecast(shocked).below(1.5).min() >= 0.5
    weekly = tc.fit(RETURNS[:2500], horizon=10, outcome="min", below=LEVEL, method="carl")
    assert weekly.forecast(shocked).below(LEVEL).max() > 0.6
    series = autoregression(0.9, 3000)
    chances = tc.fit(series, horizon=1, above=3, method="carl").forecast(series).above(3)
    assert np.corrcoef(chances, norm.cdf(0.9 * series - 3))[0, 1] > 0.98


@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_the_units_of_returns_do_not_matter(factor):
    chances = fit(2500, factor=factor).forecast(factor * RETURNS[:500]).below(factor * LEVEL)
    np.testing.assert_allclose(chances, fit(2500).forecast(RETURNS[:500]).below(LEVEL), atol=1e-4)


def test_the_relative_fall_of_a_price_is_forecast_as_its_return_is():
    prices = 100 * np.cumprod(1 + RETURNS[:2500] / 100)
    model = tc.fit(prices, horizon=1, outcome="fall", relative=True, above=0.015, method="carl")
    expected = fit(2500).forecast(RETURNS[:2500]).below(LEVEL)
    np.testing.assert_allclose(
        model.forecast(prices).above(0.015)[100:], expected[100:], atol=0.005
    )


def test_value_at_risk_and_shortfall_are_near_those_of_the_true_process():
    risk = value_at_risk(fit(level=-0.8).forecast(RETURNS), 0.01)[10_000:-1]
    later, spread = RETURNS[10_001:], VARIANCES[10_000:-1] ** 0.5
    assert np.mean(later < risk.value_at_risk) == pytest.approx(0.01, abs=0.003)
    assert np.corrcoef(risk.value_at_risk, -spread)[0, 1] > 0.85
    passed = later < risk.value_at_risk
    assert later[passed].mean() == pytest.approx(risk.expected_shortfall[passed].mean(), rel=0.05)
    # The published scale learns only from excesses, so it is too wide when calm and too narrow when
    # wild. In a typical state it is near the truth.
    ratios = risk.expected_shortfall / (-spread * norm.pdf(norm.ppf(0.01)) / 0.01)
    assert np.average(ratios, weights=norm.cdf(-0.8 / spread)) == pytest.approx(1, abs=0.07)


def test_a_slow_drift_of_luck_in_white_noise_is_not_followed_far():
    """With no bound on the slope, the skill on this record is -0.77."""
    series = noise(4000, 49)
    model = tc.fit(series[:1600], horizon=6, above=2.1, method="carl")
    events = pd.Series(series).rolling(6).max()[1606:] > 2.1
    assert brier_skill(model.forecast(series).above(2.1)[1600:-6], events.to_numpy()) > -0.15


def test_the_risk_formulas_are_those_of_scipys_pareto():
    forecast = fit(2500, level=-0.8).forecast(RETURNS[:2500], origins="last")
    given, (level, shortfall) = forecast.parts[0].own, value_at_risk(forecast).iloc[0]
    excess = genpareto(given.tail.shape, scale=given.scales[0])
    assert given.chances[0] * excess.sf(-0.8 - level) == pytest.approx(0.01)
    assert -0.8 - excess.expect(lb=-0.8 - level, conditional=True) == pytest.approx(shortfall, 1e-4)


def test_a_steady_tail_is_recovered():
    tail = Tail.of(genpareto(0.15, scale=2).rvs(5000, random_state=0), moving=False)
    assert (tail.shape, tail.usual) == pytest.approx((0.15, 2), abs=0.08)


def test_the_scale_of_the_tail_follows_the_published_recursion():
    tail, excesses, expected = Tail(0.1, 1.2, 0.2, 0.7), np.abs(noise(5)), [1.0]
    for z in excesses:
        variance = 0.1 * 1.2**2 + 0.2 * (z - expected[-1] / 0.9) ** 2 + 0.7 * expected[-1] ** 2
        expected.append(variance**0.5)
    np.testing.assert_allclose(tail.scales(excesses, 1.0), expected)


def test_a_value_at_risk_short_of_the_fitted_tail_is_missing_with_a_notice():
    forecast = fit(2500).forecast(pd.Series(RETURNS[:2500]))
    with pytest.warns(tc.TailcastWarning, match="passed more often"):
        risk = value_at_risk(forecast, 0.05)
    assert risk.value_at_risk.isna().equals(forecast.below(LEVEL) < 0.05)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CARL(recursion="AsymVol"), "asym-vol"),
        (lambda: fit(500, likelihood="laplace", link="logistic"), "capped link"),
        (lambda: value_at_risk(fit(100).forecast(RETURNS[:9])), "too few"),
        (
            lambda: value_at_risk(
                tc.fit(noise(99), horizon=1, method="persistence").forecast(noise(9))
            ),
            'method="carl"',
        ),
    ],
)
def test_what_cannot_be_given_is_refused(call, message):
    with pytest.raises(tc.TailcastError, match=message):
        call()
