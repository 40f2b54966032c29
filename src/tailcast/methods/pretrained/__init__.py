"""A network that has learnt from simulated series, and needs no training on the user's."""
