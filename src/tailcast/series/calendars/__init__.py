"""The ways to count steps: one file each, behind ``base.Calendar``."""
