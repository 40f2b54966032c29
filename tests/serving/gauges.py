"""Made-up gauges, and what the tests read off a desk."""

import numpy as np
import pandas as pd
from prometheus_client.parser import text_string_to_metric_families
from scipy import signal

from tailcast.serving.metrics import exposition

QUICK = {"horizon": "6h", "method": "persistence"}
ODD = '<b>x"\\ é?#%2F{y}'


def gauge(seed, last=None, hours_old=0, rows=600):
    values = 10 + signal.lfilter([1], [1, -0.8], np.random.default_rng(seed).normal(size=rows))
    values[-1] = 8 if last is None else last
    end = pd.Timestamp.now("UTC").floor("h") - pd.Timedelta(hours=hours_old)
    times = pd.date_range(end=end, periods=rows, freq="h", name="time")
    return pd.DataFrame({"flow": values.round(3)}, times)


def samples(text, name, label="series"):
    families = {own.name: own.samples for own in text_string_to_metric_families(text)}
    return {own.labels.get(label): own.value for own in families[f"tailcast_{name}"]}


def gauges_of(desk, name, label="series"):
    return samples(exposition(desk.overview).decode(), name, label)


def refreshed(desk):
    """Refresh each rule, and return the statuses by name."""
    for scheduler in desk.schedulers.values():
        scheduler.refresh()
    return {status.name: status for status in desk.overview.ranked}


def refitted(desk):
    refreshed(desk)
    for scheduler in desk.schedulers.values():
        scheduler.refit()
    return refreshed(desk)


def events_of(desk):
    return desk.ledger.events(0, 10_000)[::-1]
