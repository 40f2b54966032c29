"""Files whose cells have types: workbooks, Parquet, NetCDF and JSON."""
