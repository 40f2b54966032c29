"""The library's messages name Python arguments; the terminal shows the options in their place.

Advice that the running command cannot follow is left out.
"""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from tailcast.cli.groups import flag

# Quotations, calls and lists of columns are matched too, so that nothing inside them is.
_TOKEN = re.compile(
    r"""(?<!\w)'[^']*'|"[^"]*"|\w\([^()]*\)|columns[ ]are.*
    |(?P<sentence>(?<=\S[.?])[ ])
    |(?P<alternative>[,;][ ]or[ ]|;[ ]otherwise[ ]|;[ ])
    |(?<![^\s(])(?P<flag>--[a-z][a-z-]*)
    |(?<!\S)(?P<name>[a-z_]+)=
    (?P<value>"[^"]*"|'[^']*'|\[[^][]*\]|True|False|None|-?\d+(?:\.\d+)?|)
    (?=[.,;:]?(?:\s|$))""",
    re.VERBOSE,
)
_ASIDE = re.compile(r" \((--[a-z-]+)[^()]*\)")
_ANOTHER_COMMAND = re.compile(r"\b(pip|tailcast|[Ff]it) ")


def as_flag(flags: Collection[str], name: str, value: Any) -> str | None:
    """Spell an option for a command that has these flags; None if it lacks this one.

    >>> as_flag(["--per-year"], "per_year", 12), as_flag(["--missing"], "missing", [])
    ('--per-year 12', '--missing none')
    """
    option = flag(name)
    if option not in flags:
        return None
    if value is ... or value is True:
        return option
    if value is None or value is False:
        return f"no {option}"
    if isinstance(value, Mapping):
        if any(isinstance(item, list) for item in value.values()):  # which no flag takes
            return None
        value = [f"{key}={item}" for key, item in value.items()]
    values = value if isinstance(value, list) else [value]
    return " ".join(f"{option} {shlex.quote(str(item))}" for item in values or ["none"])


def as_options(
    message: str, flags: Collection[str], typed: Sequence[str] = (), *, of_fit: Collection[str] = ()
) -> str:
    """Respell the arguments that have one of these flags, and drop advice that needs another.

    The first sentence gives the cause, and always stays. So does advice to run another command,
    such as to fit again, with the flags ``of_fit``. What the user ``typed`` stays as it is.

    >>> as_options('Too short. Use method="mixture", or a coarser step=.', ["--method", "--step"])
    'Too short. Use --method mixture, or a coarser --step.'
    >>> as_options('Too short. Use method="mixture", or a coarser step=.', ["--method"])
    'Too short. Use --method mixture.'
    """
    given = re.findall(r"--[a-z-]+", message)

    def option(found: re.Match[str]) -> str | None:
        if any(found[0] in word for word in typed):
            return None
        return flag(found["name"]) if found["name"] else found["flag"]

    def is_possible(advice: str) -> bool:
        named = filter(None, map(option, _TOKEN.finditer(advice)))
        return all(each in flags for each in named) or bool(_ANOTHER_COMMAND.search(advice))

    def respelt(text: str) -> str:
        known = {*flags, *of_fit} if _ANOTHER_COMMAND.search(text) else {*flags}
        text = _ASIDE.sub(lambda aside: aside[0] if aside[1] in known else "", text)
        wanted = known.difference(given)
        return _TOKEN.sub(
            lambda found: _spelt(found) if option(found) in wanted else found[0], text
        )

    (_, cause), *others = _split(message, "sentence")
    sentences = [cause]
    for _, sentence in others:
        parts = list(_split(sentence, "alternative"))
        kept = [part for part in parts if is_possible(part[1])]
        sentences += [sentence] if kept == parts else _rejoined(kept)
    return " ".join(map(respelt, sentences))


def _split(text: str, kind: str) -> Iterator[tuple[str, str]]:
    """Yield each sentence or alternative, after the words that join it to the one before."""
    joint, start = "", 0
    for found in _TOKEN.finditer(text):
        if found[kind]:
            yield joint, text[start : found.start()]
            joint, start = found[0], found.end()
    yield joint, text[start:]


def _rejoined(parts: list[tuple[str, str]]) -> list[str]:
    """Return the sentence that some alternatives make, if there are any."""
    if not parts:
        return []
    text = "".join(joint + words for joint, words in parts).removeprefix(parts[0][0])
    start = text[:1] if _TOKEN.match(text) else text[:1].upper()
    return [f"{start}{text[1:].removesuffix('.')}."]


def _spelt(argument: re.Match[str]) -> str:
    option = flag(argument["name"])
    value = argument["value"]
    if value in ("", "True"):
        return option
    if value in ("None", "False"):
        return f"no {option}"
    values = value[1:-1].split(", ") if value.startswith("[") else [value]
    bare = (each if " " in each else each.strip("\"'") for each in values)
    return " ".join(f"{option} {each or 'none'}" for each in bare)
