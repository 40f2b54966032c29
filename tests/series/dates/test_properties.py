"""Whatever ``strftime`` writes in a customary form is read back as the same time."""

import io
from datetime import datetime, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tailcast as tc

DATES = {
    "year-first": ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d"],
    "day-first": ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d %b %Y", "%a %d %B %Y"],
    "month-first": ["%m/%d/%Y", "%m-%d-%Y", "%b %d %Y"],
}
CLOCKS = [" %H:%M", " %H:%M:%S", "T%H:%M:%S", " %I:%M %p", " %Hh%M"]
FORMS = st.sampled_from([(order, form) for order in DATES for form in DATES[order]])
STEPS = st.sampled_from([timedelta(minutes=10), timedelta(hours=1), timedelta(days=1, hours=5)])


@pytest.mark.filterwarnings("ignore::tailcast.TailcastWarning")
@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(
    start=st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1)),
    step=STEPS,
    rows=st.integers(5, 60),
    form=FORMS,
    clock=st.sampled_from(CLOCKS),
    separator=st.sampled_from(",;\t"),
)
def test_dates_come_back_or_their_order_is_asked_for(start, step, rows, form, clock, separator):
    order, date = form
    times = [start.replace(second=0, microsecond=0) + k * step for k in range(rows)]
    lines = [f"{time:{date}{clock}}{separator}{k}.5\n" for k, time in enumerate(times)]
    text = f"time{separator}level\n{''.join(lines)}"
    try:
        data = tc.read(io.StringIO(text))
    except tc.TailcastError as refusal:
        assert order != "year-first"
        assert "dates" in refusal.remedies
        data = tc.read(io.StringIO(text), dates=order)
    assert data.index.equals(pd.DatetimeIndex(times))
    assert data["level"].tolist() == [k + 0.5 for k in range(rows)]
