"""Which way the extremes of many variables point."""
