"""A trend and sinusoids: finding their periods, and refining them."""
