"""GEV fits on awkward records, in every form that users bring them."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pytest import approx
from scipy import stats

from tailcast import TailcastError, TailcastWarning, extremes

quietly = pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")


def gev(rng, shape, size):
    return stats.genextreme.rvs(-shape, 10, 2, size, random_state=rng)


@pytest.mark.parametrize(
    ("factor", "offset"), [(1e-12, 0), (1e3, 0), (1e12, 0), (1, 1e6), (1, -50)]
)
def test_units_do_not_matter(port_pirie, factor, offset):
    plain, converted = extremes.fit_gev(port_pirie), extremes.fit_gev(port_pirie * factor + offset)
    assert converted.shape == approx(plain.shape, abs=1e-7)
    assert converted.log_likelihood == approx(plain.log_likelihood - 65 * np.log(factor), abs=1e-6)
    for interval in plain.intervals:
        levels = (converted.return_level(100, interval=interval) - offset) / factor
        np.testing.assert_allclose(levels, plain.return_level(100, interval=interval), rtol=1e-6)


@quietly
@pytest.mark.parametrize("shape", [-0.8, -0.5, -0.2, 0, 0.4, 1.2])
@pytest.mark.parametrize("count", [15, 55])
def test_no_fit_is_worse_than_scipys(rng, shape, count):
    records = gev(rng, shape, (count, 3)).round(2)
    fit = extremes.fit_gev(records)
    for k, record in enumerate(records.T):
        ours = stats.genextreme.logpdf(record, -fit.shape[k], fit.location[k], fit.scale[k]).sum()
        assert fit.log_likelihood[k] == approx(ours, abs=1e-5)
        theirs = stats.genextreme.fit(record)
        if -3 < theirs[0] < 1:
            assert ours > stats.genextreme.logpdf(record, *theirs).sum() - 1e-4


@quietly
def test_none_of_thousands_of_fits_fails(rng):
    fit = extremes.fit_gev(gev(rng, rng.uniform(-1, 1, 5000), (55, 5000)))
    assert fit.shape.between(-1, 3).all()
    levels = fit.return_level(100)
    assert ((levels.lower < levels.level) & (levels.level < levels.upper)).all()


def test_a_likelihood_that_rises_to_shape_minus_one_stops_there():
    values = 1 - np.linspace(0, 1, 30) ** 3
    with pytest.warns(TailcastWarning, match="shape of -1"):
        fit = extremes.fit_gev(values)
    # At -1 the GEV is a reversed exponential, whose fit has a closed form.
    assert (fit.shape, fit.scale) == approx((-1, 1 - values.mean()), abs=1e-3)
    assert fit.location + fit.scale == approx(1, abs=1e-3)
    assert fit.parameters.standard_error.isna().all()
    with pytest.raises(TailcastError, match="standard errors hold only above"):
        fit.return_level(100, interval="delta")


def test_minima_mirror_maxima(port_pirie):
    upper, lower = extremes.fit_gev(port_pirie), extremes.fit_gev(-port_pirie, tail="lower")
    assert (lower.location, lower.scale, lower.shape) == (-upper.location, upper.scale, upper.shape)
    mirrored = -upper.return_level(100)[["level", "upper", "lower"]]
    np.testing.assert_allclose(lower.return_level(100), mirrored)
    np.testing.assert_allclose(lower.return_period(-4.5), upper.return_period(4.5))
    np.testing.assert_allclose(lower.diagnostics().lower, -upper.diagnostics().upper)


def test_block_minima_are_known_for_minima(daily):
    minima = extremes.block_minima(20 - daily)
    assert (extremes.fit_gev(minima).tail, extremes.fit_gev(-minima).tail) == ("lower", "upper")
    with pytest.raises(TailcastError, match='tail="lower"'):
        extremes.fit_gev(minima * 2)


@pytest.mark.parametrize("form", [pd.Series.copy, pd.Series.to_frame])
def test_joined_minima_are_never_taken_for_maxima(daily, form):
    halves = [extremes.block_minima(form(half)) for half in (daily[:"1980"], daily["1981":])]
    with pytest.raises(TailcastError) as refusal:
        extremes.fit_gev(pd.concat(halves))
    assert "tail" in refusal.value.remedies


def test_periods_are_years_whatever_the_block(daily):
    truth = np.log(365.25 * 100)  # of exponential days
    for block in ("year", "month", 100):
        maxima = extremes.block_maxima(daily, block=block, coverage=0)
        assert extremes.fit_gumbel(maxima).return_level(100).level[100] == approx(truth, rel=0.1)
    with pytest.warns(TailcastWarning, match="365 to a year.*block_maxima first"):
        extremes.fit_gumbel(daily)


@pytest.mark.parametrize("months", [range(1, 13), [12, 1, 2]])
def test_maxima_from_elsewhere_are_counted_by_their_dates(daily, months):
    maxima = daily.resample("MS").max()
    maxima = maxima[maxima.index.month.isin(months)]
    with pytest.warns(TailcastWarning, match=f"{len(months)} to a year"):
        level = extremes.fit_gumbel(maxima).return_level(100).level[100]
    assert level == approx(np.log(30.4 * len(months) * 100), rel=0.1)


def test_a_pile_at_the_extreme_is_a_limit_and_no_tail(rng):
    low_flows = np.append(np.zeros(12), rng.gamma(2, size=28))
    with pytest.raises(TailcastError, match="12 of its 40 values equal the most extreme"):
        extremes.fit_gev(low_flows, tail="lower")


def test_bad_columns_are_nan_among_many_and_refused_alone(port_pirie):
    frame = pd.DataFrame({"good": port_pirie, "constant": 2.0, "empty": np.nan})
    with pytest.warns(TailcastWarning, match="2 columns of 3.*constant, empty"):
        fit = extremes.fit_gev(frame)
    alone = extremes.fit_gev(port_pirie)
    assert fit.shape["good"] == alone.shape
    assert fit.shape[["constant", "empty"]].isna().all()
    for interval in fit.intervals:
        levels = fit.return_level([10, 100], interval=interval)
        pd.testing.assert_frame_equal(
            levels.loc["good"], alone.return_level([10, 100], interval=interval)
        )
        assert levels.loc["constant"].isna().all(axis=None)
    assert fit.return_period(4.5).period.isna().tolist() == [False, True, True]
    for constant in (frame["constant"], frame[["constant"]]):
        with pytest.raises(TailcastError, match="65 values are constant"):
            extremes.fit_gev(constant)


def test_a_field_gives_fields_and_masked_cells_pass_in_silence(rng):
    values = gev(rng, 0.1, (3, 40, 25)).astype(np.float32)
    values[0, :, 0] = np.nan
    field = xr.DataArray(values, dims=("lat", "year", "lon"), coords={"lat": [10, 20, 30]})
    fit, cell = extremes.fit_gev(field), extremes.fit_gev(values[2, :, 7])
    assert np.isnan(fit.shape[0, 0]) and fit.shape.sel(lat=30, lon=7) == approx(cell.shape)
    upper = fit.return_level([10, 100]).upper.sel(period=100, lat=30, lon=7)
    assert upper == approx(cell.return_level(100).upper[100])


@pytest.mark.parametrize("columns", [1, 60])
def test_codes_for_missing_values_are_never_fitted(port_pirie, columns):
    def table(*more):
        return np.tile(np.append(port_pirie, more)[:, None], columns)

    with pytest.warns(TailcastWarning, match="-9999"):
        assert extremes.fit_gev(table(-9999)).count[0] == 65
    with pytest.raises(TailcastError, match="missing="):
        extremes.fit_gev(table(999))
    with pytest.raises(TailcastError, match="infinite"):
        extremes.fit_gev(table(np.inf))


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([1, 2, 4, 3], {}, "4 values, and 8 are needed"),
        ([], {}, "empty"),
        ([0] * 25 + [1, 2, 3, 5, 9], {}, "25 of them equal to 0.*converge"),
        (list("abcdefghij"), {}, "not numeric"),
        (range(20), {"tail": "left"}, "upper, lower"),
        (range(20), {"location": "trnd"}, "Did you mean 'trend'"),
        (range(20), {"location": "season"}, "several blocks a year"),
        (range(20), {"location": "trend", "method": "l-moments"}, "constant parameters"),
        (range(20), {"covariates": np.ones(20)}, "cannot be told apart"),
        (range(20), {"covariates": np.arange(7)}, "cannot be matched"),
    ],
)
def test_refusals(values, options, message):
    with pytest.raises(TailcastError, match=message):
        extremes.fit_gev(values, **options)


def test_trends_far_larger_than_the_scale_are_recovered(rng):
    years = np.arange(1500, 2000)
    values = 3 * (years - 1999) + np.exp(0.002 * (years - 1999)) * (gev(rng, 0.1, 500) - 10)
    fit = extremes.fit_gev(pd.Series(values, years), location="trend", scale="trend", shape="trend")
    table = fit.parameters
    assert (abs(table.estimate - [0, 2, 0.1, 3, 0.002, 0]) < 3.5 * table.standard_error).all()
    then, now = (fit.return_level(2, at=at).level[2] for at in (1899, None))
    assert now - then == approx(300, abs=1)


def test_covariates_match_by_year_and_by_time(daily, rng):
    maxima = extremes.block_maxima(daily)
    index = pd.Series(rng.normal(size=50), range(1955, 2005), name="index")
    dated = index.set_axis(pd.to_datetime(index.index.astype(str)))
    by_row = extremes.fit_gev(maxima, covariates={"index": index.loc[1961:2000].to_numpy()})
    for covariates in (index, dated, dated[::-1]):
        assert extremes.fit_gev(maxima, covariates=covariates).aic == approx(by_row.aic)
    with pytest.warns(TailcastWarning, match="Left out 4 blocks"):
        shorter = extremes.fit_gev(maxima, covariates=index.loc[1965:])
    with pytest.raises(TailcastError, match="different extremes"):
        extremes.likelihood_ratio(extremes.fit_gev(maxima), shorter)
    with pytest.raises(TailcastError, match="depend on index"):
        by_row.return_level(100)


def test_with_seasons_levels_are_those_of_the_whole_year(rng):
    months = pd.date_range("1901-01-01", periods=1200, freq="MS")
    swing = 3 * np.cos(2 * np.pi * np.arange(12) / 12)
    maxima = pd.Series(np.tile(swing, 100) + rng.gumbel(size=1200), months)
    fit = extremes.fit_gumbel(maxima, location="season", per_year=12)
    truth = np.log(np.exp(swing).sum()) - np.log(-np.log(0.99))  # Gumbel maxima stay Gumbel
    profile, delta = (fit.return_level(100, interval=kind) for kind in ("profile", "delta"))
    assert profile.lower[100] < truth < profile.upper[100] < truth + 0.7
    np.testing.assert_allclose(profile, delta, atol=0.03)
    test = extremes.likelihood_ratio(extremes.fit_gumbel(maxima, per_year=12), fit)
    assert test.degrees == 2 and test.p_value < 1e-9


def test_the_r_largest_narrow_the_interval(daily):
    largest = extremes.r_largest(daily, 5)
    one, five = (extremes.fit_r_largest(largest, r=r) for r in (1, 5))
    assert one.shape == approx(extremes.fit_gev(extremes.block_maxima(daily)).shape)
    assert five.location == approx(np.log(365), abs=0.3)
    assert five.parameters.standard_error["shape"] < 0.7 * one.parameters.standard_error["shape"]
    by_profile, by_bootstrap = (
        five.return_level(10, interval=kind) for kind in (None, "bootstrap")
    )
    np.testing.assert_allclose(by_bootstrap, by_profile, rtol=0.03)
    assert five.diagnostics().observed.tolist() == approx(sorted(largest[1]))
