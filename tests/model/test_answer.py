"""One answer from a batch and a stream, one rule of staleness, and one step to alarm events."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tailcast as tc
from tailcast.core.level import Level
from tailcast.model.alarms import Alarms
from tailcast.model.outlook import Outlook
from tailcast.scores.rule import AlarmRule

pytestmark = pytest.mark.filterwarnings("ignore::tailcast.TailcastWarning")

TIMES = pd.date_range("2020-03-02", periods=400, freq="h", name="time")
NOISE = np.random.default_rng(0).normal(0, 0.3, (2, 400))
DATA = pd.DataFrame(
    {"hs": 5 + 2 * np.sin(np.arange(400) / 5) + NOISE[0], "wind": 6 + NOISE[1]}, TIMES
).round(1)
PAST = 300
QUESTIONS = [
    {"target": "hs", "horizon": 3},
    {"target": "hs", "horizon": ["1h", "6h"], "lead": 1},
    {"target": "hs", "horizon": [4, 6], "rolling": 3, "lasting": 2},
    {"target": "hs", "horizon": 4, "outcome": "rise"},
    {"limits": {"hs": 6.5, "wind": 6.4}, "horizon": [2, 5]},
]
MODELS = [tc.fit(DATA[:PAST], method="persistence", **question) for question in QUESTIONS]
VALUES = st.one_of(st.just(np.nan), st.integers(0, 12).map(float), st.floats(2, 9))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    model=st.sampled_from(MODELS),
    rows=st.lists(st.tuples(st.integers(1, 4), VALUES, VALUES), max_size=12),
    last=st.floats(2, 9),
    in_history=st.integers(0, 12),
    above=st.sampled_from([1.0, [1.0, 6.0]]),
)
def test_a_stream_gives_the_answer_of_a_batch(model, rows, last, in_history, above):
    steps, *columns = zip(*rows, (1, last, 6.0), strict=True)
    times = TIMES[PAST - 1 + np.cumsum(steps)]
    data = pd.concat([DATA[:PAST], pd.DataFrame(dict(zip(DATA, columns, strict=True)), times)])
    cut = min(PAST + in_history, len(data) - 1)
    stream = model.stream(data[:cut], above=above)
    for time, row in data[cut:].iterrows():
        chances = stream.take(row.to_dict(), time)
    live = stream.answer(chances)
    batch = Outlook.of(model.forecast(data), stream.levels).answer
    pd.testing.assert_frame_equal(pd.DataFrame(live.rows()), pd.DataFrame(batch.rows()))
    for name in ("origin", "slot", "value", "caveats", "likeliest_limit"):
        assert getattr(live, name) == getattr(batch, name), name


def test_an_answers_rows_are_those_of_the_forecasts_table():
    forecast = MODELS[1].forecast(DATA, origins="last")
    answer = Outlook.of(forecast, MODELS[1].levels([5, 6], None), quantile=0.9).answer
    assert answer.rows() == forecast.table(above=[5, 6], quantile=0.9).to_dict("records")


def test_of_two_values_in_one_slot_the_last_is_kept():
    model, time = MODELS[0], TIMES[PAST]
    both = pd.Series([2.0, 8.0], [time - pd.Timedelta("1min"), time + pd.Timedelta("1min")])
    data = pd.concat([DATA.hs[:PAST], both]).rename("hs")
    stream = model.stream(data, above=6)
    assert Outlook.of(model.forecast(data), stream.levels).answer.value == 8
    assert stream.answer(stream.chances).value == 8


def test_closed_hours_do_not_count_towards_an_age():
    shop = DATA.hs.between_time("07:00", "17:00")[:110]
    model = tc.fit(shop, horizon=3, method="persistence")

    def stale_from(data):
        answer = Outlook.of(model.forecast(data), model.levels(6, None)).answer
        assert answer.is_stale(-3 * 3600, "2h")  # a stamp that is yet to come
        return next(hours for hours in range(30) if answer.is_stale(hours * 3600, "2h"))

    assert stale_from(shop[:-5]) == 3  # from noon
    assert stale_from(shop) == 16  # from closing: 07:00 and 08:00 have passed by 09:00


@pytest.mark.parametrize("hold", [0, 3])
def test_a_streams_events_are_a_backtests_alarms(hold):
    model, level = MODELS[0], Level(6.0)
    data = DATA.drop(TIMES[[320, 341, 342]])
    replayed = tc.backtest(data, model=model).alarm(above=6, threshold=0.5, hold=hold).alarms
    stream, alarms = model.stream(data[:PAST], above=6), Alarms({level: AlarmRule(0.5, hold)})
    starts = []
    for time, value in data.hs[PAST:].items():
        alarms, events = alarms.take(stream.answer(stream.take(value, time)), time)
        starts += [event["time"] for event in events if event["event"] == "alarm_start"]
    assert len(starts) > 2
    assert starts == list(replayed.start)


@pytest.mark.parametrize("fit", [tc.fit, tc.backtest, tc.fleet.fit])
@pytest.mark.parametrize(
    "wrong", [{"relative": "False"}, {"coverage": "0.8"}, {"seed": 1.5}, {"rolling": "soon"}]
)
def test_an_option_of_the_wrong_type_is_refused_before_the_data_are_read(fit, wrong):
    (name,) = wrong
    with pytest.raises(tc.TailcastError, match=f"^{name} is"):
        fit(object(), horizon=3, outcome="rise", **wrong)
