"""A snapshot in Prometheus's text format. Times stand in for ages, which would soon be wrong."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.metrics_core import GaugeMetricFamily

from tailcast.serving.status import Snapshot

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_GAUGES = {
    "chance": "The chance of crossing the level within the horizon. Absent if the data are stale.",
    "stale": "1 if the series could not be read or fitted, or its data are old.",
    "caveat": "1 for each thing that the series' chances rest on, such as a stuck sensor.",
    "value": "The series' last value.",
    "value_timestamp_seconds": "When the series had its last value.",
    "fit_timestamp_seconds": "When the series' model was fitted.",
    "source_up": "1 if the last refresh could read the data.",
    "refresh_timestamp_seconds": "When the last refresh ended.",
    "refresh_duration_seconds": "How long the last refresh took.",
}


def exposition(snapshot: Snapshot) -> bytes:
    """Return the body of ``/metrics``."""
    return generate_latest(_Collector(snapshot))


@dataclass(frozen=True)
class _Collector:
    snapshot: Snapshot

    def collect(self) -> list[GaugeMetricFamily]:
        gauges = {name: GaugeMetricFamily(f"tailcast_{name}", doc) for name, doc in _GAUGES.items()}
        for name, labels, value in _samples(self.snapshot):
            gauges[name].add_sample(gauges[name].name, labels, value)
        return list(gauges.values())


def _samples(snapshot: Snapshot) -> Iterator[tuple[str, dict[str, str], float]]:
    yield "source_up", {}, snapshot.error is None
    yield "refresh_timestamp_seconds", {}, snapshot.made_at
    yield "refresh_duration_seconds", {}, snapshot.seconds
    for name, status in snapshot.statuses.items():
        series = {"series": name}
        yield "stale", series, bool(status.cause)
        if status.fitted_at:
            yield "fit_timestamp_seconds", series, status.fitted_at
        for code in dict.fromkeys(caveat.code for caveat in status.caveats):
            yield "caveat", series | {"code": code}, 1
        answer = status.answer
        if answer and not math.isnan(answer.timestamp):
            yield "value_timestamp_seconds", series, answer.timestamp
        if not (answer and status.is_live):
            continue
        yield "value", series, answer.value
        for risk in status.risks:
            labels = series | {"level": f"{risk.level.value:.12g}"}
            if risk.tier:
                labels["tier"] = risk.tier
            for horizon, chance in zip(status.horizons, risk.chances, strict=True):
                yield "chance", labels | {"horizon": horizon}, chance
