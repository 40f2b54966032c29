"""Fitting any model, testing it on held-out origins, and running it."""
