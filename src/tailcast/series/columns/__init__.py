"""The columns of a table: their names, their roles, their numbers and what is missing."""
