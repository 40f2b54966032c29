"""A live feed: following its lines, reading them, and watching the chance."""
