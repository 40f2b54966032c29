"""A model on its way to or from another process."""

from dataclasses import dataclass

from tailcast.model.fitted import Model


@dataclass(frozen=True)
class Parcel:
    """Holds a model."""

    model: Model
