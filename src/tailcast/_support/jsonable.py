"""Results as JSON."""

import json
import math
from collections.abc import Mapping
from typing import Any


def as_json(value: object) -> str:
    """Return one line of valid JSON: times in ISO 8601, NaN as null, a table as a list of rows.

    A result is given by its ``to_dict``.
    """
    return json.dumps(_plain(value), allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(_plain(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "columns"):
        return _plain(value.reset_index().to_dict("records"))
    if hasattr(value, "isoformat"):
        return value.isoformat() if value == value else None  # NaT differs from itself
    for conversion in ("to_dict", "tolist"):
        if hasattr(value, conversion):
            return _plain(getattr(value, conversion)())
    return str(value)
