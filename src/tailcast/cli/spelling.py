"""The library's messages name Python arguments; the terminal shows the options in their place."""

import re
from collections.abc import Collection, Sequence

# Quotations, calls and lists of columns are matched too, so that nothing inside them is.
_ARGUMENT = re.compile(
    r"""(?<!\w)'[^']*'|"[^"]*"|\w\([^()]*\)|columns[ ]are.*
    |(?<!\S)(?P<name>[a-z_]+)=
    (?P<value>"[^"]*"|'[^']*'|\[[^][]*\]|True|False|None|-?\d+(?:\.\d+)?|)
    (?=[.,;:]?(?:\s|$))""",
    re.VERBOSE,
)


def as_options(message: str, flags: Collection[str], typed: Sequence[str] = ()) -> str:
    """Respell the arguments that have one of these flags, unless the message gives it already.

    What the user ``typed``, such as a file's name, stays as it is.

    >>> as_options('Use method="mixture", or a coarser step=.', ["--method", "--step"])
    'Use --method mixture, or a coarser --step.'
    """
    given = re.findall(r"--[a-z-]+", message)

    def respelt(found: re.Match[str]) -> str:
        flag, value = f"--{found['name']}".replace("_", "-"), found["value"]
        if flag not in flags or flag in given or any(found[0] in word for word in typed):
            return found[0]
        if value in ("", "True"):
            return flag
        if value in ("None", "False"):
            return f"no {flag}"
        values = value[1:-1].split(", ") if value.startswith("[") else [value]
        bare = (each if " " in each else each.strip("\"'") for each in values)
        return " ".join(f"{flag} {each or 'none'}" for each in bare)

    return _ARGUMENT.sub(respelt, message)
