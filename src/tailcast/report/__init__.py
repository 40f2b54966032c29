"""Self-contained HTML pages, made of the figures in ``plots``."""
