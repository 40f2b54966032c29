"""Extreme value fits beside SciPy and pyextremes, and the directions of extremes."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyextremes
import virocon
import xarray as xr
from scipy import stats
from sklearn.decomposition import PCA

import tailcast as tc
from benchmarks.harness import SHARED, Timing, timed, timed_command
from tailcast import extremes

SCIPY_FITS = 100  # of the 5,000, which would take it minutes


def rows():
    rng = np.random.default_rng(0)
    times = pd.date_range("1901", "2015", freq="h", inclusive="left")
    long = pd.Series(rng.gamma(2, size=len(times)), times).ewm(span=12).mean()
    waves = tc.datasets.waves().squeeze().dropna()
    yield from _maxima(rng)
    yield from _defaults(long["1901":"1910"], rng)
    yield from _designs(long, rng)
    yield from _contours(waves, rng)
    yield from _series("83,000 hours", waves, 3.5)
    yield from _series("a million hours", long, 3.6)
    yield from _bootstrap(long["1901":"1955"])
    yield from _varying(waves)
    yield from _directions(rng)
    yield from _commands(waves, rng)


def _maxima(rng):
    records = stats.genextreme.rvs(
        rng.uniform(-0.4, 0.4, 5000), 10, 2, (55, 5000), random_state=rng
    )
    fit, some, theirs = extremes.fit_gev(records), records.T[:SCIPY_FITS], []
    each = timed(lambda: theirs.extend(map(stats.genextreme.fit, some)), repeats=1) / SCIPY_FITS
    worst = max(
        stats.genextreme.logpdf(some[k], *found).sum() - fit.log_likelihood[k]
        for k, found in enumerate(theirs)
        if found[0] < 1
    )
    note = f"{fit.shape.isna().sum()} fail; SciPy's log-likelihood less ours is at most {worst:.0e}"
    seconds = timed(lambda: extremes.fit_gev(records))
    yield Timing("`fit_gev`, 5,000 × 55", seconds, "SciPy", 5000 * each, note)
    yield Timing("`fit_gev`, 55 values", timed(lambda: extremes.fit_gev(some[0])), "SciPy", each)
    yield Timing("Profile interval, 5,000 fits", timed(lambda: fit.return_level(100)))
    one = extremes.fit_gev(some[0])
    yield Timing("Profile intervals, six periods", timed(one.return_level))
    yield Timing("`return_period`, with its profile", timed(lambda: one.return_period(16)))
    for job, work in {
        "`fit_gev` with a trend": lambda: extremes.fit_gev(records, location="trend"),
        "`fit_gev` by L-moments": lambda: extremes.fit_gev(records, method="l-moments"),
        "`fit_gumbel`": lambda: extremes.fit_gumbel(records),
        "`fit_log_pearson3`": lambda: extremes.fit_log_pearson3(records + 10),
    }.items():
        yield Timing(f"{job}, 5,000 × 55", timed(work))
    peer = timed(lambda: stats.lmoment(records))
    yield Timing(
        "`l_moments`, 5,000 × 55", timed(lambda: extremes.l_moments(records)), "SciPy", peer
    )


def _defaults(hours, rng):
    for job, work in {
        "`return_levels`, ten years of hours": lambda: extremes.return_levels(hours),
        "The same, with its verdict and other choices": lambda: repr(extremes.return_levels(hours)),
    }.items():
        yield Timing(job, timed(work))
    for size, times in {
        "55 maxima": pd.date_range("1961", periods=55, freq="YS"),
        "ten years of days": pd.date_range("2001", "2010-12-31"),
    }.items():
        values = rng.gumbel(size=(len(times), 50, 100))
        field = xr.DataArray(values, {"time": times}, ("time", "y", "x"))
        seconds = timed(lambda: extremes.return_levels(field), repeats=1)  # noqa: B023
        yield Timing(f"`return_levels`, 5,000 cells × {size}", seconds)


def _designs(long, rng):
    """By hand, a level is pyextremes's fit to the peaks, with an interval from 100 resamples."""

    def level(series):
        model = pyextremes.EVA(series.dropna())
        model.get_extremes("POT", threshold=series.quantile(0.99), r="48h")
        model.fit_model(distribution="genpareto")
        return model.get_return_value([10, 100], alpha=0.95, n_samples=100)

    spans = ["6h", "24h", "72h"]
    for size, hours in {"ten years": long["1901":"1910"], "114 years": long}.items():
        ours = timed(lambda h=hours: extremes.return_levels(h, rolling="1D"))
        theirs = timed(lambda h=hours: level(h.rolling("24h").mean()))
        yield Timing(f"`rolling=`, {size} of hours", ours, "pyextremes", theirs)
        ours = timed(lambda h=hours: extremes.idf(h, spans))
        theirs = timed(lambda h=hours: [level(h.rolling(span).sum()) for span in spans])
        yield Timing(f"`idf`, three durations, {size} of hours", ours, "pyextremes", theirs)
    maxima = rng.gumbel(10, 2, 55)
    ours = timed(lambda: extremes.fit_gev(maxima).goodness_of_fit())
    theirs = timed(
        lambda: stats.goodness_of_fit(stats.genextreme, maxima, n_mc_samples=99), repeats=1
    )
    yield Timing("`goodness_of_fit`, 55 values", ours, "SciPy, 99 samples", theirs)
    ours = timed(lambda: extremes.fit_gev(maxima).design_level(life=50, chance=0.1))
    theirs = timed(lambda: stats.genextreme.ppf(0.9 ** (1 / 50), *stats.genextreme.fit(maxima)))
    yield Timing("`design_level`, 55 values", ours, "SciPy, with no interval", theirs)


def _contours(waves, rng):
    """The periods are made up, to follow the demo's heights as the peer's model has them."""
    periods = (2.7 + 6.5 * np.sqrt(waves / 9.81)) * rng.lognormal(0, 0.15, len(waves))
    seas = pd.DataFrame({"hs": waves, "tz": periods})

    def peer():
        distributions, fits, _ = virocon.get_OMAE2020_Hs_Tz()
        model = virocon.GlobalHierarchicalModel(distributions)
        model.fit(seas.to_numpy(), fits)
        return virocon.DirectSamplingContour(model, virocon.calculate_alpha(1, 1))

    ours = timed(lambda: extremes.contours(seas, periods=[1]))
    yield Timing("`contours`, ten years of hours", ours, "virocon", timed(peer, repeats=2))
    ours = timed(lambda: extremes.return_levels(waves, by="month"))
    yield Timing("`return_levels` by month, ten years of hours", ours)


def _series(size, series, level):
    def peer_gpd():
        model = pyextremes.EVA(series)
        model.get_extremes("POT", threshold=level, r="48h")
        model.fit_model(distribution="genpareto")

    def beside(job, ours, theirs):
        return Timing(f"{job}, {size}", timed(ours), "pyextremes", timed(theirs, repeats=2))

    options = {"above": level, "separation": "2D"}
    yield beside(
        "`block_maxima`",
        lambda: extremes.block_maxima(series),
        lambda: pyextremes.get_extremes(series, "BM"),
    )
    yield beside(
        "`peaks`",
        lambda: extremes.peaks(series, **options),
        lambda: pyextremes.get_extremes(series, "POT", threshold=level, r="48h"),
    )
    yield beside("`fit_gpd`", lambda: extremes.fit_gpd(series, **options), peer_gpd)
    for job, work in {
        "`thresholds`": lambda: extremes.thresholds(series),
        "`r_largest` and its fit": lambda: extremes.fit_r_largest(extremes.r_largest(series, 5)),
        "`fit_gpd_poisson`": lambda: extremes.fit_gpd_poisson(series, above=level),
    }.items():
        yield Timing(f"{job}, {size}", timed(work))


def _bootstrap(series):
    model = pyextremes.EVA(series)
    model.get_extremes("BM")
    model.fit_model(distribution="genextreme")
    fit = extremes.fit_gev(model.extremes)
    ours = timed(lambda: fit.return_level(100, interval="bootstrap", samples=1000))
    theirs = timed(lambda: model.get_return_value(100, alpha=0.95, n_samples=1000), repeats=1)
    yield Timing("Bootstrap interval, 1,000 × 55", ours, "pyextremes", theirs)


def _varying(waves):
    fit = extremes.fit_gpd_poisson(waves, above=3.5)
    yield Timing("Seasonal profile interval", timed(lambda: fit.return_level(100)))

    def forecast():
        return tc.fit(waves, horizon="30D", method="seasonal-pot").forecast(waves).above(6)

    yield Timing("`seasonal-pot`, fit and 83,000 origins", timed(forecast))


def _directions(rng):
    def made_up(rows, columns):
        modes = rng.gamma(6, size=(rows, 3)) * [3, 2, 1]
        return modes @ rng.normal(size=(3, columns)) + rng.normal(size=(rows, columns))

    fields = {"600 × 3": made_up(600, 3), "6,000 × 500": made_up(6000, 500)}
    if (path := SHARED / "data" / "fields" / "sst_kaplan_pacific.nc").exists():
        sst = xr.load_dataarray(path).sel(time=slice("1949", "1999"), lat=slice(-20, 20))
        fields["Pacific, 612 × 176"] = sst
    for size, field in fields.items():
        for work in (extremes.directions, extremes.nonlinear_pca):
            yield Timing(f"`{work.__name__}`, {size}", timed(lambda: work(field), repeats=2))  # noqa: B023
    large = fields["6,000 × 500"]
    peer = timed(lambda: PCA(3).fit_transform(large))
    yield Timing("`pca`, 6,000 × 500", timed(lambda: extremes.pca(large)), "scikit-learn", peer)


def _commands(waves, rng):
    with tempfile.TemporaryDirectory() as folder:
        series, table = Path(folder) / "waves.csv", Path(folder) / "table.csv"
        waves.to_csv(series)
        columns = rng.gamma(6, size=(2000, 3)) * [3, 2, 1]
        pd.DataFrame(columns, columns=list("abc")).to_csv(table, index=False)
        for name, path in (("return-levels", series), ("directions", table)):
            yield Timing(f"`tailcast {name}`", timed_command(name, path, repeats=2))
