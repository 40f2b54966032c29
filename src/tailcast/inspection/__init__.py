"""``tc.inspect``: what a table holds, before any model."""
