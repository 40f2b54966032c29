"""The default method."""

from tailcast.methods.persistence import Persistence as Mixture

__all__ = ["Mixture"]
