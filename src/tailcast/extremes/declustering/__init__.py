"""Declustering: from a series to independent extremes, by blocks or by runs over a threshold."""
