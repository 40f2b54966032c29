"""The rules of ``axis`` and ``columns``, one observation at a time."""
