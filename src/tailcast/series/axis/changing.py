"""A record whose spacing changes, as when hourly prices become quarter-hourly."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tailcast.series.axis.axis import Axis, Binning
from tailcast.series.calendars.base import TOLERANCE
from tailcast.series.calendars.registry import calendar_of
from tailcast.series.calendars.timetable import Timetable
from tailcast.series.times.stamps import since

_LIKE = 1.25  # gaps within this ratio are one spacing, despite jitter and short months
_SHORTEST_RUN = 6  # of like gaps
_LEAST_GAPS = 20  # of a spacing that can be the step; and it lasts this share of the time:
_LEAST_SHARE = 0.05


def changing_axis(stamps: pd.Index, binning: Binning, zone: str) -> Axis | None:
    """Return bins of the coarsest spacing that lasts, if some stretch of stamps is finer."""
    times = since(stamps, 0)
    gaps = np.diff(times)
    changes = (gaps[1:] > _LIKE * gaps[:-1]) | (gaps[:-1] > _LIKE * gaps[1:])
    edges = np.flatnonzero(np.concatenate([[True], changes, [True]]))
    long = np.flatnonzero(np.diff(edges) >= _SHORTEST_RUN)
    starts, stops = edges[long], edges[long + 1]
    counts, spans = stops - starts, times[stops] - times[starts]
    spacings = spans / counts
    if counts.sum() < max(len(gaps) / 2, 1) or spacings.max() < _LIKE * spacings.min():
        return None
    runs = pd.DataFrame({"start": starts, "gaps": counts, "span": spans, "spacing": spacings}, long)
    ordered = runs.spacing.sort_values()
    runs["kind"] = (ordered > _LIKE * ordered.shift()).cumsum()
    kinds = runs.groupby("kind")[["gaps", "span"]].sum()
    lasting = kinds.index[
        (kinds.gaps >= _LEAST_GAPS) & (kinds.span >= _LEAST_SHARE * runs.span.sum())
    ]
    if not lasting.any():  # only the finest
        return None
    runs["stretch"] = (runs.kind.diff() != 0).cumsum()
    coarse_runs = runs[runs.kind == lasting[-1]]
    longest = runs.index[runs.stretch == coarse_runs.groupby("stretch").gaps.sum().idxmax()]
    if not (coarse := calendar_of(stamps[edges[longest[0]] : edges[longest[-1] + 1] + 1], zone)):
        return None
    grains = (kinds.span / kinds.gaps).tolist()
    grains[lasting[-1]] = coarse.spacing
    if isinstance(coarse, Timetable):
        coarse = replace(coarse, tolerance=TOLERANCE * grains[0] / coarse.spacing)
    firsts = runs.drop_duplicates("stretch")
    stretches = tuple((float(times[run.start]), grains[run.kind]) for run in firsts.itertuples())
    # A spike must not wait for the rest of its step, which one coarse value alone would fill.
    pace = coarse.spacing if binning in ("max", "min") else grains[0]
    return Axis(coarse, binning, grain=grains[0], pace=pace, grains=stretches)
