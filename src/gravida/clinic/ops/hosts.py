"""Telling this computer from others."""

import ipaddress


def is_loopback(host: str) -> bool:
    """Return whether a name or an address is this computer's own."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
