"""Another model's forecasts: an archive of runs, and their values at the steps of an axis."""
