"""A model on its way to or from another process, without the weights that both already have."""

import io
import pickle
import zlib
from dataclasses import dataclass
from functools import cache
from typing import Any

import cloudpickle
import numpy as np

from tailcast.errors import TailcastError
from tailcast.methods.pretrained.network import Weights, shipped_weights
from tailcast.model.fitted import Model


@dataclass(frozen=True)
class Parcel:
    """Holds a model. Once unpickled, it shares the package's weights with all the others."""

    model: Model

    def __reduce__(self) -> tuple[Any, ...]:
        packed = io.BytesIO()
        _Packer(packed).dump(self.model)
        return _opened, (packed.getvalue(),)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: object) -> Any:
        if isinstance(thing, Weights) and all(map(np.array_equal, thing, shipped_weights())):
            return _weights, (_checksum(),)
        return super().reducer_override(thing)


def _opened(packed: bytes) -> Parcel:
    return Parcel(pickle.loads(packed))


def _weights(checksum: int) -> Weights:
    if checksum != _checksum():
        raise TailcastError("A worker has another release of tailcast. Install the same on all.")
    return shipped_weights()


@cache
def _checksum() -> int:
    return zlib.crc32(b"".join(array.tobytes() for array in shipped_weights()))
