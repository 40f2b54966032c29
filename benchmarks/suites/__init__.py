"""One file per table. Each has ``rows()``, which yields ``Timing``s or dicts of cells."""
