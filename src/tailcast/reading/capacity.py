"""How large a file may be. Each limit is checked before the memory is spent."""

from tailcast.errors import TailcastError

CAPACITY = {
    "bytes": 2**31,  # once decompressed
    "rows": 100_000_000,
    "columns": 20_000,
    "cells": 500_000_000,
}


def check(unit: str, count: int) -> None:
    """Refuse a file that holds too many bytes, rows, columns or cells."""
    if count > CAPACITY[unit]:
        raise TailcastError(
            f"It holds at least {count:,} {unit}, and the limit is {CAPACITY[unit]:,}. "
            "Split it, or keep only the columns and the years that you need."
        )


def check_table(rows: int, columns: int) -> None:
    """Refuse a table that is too long, too wide, or too much of both."""
    check("rows", rows)
    check("columns", columns)
    check("cells", rows * columns)
