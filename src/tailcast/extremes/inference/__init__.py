"""The numerics that the families share: likelihoods, L-moments and intervals."""
