"""The chance that a series crosses a level, whether to trust it, and whether to act on it."""

import lazy_loader

# The public names are listed in __init__.pyi, and imported when first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
