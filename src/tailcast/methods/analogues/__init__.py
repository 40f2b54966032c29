"""Forecasts from the futures of past look-alikes."""
