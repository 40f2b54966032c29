"""The ``tailcast`` command. It only parses, calls the library and prints."""

from tailcast.cli.app import main

__all__ = ["main"]
