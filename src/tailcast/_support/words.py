"""Numbers and users' text, as they appear in sentences."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def percent(chance: float) -> str:
    """Return a chance as a percentage that never rounds to certainty.

    >>> [percent(p) for p in (0, 0.00003, 0.0042, 0.371, 0.9992, 1)]
    ['0%', 'under 0.1%', '0.4%', '37%', 'over 99%', '100%']
    """
    if 0 < chance < 0.001:
        return "under 0.1%"
    if 0.99 < chance < 1:
        return "over 99%"
    return f"{chance:.1%}" if 0 < chance < 0.0995 else f"{chance:.0%}"


def counted(count: int, noun: str) -> str:
    """Return a count with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def after_number(unit: str) -> str:
    """Return a unit as it follows a number.

    >>> [f"4{after_number(unit)}" for unit in ("m", "0.1 mm", "")]
    ['4 m', '4 × 0.1 mm', '4']
    """
    return f" × {unit}" if unit[:1].isdigit() else f" {unit}".rstrip()


def printable(text: object) -> str:
    r"""Return text with the characters that would steer a terminal spelled out.

    >>> print(printable("\x1b[2Jwaves"))
    \x1b[2Jwaves
    """
    return _CONTROL.sub(lambda match: ascii(match.group())[1:-1], str(text))
