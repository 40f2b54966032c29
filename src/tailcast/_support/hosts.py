"""Telling this machine from others."""

from ipaddress import ip_address


def is_loopback(host: str) -> bool:
    """Return whether a name or an address can only mean this machine.

    >>> is_loopback("localhost"), is_loopback("::1"), is_loopback("example.org")
    (True, True, False)
    """
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower().rpartition(".")[2] == "localhost"
