"""Fits, streams, backtests and fleets with ``forecasts=``."""

import numpy as np
import pandas as pd
import pytest

import tailcast as tc

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.errors.CaveatWarning")

LEVEL = 12.5
HOUR = pd.Timedelta("1h")
QUESTIONS = {
    "plain": {"horizon": 6},
    "horizons": {"horizon": [2, 6], "lead": 1},
    "rule": {"horizon": 6, "rolling": 3, "lasting": 2},
    "bins": {"horizon": 2, "step": "3h"},
    "limits": {"horizon": 6, "limits": {"y": LEVEL, "z": (-3, 3)}},
    "logistic": {"horizon": 6, "method": "logistic", "above": LEVEL},
}


@pytest.fixture(scope="module")
def case(world):
    """Data, and an ensemble with a driver, whose runs stop for two days near the end."""
    data, runs = world(members=2, leads=range(2, 25, 2))
    data["z"] = np.random.default_rng(1).normal(size=len(data))
    runs["wind"] = 40 * np.sqrt(runs.y)
    return data, runs[~runs.issued.between(*data.index[[3850, 3900]])]


@pytest.fixture(scope="module")
def model(case):
    data, runs = case
    return tc.fit(data[:3000], target="y", horizon=6, forecasts=runs)


def fit(data, runs, question):
    target = {} if "limits" in question else {"target": "y"}
    return tc.fit(data[:3000], forecasts=runs, **target, **question)


def spoilt_after(runs, time):
    later = runs.issued > time
    return runs.assign(y=runs.y.mask(later, 30 - runs.y))[~later | (runs.index % 3 > 0)]


def codes(model, data, runs):
    return [each.code for each in model.forecast(data, forecasts=runs).caveats()]


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
def test_later_runs_change_no_earlier_answer_in_batch_stream_or_file(case, question, tmp_path):
    data, runs = case
    level = 1 if "limits" in question else LEVEL
    model = fit(data, runs, question)
    batch = model.forecast(data, forecasts=runs).above(level)

    other = fit(data, spoilt_after(runs, data.index[2999]), question)
    other.save(tmp_path / "model")
    now = data.index[3801]
    spoilt = spoilt_after(runs, now)
    changed = tc.load(tmp_path / "model").forecast(data, forecasts=spoilt).above(level)
    np.testing.assert_allclose(changed[:now], batch[:now], atol=1e-9)
    assert not np.allclose(changed[now:], batch[now:], atol=0.01, equal_nan=True)

    start = data.index[3780]
    told = model.stream(data[:start], above=level, forecasts=runs[runs.issued <= start])
    early = model.stream(data[:start], above=level, forecasts=runs)
    for time, row in data[3781:3920].iterrows():
        if len(run := runs[runs.issued == time]):
            told.expect(run)
        for stream in (told, early):
            chance = stream.update(row, time)
            if time in batch.index:
                np.testing.assert_allclose(chance, batch.loc[time], atol=1e-5)


def test_with_no_run_the_answer_is_that_of_a_fit_without_any(case, model):
    data, runs = case
    alone = tc.fit(data[:3000], target="y", horizon=6).forecast(data)
    some = model.forecast(data, forecasts=runs)
    unserved = slice(3875, 3900)
    for ask in (lambda each: each.above(LEVEL), lambda each: each.quantile(0.9)):
        np.testing.assert_allclose(ask(model.forecast(data)), ask(alone), atol=1e-5)
        np.testing.assert_allclose(ask(some)[unserved], ask(alone)[unserved], atol=1e-5)


def test_caveats_follow_a_run_as_it_ages(case, model):
    data, runs = case  # the last run before the outage is issued at row 3846
    found = {row: codes(model, data[: row + 1], runs) for row in (3850, 3860, 3868, 3880)}
    assert found == {
        3850: [],
        3860: ["late_run"],
        3868: ["late_run", "short_run"],
        3880: ["no_run"],
    }
    stream = model.stream(data[:3880], above=LEVEL, forecasts=runs)
    stream.update(data.iloc[3880])
    assert [each.code for each in stream.caveats] == ["no_run"]
    with pytest.warns(tc.CaveatWarning, match="does without"):
        model.forecast(data)


def test_the_bias_is_learnt_and_an_old_run_is_worth_less(world):
    data, runs = world()
    model = tc.fit(data[:3000], horizon=6, forecasts=runs)
    outcome = data.y.rolling(6).max().shift(-6)[3000:]
    fresh = model.forecast(data, forecasts=runs)
    assert abs((fresh.quantile(0.5) - outcome).mean()) < 0.1  # the runs themselves are 0.7 low
    daily = model.forecast(data, forecasts=runs[runs.issued.dt.hour == 0])
    width = (daily.quantile(0.9) - daily.quantile(0.1))[3000:]
    by_age = width.groupby(width.index.hour).mean()
    assert by_age[22] > 1.2 * by_age[1]


def test_too_few_runs_are_done_without(case):
    data, runs = case
    with pytest.warns(tc.TailcastWarning, match="forecasts are not used"):
        model = fit(data, runs[runs.issued > data.index[2950]], {"horizon": 6})
    assert codes(model, data, runs) == ["unlearnt_runs"]


def test_a_stream_forgets_old_runs_and_takes_a_correction(case, model):
    data, runs = case
    stream = model.stream(data[:3600], above=LEVEL, forecasts=runs[runs.issued < data.index[3600]])
    run = runs[runs.issued == data.index[3600]]
    stream.expect(run.assign(y=run.y + 5))
    stream.expect(run)
    batch = model.forecast(data[:3601], forecasts=runs).above(LEVEL)
    assert stream.update(data.iloc[3600]) == pytest.approx(batch.iloc[-1], abs=1e-5)
    assert len(stream._runs.guide.archive.issues) < 12


def test_the_runs_are_among_the_reasons(case, model):
    data, runs = case
    forecast = model.forecast(data, forecasts=runs)
    gain = forecast.above(LEVEL) - model.forecast(data).above(LEVEL)
    reasons = forecast.explain(LEVEL, origin=gain.idxmax())
    assert reasons.index[0] == "forecasts"
    assert reasons.effect.forecasts == pytest.approx(gain.max(), abs=1e-4)


def test_what_cannot_use_forecasts_says_so(case):
    data, runs = case
    with pytest.raises(tc.TailcastError, match="persistence takes no forecasts"):
        fit(data, runs, {"horizon": 6, "method": "persistence"})
    plain = tc.fit(data.y, horizon=6, method="persistence")
    for use in (plain.forecast, lambda *args, **given: plain.stream(*args, above=11, **given)):
        with pytest.raises(tc.TailcastError, match="fitted without forecasts"):
            use(data, forecasts=runs)
    with pytest.warns(tc.TailcastWarning, match="take no forecasts"):
        tc.compare(data.y, horizon=6, above=LEVEL, forecasts=runs, blocks=1)


def test_the_backtest_scores_the_runs_at_their_word(world, tmp_path):
    data, runs = world(members=3)
    check = tc.backtest(data, horizon=[3, 12], forecasts=runs, blocks=2).at(3)
    origins = pd.DataFrame({"origin": check.forecast.index})
    pairs = origins.assign(issued=origins.origin.dt.floor("6h")).merge(runs)
    inside = pairs[(pairs.time - pairs.origin).between(HOUR, 3 * HOUR)]
    word = (inside.groupby(["origin", "member"]).y.max() > LEVEL).groupby("origin").mean()
    event = (check.outcomes > LEVEL)[check.outcomes.notna()]
    errors = [((each - event) ** 2).mean() for each in (check.forecast.above(LEVEL), word)]
    scores = check.scores(LEVEL)
    assert scores.skill_vs_forecasts == pytest.approx(1 - errors[0] / errors[1])
    assert 1 - scores.forecasts_brier_skill == pytest.approx(
        (1 - scores.brier_skill) * errors[1] / errors[0]
    )
    assert scores.addition.answer == "Yes"
    tc.report(check, tmp_path / "page.html", above=LEVEL)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "Does it add to the outside forecast?" in page
    assert "forecasts=runs" in page


def test_each_series_of_a_fleet_gets_its_own_runs(world):
    worlds = {name: world(seed=name) for name in (1, 2, 3)}
    table = pd.concat(data.assign(gauge=name) for name, (data, _) in worlds.items())
    runs = {name: worlds[name][1] for name in (1, 2)}
    long = pd.concat(each.assign(gauge=str(name)) for name, each in runs.items())
    expected = [
        tc.fit(data, horizon=6, forecasts=runs.get(name))
        .forecast(data, forecasts=runs.get(name))
        .above(LEVEL)
        .iloc[-1]
        for name, (data, _) in worlds.items()
    ]
    for given in (runs, long):
        with pytest.warns(tc.TailcastWarning, match="do without: 3"):
            fleet = tc.fleet.forecast(table, by="gauge", horizon=6, above=LEVEL, forecasts=given)
        np.testing.assert_allclose(fleet.probability, expected, atol=1e-5)


def test_runs_that_lack_a_column_are_done_without(case, model):
    data, runs = case
    assert codes(model, data, runs.assign(y=np.nan)) == ["no_run"]


def test_a_run_beyond_all_in_training_is_a_caveat(case, model):
    data, runs = case
    assert codes(model, data, runs.assign(y=runs.y + 20)) == ["outside_runs"]


@pytest.mark.parametrize("step", ["B", "MS"])
def test_streams_agree_with_batches_on_other_calendars(step):
    rng = np.random.default_rng(0)
    times = pd.date_range("1950-01-01", periods=704, freq=step)
    truth = pd.Series(rng.normal(size=len(times)), times, name="y")
    issue, lead = (each.ravel() for each in np.meshgrid(range(700), range(1, 5), indexing="ij"))
    said = truth.to_numpy()[issue + lead] + 0.3 * rng.normal(size=len(lead))
    runs = pd.DataFrame({"issued": times[issue] + HOUR, "time": times[issue + lead], "y": said})
    model = tc.fit(truth[:600], horizon=2, forecasts=runs)
    batch = model.forecast(truth, forecasts=runs).above(1.0)[650:690]
    stream = model.stream(truth[:650], above=1.0, forecasts=runs)
    chances = [stream.update(truth[time], time) for time in batch.index]
    np.testing.assert_allclose(chances, batch, atol=1e-5)
    assert batch.corr(truth.rolling(2).max().shift(-2)) > 0.6


@pytest.fixture(scope="module")
def office_hours(case):
    data, runs = case
    is_open = (data.index.day_of_week < 5) & (data.index.hour >= 9) & (data.index.hour < 17)
    return data.loc[is_open, ["y"]], runs.drop(columns="wind")


@pytest.mark.filterwarnings("ignore::tailcast.TailcastWarning")
def test_a_fitted_model_on_a_timetable_scores_the_runs_as_a_backtest_does(office_hours):
    data, runs = office_hours
    model = tc.fit(data[:400], horizon=3, forecasts=runs)
    deployed = tc.backtest(data, model=model, forecasts=runs, share=0.5)
    refitted = tc.backtest(data, horizon=3, forecasts=runs, share=0.5, blocks=1)
    skills = [each.scores(above=data.y.median()) for each in (deployed, refitted)]
    assert skills[0].forecasts_brier_skill == pytest.approx(skills[1].forecasts_brier_skill)


@pytest.mark.filterwarnings("ignore::tailcast.TailcastWarning")
def test_a_stream_on_a_timetable_expects_runs_while_a_bin_is_open(office_hours):
    data, runs = office_hours
    model = tc.fit(data[:800], horizon=2, step="2h", forecasts=runs)
    last = np.flatnonzero(data.index.hour == 11)[-2]
    stream = model.stream(data[: last + 1], above=LEVEL, forecasts=runs)
    stream.expect(runs[runs.issued >= data.index[last]])
    time = data.index[last + 1]
    expected = model.forecast(data, forecasts=runs).above(LEVEL)[time]
    assert stream.update(data.y[time], time) == pytest.approx(expected)
