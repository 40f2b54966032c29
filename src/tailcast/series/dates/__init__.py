"""Dates and times, however they are written."""
