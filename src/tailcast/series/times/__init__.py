"""Stamps, durations and zones, with no notion yet of a step."""
