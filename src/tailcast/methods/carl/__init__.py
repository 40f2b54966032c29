"""The conditional autoregressive logit, and the value at risk that follows from it."""
