"""Walk-forward runs and comparisons."""
