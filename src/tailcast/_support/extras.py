"""Libraries that only some features need."""

import importlib
from types import ModuleType

from tailcast.errors import TailcastError


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import ``module``, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise TailcastError(
            f"{purpose} needs {module}, which is not installed. "
            f'In tailcast\'s folder, run: pip install ".[{extra}]"'
        ) from error
