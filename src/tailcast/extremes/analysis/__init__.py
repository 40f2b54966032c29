"""From a record to its return levels in one call: the choices, and the result in words."""
