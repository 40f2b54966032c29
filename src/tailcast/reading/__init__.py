"""From files to one table: sources, text, formats, and what publishers define."""
