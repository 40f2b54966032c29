"""Which columns play which part: the target, covariates, and columns known ahead."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tailcast.errors import Remedy, TailcastError
from tailcast.series.columns.names import listed, match_column, meant_columns
from tailcast.series.columns.values import holds_numbers
from tailcast.series.times.stamps import index_kind


def choose_columns(
    frame: pd.DataFrame, target: object, covariates: Any, known_ahead: Any
) -> tuple[Hashable, list[Hashable], list[Hashable]]:
    """Return the columns that the arguments of ``tc.fit`` name."""
    main = _only_column(frame) if target is None else match_column(target, frame.columns, "target")
    ahead = _named(known_ahead, frame, "known_ahead column")
    if isinstance(covariates, str) and covariates == "all":
        others = [name for name in _numeric_columns(frame) if name not in ahead]
    else:
        others = _named(covariates, frame, "covariate")
    if main in ahead:
        raise TailcastError(f"{main} is the target, so it cannot be known ahead. Name another.")
    if both := [name for name in others if name in ahead]:
        raise TailcastError(
            f"{listed(both)} is named both in covariates and in known_ahead. If its values inside "
            "the window were known at the origin, as a tide table's are, keep it in known_ahead. "
            "If they were only observed later, keep it in covariates."
        )
    return main, [name for name in others if name != main], ahead


def choose_for_several(
    frame: pd.DataFrame, targets: Sequence[object], covariates: Any, known_ahead: Any
) -> tuple[list[Hashable], list[Hashable], list[Hashable]]:
    """Return the same where each of several columns, such as those of ``limits``, is a target."""
    chosen = [choose_columns(frame, target, covariates, known_ahead) for target in targets]
    mains = [main for main, _, _ in chosen]
    if len(set(mains)) < len(mains):
        raise TailcastError(f"Two of {listed(targets)} are one column. Give it a pair (low, high).")
    _, others, ahead = chosen[0]
    return mains, [name for name in others if name not in mains], ahead


def with_ahead(data: pd.DataFrame, ahead: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Return the data with these columns of ``ahead`` added. Where both have a value, it wins."""
    if not names:
        raise TailcastError("Values known ahead were given, but no known_ahead column is named.")
    kinds = [
        (index_kind(t.index) == "dates", not getattr(t.index, "tz", None)) for t in (data, ahead)
    ]
    if kinds[0] != kinds[1]:
        raise TailcastError(
            f"The data's times are like {data.index[0]}, but those known ahead are like "
            f"{ahead.index[0]}. Give both the same kind of time, each with a zone or neither."
        )
    if getattr(data.index, "tz", None):
        ahead = ahead.tz_convert(data.index.tz)
    joined = data.reindex(data.index.union(ahead.index))
    for name in names:
        later = ahead[match_column(name, ahead.columns, "known_ahead column")]
        own = next(iter(meant_columns(name, data.columns)), name)
        joined[own] = later.reindex(joined.index).fillna(joined.get(own, np.nan))
    joined.attrs = data.attrs
    return joined


def _named(names: Any, frame: pd.DataFrame, role: str) -> list[Hashable]:
    if names is None:
        return []
    many = isinstance(names, Iterable) and not isinstance(names, str)
    found = (match_column(name, frame.columns, role) for name in (names if many else [names]))
    return list(dict.fromkeys(found))


def _numeric_columns(frame: pd.DataFrame) -> list[Hashable]:
    return [
        name for name, column in frame.items() if holds_numbers(column) and column.notna().any()
    ]


def _only_column(frame: pd.DataFrame) -> Hashable:
    candidates = list(frame.columns) if frame.shape[1] == 1 else _numeric_columns(frame)
    if len(candidates) != 1:
        raise TailcastError(
            f"The column to use is not named. The columns are: {listed(frame.columns)}.",
            Remedy("Name one with {target}.", target=...),
        )
    return candidates[0]
