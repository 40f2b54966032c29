"""A record as the fits take it: its columns, times, covariates and units."""
