"""Guidance, as forecasters call another model's runs: what they say, and how it is learnt from."""
