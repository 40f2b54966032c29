"""The series that ships with tailcast, for the demo and the docs."""

from tailcast.datasets.buoy import CREDIT, waves

__all__ = ["CREDIT", "waves"]
