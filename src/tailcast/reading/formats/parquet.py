"""Parquet files."""

import pandas as pd

from tailcast._support.extras import require
from tailcast._support.threads import cores
from tailcast.errors import TailcastError
from tailcast.reading import capacity
from tailcast.reading.options import Options
from tailcast.reading.sources import arrow_file
from tailcast.reading.table import FileTable, interpret_typed


def read_parquet(data: bytes, options: Options) -> FileTable:
    """Read a Parquet file's flat columns, and the index that pandas stored with them."""
    pa = require("pyarrow", extra="parquet", purpose="Reading Parquet")
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(arrow_file(data))
        capacity.check_table(file.metadata.num_rows, file.metadata.num_columns)
        flat = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        threaded = cores() > 1
        table = file.read(flat, use_threads=threaded, use_pandas_metadata=True)
        frame = table.to_pandas(date_as_object=False, use_threads=threaded)
    except (pa.ArrowException, OSError) as error:
        raise TailcastError(f"It is a damaged Parquet file ({error}). Fetch it again.") from error
    index = frame.index
    holds_times = index.dtype.kind in "Mm" or isinstance(index, pd.PeriodIndex)
    if holds_times or (index.dtype.kind == "f" and index.name is None):
        frame = frame.rename_axis(index.name or "time")
    if any(frame.index.names) or index.dtype.kind == "O":
        frame = frame.reset_index(allow_duplicates=True)
    return interpret_typed(
        frame, "Parquet", options, time=(str(frame.columns[0]).strip(),) if holds_times else ()
    )
