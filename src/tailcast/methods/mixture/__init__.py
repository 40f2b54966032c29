"""The method ``mixture``. ``method.py`` states its model, and each step has a file."""
