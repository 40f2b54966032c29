"""Numbers as people type them: 0.05 or 5%, 12 or 12h."""

from contextlib import suppress
from typing import Any

from typer import BadParameter, Option

from tailcast._support import checks
from tailcast.errors import TailcastError


class Percentage(float):
    """A fraction that was typed with a per cent sign."""


def number(text: str) -> float:
    """Return a typed number.

    >>> number("0.05"), number("99.9%")
    (0.05, 0.999)
    """
    text = str(text).strip()
    try:
        return Percentage(f"{text[:-1].strip()}e-2") if text.endswith("%") else float(text)
    except ValueError:
        raise BadParameter(
            f"{text!r} is no number. Type it with a decimal point and no unit, such as 0.5."
        ) from None


def number_option(help: str) -> Any:
    """Return an option that takes a number or a percentage."""
    return Option(help=help, parser=number, metavar="NUMBER")


def chances_by_tier(text: str) -> float | dict[str, float]:
    """Return a typed ``--threshold``: one chance, or one for each tier.

    >>> chances_by_tier("20%"), chances_by_tier("yellow=0.5, red=10%")
    (0.2, {'yellow': 0.5, 'red': 0.1})
    """
    parts = [part.rpartition("=") for part in (text.split(",") if "=" in text else [text])]
    try:
        chances = {name.strip(): number(chance) for name, _, chance in parts}
    except BadParameter as error:
        raise TailcastError(f"In --threshold, {error.message}") from None
    if "=" in text and ("" in chances or len(chances) < len(parts)):
        raise TailcastError(f"--threshold is {text}. Name each tier once: yellow=0.5,red=0.1.")
    chances = {name: checks.fraction("--threshold", own) for name, own in chances.items()}
    return chances.get("", chances)


def number_or_text(text: str) -> int | float | str:
    """Return "12" as 12, which counts steps, and "12h" as it is."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


def span_option(help: str) -> Any:
    """Return an option that takes a count of steps or a duration. An empty one is left unset."""
    return Option(
        help=help, parser=lambda text: number_or_text(text) if text else None, metavar="<str>"
    )


def limits(typed: list[str]) -> dict[str, tuple[float | None, float | None]]:
    """Return the library's ``limits=``.

    >>> limits(["hs=1.5", "visibility=1000:", "air=-5:30"])
    {'hs': (None, 1.5), 'visibility': (1000.0, None), 'air': (-5.0, 30.0)}
    """
    found = {}
    for text in typed:
        name, _, ends = (part.strip() for part in text.rpartition("="))
        low, _, high = (part.strip() for part in ends.rpartition(":"))
        try:
            pair = float(low) if low else None, float(high) if high else None
        except ValueError:
            pair = None, None
        if not name or name in found or pair == (None, None):
            raise TailcastError(
                f"Cannot use --limit {text}. Name each column once: hs=1.5 is an upper limit, "
                "visibility=1000: a lower one, and air=-5:30 both."
            )
        found[name] = pair
    return found


def one_or_list(levels: list[float] | None) -> float | list[float] | None:
    """Return a repeatable option as the library takes it: a list only if there are several."""
    distinct = list(dict.fromkeys(levels or ()))
    return distinct[0] if len(distinct) == 1 else distinct or None


def check_percentages(relative: bool, **levels: float | list[float] | None) -> None:
    """Refuse a percentage for a level in the data's own units, where 90% could be 90 or 0.9."""
    lists = {name: own if isinstance(own, list) else [own] for name, own in levels.items()}
    typed = ((name, level) for name, own in lists.items() for level in own)
    for name, level in typed:
        if isinstance(level, Percentage) and not relative:
            raise TailcastError(
                f"--{name} is {100 * level:.12g}%, but this level is in the data's own units: type "
                f"--{name} {100 * level:.12g}. For the chance of a change by so many per cent, "
                "forecast or fit with --relative and --outcome rise or fall."
            )
