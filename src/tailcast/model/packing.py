"""Many models' arrays as a few, since a zip entry for each would be slow and soon too many.

The arrays of each type lie end to end in a ``pool.<type>``. The ``index`` is JSON: for each model,
each name with its value, or with its array's place. Equal large arrays have the same place.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tailcast._support.types import Array
from tailcast.model.archive import FirstPlaces, fits_json


def packed(models: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """Return the index and the pools."""
    pools: dict[str, list[Array]] = defaultdict(list)
    filled: Counter[str] = Counter()
    firsts = FirstPlaces[list[Any]]()

    def entry(array: Array) -> Any:
        if fits_json(array):
            return array.item()
        pool = f"pool.{array.dtype.str[1:]}"
        order: Any = "F" if np.isfortran(array) else "C"
        own = [pool, filled[pool], array.shape, order]
        place = firsts.first(array, own)
        if place is own:
            pools[pool].append(array.ravel(order))
            filled[pool] += array.size
        return place

    index = [{name: entry(array) for name, array in arrays.items()} for arrays in models]
    text = np.frombuffer(json.dumps(index, separators=(",", ":")).encode(), np.uint8)
    return {"index": text} | {pool: np.concatenate(arrays) for pool, arrays in pools.items()}


def unpacked(stored: Mapping[str, Array]) -> Iterator[dict[str, Array]]:
    """Yield each model's arrays. They are views of the pools, so repeats share their memory."""

    def array(entry: Any) -> Array:
        if not isinstance(entry, list):
            return np.asarray(entry)
        pool, start, shape, order = entry
        return stored[pool][start : start + math.prod(shape)].reshape(shape, order=order)

    for entries in json.loads(stored["index"].tobytes()):
        yield {name: array(entry) for name, entry in entries.items()}
