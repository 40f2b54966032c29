"""The chance that a series crosses a level, whether to trust it, and whether to act on it."""

import lazy_loader

# Imported now, after the package of the same name, which would otherwise take this one's place.
from tailcast.report.writing import report as report

# The public names are listed in __init__.pyi, and imported when first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
