"""A desk in Prometheus's text format. Times stand in for ages, which would soon be wrong.

A series' lines are written when it changes, so that neither a refresh nor a scrape writes them all.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from tailcast.serving.status import Overview, Status
from tailcast.serving.tracking import QUANTILES

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
TROUBLES = ("ledger", "models", "edit")

_GAUGES = {
    "chance": "The chance of crossing the level within the horizon. Absent if the data are stale.",
    "alarm": "1 while the level's alarm is on. It stays on if the data go stale.",
    "outcome": "What the outcome stays at or under, with the chance in the label quantile.",
    "stale": "1 if the series could not be read or fitted, or its data are old.",
    "caveat": "1 for each thing that the series' chances rest on, such as a stuck sensor.",
    "value": "The series' last value.",
    "value_timestamp_seconds": "When the series had its last value.",
    "fit_timestamp_seconds": "When the series' model was fitted.",
    "source_up": "1 if the last refresh could read the data.",
    "refresh_timestamp_seconds": "When the last refresh ended.",
    "refresh_duration_seconds": "How long the last refresh took.",
    "notify_up": "0 if the last try to send to the address failed.",
    "notify_waiting": "The messages that the address has yet to take.",
    "trouble": "1 if the ledger or the models cannot be kept, or an edit was refused.",
}
_OWN_LABELS = ("series", "rule", "tier", "level", "horizon", "quantile", "code")
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def exposition(overview: Overview) -> bytes:
    """Return the body of ``/metrics``."""
    lines = defaultdict(list)

    def add(gauge: str, value: float, **labels: str) -> None:
        lines[gauge].append(f"tailcast_{gauge}{{{_labels(labels)}}} {float(value)}\n")

    for snapshot in overview.snapshots:
        add("source_up", snapshot.error is None, rule=snapshot.rule)
        add("refresh_timestamp_seconds", snapshot.made_at, rule=snapshot.rule)
        add("refresh_duration_seconds", snapshot.seconds, rule=snapshot.rule)
        for gauge, text in snapshot.metrics.items():
            lines[gauge].append(text)
    for name, is_failing, waiting in overview.addresses:
        add("notify_up", not is_failing, address=name)
        add("notify_waiting", waiting, address=name)
    for kind in TROUBLES:
        add("trouble", kind in dict(overview.troubles), kind=kind)
    families = (
        f"# HELP tailcast_{gauge} {doc}\n# TYPE tailcast_{gauge} gauge\n{''.join(lines[gauge])}"
        for gauge, doc in _GAUGES.items()
    )
    return "".join(families).encode(errors="replace")


def joined(series: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Return the lines of several series, by gauge."""
    lines = defaultdict(list)
    for own in series:
        for gauge, text in own.items():
            lines[gauge].append(text)
    return {gauge: "".join(texts) for gauge, texts in lines.items()}


def lines_of(status: Status) -> dict[str, str]:
    """Return a series' lines, by gauge. A source's label that is also ours gains ``exported_``."""
    given = {re.sub(r"\W|^(?=\d)", "_", k, flags=re.A): v for k, v in status.labels.items()}
    given = {f"exported_{k}" if k in _OWN_LABELS else k: v for k, v in given.items()}
    series = _labels(given | {"rule": status.rule, "series": status.name})
    lines: dict[str, str] = defaultdict(str)

    def add(gauge: str, value: float, more: str = "") -> None:
        lines[gauge] += f"tailcast_{gauge}{{{more}{series}}} {float(value)}\n"

    add("stale", bool(status.cause))
    if status.fitted_at:
        add("fit_timestamp_seconds", status.fitted_at)
    for code in dict.fromkeys(caveat.code for caveat in status.caveats):
        add("caveat", 1, f'code="{code}",')
    if not math.isnan(status.timestamp):
        add("value_timestamp_seconds", status.timestamp)
    track = status.track
    if not (track and status.is_live):
        for alarm in status.standing.alarms:
            add("alarm", 1, _asked(alarm.horizon, alarm.level, alarm.tier))
        return lines
    add("value", track.answer.value)
    for tier, chances, alarms in status.risks:
        for horizon, chance, is_on in zip(track.horizons, chances, alarms, strict=True):
            asked = _asked(horizon, tier.level.value, tier.name)
            add("chance", chance, asked)
            add("alarm", is_on, asked)
    for horizon, outcomes in zip(track.horizons, track.outcomes, strict=False):
        for share, outcome in zip(QUANTILES, outcomes, strict=True):
            add("outcome", outcome, f'horizon="{horizon.translate(_ESCAPES)}",quantile="{share}",')
    return lines


@lru_cache(4096)
def _asked(horizon: str, level: float, tier: str | None) -> str:
    named = {"tier": tier} if tier else {}
    return _labels({"horizon": horizon, "level": f"{level:.12g}"} | named) + ","


def _labels(labels: Mapping[str, str]) -> str:
    return ",".join([f'{name}="{value.translate(_ESCAPES)}"' for name, value in labels.items()])
