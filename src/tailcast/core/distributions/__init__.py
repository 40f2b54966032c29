"""The distributions that methods share, and their quantiles."""
