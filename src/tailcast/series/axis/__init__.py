"""The time axis: choosing it, and putting a whole table on it."""
