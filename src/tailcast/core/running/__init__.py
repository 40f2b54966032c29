"""Running what a method learnt: over several horizons, on a derived series, a chunk at a time."""
