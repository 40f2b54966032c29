"""A stream gives the batch's answers, whatever the method and the time axis."""

import tracemalloc
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import signal, special

import tailcast as tc
from tailcast.core.protocols import traits_of
from tailcast.methods import registry

LEVEL = 11.03


def table(index):
    noise = np.random.default_rng(3).normal(size=(len(index), 3))
    data = pd.DataFrame(10 + signal.lfilter([1], [1, -0.7], noise, axis=0), index, ["y", "x", "k"])
    data.iloc[[-40, -39, -21], 0] = data.iloc[-30:-26, 1] = np.nan
    return data.drop(index[-15:-12])


def hours(count=700, freq="h", start="2020-03-01", **options):
    return pd.date_range(start, periods=count, freq=freq, **options)


@dataclass(frozen=True)
class Digest:
    """A method whose answer changes with every number that it was ever shown."""

    reach: int = 0

    def fit(self, past, question, seed):
        return Digest(question.reach)

    def start(self):
        return 0.0

    def advance(self, state, rows, wanted):
        assert len(rows.ahead) == len(rows) + self.reach
        states = np.empty(len(rows))
        for k in range(len(rows)):
            ahead = rows.ahead[k + 1 : k + 1 + self.reach] * np.arange(1, self.reach + 1)[:, None]
            shown = np.r_[rows.target[k], 2 * rows.covariates[k], rows.days[k], rows.ahead[k]]
            slot = 0 if rows.slot is None else rows.slot + k
            state = 0.9 * state + np.sin(np.nansum(shown) + slot + 1)
            states[k] = state + np.sin(np.nansum(ahead))
        return state, Digested(states[wanted])


@dataclass(frozen=True)
class Digested:
    states: np.ndarray

    def above(self, levels):
        return special.expit(self.states)


def digest(data, **options):
    return tc.fit(data, target="y", horizon=3, method=Digest(), **{"covariates": "x"} | options)


def assert_streams_as_batch(model, data, cut, level=LEVEL):
    forecast = model.forecast(data)
    expected, windows = forecast.above(level).dropna(), forecast.windows
    stream, answers = model.stream(data.iloc[:cut] if cut else None, above=level), {}
    if cut:
        answers[stream.origin] = stream.probability
    if model.schema.known_ahead:
        stream.expect(data[["k"]])
    for time, row in zip(data.index[cut:], data.iloc[cut:].to_dict("records"), strict=True):
        if not np.isnan(chance := stream.update(row, time=time)):
            answers[stream.origin] = chance
    assert len(answers) >= 5
    assert list(answers) == list(expected.index[-len(answers) :])
    skip = bool(cut and model.schema.known_ahead)  # the history alone did not know its future
    np.testing.assert_allclose(
        [*answers.values()][skip:], expected.iloc[skip - len(answers) :], atol=1e-6
    )
    assert stream.window == tuple(windows.loc[stream.origin])


@cache
def fitted(name):
    covariates = ["x"] if traits_of(registry.resolve(name)).covariates else []
    options = {"target": "y", "horizon": 3, "covariates": covariates, "above": LEVEL}
    return tc.fit(table(hours()).iloc[:600], method=name, **options)


@pytest.mark.filterwarnings("ignore::tailcast.errors.TailcastWarning")
@pytest.mark.parametrize("name", registry.CLASSES)
def test_stream_loaded_model_and_batch_agree(name, tmp_path):
    data = table(hours())
    fitted(name).save(tmp_path / "model")
    loaded = tc.load(tmp_path / "model")
    expected = fitted(name).forecast(data).above(LEVEL)
    pd.testing.assert_series_equal(loaded.forecast(data).above(LEVEL), expected, check_exact=True)
    assert_streams_as_batch(loaded, data, 640)


def test_the_default_method_streams_with_a_column_known_ahead():
    data = table(hours())
    model = tc.fit(data, target="y", horizon=3, lead=1, covariates="x", known_ahead="k")
    assert_streams_as_batch(model, data, 640)


@pytest.mark.parametrize("cut", [0, *range(140, 147)])
def test_trading_days_stream_among_weekend_rows_of_covariates(cut):
    data = table(hours(200, "D"))
    data.loc[data.index.day_of_week > 4, "y"] = np.nan
    assert_streams_as_batch(digest(data), data[1:], cut)


def sparse_target():
    data = table(hours(freq="10min"))
    return data.assign(y=data.y.where(data.index.minute == 10))


def jitter(index):
    return index + pd.to_timedelta(np.random.default_rng(0).integers(-90, 90, len(index)), "s")


def irregular():
    return table(hours(1500, "min")[np.random.default_rng(1).random(1500) < 0.3])


def shop(freq="h", start="2020-03-02"):
    """Closed at night and on Sundays, with a holiday and a half day near the end."""
    index = pd.date_range(start, "2020-04-04 23:00", freq=freq, tz="Europe/Paris")
    index = index[(index.hour >= 9) & (index.hour < 14) & (index.day_of_week < 6)]
    return table(index[(index.day != 30) & ((index.day != 27) | (index.hour < 12))])


AXES = {
    "shop": (shop(), {}),
    "shop with empty rows": (shop().asfreq("h"), {}),
    "shop with covariates at night": (shop().asfreq("h").assign(x=lambda d: d.index.hour), {}),
    "shop with jitter": (table(jitter(shop().index)), {}),
    "shop by the hour": (shop("30min").shift(freq="30min"), {"step": "1h"}),
    "shop's daily totals": (shop(start="2020-01-06"), {"step": "1D", "outcome": "sum"}),
    "shop's hours known ahead": (shop(), {"known_ahead": "k"}),
    "hours": (table(hours(200)), {"lead": 2}),
    "zoned hours": (table(hours(200, tz="America/New_York")), {}),
    "zoned days": (table(hours(80, "D", "2020-01-10", tz="America/New_York")), {}),
    "jitter": (table(jitter(hours(200))), {}),
    "months": (table(hours(100, "ME")), {}),
    "trading days": (table(hours(130, "B")), {}),
    "integers": (table(pd.RangeIndex(100, 600, 5)), {}),
    "float seconds": (table(pd.Index(np.arange(100) / 4)), {}),
    "sparse target": (sparse_target(), {}),
    "bins": (table(hours(400, "10min")), {"step": "1h"}),
    "offset bins": (table(hours(400, "10min", "2020-01-01 00:05")), {"step": "1h"}),
    "totals": (table(hours(400, "10min")), {"step": "30min", "outcome": "sum"}),
    "last values": (table(hours(400, "10min")), {"step": "30min", "outcome": "end"}),
    "irregular": (irregular(), {"step": "20min"}),
    "known ahead": (table(hours(100)), {"known_ahead": "k"}),
    "known ahead in bins": (table(hours(400, "10min")), {"known_ahead": "k", "step": "1h"}),
    "known ahead by trading day": (table(hours(130, "B")), {"known_ahead": "k"}),
}


@pytest.mark.parametrize("cut", [0, -62, -39])
@pytest.mark.parametrize(("data", "options"), AXES.values(), ids=AXES)
def test_every_axis(data, options, cut):
    assert_streams_as_batch(digest(data, **options), data, cut)


@pytest.mark.parametrize("options", [{}, {"step": "3h"}])
def test_values_with_no_time_follow_one_another(options):
    data = table(hours(200)).asfreq("h")[["y"]]
    model = digest(data, covariates=[], **options)
    stream = model.stream(data[:161], above=LEVEL)
    chances = pd.Series([stream.update(value) for value in data.y[161:]], data.index[161:])
    expected = model.forecast(data).above(LEVEL)[data.index[161] :]
    np.testing.assert_allclose(chances[expected.index], expected)


def test_a_stream_with_no_history_takes_its_phase_from_the_first_value():
    model = digest(table(hours(100)))
    assert_streams_as_batch(model, table(hours(100, start="2021-01-01 00:50")), 0)


def test_a_historys_later_rows_are_its_future():
    data = table(hours(100))
    model = digest(data, known_ahead="k", covariates=[])
    stream = model.stream(data.assign(y=data.y.iloc[:50]), above=LEVEL)
    expected = model.forecast(data).above(LEVEL)
    assert stream.probability == pytest.approx(expected.iloc[49])
    assert stream.update(data.y.iloc[50]) == pytest.approx(expected.iloc[50])


def test_local_stamps_stream_through_the_hour_that_repeats():
    data = table(hours(100, "30min", "2020-10-24", tz="Europe/Paris")).tz_localize(None)
    model = digest(data, tz="Europe/Paris")
    stream = model.stream(data.iloc[:40], above=LEVEL)
    chances = [stream.update(row) for _, row in data.iloc[40:].iterrows()]
    np.testing.assert_allclose(chances, model.forecast(data).above(LEVEL).iloc[40:])


@pytest.mark.parametrize(
    ("value", "time", "message"),
    [
        (1.0, "2020-03-03 01:00", "late or repeated"),
        (1.0, "2020-03-01", "late or repeated"),
        (1.0, "2020-03-03 01:02", "same step"),
        (1.0, "2020-03-03 02:30", "between two steps"),
        (1.0, "2202-03-03 02:00", "mistyped"),
        (1.0, "2020-03-03T02:00Z", "no zone"),
        (1.0, "03/03/2020 02:00", "ISO"),
        (1.0, 5, "must be a date"),
        (np.inf, None, "finite number"),
        ("high", None, "finite number"),
        ([1.0, 2.0], None, "finite number"),
        ({"yy": 1.0}, None, "Did you mean 'yy'"),
    ],
)
def test_a_refusal_leaves_the_stream_as_it_was(value, time, message):
    data = table(hours(100))
    model = digest(data, covariates=[])
    stream = model.stream(data[:50], above=LEVEL)
    with pytest.raises(tc.TailcastError, match=message):
        stream.update(value, time)
    assert stream.update(data.y.iloc[50]) == model.forecast(data).above(LEVEL).iloc[50]


def test_a_leap_that_the_next_stamp_confirms_is_taken():
    data = table(hours(100, "s"))
    stream = fitted_persistence(data).stream(data, above=LEVEL)
    with pytest.raises(tc.TailcastError, match="resumes"):
        stream.update(10.0, "2021-01-01 00:00:00")
    assert 0 < stream.update(10.0, "2021-01-01 00:00:01") < 1


@pytest.mark.parametrize("wrong", [1, 2])
@pytest.mark.parametrize("name", ["jitter", "shop", "bins"])
def test_a_wrong_stamp_is_taken_back_by_those_that_follow_on(name, wrong):
    data, options = AXES[name]
    model = digest(data, **options)
    streams = [model.stream(data[:-60], above=LEVEL) for _ in range(2)]
    for years in range(1, wrong + 1):
        streams[0].update(data.iloc[-60], data.index[-60] + pd.DateOffset(weeks=52 * years))
    with pytest.warns(tc.TailcastWarning, match="taken back"):
        chances = [[each.update(row) for _, row in data[-60:].iterrows()] for each in streams]
    np.testing.assert_array_equal(*chances)


def test_a_clock_that_was_wrong_for_long_is_taken_back_by_two_stamps():
    data = table(hours(100))
    stream = fitted_persistence(data).stream(data[:50], above=LEVEL)
    for time in data.index[50:58] + pd.Timedelta(days=365):
        stream.update(10.0, time)
    with pytest.raises(tc.TailcastError, match="late"):
        stream.update(10.0, data.index[58])
    with pytest.warns(tc.TailcastWarning, match="taken back"):
        stream.update(10.0, data.index[59])
    assert stream.origin == data.index[59]


def fitted_persistence(data, **options):
    return tc.fit(data.y, horizon=3, method="persistence", **options)


def test_codes_and_float32_mean_what_they_do_in_a_table():
    data = table(hours(100))
    stream = fitted_persistence(data, missing=[99.9, "Ice"]).stream(data, above=LEVEL)
    with pytest.warns(tc.TailcastWarning, match="read as missing"):
        chances = [stream.update(each) for each in (np.float32(99.9), -9999, "Ice", None, pd.NA)]
    assert np.isnan(chances).all()
    assert stream.origin == data.index[-1]


def test_an_absent_covariate_is_missing_with_one_notice():
    data = table(hours(100))
    stream = digest(data).stream(data, above=LEVEL)
    with pytest.warns(tc.TailcastWarning, match="lacks x"):
        stream.update({"Y": 10.0})
    assert 0 < stream.update(10.0) < 1


def test_the_level_is_checked_at_the_start():
    model = fitted_persistence(table(hours(100)))
    with pytest.raises(tc.TailcastError, match="Give one level"):
        model.stream()
    with pytest.raises(tc.TailcastError, match="dips below"):
        model.stream(below=9)


def test_memory_stays_flat():
    stream = fitted("mixture").stream(table(hours()), above=LEVEL)
    tracemalloc.start()
    sizes = []
    for _ in range(2):
        for k in range(600):
            stream.update({"y": 10 + np.sin(k), "x": 10.0})
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 10_000


@pytest.mark.parametrize("error", ["365D", "-23min"])
def test_a_wrong_first_stamp_is_taken_back_by_two_stamps(error):
    data = table(hours(100))
    model = fitted_persistence(data)
    stream, clean = model.stream(above=LEVEL), model.stream(above=LEVEL)
    stream.update(10.0, data.index[0] + pd.Timedelta(error))
    with pytest.raises(tc.TailcastError):
        stream.update(10.0, data.index[1])
    with pytest.warns(tc.TailcastWarning, match="taken back"):
        chances = [[s.update(y, time) for time, y in data.y[2:].items()] for s in (stream, clean)]
    np.testing.assert_array_equal(*chances)
