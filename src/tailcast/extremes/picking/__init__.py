"""Picking out the extremes: block maxima, and peaks over a threshold."""
