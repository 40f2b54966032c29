"""From files and tables to a clean series: formats, the time axis, missing values."""
