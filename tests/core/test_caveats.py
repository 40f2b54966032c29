"""What an answer rests on reaches the forecast, the stream, the commands and the fleet."""

import json
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import tailcast as tc
from tailcast.errors import collect_notices

ROWS, TRAINING, LEVEL = 4000, 1500, 28
rng = np.random.default_rng(0)
RAIN = np.where(rng.random(ROWS) < 0.2, rng.exponential(3, ROWS), 0).round(1)
FLOW = 20 + lfilter([1], [1, -0.8], rng.normal(size=ROWS) + 0.5 * np.roll(RAIN, 1))
TIMES = pd.date_range("2020-01-01", periods=ROWS, freq="h", name="time")
DATA = pd.DataFrame({"flow": FLOW.round(3), "rain": RAIN}, TIMES)
DATA.iloc[-1, 0] = 21.5


def ending(column, rows, value):
    data = DATA.copy()
    data.loc[TIMES[-rows] :, column] = value
    return data


CASES = {
    "ordinary": (DATA, [], ""),
    "far above": (ending("flow", 1, 95), ["outside_range", "already_crossed"], "is 95, above"),
    "crossed": (ending("flow", 1, 28.5), ["already_crossed"], "already above 28"),
    "stuck for 20": (ending("flow", 20, 21.25), ["stuck"], "exactly 21.25 for 20 values"),
    "stuck for 2000": (ending("flow", 2000, 21.25), ["stuck"], "for 2,000 values"),
    "late": (ending("rain", 1, np.nan), ["late_covariate"], "rain is late: its last value is 1 h"),
    "empty": (DATA.assign(rain=np.nan), ["empty_covariate"], "rain is empty"),
}
every_case = pytest.mark.parametrize(("data", "codes", "words"), CASES.values(), ids=CASES)
any_age = pytest.mark.parametrize("old", [False, True], ids=["new", "without statistics"])


@cache
def model(old=False):
    options = {"target": "flow", "covariates": "rain", "method": "logistic", "above": LEVEL}
    fitted = tc.fit(DATA[:TRAINING], horizon=3, **options)
    return replace(fitted, training=None) if old else fitted


def codes_of(caveats):
    return [caveat.code for caveat in caveats]


def last_codes(training, data, old=False, **options):
    fitted = tc.fit(training, horizon=3, method="climatology", **options)
    fitted = replace(fitted, training=None) if old else fitted
    return codes_of(fitted.forecast(data).caveats())


@any_age
@every_case
def test_a_forecast_warns_of_its_caveats_and_holds_them(data, codes, words, old):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        forecast = model(old).forecast(data, origins="last")
        forecast.above(LEVEL)
    caveats = forecast.caveats(above=LEVEL)
    assert codes_of(caveats) == codes
    assert [str(each.message) for each in caught] == [each.sentence for each in caveats]
    assert all(issubclass(each.category, tc.TailcastWarning) for each in caught)
    assert words in " ".join(each.sentence for each in caveats)


@any_age
@every_case
@pytest.mark.parametrize("updates", [0, 30])
def test_a_stream_has_the_batchs_caveats(data, codes, words, old, updates):
    stream = model(old).stream(data[: ROWS - updates])
    for time, row in data[ROWS - updates :].iterrows():
        stream.update(row, time)
    assert stream.caveats == model(old).forecast(data).caveats(above=LEVEL)
    assert codes_of(stream.caveats) == codes


@any_age
def test_a_stream_with_no_history_warns_once_of_a_stuck_sensor(old):
    stream = model(old).stream()
    with collect_notices(silent=True) as notices:
        for time, row in ending("flow", 40, 21.25)[-140:].iterrows():
            stream.update(row, time)
    assert codes_of(stream.caveats) == ["stuck"]
    assert len(notices) == 1
    assert "stuck" in notices[0]


def test_a_step_that_is_answered_twice_counts_once():
    stream = model().stream(ending("flow", 20, 21.25)[:-1])
    stream.update({"flow": 21.25, "rain": None}, TIMES[-1] - pd.Timedelta("1s"))
    stream.update({"flow": None, "rain": 0.0}, TIMES[-1])
    assert "for 20 values" in stream.caveats[0].sentence


@every_case
def test_the_command_says_them_in_sentences_and_json(data, codes, words, cli, tmp_path):
    model().save(tmp_path / "model")
    data.to_csv(tmp_path / "river.csv")
    command = ("forecast", tmp_path / "river.csv", "--model", tmp_path / "model")
    answer = cli(*command, "--json").json
    assert ("caveats" in answer) == bool(codes)
    caveats = answer.get("caveats", [])
    assert [each["code"] for each in caveats] == codes
    assert cli(*command).out.splitlines()[2:] == [each["sentence"] for each in caveats]


def test_a_fleet_has_their_codes_and_sentences(cli, tmp_path):
    series = {name: case[0] for name, case in CASES.items()}
    with pytest.warns(tc.TailcastWarning, match="gave notices"):
        table = tc.fleet.forecast(series, model=model())
    assert list(table.caveats) == [" ".join(case[1]) or None for case in CASES.values()]
    assert "rain is late" in table.notices["late"]
    model().save(tmp_path / "model")
    command = ("forecast", tmp_path / "*.csv", "--by", "file", "--model", tmp_path / "model")
    DATA.to_csv(tmp_path / "a.csv")
    assert "caveats" not in cli(*command).out
    series["late"].to_csv(tmp_path / "b.csv")
    assert cli(*command).out.split()[-1] == "late_covariate"


def test_watch_tells_when_one_starts_and_when_it_ends(cli, tmp_path, monkeypatch):
    model().save(tmp_path / "model")
    data = DATA[-60:].assign(flow=np.linspace(20, 22, 60))
    data.iloc[10:40, 0] = 21.25
    monkeypatch.setattr("tailcast.live.follow.follow", lambda _: data.to_csv().splitlines())
    events = list(map(json.loads, cli("watch", "--model", tmp_path / "model").out.splitlines()))
    changes = [
        (k, key, each["code"])
        for k, event in enumerate(events)
        for key in ("caveats_started", "caveats_ended")
        for each in event.get(key, [])
    ]
    assert changes == [(24, "caveats_started", "stuck"), (40, "caveats_ended", "stuck")]


def test_a_fit_on_the_very_rows_still_knows_them_for_unusual():
    assert last_codes(*[ending("flow", 500, 21.25).flow] * 2) == ["stuck"]
    assert last_codes(*[ending("flow", 2, 95).flow] * 2) == ["outside_range"]
    assert last_codes(DATA.flow, ending("flow", 1, 0).flow) == ["outside_range"]


def test_an_earlier_fault_does_not_hide_the_next():
    flow = ending("flow", 20, 21.25).flow
    flow.iloc[100:600] = 22.0
    assert last_codes(flow[:TRAINING], flow) == ["stuck"]


@any_age
def test_what_repeats_by_nature_is_not_stuck(old):
    setting = pd.Series(np.repeat(rng.normal(size=100), 40), TIMES)
    gauge = (3 * np.sin(np.arange(ROWS) / 100)).round()
    for series in (ending("rain", 900, 0).rain, setting, gauge):
        assert last_codes(series[:TRAINING], series, old) == []
    assert last_codes(DATA.rain, ending("rain", 20, 1.2).rain, old) == ["stuck"]


def test_a_price_asked_in_percent_may_leave_its_range():
    assert last_codes(DATA.flow, 10 * DATA.flow, outcome="fall", relative=True) == []


@any_age
def test_a_slower_covariate_is_late_only_when_it_is_due(old):
    slow = DATA.assign(rain=DATA.rain.where(np.arange(ROWS) % 6 == 0))
    fitted = tc.fit(slow, target="flow", horizon=3, covariates="rain", method="logistic", above=25)
    fitted = replace(fitted, training=None) if old else fitted
    slow.iloc[606, 1] = np.nan
    assert codes_of(fitted.forecast(slow[:606]).caveats()) == []
    assert codes_of(fitted.forecast(slow[:607]).caveats()) == ["late_covariate"]


def test_a_covariate_that_is_empty_in_training_is_told_of_then_and_later():
    with pytest.warns(tc.TailcastWarning, match="covariate rain is empty"):
        fitted = tc.fit(DATA[:300].assign(rain=np.nan), target="flow", covariates="rain", horizon=3)
    assert codes_of(fitted.forecast(DATA[:300]).caveats()) == ["unlearnt_covariate"]


def test_ordinary_series_rarely_have_any(shared):
    for task, horizon in pd.read_csv(shared / "arena" / "tasks.csv").to_numpy():
        table = pd.read_parquet(shared / "arena" / "series" / f"{task}.parquet").set_index("time")
        target = table.iloc[-20_000:, 0]
        cut = len(target) * 6 // 10
        fitted = tc.fit(target.iloc[:cut], horizon=horizon, method="climatology")
        record = fitted.schema.record(target.iloc[cut:])
        origins = np.linspace(0, len(record.rows) - 1, 100).astype(int)
        told = [fitted.forecast_at(record, np.array([k])).caveats() for k in origins]
        assert sum(map(bool, told)) <= 2, task
