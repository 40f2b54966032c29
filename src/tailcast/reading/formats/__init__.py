"""Files whose cells have types: workbooks, Parquet and NetCDF."""
