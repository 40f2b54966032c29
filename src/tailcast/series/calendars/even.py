"""Even steps, and finding them despite jitter, gaps and a few stamps off the grid."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from tailcast._support.types import Array, Mask
from tailcast.series.calendars.base import EXACT, LEAST_NEIGHBOURS, TOLERANCE, Calendar
from tailcast.series.times.durations import DAY
from tailcast.series.times.stamps import (
    PER_SECOND,
    IndexKind,
    dates_at,
    exact_step,
    index_kind,
    local_days,
    since,
    usual_gap,
)
from tailcast.series.times.zones import from_wall_clock, wall_clock

_SAMPLE = 4000  # stamps: enough to compare candidate steps
_CHUNK = 1 << 18  # stamps: converting a zone makes several copies


@dataclass(frozen=True)
class Even(Calendar):
    """Slot k lies at ``anchor + phase + k * step``: in seconds, or in the index's own units.

    The ``"wall"`` clock is the zone's, on which a day may last 23 or 25 hours.
    """

    step: float
    anchor: int = 0
    phase: float = 0.0
    kind: IndexKind = "dates"
    zone: str = ""
    clock: Literal["steady", "wall"] = "steady"

    @classmethod
    def anchored(cls, stamps: pd.Index, zone: str) -> Self:
        """Return a calendar with no step yet, anchored on the first stamp's whole day or unit."""
        first = float(since(stamps[:1], 0)[0])
        kind = index_kind(stamps)
        return cls(1.0, int(first // DAY * DAY if kind == "dates" else first), kind=kind, zone=zone)

    @classmethod
    def exact(cls, stamps: pd.Index, zone: str, step: float | None) -> Self | None:
        """Return the calendar of an exact step, unless days and months may come into it."""
        if step is None or (index_kind(stamps) == "dates" and step > 0.8 * DAY):
            return None
        calendar = cls.anchored(stamps, zone)
        return replace(calendar, step=step, phase=float(calendar.readings(stamps[:1])[0] % step))

    @classmethod
    def find(cls, stamps: pd.Index, zone: str) -> Self | None:
        if exact := cls.exact(stamps, zone, exact_step(stamps, LEAST_NEIGHBOURS)):
            return exact
        clocks = [cls.anchored(stamps, zone)]
        gap = usual_gap(stamps)
        if zone and gap > 3600:  # where both clocks fit, a zoned day is a calendar day
            clocks.insert(0 if gap > 0.8 * DAY else 1, replace(clocks[0], clock="wall"))
        candidates = [clock._with_roundest_step(stamps) for clock in clocks]
        misfits = [candidate.misfit(stamps) for candidate in candidates]
        return candidates[np.argmin(misfits)] if np.isfinite(min(misfits)) else None

    @property
    def is_uniform(self) -> bool:
        return self.clock == "steady"

    def readings(self, index: pd.Index) -> Array:
        """Return what this calendar's clock read at each stamp, less the anchor."""
        return since(wall_clock(index, self.zone) if self.clock == "wall" else index, self.anchor)

    def positions(self, index: pd.Index, observed: Mask | None = None) -> Array:
        positions = self.readings(index)
        positions -= self.phase
        positions /= self.step
        return positions

    def position(self, stamp: Any, observed: bool, reached: int | None) -> float:
        """Return ``positions`` for one stamp, with no index built on a stream's usual path."""
        if self.zone and self.clock == "wall":
            return super().position(stamp, observed, reached)
        if self.kind != "dates":
            return (stamp - self.anchor - self.phase) / self.step
        per_second = PER_SECOND[stamp.unit]
        seconds = (int(stamp.asm8.view("i8")) - self.anchor * per_second) / per_second
        return (seconds - self.phase) / self.step

    def times(self, slots: Array) -> pd.Index:
        readings = self.phase + slots * self.step
        if self.kind != "dates":
            return pd.Index(np.round(self.anchor + readings, 9 - int(np.log10(self.step))))
        times = dates_at(readings, self.anchor, "us" if self.step > 1e-4 else "ns")
        if self.clock == "wall":
            return from_wall_clock(times, self.zone)
        return times.tz_localize("UTC") if self.zone else times

    def days(self, slots: Array) -> Array:
        if self.kind != "dates":
            return np.full(len(slots), np.nan)
        if self.zone not in ("", "UTC") and self.clock == "steady":
            days = np.empty(len(slots))
            for part in (slice(k, k + _CHUNK) for k in range(0, len(slots), _CHUNK)):
                days[part] = local_days(self.times(slots[part]), self.zone)
            return days
        days = slots * self.step
        days += self.anchor + self.phase
        days /= DAY
        return days

    def aligned(self, stamps: pd.Index) -> Self:
        return replace(self, phase=phase_of(self.readings(stamps), self.step))

    def _with_roundest_step(self, stamps: pd.Index) -> Self:
        """Return the calendar of the roundest step that fits about as well as any."""
        readings = self.readings(stamps)
        gaps = np.diff(readings)
        usual = usual_gap(pd.Index(readings))
        rough = float(gaps[(gaps >= 0.7 * usual) & (gaps <= 1.45 * usual)].mean())
        sample = readings[:: len(readings) // _SAMPLE + 1]
        tried = []
        for step in _steps_near(rough, sample):
            if abs(step / rough - 1) < 0.05:
                phase = phase_of(sample, step)
                misfit = np.minimum(np.abs(_off_grid(sample, step, phase)), 2 * TOLERANCE).mean()
                tried.append((misfit, replace(self, step=step, phase=phase)))
                if misfit < EXACT:
                    break
        best = min(misfit for misfit, _ in tried)
        return next(calendar for misfit, calendar in tried if misfit <= 1.5 * best + EXACT)


def _steps_near(rough: float, readings: Array) -> list[float]:
    """Return steps that a person might have chosen, roundest first, then a drifting clock's."""
    chosen = [float(round(rough / unit) * unit) for unit in (DAY, 3600, 60, 1)]
    chosen += [1 / max(round(1 / rough), 1), *(float(f"{rough:.{n}g}") for n in (1, 2, 3, 4))]
    slots = np.rint((readings - readings[0]) / rough)
    line = float(np.cov(slots, readings)[0, 1] / np.var(slots, ddof=1))
    # A clock that was reset tilts the best line too, but between resets it keeps a round step.
    lag = len(readings) // 8 + 1
    apart = np.maximum(slots[lag:] - slots[:-lag], 1)
    pace = float(np.median((readings[lag:] - readings[:-lag]) / apart))
    kept = [step for step in chosen if abs(step - pace) < abs(line - pace) / 4]
    if len(readings) > 30 and kept and abs(kept[0] / rough - 1) < 0.05:
        return chosen[: chosen.index(kept[0]) + 1]
    return list(dict.fromkeys([*chosen, rough, line]))


def phase_of(readings: Array, step: float) -> float:
    """Return where in the step the stamps gather; the roundest such place, if they jitter."""
    sample = readings[:: len(readings) // _SAMPLE + 1]
    centre = np.angle(np.exp(2j * np.pi * (sample / step % 1)).sum()) / (2 * np.pi) * step
    middle = np.argsort(_off_grid(sample, step, centre))[len(sample) // 2]
    phase = round(float(sample[middle] % step), 9 - int(np.log10(step)))
    distances = np.abs(_off_grid(sample, step, phase))
    is_round = step < 1 or step % 1 == 0  # a twentieth of a year keeps no round time of day
    if is_round and np.median(distances) > EXACT:
        for unit in (unit for unit in (step, 3600, 60, 1) if unit <= step):
            rounded = float(round(phase / unit) * unit)
            off_grid = np.abs(_off_grid(sample, step, rounded)) > TOLERANCE
            if off_grid.sum() <= (distances > TOLERANCE).sum():
                return rounded % step
    return 0.0 if min(phase, step - phase) < EXACT * step else phase


def _off_grid(readings: Array, step: float, phase: float) -> Array:
    positions = (readings - phase) / step
    return positions - np.rint(positions)
