"""Which columns hold the time: one rule for files, tables in memory and feeds."""
