"""The default method. ``method.py`` lays out its steps, each of which has a file."""

from tailcast.methods.mixture.method import Mixture

__all__ = ["Mixture"]
