"""From files to one table: bytes, dialects, cells and times."""
