"""What is known of the years in which a river had no gauge."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from tailcast._support import checks
from tailcast._support.types import Array
from tailcast._support.words import counted
from tailcast.errors import Remedy, TailcastError, notify
from tailcast.extremes.data.years import are_years
from tailcast.extremes.floods.pearson import Floods

_MOST_YEARS = 20_000
_NOT_NATURAL = {"3": "after a dam failure", "6": "under regulation", "C": "of a changed basin"}
_FORM = (
    "Map a period to the flow that would have been noticed in it, and a year to its flood or to a "
    "range: {(1897, 1929): 18500, 1913: 26000, 1921: (20000, 25000)}."
)


class Era(NamedTuple):
    """Years without a gauge, of which those not listed as floods stayed under the threshold."""

    threshold: float
    years: int
    quiet: int


@dataclass(frozen=True)
class FloodHistory:
    """Eras, and the least and greatest flow of each listed flood, shape (floods, 2)."""

    eras: tuple[Era, ...]
    floods: Array
    replaced: Array  # the places of the gauged peaks that are only bounds

    @classmethod
    def of(cls, historical: Any, gauged: pd.Index) -> Self:
        """Read a user's ``historical=``, beside the times of the gauged peaks."""
        if not isinstance(historical, Mapping):
            raise TailcastError(f"historical is {historical!r}. {_FORM}")
        known = set(water_years(gauged).tolist())
        floods = {
            _year(year): _range(flow) for year, flow in historical.items() if not np.iterable(year)
        }
        eras: list[Era] = []
        covered: set[int] = set()
        for period in filter(np.iterable, historical):
            years = _years(period)
            if years & covered:
                raise TailcastError(f"The period {period} of historical overlaps another.")
            covered |= years
            threshold = checks.positive(f"The threshold of {period}", historical[period])
            eras.append(Era(threshold, len(years - known), len(years - known - set(floods))))
        bounds = [year for year, (least, most) in floods.items() if not least or most == np.inf]
        for year in floods.keys() - bounds:
            if year in known:
                raise TailcastError(f"The flood of {year} in historical has a gauged peak too.")
            if year not in covered and not (known and min(known) < year < max(known)):
                raise TailcastError(f"The flood of {year} lies in no period of historical. {_FORM}")
        replaced = np.flatnonzero(np.isin(water_years(gauged), bounds))
        return cls(tuple(eras), np.reshape(list(floods.values()), (-1, 2)), replaced)

    @property
    def years(self) -> int:
        """The number of years that it adds to the gauged ones."""
        return len(self.floods) + sum(era.quiet for era in self.eras)

    def as_floods(self, centre: float, spread: float) -> Floods:
        """Return one row of standardised logarithms."""
        ends = (np.log10(self.floods.clip(1e-300, 1e300)) - centre) / spread
        exact = ends[:, 0] == ends[:, 1]
        ranges = [(*pair, 1) for pair in ends[~exact]]
        for era in self.eras:
            ranges.append((-np.inf, (np.log10(era.threshold) - centre) / spread, era.quiet))
        sums = Floods.of(ends[None, exact, 0], np.array([-np.inf])).sums
        return Floods(sums, *np.reshape(ranges, (-1, 3)).T[:, None])


def screened(peaks: pd.Series, codes: pd.Series) -> tuple[pd.Series, dict[int, Any]]:
    """Apply the USGS's codes as PeakFQ does by default: return the natural peaks, and bounds.

    A bound maps a water year to a range, as in ``historical=``.
    """
    codes = codes.astype(str).fillna("")
    for code, meaning in _NOT_NATURAL.items():
        rows = codes.str.contains(code) & peaks.notna()
        if rows.any():
            notify(
                f"Left out {counted(int(rows.sum()), 'peak')} {meaning} (code {code}), as PeakFQ "
                "does. To fit them too, remove the column peak_cd."
            )
            peaks = peaks.mask(rows)
    seen = peaks.notna()
    bounds = {}
    for year, flow, code in zip(
        water_years(peaks.index[seen]), peaks[seen], codes[seen], strict=False
    ):
        if "8" in code and flow > 0:
            bounds[int(year)] = (flow, np.inf)
        elif "4" in code and flow > 0:
            bounds[int(year)] = (0, flow)
    return peaks, bounds


def with_historic_peaks(historical: Any, historic: pd.Series, gauged: pd.Index) -> Any:
    """Add a file's historic peaks to ``historical=``, and a period for them if none is given."""
    years = water_years(historic.index.append(gauged))
    own, others = years[: len(historic)], years[len(historic) :]
    largest = historic.groupby(own).max()
    floods = largest[~largest.index.isin(others)].to_dict()
    if historical is not None or not floods or not len(others):
        return {**floods, **historical} if isinstance(historical, Mapping) else historical
    first, last = min(floods), max(*floods, int(others.min()) - 1)
    least = min(floods.values())
    notify(
        f"The ungauged years from {first} to {last} were taken to have stayed under the least "
        f"historic peak, {least:,.12g}.",
        Remedy("If you know better, give {historical}.", historical=...),
    )
    return floods | {(first, last): least}


def water_years(times: pd.Index) -> Array:
    """Return each peak's year: from October, unless the peaks keep better to calendar years."""
    if not isinstance(times, pd.DatetimeIndex):
        return times.to_numpy(int) if are_years(times) else np.empty(0, int)
    calendar = times.year.to_numpy()
    return max(calendar + (times.month >= 10), calendar, key=lambda years: len(set(years)))


def _year(year: Any) -> int:
    return checks.count("A year in historical", year, least=-_MOST_YEARS)


def _years(period: Any) -> set[int]:
    if isinstance(period, str) or len(period) != 2:
        raise TailcastError(f"A key of historical is {period!r}. {_FORM}")
    first, last = map(_year, period)
    if not first <= last <= 3000:
        raise TailcastError(f"The period {period} must run forwards, and end by the year 3000.")
    return set(range(first, last + 1))


def _range(flow: Any) -> list[float]:
    ends = list(flow) if np.iterable(flow) and not isinstance(flow, str) else [flow, flow]
    if len(ends) != 2:
        raise TailcastError(f"A flood in historical is {flow!r}. {_FORM}")
    if ends[1] == np.inf:
        return [checks.positive("A flood in historical", ends[0]), np.inf]
    if ends[0] == 0:
        return [0, checks.positive("A flood in historical", ends[1])]
    return sorted(checks.positive("A flood in historical", end) for end in ends)
