"""The default method. ``method.py`` lays out its steps, each of which has a file."""
