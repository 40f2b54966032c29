"""The numerics of Bulletin 17C: low outliers, historical floods and expected moments."""
