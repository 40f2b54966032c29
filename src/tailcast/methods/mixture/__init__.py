"""The method ``mixture``. ``method.py`` lays out its steps, each of which has a file."""
